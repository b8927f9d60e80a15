/* Chooses where the kernel's and modules' symbols come from, and checks them against the maps. */
#include <errno.h>

#include "base/files.h"
#include "base/text.h"
#include "symbols/binary_state.h"
#include "symbols/host.h"
#include "symbols/kallsyms.h"

enum {
	/* A longer map is not the kernel's code: the recorder did not know where that ends. */
	LONGEST_KERNEL_CODE = 1 << 27,
	SMALLEST_PAGE = 4096
};

/* Older recorders end the kernel's map at the first module, which on x86-64 can be near. */
#define X86_64_MODULES_START UINT64_C(0xffffffffc0000000)

enum list_origin {
	LIST_GIVEN,
	LIST_CACHED,  /* under the kernel's build id, perhaps from another boot */
	LIST_RUNNING, /* /proc/kallsyms, or its copy under --symfs */
	LIST_ORIGIN_COUNT
};

/* A kallsyms file, read at most once for the kernel and all its modules. */
struct kernel_list {
	struct kallsyms kallsyms;
	char *path;
	struct error *problem; /* why it is not usable, or NULL */
	bool was_tried, is_usable, is_verified;
	uint64_t bias;
};

struct kernel_lists {
	struct kernel_list by_origin[LIST_ORIGIN_COUNT];
};

void kernel_lists_free(struct kernel_lists *lists)
{
	for (size_t i = 0; lists && i < LIST_ORIGIN_COUNT; i++) {
		kallsyms_free(&lists->by_origin[i].kallsyms);
		free(lists->by_origin[i].path);
		error_free(lists->by_origin[i].problem);
	}
	free(lists);
}

static struct error *find_bias(const struct binary_identity *kernel, const symbol_rows *rows,
			       const char *path, uint64_t *bias)
{
	const struct symbol_row *anchor;

	if (!has_anchor(kernel))
		return NULL;
	anchor = symbol_row_named(rows, kernel->anchor);
	if (!anchor)
		return error_new("%s lacks %s, by which the recorded kernel is placed", path,
				 kernel->anchor);
	*bias = kernel->anchor_address - anchor->start;
	return NULL;
}

/* Recorders end the kernel's map at one of a few symbols, which another build has elsewhere. */
static struct error *check_length(const struct binary_state *kernel, const symbol_rows *rows,
				  const char *path, uint64_t bias, bool *is_verified)
{
	static const char *const ends[] = { "_etext", "_edata", "_end" };
	const struct binary_identity *identity = &kernel->binary.identity;
	uint64_t end = identity->start + identity->size;

	if (!has_anchor(identity) || !identity->size || identity->size >= LONGEST_KERNEL_CODE ||
	    (kernel->set->setting.system.arch == ARCH_X86_64 && end >= X86_64_MODULES_START) ||
	    !symbol_row_named(rows, ends[0]))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		const struct symbol_row *row = symbol_row_named(rows, ends[i]);

		if (row && row->start + bias == end) {
			*is_verified = true;
			return NULL;
		}
	}
	return error_new("%s is of another kernel: its code is not 0x%" PRIx64
			 " bytes long, as the recorded one's is",
			 path, identity->size);
}

static struct error *check_running_kernel(const struct binary_state *kernel, bool *is_verified)
{
	const struct build_id *recorded = &kernel->binary.identity.build_id;
	char running_text[BUILD_ID_TEXT_SIZE], recorded_text[BUILD_ID_TEXT_SIZE];
	struct build_id running = build_id_of_running_kernel();

	if (!recorded->size || !running.size)
		return kernel->set->setting.is_same_system
			       ? NULL
			       : error_new("the running kernel is not the recorded release");
	if (!build_id_equal(recorded, &running))
		return error_new("the running kernel has build id %s, not the recorded %s",
				 build_id_text(&running, running_text),
				 build_id_text(recorded, recorded_text));
	*is_verified = true;
	return NULL;
}

static char *cached_list_path(const struct binary_state *kernel)
{
	const struct binary_identity *identity = &kernel->binary.identity;
	char id[BUILD_ID_TEXT_SIZE];
	struct stat status;

	/* With no anchor, nothing would undo the randomisation of another boot. */
	if (!identity->build_id.size || !has_anchor(identity))
		return NULL;
	build_id_text(&identity->build_id, id);
	vec_each(cache, &kernel->set->setting.caches) {
		autofree char *linked = path_in_cache(*cache, &identity->build_id, "/kallsyms");
		autofree char *named = xasprintf("%s/" KERNEL_NAME "/%s/kallsyms", *cache, id);

		if (!stat(linked, &status))
			return xstrdup(linked);
		if (!stat(named, &status))
			return xstrdup(named);
	}
	return NULL;
}

