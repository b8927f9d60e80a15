#include "symbols/jit.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "symbols/jit_function.h"
#include "symbols/jit_mapping.h"
#include "symbols/jit_times.h"
#include "symbols/jit_watch.h"
#include "symbols/perf_map.h"

enum {
	LONGEST_STATUS = 1 << 20
};

/* One file's code. It does not change once it is in the list. */
struct jit_file {
	struct jit_file *next;
	char *recorded_path, *path;
	int fd; /* if it is watched; or -1 */
	struct bytes content;
	mode_t mode;
	struct perf_map *map;
	struct jit_table table; /* of a dump */
	bool has_times;		/* times that can be compared with the recording's */
	struct clock_shift shift;
};

struct jit {
	const struct header *header;
	uint64_t first_mapped;	       /* 0 if that was before the recording */
	VEC(struct jit_mapping) dumps; /* which own their paths */
	struct error *foreign;	       /* why a file was taken for another process's; or NULL */
	size_t dumps_read;
	bool tried_map, is_watched;
	const struct jit *earlier;	  /* while a watch reads again: what it had, or NULL */
	_Atomic(struct jit_file *) files; /* the dumps, newest first, and then the map */
};

struct jit *jit_new(void)
{
	return xcalloc(1, sizeof(struct jit));
}

static void jit_file_free(struct jit_file *file)
{
	perf_map_free(file->map);
	jit_table_free(&file->table);
	if (file->content.data)
		munmap((void *)file->content.data, file->content.size);
	close_fd(&file->fd);
	free(file->recorded_path);
	free(file->path);
	free(file);
}

void jit_free(struct jit *jit)
{
	if (!jit)
		return;
	for (struct jit_file *file = jit->files, *next; file; file = next) {
		next = file->next;
		jit_file_free(file);
	}
	vec_each(dump, &jit->dumps)
		free(dump->dump);
	error_free(jit->foreign);
	vec_free(&jit->dumps);
	free(jit);
}

/* True if the dump is new. */
static bool add_dump(struct jit *jit, struct jit_mapping mapping, const char *path)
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

