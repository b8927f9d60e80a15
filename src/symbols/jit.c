#include "symbols/jit.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "capture/inner_tids.h"
#include "symbols/jit_function.h"
#include "symbols/jit_mapping.h"
#include "symbols/jit_places.h"
#include "symbols/jit_state.h"

enum {
	MOST_ANCESTORS = 16
};

struct jit *jit_new(void)
{
	return xcalloc(1, sizeof(struct jit));
}

void jit_file_free(struct jit_file *file)
{
	perf_map_free(file->map);
	jit_table_free(&file->table);
	if (file->mapped_size)
		munmap((void *)file->content.data, file->mapped_size);
	close_fd(&file->fd);
	free(file->recorded_path);
	free(file->path);
	free(file);
}

static void free_files(struct jit_file *file)
{
	for (struct jit_file *next; file; file = next) {
		next = file->next;
		jit_file_free(file);
	}
}

void jit_free(struct jit *jit)
{
	if (!jit)
		return;
	free_files(jit->files);
	free_files(jit->retired);
	vec_each(dump, &jit->dumps)
		free(dump->dump);
	error_free(jit->foreign);
	vec_free(&jit->dumps);
	free(jit);
}

bool jit_add_dump(struct jit *jit, struct jit_mapping mapping, const char *path)
{
	autofree char *plain = undeleted_path(path);

	vec_each(known, &jit->dumps) {
		if (!strcmp(known->dump, plain))
			return false;
	}
	mapping.dump = xstrdup(plain);
	vec_push(&jit->dumps, mapping);
	return true;
}

/* Under the lock. */
static void note_start(struct jit *jit, const struct header *header, uint64_t time)
{
	if (!jit->header)
		jit->first_mapped = time;
	jit->header = header;
}

void jit_note_code(struct binary *binary, const struct header *header,
		   const struct mmap_record *record)
{
	struct binary_state *state = state_of(binary);

	/* Mappings come one at a time, and need not wait here for a load. */
	if (state->jit->header)
		return;
	pthread_mutex_lock(&state->lock);
	note_start(state->jit, header, jit_mapping_of(record).time);
	pthread_mutex_unlock(&state->lock);
}

void jit_note_dump(struct binary *binary, const struct header *header,
		   const struct mmap_record *record, const char *path,
		   const struct cycle_conversion *cycles)
{
	struct jit_mapping mapping = jit_mapping_of(record);
	struct binary_state *state = state_of(binary);

	mapping.cycles = *cycles;
	pthread_mutex_lock(&state->lock);
	note_start(state->jit, header, mapping.time);
	if (jit_add_dump(state->jit, mapping, path))
		state->is_loaded = false;
	pthread_mutex_unlock(&state->lock);
}

bool jit_note_fork(struct binary *binary, struct binary *parent, uint64_t time)
{
	struct binary_state *state = state_of(binary);
	const struct jit *inherited = state_of(parent)->jit;

	if (inherited->ancestors >= MOST_ANCESTORS)
		return false;
	pthread_mutex_lock(&state->lock);
	if (!state->jit->header) { /* Another pass may have come by. */
		state->jit->parent = parent;
		state->jit->ancestors = inherited->ancestors + 1;
		note_start(state->jit, inherited->header, time);
	}
	pthread_mutex_unlock(&state->lock);
	return true;
}

static bool is_owner_of(uid_t user, const char *path)
{
	struct stat status;

	return path && !stat(path, &status) && status.st_uid == user;
}

/* A recording does not name a process's user: it is who recorded it, or who still runs it. */
static bool is_trusted(const struct binary_state *state, uid_t owner)
{
	const struct search_setting *setting = &state->set->setting;
	autofree char *process = xasprintf("/proc/%d", state->binary.identity.pid);

	return setting->options.force || !owner || owner == geteuid() ||
	       is_owner_of(owner, setting->system.recording_path) ||
	       (setting->is_same_system && is_owner_of(owner, process));
}

/* Anyone can plant a file in /tmp, or a link to one that is not theirs. */
static struct error *open_trusted(const struct binary_state *state, const char *path, int *fd,
				  struct stat *status)
{
	struct stat link;
	uid_t owner;

	TRY(open_regular(path, fd, status));
	owner = !lstat(path, &link) && !is_trusted(state, link.st_uid) ? link.st_uid
								       : status->st_uid;
	if (!is_trusted(state, owner))
		return error_new("%s belongs to another user (uid %u): give -f to read it", path,
				 owner);
	return NULL;
}

