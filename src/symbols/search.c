#include "symbols/search.h"

#include <errno.h>
#include <libgen.h>

#include "base/files.h"
#include "base/text.h"
#include "symbols/fingerprint.h"

#define DEBUG_ROOT "/usr/lib/debug"

/* Text before and after a path, or a kernel's release. */
struct pattern {
	const char *before, *after;
};

void search_log_place(struct search_log *log, const char *place)
{
	out_printf(&log->places, "%s%s", log->places.size ? ", " : "", place);
}

void search_log_refusal(struct search_log *log, struct error *reason)
{
	if (reason && !log->refusal && reason->code != ENOENT && reason->code != ENOTDIR)
		log->refusal = xstrdup(reason->message);
	error_free(reason);
}

static bool runs_on(uint16_t machine, enum arch arch)
{
	enum arch found = arch_of_elf_machine(machine);

	return arch == ARCH_UNKNOWN || found == arch || found == arch_of_32_bit_processes(arch);
}

static struct error *check_build(const struct file_search *search, const struct found_file *file,
				 const struct build_id *wanted)
{
	const char *name = file->path ? file->path : "this machine's vDSO";
	char found_text[BUILD_ID_TEXT_SIZE], wanted_text[BUILD_ID_TEXT_SIZE];
	struct build_id found = elf_build_id(file->elf);

	if (fingerprint_in(wanted) && !build_id_equal(&found, wanted))
		return fingerprints_agree(elf_fingerprint(file->elf), fingerprint_in(wanted))
			       ? NULL
			       : error_new("%s is not the build that was recorded", name);
	if (wanted->size && !build_id_equal(&found, wanted))
		return error_new("%s has build id %s, not the recorded %s", name,
				 found.size ? build_id_text(&found, found_text) : "(none)",
				 build_id_text(wanted, wanted_text));
	if (!wanted->size && !runs_on(elf_machine(file->elf), search->setting->system.arch))
		return error_new("%s is for another architecture than the recording", name);
	if (!wanted->size && search->identity->kind == BINARY_VDSO && search->identity->is_32_bit &&
	    gelf_getclass(file->elf) != ELFCLASS32)
		return error_new("%s is not that of a 32-bit process", name);
	return NULL;
}

/* Returns the file if it is of the wanted build. No path stands for this machine's vDSO. */
static struct found_file *examine(struct file_search *search, const char *path,
				  const struct build_id *wanted)
{
	struct found_file *file = NULL;
	const struct binary_identity *identity = search->identity;
	struct error *error = path ? found_file_new(path, identity->kind == BINARY_MODULE, &file)
				   : found_file_of_vdso(identity->is_32_bit, &file);

	if (!error)
		error = check_build(search, file, wanted);
	if (error) {
		search_log_refusal(&search->log, error);
		found_file_free(file);
		return NULL;
	}
	vec_push(&search->files, file);
	return file;
}

static void keep_if_richer(struct file_search *search, struct found_file *file)
{
	if (!file)
		return;
	if (!search->id.size && !search->code)
		search->id = elf_build_id(file->elf);
	if (!search->code && file->contents & HAS_CODE)
		search->code = file;
	if (file->symbols_size > (search->symbols ? search->symbols->symbols_size : 0))
		search->symbols = file;
	if (!search->dwarf && file->contents & HAS_DWARF)
		search->dwarf = file;
}

static bool is_complete(const struct file_search *search)
{
	return search->code && search->symbols && search->dwarf;
}

static void try_file(struct file_search *search, const char *path)
{
	if (!is_complete(search))
		keep_if_richer(search,
			       examine(search, path,
				       search->id.size ? &search->id : &search->fingerprint));
}

static void try_pattern(struct file_search *search, struct pattern pattern, const char *middle)
{
	autofree char *path = xasprintf("%s%s%s", pattern.before, middle, pattern.after);
	autofree char *rooted = rooted_path(search->setting, path);

	try_file(search, rooted);
}

static bool is_another_file(const struct file_origin *origin, const struct found_file *file)
{
	scoped(elf_handle_close) struct elf_handle handle;

	return found_file_open(file, &handle) &&
	       !origin_has_inode(origin, handle.fd, &file->status) &&
	       !origin_may_be_beneath(origin, handle.fd, &file->status);
}