/* Leaves the path NULL if there is no list of that origin. */
static struct error *locate_list(const struct binary_state *kernel, enum list_origin origin,
				 struct kernel_list *list)
{
	const struct search_setting *setting = &kernel->set->setting;
	bool is_host = is_host_kernel(&kernel->binary.identity);
	bool is_given = is_host && setting->options.kallsyms;

	if (is_given != (origin == LIST_GIVEN))
		return NULL;
	if (origin == LIST_GIVEN) {
		list->path = xstrdup(setting->options.kallsyms);
	} else if (origin == LIST_CACHED) {
		list->path = cached_list_path(kernel);
		list->is_verified = true;
	} else if (is_host) {
		list->path = rooted_path(setting, KERNEL_LIST_PATH);
		if (!setting->options.symfs)
			return check_running_kernel(kernel, &list->is_verified);
	}
	return NULL;
}

static struct error *read_list(const struct binary_state *kernel, enum list_origin origin,
			       struct kernel_list *list)
{
	struct kallsyms *kallsyms = &list->kallsyms;
	struct kallsyms_stream *stream = kernel->stream ?: kernel->own_stream;
	bool has_length = false;

	TRY(locate_list(kernel, origin, list));
	if (!list->path)
		return NULL;
	TRY(origin == LIST_RUNNING && stream
		    ? kallsyms_stream_text(stream, &kallsyms->text)
		    : read_file(list->path, LONGEST_KALLSYMS, &kallsyms->text));

	struct error *error = kallsyms_parse(kallsyms);

	if (error)
		return error_wrap(error, "cannot read %s", list->path);
	if (!kallsyms->kernel.count)
		return error_new(
			"%s holds no kernel symbols, as lines of ADDRESS TYPE NAME in UTF-8",
			list->path);
	if (!kallsyms->has_addresses)
		return error_new("%s shows every address as 0: read it as root, or lower "
				 "kernel.kptr_restrict",
				 list->path);
	TRY(find_bias(&kernel->binary.identity, &kallsyms->kernel, list->path, &list->bias));
	if (!list->is_verified)
		TRY(check_length(kernel, &kallsyms->kernel, list->path, list->bias, &has_length));
	/* The length is all that a file can show, but the running kernel has an id. */
	if (origin == LIST_GIVEN || kernel->set->setting.options.symfs)
		list->is_verified |= has_length;
	list->is_usable = true;
	return NULL;
}

/* Under the kernel's lock. NULL unless the list is that of the recorded kernel. */
static struct kernel_list *usable_list(struct binary_state *kernel, enum list_origin origin,
				       struct search_log *log)
{
	struct kernel_list *list;

	if (!kernel->lists)
		kernel->lists = xcalloc(1, sizeof(*kernel->lists));
	list = &kernel->lists->by_origin[origin];
	if (!list->was_tried)
		list->problem = read_list(kernel, origin, list);
	list->was_tried = true;
	if (list->path)
		search_log_place(log, list->path);
	if (list->problem && list->problem->code != ENOENT)
		search_log_refusal(log, error_new("%s", list->problem->message));
	return list->is_usable ? list : NULL;
}

#define CUT_LIST "%s is cut short, so it lacks the later symbols; copy all of /proc/kallsyms"

static void conclude_list(struct binary_state *state, bool is_verified)
{
	state->is_from_kallsyms = true;
	/* A kernel's debug file is some hundreds of MB, and would add only lines. */
	state->search.stays_local |= state->set->setting.options.server_use != SERVERS_ALWAYS;
	set_status(state, is_verified ? BINARY_VERIFIED : BINARY_UNVERIFIED, NULL);
}

static bool take_kernel_list(struct binary_state *state, enum list_origin origin)
{
	struct kernel_list *list = usable_list(state, origin, &state->search.log);

	if (!list)
		return false;
	state->table.rows = list->kallsyms.kernel;
	state->table.bias = list->bias;
	list->kallsyms.kernel = (symbol_rows){ 0 };
	conclude_list(state, list->is_verified);
	if (list->kallsyms.is_cut)
		set_status(state, state->status.state, xasprintf(CUT_LIST, list->path));
	return true;
}

static void borrow_stream(struct binary_state *state)
{
	const struct binary_identity *identity = &state->binary.identity;
	const struct binary_state *earlier =
		state->set->earlier ? host_kernel_of(state->set->earlier) : NULL;

	if (!earlier || !earlier->is_loaded || !earlier->stream ||
	    earlier->binary.identity.anchor_address != identity->anchor_address ||
	    strcmp(earlier->binary.identity.anchor, identity->anchor) != 0)
		return;
	state->stream = earlier->stream;
	state->table.bias = earlier->table.bias;
}