struct error *jit_read_dump(const struct binary_state *state, const struct stat *status,
			    struct jit_file *file)
{
	const struct search_setting *setting = &state->set->setting;
	const struct jit_mapping *mapping = &state->jit->dumps.items[file->dump];
	struct jitdump_clock clock = { 0 };
	struct error *error;

	file->to = file->from;
	error = jitdump_parse(file->content, &file->to, setting->options.keep_mangled, &file->table,
			      &clock);
	if (clock.counts_cycles) {
		file->has_times = mapping->cycles.multiplier;
		vec_each(load, &file->table.loads)
			load->time = time_of_cycles(&mapping->cycles, load->time);
	} else {
		file->has_times = jit_clock_shift(
			state->jit->header, mapping, &clock, setting->options.symfs ? NULL : status,
			setting->system.has_monotonic_times, &file->shift);
	}
	return error;
}

/* Pids are used again, and nothing removes these files. Under --symfs, the user has chosen them. */
static bool is_foreign(const struct binary_state *state, const char *path,
		       const struct stat *status)
{
	const struct symbol_options *options = &state->set->setting.options;
	struct jit *jit = state->jit;

	if (options->force || options->symfs || !jit->header)
		return false;

	struct error *error = jit_check_age(jit->header, state->binary.identity.pid,
					    jit->first_mapped, path, status);

	if (!error)
		return false;
	error_free(jit->foreign);
	jit->foreign = error;
	return true;
}

/* A watch goes on with the file that it has checked, wherever that is by now. */
static bool reopen_watched(const struct jit *jit, const char *recorded_path, int *fd,
			   struct stat *status)
{
	for (const struct jit_file *file = jit->earlier ? jit->earlier->files : NULL; file;
	     file = file->next)
		if (!strcmp(file->recorded_path, recorded_path) && !fstat(file->fd, status))
			return (*fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0)) >= 0;
	return false;
}

static struct error *read_jit_file(struct binary_state *state, const struct jit_mapping *dump,
				   struct jit_file *file)
{
	scoped(close_fd) int fd = -1;
	struct error *error;
	struct stat status;
	const void *bytes;

	search_log_place(&state->search.log, file->path);
	if (!reopen_watched(state->jit, file->recorded_path, &fd, &status)) {
		TRY(open_trusted(state, file->path, &fd, &status));
		if (status.st_size && is_foreign(state, file->path, &status))
			return NULL;
	}
	if (!status.st_size)
		return NULL;
	if (state->jit->is_watched)
		file->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	/* Mapped, since most of a dump is machine code that nothing here looks at. */
	bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		return error_errno("cannot read %s", file->path);
	file->content = (struct bytes){ bytes, (size_t)status.st_size };
	file->mapped_size = file->content.size;
	file->mode = status.st_mode;
	file->device = status.st_dev;
	file->inode = status.st_ino;
	file->written = timespec_ns(status.st_mtim);
	file->dump = dump ? (size_t)(dump - state->jit->dumps.items) : SIZE_MAX;
	error = dump ? jit_read_dump(state, &status, file)
		     : perf_map_load(fd, file->content.size, &file->map);
	return error ? error_wrap(error, "cannot read %s", file->path) : NULL;
}

/* Takes over the path. `dump` is NULL for a perf map. True if the file described any code. */
static bool try_path(struct binary_state *state, const char *recorded_path, char *path,
		     const struct jit_mapping *dump)
{
	struct jit_file *file = xcalloc(1, sizeof(*file));

	file->recorded_path = xstrdup(recorded_path);
	file->path = path;
	file->fd = -1;
	search_log_refusal(&state->search.log, read_jit_file(state, dump, file));
	if (!file->map && !file->table.loads.count) {
		jit_file_free(file);
		return false;
	}
	if (dump)
		jit_table_finish(&file->table);
	file->next = state->jit->files;
	state->jit->files = file;
	return true;
}

/* The recorder's copy of a file that was in a container. */
static bool try_caches(struct binary_state *state, const char *recorded_path,
		       const struct jit_mapping *dump)
{
	const struct header *header = state->jit->header;

	if (!header || !header->clock.known)
		return false;

	struct build_id id =
		jit_copy_id(header->clock.wall_ns, state->binary.identity.pid, recorded_path);

	vec_each(cache, &state->set->setting.caches) {
		autofree char *path = path_in_cache(*cache, &id, "/" JIT_COPY_NAME);

		if (!access(path, F_OK) && try_path(state, recorded_path, xstrdup(path), dump))
			return true;
	}
	return false;
}

