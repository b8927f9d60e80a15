#include "analysis/syscalls/paths.h"

#include <limits.h>
#include <stdio.h>

#include "arch/abi_values.h"
#include "base/text.h"

#define UNKNOWN_DIRECTORY "[cwd]"

enum {
	RENAME_FLAGS_AT = 4 /* in renameat2 */
};

enum path_effect path_effect_of(const char *name)
{
	if (!strcmp(name, "chdir") || !strcmp(name, "fchdir"))
		return PATH_CHANGE_DIRECTORY;
	if (starts_with(name, "rename"))
		return PATH_RENAME;
	return strcmp(name, "unshare") ? PATH_NO_EFFECT : PATH_UNSHARE;
}

static struct bytes without_leading_dots(struct bytes path)
{
	while (path.size && path.data[0] == '.' && (path.size == 1 || path.data[1] == '/')) {
		do
			path = (struct bytes){ path.data + 1, path.size - 1 };
		while (path.size && path.data[0] == '/');
	}
	return path;
}

static struct bytes plain_form(const char *path)
{
	struct bytes plain = without_leading_dots((struct bytes){ (uint8_t *)path, strlen(path) });

	while (plain.size > 1 && plain.data[plain.size - 1] == '/')
		plain.size--;
	return plain;
}

/* ".." stays, as it may lead out of a symbolic link. NULL if the result is too long. */
static const char *join(const char *directory, struct bytes path, struct strpool *strings)
{
	char joined[PATH_MAX];
	size_t length = strlen(directory);

	path = without_leading_dots(path);
	if (path.size && !plain_form(directory).size)
		length = 0;
	if (length + path.size >= sizeof(joined))
		return NULL;
	memcpy(joined, directory, length);
	if (length && path.size && joined[length - 1] != '/')
		joined[length++] = '/';
	memcpy(joined + length, path.data, path.size);
	return strpool_intern(strings, joined, length + path.size);
}

/* NULL unless `path` is `from` or lies in it. */
static const char *moved(const char *path, const char *from, const char *to,
			 struct strpool *strings)
{
	struct bytes whole = plain_form(path), head = plain_form(from);

	if (!head.size || whole.size < head.size || memcmp(whole.data, head.data, head.size) != 0)
		return NULL;
	if (whole.size == head.size)
		return to;
	if (whole.data[head.size] != '/')
		return NULL;
	return join(to, (struct bytes){ whole.data + head.size + 1, whole.size - head.size - 1 },
		    strings);
}

/* Such as "[socket]". */
static bool is_pathless(const char *name)
{
	return *name == '[' && name[strlen(name) - 1] == ']';
}

const char *renames_apply(const struct renames *renames, size_t first, const void *origin,
			  const char *path)
{
	for (size_t i = first; i < renames->all.count; i++) {
		const struct rename *rename = &renames->all.items[i];

		if (!rename->from)
			return is_pathless(path) ? path : NULL;
		if (rename->origin != origin && (*rename->from != '/' || *rename->to != '/'))
			continue;

		const char *now = moved(path, rename->from, rename->to, renames->strings);

		if (!now && rename->is_exchange)
			now = moved(path, rename->to, rename->from, renames->strings);
		path = now ?: path;
	}
	return path;
}

void working_directory_update(struct working_directory *directory, const struct renames *renames,
			      uint64_t losses)
{
	if (directory->path && directory->losses != losses)
		directory->path = strpool_add(renames->strings, UNKNOWN_DIRECTORY);
	if (directory->path)
		directory->path = renames_apply(renames, directory->renames_seen, directory->origin,
						directory->path)
					  ?: strpool_add(renames->strings, UNKNOWN_DIRECTORY);
	directory->losses = losses;
	directory->renames_seen = renames->all.count;
}

static const char *descriptor_name(uint64_t fd, struct strpool *strings)
{
	char name[2 * NUMBER_ROOM];

	snprintf(name, sizeof(name), "[fd %" PRId32 "]", (int32_t)fd);
	return strpool_add(strings, name);
}

