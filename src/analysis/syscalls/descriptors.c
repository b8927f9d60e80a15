#include "analysis/syscalls/descriptors.h"

#include <limits.h>
#include <stdio.h>

#include "analysis/recording_scope.h"
#include "analysis/syscalls/descriptor_map.h"
#include "analysis/syscalls/syscall_events.h"
#include "arch/abi_values.h"
#include "base/text.h"
#include "format/context_records.h"

#define UNNAMED_SOCKET "[socket]"

struct descriptors {
	unsigned references;
	uint64_t losses;
	const struct renames *renames;
	const void *origin; /* of its relative paths */
	struct descriptor_map files;
	struct descriptor_map survivors; /* those of them that are known to stay open over exec */
	uint64_t now;			 /* the time of the end of a call that is being applied */
	uint64_t all_changed;		 /* when a call last may have changed any descriptor */
	uint64_t told_at;		 /* when the recorder last named some */
};

enum effect {
	EFFECT_OPEN,
	EFFECT_CREATE, /* of a file with no path */
	EFFECT_DUP,    /* the last of those that always return a descriptor */
	EFFECT_FCNTL,
	EFFECT_IOCTL,
	EFFECT_CONNECT,
	EFFECT_CLOSE,
	EFFECT_CLOSE_RANGE,
	EFFECT_UNSHARE,
	EFFECT_SUBMIT, /* to an io_uring, which may open and close unseen */
	EFFECT_CLONE,  /* whose flags say what the child shares */
};

enum {
	NO_FLAGS = -1,	   /* the new descriptor always survives exec */
	HIDDEN_FLAGS = -2, /* it never does, or the recording cannot tell */
};

struct descriptor_rule {
	const char *name;
	enum effect effect;
	int flags_at; /* the argument that may hold O_CLOEXEC */
	const char *file;
};

/* A call that is not here may still yield a descriptor, but only one that was closed before. */
static const struct descriptor_rule rules[] = {
	{ "open", EFFECT_OPEN, 1 },
	{ "openat", EFFECT_OPEN, 2 },
	{ "openat2", EFFECT_OPEN, HIDDEN_FLAGS },
	{ "creat", EFFECT_OPEN, NO_FLAGS },
	{ "socket", EFFECT_CREATE, 1, UNNAMED_SOCKET },
	{ "accept", EFFECT_CREATE, NO_FLAGS, UNNAMED_SOCKET },
	{ "accept4", EFFECT_CREATE, 3, UNNAMED_SOCKET },
	{ "epoll_create", EFFECT_CREATE, NO_FLAGS, "[epoll]" },
	{ "epoll_create1", EFFECT_CREATE, 0, "[epoll]" },
	{ "eventfd", EFFECT_CREATE, NO_FLAGS, "[eventfd]" },
	{ "eventfd2", EFFECT_CREATE, 1, "[eventfd]" },
	{ "signalfd4", EFFECT_CREATE, HIDDEN_FLAGS, "[signalfd]" },
	{ "timerfd_create", EFFECT_CREATE, 1, "[timerfd]" },
	{ "inotify_init", EFFECT_CREATE, NO_FLAGS, "[inotify]" },
	{ "inotify_init1", EFFECT_CREATE, 0, "[inotify]" },
	{ "memfd_create", EFFECT_CREATE, HIDDEN_FLAGS, "[memfd]" },
	{ "pidfd_open", EFFECT_CREATE, HIDDEN_FLAGS, "[pidfd]" },
	{ "perf_event_open", EFFECT_CREATE, HIDDEN_FLAGS, "[perf_event]" },
	{ "dup", EFFECT_DUP, NO_FLAGS },
	{ "dup2", EFFECT_DUP, NO_FLAGS },
	{ "dup3", EFFECT_DUP, 2 },
	{ "fcntl", EFFECT_FCNTL },
	{ "fcntl64", EFFECT_FCNTL },
	{ "ioctl", EFFECT_IOCTL },
	{ "connect", EFFECT_CONNECT },
	{ "close", EFFECT_CLOSE },
	{ "close_range", EFFECT_CLOSE_RANGE },
	{ "unshare", EFFECT_UNSHARE },
	{ "io_uring_enter", EFFECT_SUBMIT },
	{ "clone", EFFECT_CLONE },
};

const struct descriptor_rule *descriptor_rule(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (!strcmp(rules[i].name, name))
			return &rules[i];
	return NULL;
}

bool syscall_affects_files(const char *name)
{
	return descriptor_rule(name) || path_effect_of(name);
}