static void open_stream(struct binary_state *state)
{
	const struct binary_identity *identity = &state->binary.identity;

	error_free(kallsyms_stream_open(KERNEL_LIST_PATH, state->set->setting.options.keep_mangled,
					&state->own_stream));
	if (state->own_stream &&
	    kallsyms_stream_place(state->own_stream, identity->anchor, identity->anchor_address,
				  &state->table.bias))
		state->stream = state->own_stream;
}

/* With its build id checked, nothing that comes later in the list can count against it. */
static bool stream_running_list(struct binary_state *state)
{
	const struct symbol_options *options = &state->set->setting.options;
	const struct binary_identity *identity = &state->binary.identity;
	bool is_verified = false;

	/* A module may have had the list read already. */
	if (!is_host_kernel(identity) || options->kallsyms || options->symfs ||
	    !has_anchor(identity) || state->lists->by_origin[LIST_RUNNING].was_tried)
		return false;
	error_free(check_running_kernel(state, &is_verified));
	if (!is_verified)
		return false;
	borrow_stream(state);
	if (!state->stream)
		open_stream(state);
	if (!state->stream)
		return false;
	search_log_place(&state->search.log, KERNEL_LIST_PATH);
	conclude_list(state, true);
	return true;
}

const symbol_rows *all_symbol_rows(struct binary_state *state)
{
	const struct kernel_list *list = NULL;

	pthread_mutex_lock(&state->lock);
	if (state->stream)
		list = usable_list(state, LIST_RUNNING, &state->search.log);
	pthread_mutex_unlock(&state->lock);
	return list ? &list->kallsyms.kernel : &state->table.rows;
}

/* The marks that bound the kernel's code need not be symbols that name a place. */
static void read_marks(Elf *elf, const char *anchor, symbol_rows *marks)
{
	struct elf_symbol_reader reader;
	struct elf_section section;
	struct elf_symbol symbol;

	if (!elf_section_of_type(elf, SHT_SYMTAB, &section))
		return;
	reader = elf_symbol_reader(elf, section.handle);
	for (size_t i = 0; i < reader.count; i++)
		if (elf_read_symbol(&reader, i, &symbol) &&
		    (starts_with(symbol.name, "_e") || (anchor && !strcmp(symbol.name, anchor))))
			vec_push(marks, (struct symbol_row){ .start = symbol.entry.st_value,
							     .name = symbol.name });
}

static struct error *place_image(struct binary_state *state, const struct found_file *image)
{
	const struct binary_identity *identity = &state->binary.identity;
	symbol_rows marks = { 0 };
	bool is_verified = false;
	struct error *error;

	read_marks(image->elf, identity->anchor, &marks);
	error = find_bias(identity, &marks, image->path, &state->image_bias);
	if (!error && !identity->build_id.size)
		error = check_length(state, &marks, image->path, state->image_bias, &is_verified);
	vec_free(&marks);
	return error;
}

void find_kernel_image(struct binary_state *state)
{
	struct file_search *search = &state->search;
	const struct found_file *image;
	struct error *error;

	if (search->has_run)
		return;
	search_run(search);
	search_ask_if_nameless(search);
	image = search->symbols ? search->symbols : search->code;
	error = image ? place_image(state, image) : NULL;
	if (!image || error)
		search_refuse(search, error);
}

/* An image that the user chose has sizes, which a list lacks. */
static bool prefers_image(struct binary_state *state)
{
	const struct search_setting *setting = &state->set->setting;
	autofree char *archived = rooted_path(setting, KERNEL_IMAGE_NAME);
	struct stat status;

	if (setting->options.vmlinux)
		return true;
	if (!setting->options.symfs || stat(archived, &status))
		return false;
	find_kernel_image(state);
	return state->search.symbols;
}

void load_kernel(struct binary_state *state)
{
	const struct symbol_options *options = &state->set->setting.options;

	if (take_kernel_list(state, LIST_GIVEN))
		return;
	/* The cached list comes first, since the kernel is slow to print its own. */
	if (!prefers_image(state) &&
	    (take_kernel_list(state, LIST_CACHED) || stream_running_list(state) ||
	     take_kernel_list(state, LIST_RUNNING)))
		return;
	if (options->vmlinux || !options->kallsyms)
		find_kernel_image(state);
	add_found_symbols(state);
	state->table.bias = state->image_bias;
	conclude_search(state);
}

