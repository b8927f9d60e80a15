#include "symbols/jit.h"

#include <libgen.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "symbols/jit_formats.h"

enum {
	LONGEST_PERF_MAP = 1 << 30,
	LONGEST_STATUS = 1 << 20
};

/* One file's code. It does not change once it is in the list. */
struct jit_file {
	struct jit_file *next;
	char *recorded_path, *path;
	struct bytes content;
	struct jit_table table;
	bool is_dump, has_times; /* times that can be compared with the recording's */
};

struct jit {
	VEC(char *) dumps;
	size_t dumps_read;
	bool tried_map;
	_Atomic(struct jit_file *) files; /* the dumps, newest first, and then the map */
};

struct jit *jit_new(void)
{
	return xcalloc(1, sizeof(struct jit));
}

static void jit_file_free(struct jit_file *file)
{
	jit_table_free(&file->table);
	if (file->content.data)
		munmap((void *)file->content.data, file->content.size);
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
	vec_each(path, &jit->dumps)
		free(*path);
	vec_free(&jit->dumps);
	free(jit);
}

bool jit_add_dump(struct jit *jit, const char *path)
{
	autofree char *plain = undeleted_path(path);

	vec_each(known, &jit->dumps) {
		if (!strcmp(*known, plain))
			return false;
	}
	vec_push(&jit->dumps, xstrdup(plain));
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

static struct error *read_map(struct jit_file *file)
{
	scoped(outbuf_free) struct outbuf text = { 0 };

	if (file->content.size > LONGEST_PERF_MAP)
		return error_new("it is longer than the limit of %d bytes", LONGEST_PERF_MAP);
	out_bytes(&text, file->content.data, file->content.size);
	return perf_map_parse(&text, &file->table);
}

static struct error *read_dump(const struct search_setting *setting, struct jit_file *file)
{
	bool counts_cycles = false;
	struct error *error = jitdump_parse(file->content, setting->options.keep_mangled,
					    &file->table, &counts_cycles);

	file->has_times = setting->system.has_monotonic_times && !counts_cycles;
	return error;
}

static struct error *read_jit_file(struct binary_state *state, struct jit_file *file)
{
	scoped(close_fd) int fd = -1;
	struct error *error;
	struct stat status;
	const void *bytes;

	search_log_place(&state->search.log, file->path);
	TRY(open_trusted(state, file->path, &fd, &status));
	if (!status.st_size)
		return NULL;
	/* Mapped, since most of a dump is machine code that nothing here looks at. */
	bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		return error_errno("cannot read %s", file->path);
	file->content = (struct bytes){ bytes, (size_t)status.st_size };
	error = file->is_dump ? read_dump(&state->set->setting, file) : read_map(file);
	return error ? error_wrap(error, "cannot read %s", file->path) : NULL;
}

/* Takes over the path. True if the file described any code. */
static bool try_path(struct binary_state *state, const char *recorded_path, char *path,
		     bool is_dump)
{
	struct jit_file *file = xcalloc(1, sizeof(*file));

	file->recorded_path = xstrdup(recorded_path);
	file->path = path;
	file->is_dump = is_dump;
	search_log_refusal(&state->search.log, read_jit_file(state, file));
	if (!file->table.loads.count) {
		jit_file_free(file);
		return false;
	}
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
static bool try_own_root(struct binary_state *state, const char *recorded_path, bool is_dump)
{
	int32_t pid = state->binary.identity.pid;
	int32_t inner_pid = state->set->setting.is_same_system ? innermost_pid(pid) : 0;
	autofree char *root = xasprintf("/proc/%d/root", pid);
	autofree char *path = is_dump ? xstrdup(recorded_path) : map_path(inner_pid);

	return inner_pid && !access(root, X_OK) &&
	       try_path(state, recorded_path, path_under(root, path), is_dump);
}

static void find_file(struct binary_state *state, const char *recorded_path, bool is_dump)
{
	const struct search_setting *setting = &state->set->setting;
	autofree char *recording = NULL, *name = NULL;

	if (try_own_root(state, recorded_path, is_dump) ||
	    try_path(state, recorded_path, rooted_path(setting, recorded_path), is_dump) ||
	    setting->options.symfs || !setting->system.recording_path)
		return;
	recording = xstrdup(setting->system.recording_path);
	name = xstrdup(recorded_path);
	try_path(state, recorded_path, xasprintf("%s/%s", dirname(recording), basename(name)),
		 is_dump);
}

/* The first dump that has several functions at an address, and no times to choose by. */
static const struct jit_file *ambiguous_dump(const struct jit *jit)
{
	for (const struct jit_file *file = jit->files; file; file = file->next) {
		if (!file->is_dump || file->has_times)
			continue;
		vec_each(load, &file->table.loads) {
			if (load->symbol.name &&
			    !jit_table_sole_symbol(&file->table, load->symbol.start))
				return file;
		}
	}
	return NULL;
}

static void conclude(struct binary_state *state)
{
	const struct jit_file *ambiguous = ambiguous_dump(state->jit);
	struct search_log *log = &state->search.log;

	if (log->refusal)
		set_status(state, BINARY_REFUSED, xstrdup(log->refusal));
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
	else
		set_status(state, BINARY_VERIFIED, NULL);
}

void load_jit(struct binary_state *state)
{
	struct jit *jit = state->jit;
	autofree char *map = map_path(state->binary.identity.pid);

	if (!jit->tried_map)
		find_file(state, map, false);
	jit->tried_map = true;
	while (jit->dumps_read < jit->dumps.count)
		find_file(state, jit->dumps.items[jit->dumps_read++], true);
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
		const struct jit_load *load = jit_table_at_time(&file->table, address, UINT64_MAX);

		/* A map knows no times, so it speaks only of addresses that no dump does. */
		if (!load || (is_in_dump && !file->is_dump))
			continue;
		if (file->is_dump && !file->has_times)
			return jit_table_sole_symbol(&file->table, address);
		is_in_dump = file->is_dump;
		if (load->time > time)
			load = jit_table_at_time(&file->table, address, time);
		if (load && (!newest || load->time > newest->time))
			newest = load;
	}
	return newest && newest->symbol.name ? &newest->symbol : NULL;
}