bool descriptors_can_follow(const struct header *header)
{
	static const char *const needed[] = { "close", "close_range", "dup2",
					      "dup3",  "fcntl",	      "ioctl" };
	const struct syscall_table *table = arch_syscalls(header->arch, false);

	if (scope_leaves_out_cpus(header) ||
	    (scope_leaves_out_tasks(header) && !header->events.items[0]->attr.inherit))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(needed); i++)
		if (syscall_number(table, needed[i]) >= 0 &&
		    !syscall_is_recorded(header, needed[i]))
			return false;
	return table->count;
}

struct descriptors *descriptors_new(void)
{
	return descriptors_share(xcalloc(1, sizeof(struct descriptors)));
}

struct descriptors *descriptors_share(struct descriptors *table)
{
	table->references++;
	return table;
}

static void forget_all(struct descriptors *table)
{
	descriptor_map_free(&table->files);
	descriptor_map_free(&table->survivors);
}

void descriptors_release(struct descriptors *table)
{
	if (table && !--table->references) {
		forget_all(table);
		free(table);
	}
}

void descriptors_update(struct descriptors *table, const struct renames *renames,
			const void *origin, uint64_t losses)
{
	if (table->losses != losses)
		forget_all(table);
	table->losses = losses;
	table->renames = renames;
	table->origin = origin;
}

static struct descriptor_name name_now(const struct descriptors *table, const char *file)
{
	return (struct descriptor_name){ file, table->renames->all.count };
}

/* Renames are applied here, so that one costs nothing for the descriptors that lie unused. */
static const char *file_of(struct descriptors *table, uint64_t fd)
{
	struct descriptor_name name = descriptor_map_get(&table->files, (uint32_t)fd);

	if (likely(!name.text || name.renames_seen == table->renames->all.count))
		return name.text;

	name.text = renames_apply(table->renames, name.renames_seen, table->origin, name.text);
	name.renames_seen = table->renames->all.count;
	descriptor_map_put(&table->files, (uint32_t)fd, name);
	return name.text;
}

static void set_name(struct descriptors *table, uint32_t fd, struct descriptor_name name,
		     bool survives_exec)
{
	descriptor_map_put(&table->files, fd, name);
	descriptor_map_put(&table->survivors, fd,
			   survives_exec ? name : (struct descriptor_name){ 0 });
}

/* A NULL file forgets the descriptor. */
static void set_file(struct descriptors *table, uint64_t fd, const char *file, bool survives_exec)
{
	struct descriptor_name name = name_now(table, file);

	name.changed = table->now;
	if ((int32_t)fd >= 0)
		set_name(table, (uint32_t)fd, name, survives_exec);
}

/* A path that was seen to be opened stays as the program spelled it. */
static bool gives_way(struct descriptor_name name)
{
	return !name.text || name.is_told || *name.text == '[';
}

static void take_told_name(struct descriptors *table, struct descriptor_entry entry,
			   const char *file, uint64_t read_from)
{
	struct descriptor_name old = descriptor_map_get(&table->files, entry.fd);
	struct descriptor_name name = name_now(table, file);

	if (old.changed > read_from || !gives_way(old))
		return;
	name.changed = old.changed;
	name.is_told = true;
	set_name(table, entry.fd, name,
		 entry.on_exec == ON_EXEC_UNKNOWN
			 ? descriptor_map_get(&table->survivors, entry.fd).text != NULL
			 : entry.on_exec == ON_EXEC_KEPT);
}

void descriptors_take_told(struct descriptors *table, const struct record *record,
			   uint64_t doubted_until, struct strpool *strings)
{
	struct cursor entries;
	uint64_t read_from;

	if (!record_descriptors(record, &read_from, &entries) ||
	    MAX(table->all_changed, doubted_until) > read_from)
		return;
	table->told_at = record->time;
	for (;;) {
		struct descriptor_entry entry;

		entry.fd = cursor_u32(&entries);
		entry.on_exec = cursor_u16(&entries);

		struct bytes name = cursor_bytes(&entries, cursor_u16(&entries));

		if (entries.overrun || !name.size || entry.fd > INT32_MAX)
			return;
		take_told_name(table, entry,
			       strpool_intern(strings, (const char *)name.data, name.size),
			       read_from);
	}
}

static struct descriptors *copy_of(const struct descriptors *table,
				   const struct descriptor_map *files)
{
	struct descriptors *copy = xmemdup(table, sizeof(*table));

	copy->references = 1;
	copy->files = descriptor_map_copy(files);
	copy->survivors = descriptor_map_copy(&table->survivors);
	return copy;
}