static size_t next_path(const struct syscall_call *call, size_t at)
{
	const struct syscall_signature *signature = call->type->signature;

	while (at < signature->argument_count && signature->arguments[at].kind != ARGUMENT_PATH)
		at++;
	return at;
}

static bool has_directory(const struct syscall_call *call, size_t at)
{
	return at && call->type->signature->arguments[at - 1].kind == ARGUMENT_DIRECTORY &&
	       (int32_t)call->arguments[at - 1] != LINUX_AT_FDCWD;
}

/* A link's target, and a mount's source such as "tmpfs", are not looked up. */
static bool takes_path_as_text(const struct syscall_call *call)
{
	return starts_with(call->type->name, "symlink") || !strcmp(call->type->name, "mount");
}

/* That of the argument `at`; NULL if it is empty or unknown. */
static const char *path_at(const struct syscall_call *call, size_t at,
			   const struct working_directory *directory, struct strpool *strings)
{
	if (at >= call->type->signature->argument_count || !call->strings[at].size)
		return NULL;

	struct bytes path = call->strings[at];

	if (*path.data != '/' && has_directory(call, at))
		return (call->files[at - 1] ? join(call->files[at - 1], path, strings) : NULL)
			       ?: join(descriptor_name(call->arguments[at - 1], strings), path,
				       strings);
	if (*path.data != '/' && directory->path && !takes_path_as_text(call))
		return join(directory->path, path, strings)
			       ?: join(UNKNOWN_DIRECTORY, path, strings);
	return strpool_intern(strings, (const char *)path.data, path.size);
}

void syscall_resolve_path(struct syscall_call *call, const struct working_directory *directory,
			  struct strpool *strings)
{
	size_t at = next_path(call, 0);

	if (at == call->type->signature->argument_count ||
	    (!call->strings[at].data && call->arguments[at]))
		return;
	if (has_directory(call, at) && !call->strings[at].size) {
		call->file = call->files[at - 1];
		call->fd = MAX((int32_t)call->arguments[at - 1], -1);
	} else if (call->strings[at].size) {
		call->file = path_at(call, at, directory, strings);
	}
}

static void change_directory(const struct syscall_call *call, struct working_directory *directory,
			     struct strpool *strings)
{
	if (call->outcome != SYSCALL_PAIRED || (!call->file && call->fd < 0))
		directory->path = strpool_add(strings, UNKNOWN_DIRECTORY);
	else if (!call->file)
		directory->path = descriptor_name((uint64_t)call->fd, strings);
	else
		directory->path = plain_form(call->file).size ? call->file : NULL;
}

/* A name in brackets, or one that the kernel cut, may stand for more than one file. */
static bool is_exact(const char *path)
{
	return path && *path != '[' && !strstr(path, "...");
}

static void note_rename(const struct syscall_call *call, const struct working_directory *directory,
			struct renames *renames)
{
	struct rename rename = {
		.from = call->file,
		.to = path_at(call, next_path(call, next_path(call, 0) + 1), directory,
			      renames->strings),
		.origin = directory->origin,
		.is_exchange = call->type->signature->argument_count > RENAME_FLAGS_AT &&
			       call->arguments[RENAME_FLAGS_AT] & LINUX_RENAME_EXCHANGE,
	};

	if (!call->strings[next_path(call, 0)].data)
		vec_push(&renames->all, (struct rename){ 0 });
	else if (is_exact(rename.from) && rename.to)
		vec_push(&renames->all, rename);
}

void paths_leave(enum path_effect effect, const struct syscall_call *call,
		 struct working_directory *directory, struct renames *renames)
{
	if (call->error)
		return;
	if (effect == PATH_CHANGE_DIRECTORY)
		change_directory(call, directory, renames->strings);
	else if (effect == PATH_RENAME && call->outcome == SYSCALL_PAIRED)
		note_rename(call, directory, renames);
}