/* For the file at the recorded path, when the mapping itself does not say which build it was. */
static struct error *check_origin(const struct file_search *search, const struct found_file *file)
{
	const struct binary_identity *identity = search->identity;
	bool is_newer = origin_precedes(&identity->origin, file->status.st_mtim);

	if (search->setting->options.symfs)
		return NULL;
	if (identity->build_id.size)
		return is_newer && timespec_ns(file->status.st_mtim) < identity->id_read_after
			       ? error_new(
					 "%s was rebuilt while it was recorded, and the recording "
					 "has the build id of the new file",
					 file->path)
			       : NULL;
	if (is_newer || (identity->origin.inode && is_another_file(&identity->origin, file)))
		return error_new("%s has been %s since it was recorded (if it is the same build, "
				 "give --symfs /)",
				 file->path, is_newer ? "rewritten" : "replaced");
	return NULL;
}

static void try_recorded_path(struct file_search *search, const char *path)
{
	/* What lies at the path of a deleted file is another one, unless its id says otherwise. */
	bool is_gone = !search->id.size && !search->fingerprint.size &&
		       strcmp(path, search->identity->path) != 0;
	autofree char *rooted =
		rooted_path(search->setting, is_gone ? search->identity->path : path);

	search_log_place(&search->log, rooted);
	try_file(search, rooted);
	if (is_gone) {
		if (!search->code)
			search_log_refusal(
				&search->log,
				error_new("it was deleted while it ran, and no build id was "
					  "recorded by which to find it"));
		return;
	}
	/* Where /lib is a link to /usr/lib, a copy of the system may have just the one. */
	if (!search->code && starts_with(path, "/lib"))
		try_pattern(search, (struct pattern){ "/usr", "" }, path);
}

static void try_held_file(struct file_search *search)
{
	const struct held_files *held = &search->setting->options.held_files;
	int fd = held->find ? held->find(held->self,
					 search->id.size ? &search->id : &search->fingerprint)
			    : -1;
	autofree char *path = fd < 0 ? NULL : xasprintf("/proc/self/fd/%d", fd);

	if (path)
		try_file(search, path);
}

/* Calls `visit` with each path at which a file may be filed under its id. */
static void each_path_by_id(struct file_search *search, const struct build_id *id,
			    void (*visit)(struct file_search *search, const char *path,
					  const struct build_id *id))
{
	static const char *const entries[] = { "/elf", "/vdso", "/debug", "/symbols", ".debug" };
	autofree char *system = rooted_path(search->setting, DEBUG_ROOT);
	const string_list *caches = &search->setting->caches;

	for (size_t i = 0; i <= caches->count; i++) {
		const char *folder = i < caches->count ? caches->items[i] : system;
		autofree char *entry = path_in_cache(folder, id, "");
		struct stat status;

		if (id == &search->id || id == &search->fingerprint)
			search_log_place(&search->log, folder);
		/* Older caches, and some distributions, put the file itself there. */
		if (!stat(entry, &status) && !S_ISDIR(status.st_mode))
			visit(search, entry, id);
		for (size_t j = 0; j < ARRAY_SIZE(entries); j++) {
			autofree char *path = path_in_cache(folder, id, entries[j]);

			visit(search, path, id);
		}
	}
}

static void visit_candidate(struct file_search *search, const char *path, const struct build_id *id)
{
	try_file(search, path);
}

/* With no build id, the link's checksum is what ties the two files together. */
static void try_debug_link(struct file_search *search, const char *folder)
{
	static const struct pattern patterns[] = { { "", "/" },
						   { "", "/.debug/" },
						   { DEBUG_ROOT, "/" } };
	uint32_t checksum = 0;
	const char *name = found_file_debug_link(search->code, &checksum);

	for (size_t i = 0; name && i < ARRAY_SIZE(patterns) && !is_complete(search); i++) {
		autofree char *path =
			xasprintf("%s%s%s%s", patterns[i].before, folder, patterns[i].after, name);
		autofree char *rooted = rooted_path(search->setting, path);
		struct found_file *file = examine(search, rooted, &search->id);

		if (!file || found_file_is_same(file, search->code))
			continue;
		if (search->id.size || found_file_has_checksum(file, checksum))
			keep_if_richer(search, file);
		else
			search_log_refusal(
				&search->log,
				error_new("%s is the debug file of another build", rooted));
	}
}