static void replace(struct descriptors **table, struct descriptors *with)
{
	descriptors_release(*table);
	*table = with;
}

static void unshare_table(struct descriptors **table)
{
	if ((*table)->references > 1)
		replace(table, copy_of(*table, &(*table)->files));
}

void descriptors_exec(struct descriptors **table)
{
	replace(table, copy_of(*table, &(*table)->survivors));
}

struct descriptors *descriptors_inherit(struct descriptors *parent, bool is_shared)
{
	return is_shared ? descriptors_share(parent) : copy_of(parent, &parent->files);
}

static bool is_descriptor(const struct syscall_call *call, size_t at)
{
	const struct syscall_argument *arguments = call->type->signature->arguments;

	if (arguments[at].kind != ARGUMENT_FD && arguments[at].kind != ARGUMENT_DIRECTORY)
		return false;
	if (at && arguments[at - 1].constants == CONSTANTS_MMAP &&
	    call->arguments[at - 1] & LINUX_MAP_ANONYMOUS)
		return false;
	return (int32_t)call->arguments[at] >= 0;
}

int32_t syscall_descriptor(const struct syscall_call *call)
{
	const struct syscall_signature *signature = call->type->signature;

	for (size_t i = 0; i < signature->argument_count; i++)
		if (signature->arguments[i].kind == ARGUMENT_FD)
			return is_descriptor(call, i) ? (int32_t)call->arguments[i] : -1;
	return -1;
}

static void close_range_in(struct descriptors *table, const uint64_t *arguments)
{
	uint32_t first = (uint32_t)arguments[0], last = (uint32_t)arguments[1];

	table->all_changed = table->now;
	descriptor_map_remove_range(&table->survivors, first, last);
	if (!(arguments[2] & LINUX_CLOSE_RANGE_CLOEXEC))
		descriptor_map_remove_range(&table->files, first, last);
}

/* What a call may have done at any moment from its entry to its exit, even if it fails. */
static void apply_unseen(struct descriptors *table, const struct descriptor_rule *rule,
			 const struct syscall_call *call)
{
	if (rule->effect == EFFECT_CLOSE)
		set_file(table, call->arguments[0], NULL, false);
	if (rule->effect == EFFECT_CLOSE_RANGE && !(uint32_t)call->arguments[2])
		close_range_in(table, call->arguments);
	if (rule->effect == EFFECT_SUBMIT && (uint32_t)call->arguments[1]) {
		forget_all(table);
		table->all_changed = table->now;
	}
}

void descriptors_enter(struct descriptors *table, const struct descriptor_rule *rule,
		       struct syscall_call *call)
{
	for (size_t i = 0; i < call->type->signature->argument_count; i++)
		if (is_descriptor(call, i))
			call->files[i] = file_of(table, call->arguments[i]);
	if (call->fd >= 0)
		call->file = file_of(table, (uint64_t)call->fd);
	table->now = call->start;
	/* Not at the exit, by when another thread may have been given the same number. */
	if (rule)
		apply_unseen(table, rule, call);
}

/* The recorder may have read a descriptor after its call's entry, and before the call closed it. */
static void doubt_told_names(struct descriptors *table, const struct descriptor_rule *rule,
			     const struct syscall_call *call)
{
	bool closes = rule->effect == EFFECT_CLOSE || rule->effect == EFFECT_CLOSE_RANGE;
	uint32_t fd = (uint32_t)call->arguments[0];
	struct descriptor_name name = descriptor_map_get(&table->files, fd);

	if (call->outcome == SYSCALL_NO_ENTRY) {
		if (closes) {
			forget_all(table);
			table->all_changed = table->now;
		}
	} else if (rule->effect == EFFECT_CLOSE) {
		if (!name.text || name.is_told)
			set_file(table, fd, NULL, false);
	} else if (table->told_at >= call->start) {
		apply_unseen(table, rule, call);
	} else if (closes || (rule->effect == EFFECT_SUBMIT && (uint32_t)call->arguments[1])) {
		table->all_changed = table->now;
	}
}

void descriptors_name_late(struct descriptors *table, struct syscall_call *call)
{
	if (likely(table->told_at < call->start) || call->outcome == SYSCALL_NO_ENTRY)
		return;
	for (size_t i = 0; i < call->type->signature->argument_count; i++) {
		uint32_t fd = (uint32_t)call->arguments[i];
		struct descriptor_name name = descriptor_map_get(&table->files, fd);

		if (!is_descriptor(call, i) || !name.is_told || !name.text ||
		    MAX(name.changed, table->all_changed) >= call->start)
			continue;
		if ((int32_t)fd == call->fd && call->file == call->files[i])
			call->file = name.text;
		call->files[i] = name.text;
	}
}