static struct error *check_running_module(const struct binary_state *module, bool *is_verified)
{
	const struct build_id *recorded = &module->binary.identity.build_id;
	const char *bracketed = module->binary.short_name;
	autofree char *name = xstrndup(bracketed + 1, strlen(bracketed) - 2);
	struct build_id running = build_id_of_running_module(name);

	*is_verified = recorded->size && running.size;
	if (*is_verified && !build_id_equal(recorded, &running))
		return error_new("the module that is loaded now is another build");
	return NULL;
}

/* A module's code starts in its first page, but on s390x, where its PLT comes first. */
static struct error *take_module_rows(struct binary_state *module, const struct kernel_list *list)
{
	const struct binary_identity *identity = &module->binary.identity;
	bool is_s390x = module->set->setting.system.arch == ARCH_S390X;
	symbol_rows *rows = &module->table.rows;
	uint64_t code = kallsyms_module_rows(&list->kallsyms, module->binary.short_name, rows);
	size_t kept = 0;

	if (rows->count && code - identity->start >= (is_s390x ? identity->size : SMALLEST_PAGE)) {
		rows->count = 0;
		return error_new("%s has the module at another address, as after a reboot",
				 list->path);
	}
	vec_each(row, rows) {
		row->end = identity->start + identity->size;
		if (row->start - identity->start < identity->size)
			rows->items[kept++] = *row;
	}
	rows->count = kept;
	return NULL;
}

static bool take_module_list(struct binary_state *module, enum list_origin origin)
{
	const struct kernel_list *list = NULL;
	struct binary_state *kernel = host_kernel_of(module->set);
	struct error *error = NULL;
	bool is_verified;

	if (kernel) {
		pthread_mutex_lock(&kernel->lock);
		list = usable_list(kernel, origin, &module->search.log);
		pthread_mutex_unlock(&kernel->lock);
	}
	if (!list)
		return false;
	is_verified = list->is_verified && origin != LIST_CACHED;
	if (origin == LIST_RUNNING && !module->set->setting.options.symfs)
		error = check_running_module(module, &is_verified);
	if (!error)
		error = take_module_rows(module, list);
	if (!error && !module->table.rows.count && list->kallsyms.is_cut)
		error = error_new(CUT_LIST, list->path);
	search_log_refusal(&module->search.log, error);
	if (module->table.rows.count)
		conclude_list(module, is_verified);
	return module->table.rows.count;
}

/* On s390x, a map that starts on a page starts with the PLT, whose size no file tells. */
static bool starts_before_its_code(const struct binary_state *module)
{
	return module->set->setting.system.arch == ARCH_S390X &&
	       module->binary.identity.start % SMALLEST_PAGE == 0;
}

/* Names point into the list's text, so the module keeps it. */
static bool take_offsets_from(struct binary_state *module, const char *cache)
{
	const struct binary_identity *identity = &module->binary.identity;
	struct kernel_lists *lists = xcalloc(1, sizeof(*lists));
	struct kernel_list *list = &lists->by_origin[LIST_CACHED];

	list->path = path_in_cache(cache, &identity->build_id, "/kallsyms");
	list->problem = read_file(list->path, LONGEST_KALLSYMS, &list->kallsyms.text);
	list->problem = list->problem ?: kallsyms_parse(&list->kallsyms);
	if (!list->problem) {
		kallsyms_move_modules(&list->kallsyms, identity->start);
		search_log_refusal(&module->search.log, take_module_rows(module, list));
	}
	if (!module->table.rows.count) {
		kernel_lists_free(lists);
		return false;
	}
	module->lists = lists;
	conclude_list(module, true);
	return true;
}

/* The recorder keeps a list under the module's own build id, with offsets that hold in any boot. */
static bool take_cached_offsets(struct binary_state *module)
{
	bool is_s390x = module->set->setting.system.arch == ARCH_S390X;

	if (!module->binary.identity.build_id.size || (is_s390x && !starts_before_its_code(module)))
		return false;
	vec_each(cache, &module->set->setting.caches)
		if (take_offsets_from(module, *cache))
			return true;
	return false;
}

void load_module(struct binary_state *state)
{
	if (take_module_list(state, LIST_GIVEN) || take_module_list(state, LIST_RUNNING))
		return;
	search_run(&state->search);
	if (starts_before_its_code(state))
		search_refuse(&state->search, state->search.symbols
						      ? error_new("the recording does not say "
								  "where the module's code starts")
						      : NULL);
	/* The kernel's cached list comes last: the module may have been rebuilt since then. */
	if (!state->search.symbols &&
	    (take_cached_offsets(state) || take_module_list(state, LIST_CACHED)))
		return;
	search_ask_if_nameless(&state->search);
	add_found_symbols(state);
	state->table.bias = state->binary.identity.start;
	conclude_search(state);
}