static void try_debug_paths(struct file_search *search, const char *path)
{
	autofree char *plain = xstrdup(path), *copy = xstrdup(path);
	const char *folder = dirname(copy);
	char *name = strrchr(plain, '/') + 1, *packing = strstr(name, ".ko.");
	autofree char *beside = xasprintf("%s/.debug/", folder);

	try_debug_link(search, folder);
	if (!search->id.size)
		return;
	if (packing && search->identity->kind == BINARY_MODULE)
		packing[strlen(".ko")] = '\0';
	try_pattern(search, (struct pattern){ DEBUG_ROOT, ".debug" }, plain);
	try_pattern(search, (struct pattern){ DEBUG_ROOT, "" }, plain);
	if (starts_with(plain, "/usr/"))
		try_pattern(search, (struct pattern){ DEBUG_ROOT, "" }, plain + strlen("/usr"));
	try_pattern(search, (struct pattern){ "", ".debug" }, plain);
	try_pattern(search, (struct pattern){ beside, "" }, name);
	if (search->setting->options.symfs)
		try_pattern(search, (struct pattern){ "/", "" }, name);
}

static void try_by_release(struct file_search *search, const struct pattern *patterns, size_t count)
{
	const char *release = search->setting->system.release;

	for (size_t i = 0; release && i < count; i++)
		try_pattern(search, patterns[i], release);
}

static void try_kernel_images(struct file_search *search)
{
	static const struct pattern images[] = {
		{ DEBUG_ROOT "/boot/vmlinux-", "" },
		{ DEBUG_ROOT "/boot/vmlinux-", ".debug" },
		{ DEBUG_ROOT "/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/boot/vmlinux-", "" },
	};

	search_log_place(&search->log, "the usual places of vmlinux");
	if (search->id.size || search->setting->options.symfs)
		try_pattern(search, (struct pattern){ "", "" }, KERNEL_IMAGE_NAME);
	try_by_release(search, images, ARRAY_SIZE(images));
	if (search->id.size)
		try_pattern(search, (struct pattern){ "/boot/", "" }, KERNEL_IMAGE_NAME);
}

static void try_vdsos(struct file_search *search)
{
	static const struct pattern images[] = {
		{ "/lib/modules/", "/vdso/vdso64.so" },
		{ "/lib/modules/", "/vdso/vdso32.so" },
		{ "/lib/modules/", "/vdso/vdso.so" },
	};
	const struct search_setting *setting = search->setting;

	if (setting->options.symfs)
		try_recorded_path(search, search->identity->path);
	else if (search->id.size || setting->is_same_system)
		try_file(search, NULL);
	if (search->id.size)
		try_by_release(search, images, ARRAY_SIZE(images));
}

bool search_may_ask(const struct file_search *search)
{
	return search->setting->options.servers && !search->stays_local;
}

static struct found_file *ask_servers(struct file_search *search, enum server_file kind,
				      const struct build_id *id, enum server_purpose purpose)
{
	const struct symbol_options *options = &search->setting->options;
	const char *slash = strrchr(search->identity->path, '/'), *path = NULL;
	struct server_request request = { kind, id, slash ? slash + 1 : search->identity->path,
					  purpose };

	if (!id->size || !search_may_ask(search))
		return NULL;
	if (!search->has_asked)
		search_log_place(&search->log, "DEBUGINFOD_URLS");
	search->has_asked = true;
	if (options->is_scouting)
		path = debug_servers_start(options->servers, &request);
	else
		search_log_refusal(&search->log,
				   debug_servers_fetch(options->servers, &request, &path));
	return path ? examine(search, path, id) : NULL;
}

struct found_file *search_served_debug_file(struct file_search *search, enum server_purpose purpose)
{
	if (!search->asked_for_debug_file)
		search->served = ask_servers(search, SERVER_DEBUG_FILE, &search->id, purpose);
	search->asked_for_debug_file = true;
	return search->served;
}

static struct found_file *ask_for_code(struct file_search *search)
{
	enum binary_kind kind = search->identity->kind;