static bool survives_exec(const struct descriptor_rule *rule, const struct syscall_call *call)
{
	if (rule->flags_at < 0)
		return rule->flags_at == NO_FLAGS;
	return !(call->arguments[rule->flags_at] & LINUX_O_CLOEXEC);
}

/* The kernel cuts a long path, and then only its number tells it from its neighbours. */
static const char *opened_file(const struct syscall_call *call, struct strpool *strings)
{
	char name[PATH_MAX + NUMBER_ROOM];

	if (!call->file || !ends_with(call->file, "..."))
		return call->file;
	snprintf(name, sizeof(name), "%s [fd %" PRId32 "]", call->file, (int32_t)call->result);
	return strpool_add(strings, name);
}

static void apply_fcntl(struct descriptors *table, const struct syscall_call *call)
{
	uint64_t fd = call->arguments[0];
	uint32_t command = (uint32_t)call->arguments[1];

	if (command == LINUX_F_DUPFD || command == LINUX_F_DUPFD_CLOEXEC)
		set_file(table, (uint64_t)call->result, call->files[0], command == LINUX_F_DUPFD);
	else if (command == LINUX_F_SETFD)
		set_file(table, fd, file_of(table, fd), !(call->arguments[2] & LINUX_FD_CLOEXEC));
}

static void apply_success(struct descriptors **table, const struct descriptor_rule *rule,
			  const struct syscall_call *call, struct strpool *strings)
{
	const uint64_t *arguments = call->arguments;
	uint64_t result = (uint64_t)call->result;

	switch (rule->effect) {
	case EFFECT_OPEN:
		set_file(*table, result, opened_file(call, strings), survives_exec(rule, call));
		break;
	case EFFECT_CREATE:
		set_file(*table, result, strpool_add(strings, rule->file),
			 survives_exec(rule, call));
		break;
	case EFFECT_DUP:
		if (result != (uint32_t)arguments[0])
			set_file(*table, result, call->files[0], survives_exec(rule, call));
		break;
	case EFFECT_FCNTL:
		apply_fcntl(*table, call);
		break;
	case EFFECT_IOCTL:
		if ((uint32_t)arguments[1] == LINUX_FIOCLEX ||
		    (uint32_t)arguments[1] == LINUX_FIOCLEX_POWERPC)
			set_file(*table, arguments[0], file_of(*table, arguments[0]), false);
		break;
	case EFFECT_CLOSE_RANGE:
		if (arguments[2] & LINUX_CLOSE_RANGE_UNSHARE)
			unshare_table(table);
		if ((uint32_t)arguments[2])
			close_range_in(*table, arguments);
		break;
	case EFFECT_UNSHARE:
		if (arguments[0] & LINUX_CLONE_FILES)
			unshare_table(table);
		break;
	case EFFECT_CONNECT:
	case EFFECT_CLOSE:
	case EFFECT_SUBMIT:
	case EFFECT_CLONE:
		break;
	}
}

/* A socket may be connected again, and then its copies, which have its name, change peer too. */
static void forget_peer(struct descriptors *table, uint32_t fd, struct strpool *strings)
{
	const char *old = file_of(table, fd), *unnamed = strpool_add(strings, UNNAMED_SOCKET);

	if (old && (starts_with(old, "[udp ") || starts_with(old, "[unix "))) {
		descriptor_map_replace(&table->files, old, unnamed);
		descriptor_map_replace(&table->survivors, old, unnamed);
	}
	set_file(table, fd, old ? unnamed : NULL, descriptor_map_get(&table->survivors, fd).text);
}

void descriptors_leave(struct descriptors **table, const struct descriptor_rule *rule,
		       const struct syscall_call *call, struct strpool *strings)
{
	if (!rule)
		return;
	(*table)->now = call->end;
	doubt_told_names(*table, rule, call);
	if (rule->effect == EFFECT_CONNECT && call->outcome == SYSCALL_PAIRED)
		forget_peer(*table, (uint32_t)call->arguments[0], strings);
	if (!syscall_has_result(call) || call->error)
		return;
	if (call->outcome == SYSCALL_PAIRED)
		apply_success(table, rule, call, strings);
	else if (rule->effect <= EFFECT_DUP)
		set_file(*table, (uint64_t)call->result, NULL, false);
}