/* A process in a container, or with a /tmp of its own, wrote the file under its own root. */
static bool try_own_root(struct binary_state *state, const char *recorded_path,
			 const struct jit_mapping *dump)
{
	int32_t pid = state->binary.identity.pid;
	int32_t inner_pid = state->set->setting.is_same_system ? innermost_pid(pid) : 0;
	autofree char *root = xasprintf("/proc/%d/root", pid);
	autofree char *path = dump ? xstrdup(recorded_path) : perf_map_path(inner_pid);

	return inner_pid && !access(root, X_OK) &&
	       try_path(state, recorded_path, path_under(root, path), dump);
}

static void find_file(struct binary_state *state, const char *recorded_path,
		      const struct jit_mapping *dump)
{
	const struct search_setting *setting = &state->set->setting;
	autofree char *recording = NULL, *name = NULL;

	if (try_caches(state, recorded_path, dump) || try_own_root(state, recorded_path, dump) ||
	    try_path(state, recorded_path, rooted_path(setting, recorded_path), dump) ||
	    setting->options.symfs || !setting->system.recording_path)
		return;
	recording = xstrdup(setting->system.recording_path);
	name = xstrdup(recorded_path);
	try_path(state, recorded_path, xasprintf("%s/%s", dirname(recording), basename(name)),
		 dump);
}

void jit_find_dump(struct binary_state *state, size_t index)
{
	const struct jit_mapping *dump = &state->jit->dumps.items[index];

	find_file(state, dump->dump, dump);
}

/* The first dump that has several functions at an address, and no times to choose by. */
static const struct jit_file *ambiguous_dump(const struct jit *jit)
{
	for (const struct jit_file *file = jit->files; file; file = file->next) {
		if (file->map || file->has_times)
			continue;
		vec_each(load, &file->table.loads) {
			if (load->symbol.name &&
			    !jit_table_sole_symbol(&file->table, load->symbol.start))
				return file;
		}
	}
	return NULL;
}

static const struct jit_file *loosely_timed_dump(const struct jit *jit)
{
	for (const struct jit_file *file = jit->files; file; file = file->next)
		if (file->shift.least != file->shift.most)
			return file;
	return NULL;
}

static void take_parents_status(struct binary_state *state)
{
	state_of(state->jit->parent)->was_asked = true;

	struct binary_status status = binary_status(state->jit->parent);

	set_status(state, status.state, status.advice ? xstrdup(status.advice) : NULL);
}

static void conclude(struct binary_state *state)
{
	const struct jit_file *ambiguous = ambiguous_dump(state->jit);
	const struct jit_file *loose = loosely_timed_dump(state->jit);
	struct search_log *log = &state->search.log;

	if (log->refusal)
		set_status(state, BINARY_REFUSED, xstrdup(log->refusal));
	else if (!state->jit->files && state->jit->parent)
		take_parents_status(state);
	else if (!state->jit->files && state->jit->foreign)
		set_status(state, BINARY_REFUSED, xstrdup(state->jit->foreign->message));
	else if (!state->jit->files)
		set_status(
			state, BINARY_MISSING,
			xasprintf("no perf map or jitdump names this code; looked in %s; have the "
				  "runtime write one (node --perf-basic-prof, java "
				  "-XX:+DumpPerfMapAtExit, python -X perf)",
				  outbuf_string(&log->places)));
	else if (ambiguous)
		set_status(state, BINARY_REFUSED,
			   xasprintf("%s is on another clock than the recording, so addresses that "
				     "held several functions are not named; record with -k mono",
				     ambiguous->path));
	else if (loose)
		set_status(
			state, BINARY_VERIFIED,
			xasprintf(state->set->setting.system.has_monotonic_times
					  ? "the clock of %s seems shifted, as by a time "
					    "namespace, so an "
					    "address is not named near a time when it changed hands"
					  : "%s is on another clock than the recording, so an "
					    "address "
					    "is not named near a time when it changed hands; "
					    "record with -k mono",
				  loose->path));
	else
		set_status(state, BINARY_VERIFIED, NULL);
}

void load_jit(struct binary_state *state)
{
	struct jit *jit = state->jit;
	autofree char *map = perf_map_path(state->binary.identity.pid);

	if (!jit->tried_map)
		find_file(state, map, NULL);
	jit->tried_map = true;
	while (jit->dumps_read < jit->dumps.count)
		jit_find_dump(state, jit->dumps_read++);
	conclude(state);
}