	if (search->code || search->asked_for_code || (kind != BINARY_FILE && kind != BINARY_VDSO))
		return NULL;
	search->asked_for_code = true;
	return ask_servers(search, SERVER_EXECUTABLE, &search->id, FOR_NAMES);
}

void search_ask_if_nameless(struct file_search *search)
{
	enum binary_kind kind = search->identity->kind;

	if (search->symbols)
		return;
	keep_if_richer(search, ask_for_code(search));
	if (!search->code || kind == BINARY_KERNEL || kind == BINARY_MODULE)
		keep_if_richer(search, search_served_debug_file(search, FOR_NAMES));
}

void search_run(struct file_search *search)
{
	const struct binary_identity *identity = search->identity;
	const char *vmlinux = search->setting->options.vmlinux;
	autofree char *path = undeleted_path(identity->path);
	struct error *doubt;

	if (search->has_run)
		return;
	search->has_run = true;
	search->id = identity->build_id;
	search->fingerprint = fingerprint_id(identity->fingerprint);
	if (search->setting->options.ignores_vmlinux && is_host_kernel(identity)) {
		search->stays_local = true;
		return;
	}
	if (vmlinux && is_host_kernel(identity)) {
		search_log_place(&search->log, vmlinux);
		try_file(search, vmlinux);
		search->stays_local = true;
		return;
	}
	if (identity->kind == BINARY_FILE)
		try_held_file(search);
	if (identity->kind == BINARY_VDSO)
		try_vdsos(search);
	else if (path[0] == '/')
		try_recorded_path(search, path);
	if (search->code && (doubt = check_origin(search, search->code))) {
		search_refuse(search, doubt);
		return;
	}
	if (is_host_kernel(identity))
		try_kernel_images(search);
	if (search->fingerprint.size && !is_complete(search))
		each_path_by_id(search, &search->fingerprint, visit_candidate);
	if (search->id.size && !is_complete(search))
		each_path_by_id(search, &search->id, visit_candidate);
	if (path[0] == '/' && !is_complete(search))
		try_debug_paths(search, path);
}

/* These two take one thing alone: names must not depend on what was asked for first. */
void search_for_code(struct file_search *search)
{
	search_run(search);
	if (!search->code)
		search->code = ask_for_code(search);
}

void search_for_dwarf(struct file_search *search)
{
	search_run(search);
	if (!search->dwarf)
		search->dwarf = search_served_debug_file(search, FOR_DWARF);
}

static void visit_dwz(struct file_search *search, const char *path, const struct build_id *id)
{
	if (!search->dwz)
		search->dwz = examine(search, path, id);
}

/* A relative name starts from where the debug file really is, not from a link to it. */
static void try_dwz_name(struct file_search *search, const char *name, const struct build_id *id)
{
	autofree char *real = search->dwarf->path ? real_path(search->dwarf->path) : NULL;
	autofree char *path = NULL;

	if (name[0] == '/')
		path = rooted_path(search->setting, name);
	else if (real)
		path = xasprintf("%s/%s", dirname(real), name);
	if (path)
		visit_dwz(search, path, id);
}

void search_for_dwz(struct file_search *search)
{
	struct elf_section section;
	struct bytes contents;
	struct cursor link;
	struct build_id id;
	const char *name;

	search_for_dwarf(search);
	if (search->looked_for_dwz || !search->dwarf ||
	    !elf_section_named(search->dwarf->elf, ".gnu_debugaltlink", &section))
		return;
	search->looked_for_dwz = true;
	contents = elf_section_bytes(&section);
	link = cursor_over(contents.data, contents.size, false);
	name = cursor_string(&link);
	id = build_id_from(link.pos, cursor_left(&link));
	if (!id.size)
		return;
	try_dwz_name(search, name, &id);
	each_path_by_id(search, &id, visit_dwz);
	if (!search->dwz)
		search->dwz = ask_servers(search, SERVER_DEBUG_FILE, &id, FOR_DWARF);
}

void search_refuse(struct file_search *search, struct error *reason)
{
	search->code = search->symbols = search->dwarf = search->served = NULL;
	search->stays_local = true;
	search_log_refusal(&search->log, reason);
}

void search_free(struct file_search *search)
{
	vec_each(file, &search->files)
		found_file_free(*file);
	vec_free(&search->files);
	outbuf_free(&search->log.places);
	free(search->log.refusal);
}