void jit_note_mapping(struct binary *binary, const struct header *header,
		      const struct mmap_record *record, const char *dump)
{
	struct jit_mapping mapping = jit_mapping_of(record);
	struct binary_state *state = state_of(binary);
	struct jit *jit = state->jit;

	/* Mappings come one at a time, and need not wait here for a load. */
	if (jit->header && !dump)
		return;
	pthread_mutex_lock(&state->lock);
	if (!jit->header)
		jit->first_mapped = mapping.time;
	jit->header = header;
	if (dump && add_dump(jit, mapping, dump))
		state->is_loaded = false;
	pthread_mutex_unlock(&state->lock);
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

static struct error *read_dump(const struct binary_state *state, const struct jit_mapping *mapping,
			       const struct stat *status, struct jit_file *file)
{
	const struct search_setting *setting = &state->set->setting;
	struct jitdump_clock clock = { 0 };
	struct error *error =
		jitdump_parse(file->content, setting->options.keep_mangled, &file->table, &clock);

	file->has_times = setting->system.has_monotonic_times && !clock.counts_cycles;
	if (file->has_times)
		file->shift = jit_clock_shift(state->jit->header, mapping, &clock,
					      setting->options.symfs ? NULL : status);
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
	file->mode = status.st_mode;
	error = dump ? read_dump(state, dump, &status, file)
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

static char *map_path(int32_t pid)
{
	return xasprintf("/tmp/perf-%d.map", pid);
}

/* What the process calls itself in its own pid namespace; 0 unless it is running. */
static int32_t innermost_pid(int32_t pid)
{
	autofree char *path = xasprintf("/proc/%d/status", pid);
	scoped(outbuf_free) struct outbuf text = { 0 };
	const char *line, *last;

	error_free(read_file(path, LONGEST_STATUS, &text));
	line = strstr(outbuf_string(&text), "\nNSpid:");
	last = line ? memrchr(line, '\t', strcspn(line + 1, "\n") + 1) : NULL;
	return last ? (int32_t)strtol(last, NULL, 10) : 0;
}

/* A process in a container, or with a /tmp of its own, wrote the file under its own root. */
static bool try_own_root(struct binary_state *state, const char *recorded_path,
			 const struct jit_mapping *dump)
{
	int32_t pid = state->binary.identity.pid;
	int32_t inner_pid = state->set->setting.is_same_system ? innermost_pid(pid) : 0;
	autofree char *root = xasprintf("/proc/%d/root", pid);
	autofree char *path = dump ? xstrdup(recorded_path) : map_path(inner_pid);

	return inner_pid && !access(root, X_OK) &&
	       try_path(state, recorded_path, path_under(root, path), dump);
}

static void find_file(struct binary_state *state, const char *recorded_path,
		      const struct jit_mapping *dump)
{
	const struct search_setting *setting = &state->set->setting;
	autofree char *recording = NULL, *name = NULL;

	if (try_own_root(state, recorded_path, dump) ||
	    try_path(state, recorded_path, rooted_path(setting, recorded_path), dump) ||
	    setting->options.symfs || !setting->system.recording_path)
		return;
	recording = xstrdup(setting->system.recording_path);
	name = xstrdup(recorded_path);
	try_path(state, recorded_path, xasprintf("%s/%s", dirname(recording), basename(name)),
		 dump);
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

static void conclude(struct binary_state *state)
{
	const struct jit_file *ambiguous = ambiguous_dump(state->jit);
	const struct jit_file *loose = loosely_timed_dump(state->jit);
	struct search_log *log = &state->search.log;

	if (log->refusal)
		set_status(state, BINARY_REFUSED, xstrdup(log->refusal));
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
		set_status(state, BINARY_VERIFIED,
			   xasprintf("the clock of %s seems shifted, as by a time namespace, so an "
				     "address is not named near a time when it changed hands",
				     loose->path));
	else
		set_status(state, BINARY_VERIFIED, NULL);
}

void load_jit(struct binary_state *state)
{
	struct jit *jit = state->jit;
	autofree char *map = map_path(state->binary.identity.pid);

	if (!jit->tried_map)
		find_file(state, map, NULL);
	jit->tried_map = true;
	while (jit->dumps_read < jit->dumps.count) {
		const struct jit_mapping *dump = &jit->dumps.items[jit->dumps_read++];

		find_file(state, dump->dump, dump);
	}
	conclude(state);
}

void jit_each_file(const struct jit *jit, jit_file_visitor *visit, void *self)
{
	for (const struct jit_file *file = jit->files; file; file = file->next)
		visit(self, file->recorded_path, file->content);
}

const struct symbol *jit_symbol(const struct jit *jit, uint64_t address, uint64_t time)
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
	return found;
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
	load_once(state_of(binary));
	for (const struct jit_file *file = state_of(binary)->jit->files; file; file = file->next)
		if (file->table.has_unwind_tables)
			return true;
	return false;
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

struct jit_watch {
	struct binary_state *source;
	struct jit *jit; /* NULL until it is read */
};

struct jit_watch *jit_watch_new(struct binary *binary)
{
	struct jit_watch *watch = xcalloc(1, sizeof(*watch));

	watch->source = state_of(binary);
	return watch;
}

void jit_watch_free(struct jit_watch *watch)
{
	jit_free(watch->jit);
	free(watch);
}

/* It was set before any address could be found in the binary. */
uint64_t jit_watch_start(const struct jit_watch *watch)
{
	return watch->source->jit->first_mapped;
}

/* With no file so far, only another search can tell. */
static bool may_have_changed(const struct jit *jit, size_t dump_count)
{
	struct stat status;

	if (!jit || jit->dumps.count != dump_count)
		return true;
	for (const struct jit_file *file = jit->files; file; file = file->next)
		if (fstat(file->fd, &status) || (uint64_t)status.st_size != file->content.size)
			return true;
	return false;
}

bool jit_watch_reread(struct jit_watch *watch)
{
	struct binary_state *source = watch->source;
	struct binary_state copy = { source->binary, source->set, .jit = jit_new() };
	struct jit *jit = copy.jit;

	pthread_mutex_lock(&source->lock);
	jit->header = source->jit->header;
	jit->first_mapped = source->jit->first_mapped;
	vec_each(dump, &source->jit->dumps)
		add_dump(jit, *dump, dump->dump);
	pthread_mutex_unlock(&source->lock);
	if (may_have_changed(watch->jit, jit->dumps.count)) {
		jit->is_watched = true;
		jit->earlier = watch->jit;
		load_jit(&copy);
		jit->earlier = NULL;
		set_status(&copy, BINARY_NOT_NEEDED, NULL);
		search_free(&copy.search);
	}
	if (!jit->files) {
		jit_free(jit);
		return false;
	}
	jit_free(watch->jit);
	watch->jit = jit;
	return true;
}

const struct symbol *jit_watch_symbol(const struct jit_watch *watch, uint64_t address,
				      uint64_t time)
{
	return watch->jit ? jit_symbol(watch->jit, address, time) : NULL;
}