void jit_each_file(const struct jit *jit, jit_file_visitor *visit, void *self)
{
	for (const struct jit_file *file = jit->files; file; file = file->next)
		visit(self, file->recorded_path, file->content);
}

static const struct symbol *own_symbol(const struct jit *jit, uint64_t address, uint64_t time)
{
	const struct jit_load *newest = NULL;
	bool is_in_dump = false;

	for (const struct jit_file *file = jit->files; file; file = file->next) {
		/* A map knows no times, so it speaks only of addresses that no dump does. */
		if (file->map && !is_in_dump)
			return perf_map_find(file->map, address);

		const struct jit_load *load = jit_table_at_time(&file->table, address, UINT64_MAX);

		if (!load)
			continue;
		if (!file->has_times)
			return jit_table_sole_symbol(&file->table, address);
		is_in_dump = true;
		if (load->time > time || file->shift.least < 0)
			load = jit_load_at(&file->table, file->shift, address, time);
		if (load && (!newest || load->time > newest->time))
			newest = load;
	}
	return newest && newest->symbol.name ? &newest->symbol : NULL;
}

const struct symbol *jit_symbol(const struct jit *jit, uint64_t address, uint64_t time)
{
	const struct symbol *own = own_symbol(jit, address, time);

	return own || !jit->parent ? own
				   : binary_symbol(jit->parent, address, jit->first_mapped ?: time);
}

static bool is_load_of(const struct jit_load *load, const struct symbol *symbol)
{
	return load->symbol.start == symbol->start && load->symbol.end == symbol->end &&
	       load->symbol.name && !strcmp(load->symbol.mangled, symbol->mangled);
}

static bool is_same_code(const struct jit_body *a, const struct jit_body *b)
{
	return !a->bytes || !b->bytes ||
	       (a->size == b->size && !memcmp(a->bytes, b->bytes, a->size));
}

/* The load that the symbol stands for, or NULL. */
static const struct jit_load *find_function(const struct jit *jit, const struct symbol *symbol,
					    struct jit_function *function)
{
	const struct jit_load *found = NULL;
	bool is_ambiguous = false;

	for (const struct jit_file *file = jit->files; file; file = file->next) {
		const struct jit_table *table = &file->table;
		const struct jit_load *load = NULL;

		while (!file->map && (load = jit_table_before(table, symbol->start, load))) {
			bool is_sure = &load->symbol == symbol && file->has_times;

			if (!is_load_of(load, symbol))
				continue;
			is_ambiguous |= found && !is_same_code(found->body, load->body);
			if (is_sure || !found || !found->body->bytes) {
				found = load;
				*function = (struct jit_function){
					&load->symbol,		 load->body,	      table,
					.dump_path = file->path, file->recorded_path, file->mode
				};
			}
			if (is_sure)
				return found;
		}
	}
	function->is_ambiguous = is_ambiguous;
	if (found || !jit->parent)
		return found;
	load_once(state_of(jit->parent));
	return find_function(state_of(jit->parent)->jit, symbol, function);
}

bool jit_function_of(struct binary *binary, const struct symbol *symbol,
		     struct jit_function *function)
{
	if (!symbol)
		return false;
	load_once(state_of(binary));
	return find_function(state_of(binary)->jit, symbol, function);
}

bool jit_may_have_unwind_tables(struct binary *binary)
{
	const struct jit *jit = state_of(binary)->jit;

	load_once(state_of(binary));
	for (const struct jit_file *file = jit->files; file; file = file->next)
		if (file->table.has_unwind_tables)
			return true;
	return jit->parent && jit_may_have_unwind_tables(jit->parent);
}

struct error *jit_code_of(const struct jit *jit, const struct symbol *symbol, struct jit_code *code)
{
	struct jit_function function;
	const struct jit_load *load = find_function(jit, symbol, &function);

	if (function.is_ambiguous)
		return error_new(
			"%s was compiled more than once to the same address, and its samples "
			"cannot be told apart",
			symbol->name);
	if (!load || !load->body->bytes)
		return error_new(
			"no jitdump has the code of %s, and a perf map has only names; have "
			"the runtime write one (node --perf-prof, python -X perf_jit)",
			symbol->name);
	*code = (struct jit_code){
		{ load->body->bytes, MIN(load->body->size, symbol->end - symbol->start) },
		load->body->address,
		load->time,
		function.table->machine,
	};
	return NULL;
}
