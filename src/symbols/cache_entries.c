#include "symbols/cache_entries.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "capture/kernel_files.h"

/* An entry's link is "../../PATH/ID". */
static void read_entry(const char *root, const char *head, const char *tail,
		       struct cache_entries *entries)
{
	autofree char *link = xasprintf("%s/.build-id/%s/%s", root, head, tail);
	autofree char *id = xasprintf("%s%s", head, tail);
	char target[PATH_MAX] = "";
	const char *path = readlink(link, target, sizeof(target) - 1) > 0
				   ? after_prefix(target, "../..")
				   : NULL;
	const char *end = path ? strrchr(path, '/') : NULL;

	if (!end || end == path || strlen(head) != 2)
		return;
	path += path[1] == '[';
	vec_push(&entries->all,
		 (struct cache_entry){ arena_string(&entries->arena, id, strlen(id)),
				       arena_string(&entries->arena, path, (size_t)(end - path)) });
}

void cache_entries_read(const char *root, struct cache_entries *entries)
{
	scoped(names_free) name_list heads = kernel_folder("%s/.build-id", root);

	vec_each(head, &heads) {
		scoped(names_free) name_list tails = kernel_folder("%s/.build-id/%s", root, *head);

		vec_each(tail, &tails)
			read_entry(root, *head, *tail, entries);
	}
}

void cache_entries_free(struct cache_entries *entries)
{
	vec_free(&entries->all);
	arena_free(&entries->arena);
}

static struct error *remove_folder(const char *folder)
{
	scoped(names_free) name_list names = kernel_folder("%s", folder);

	vec_each(name, &names) {
		autofree char *file = xasprintf("%s/%s", folder, *name);

		if (unlink(file))
			return error_errno("cannot remove %s", file);
	}
	/* Old versions of perf kept a file in the folder's place. */
	if (rmdir(folder) && (errno != ENOTDIR || unlink(folder)))
		return error_errno("cannot remove %s", folder);
	return NULL;
}

struct error *cache_entry_remove(const char *root, const struct cache_entry *entry)
{
	autofree char *link = xasprintf("%s/.build-id/%.2s/%s", root, entry->id, entry->id + 2);
	autofree char *mark = xasprintf("%s/.dwell/%s", root, entry->id);
	autofree char *folder = real_path(link), *top = real_path(root);
	const char *within = folder && top ? after_prefix(folder, top) : NULL;

	if (within && *within == '/' && ends_with(within, entry->id))
		TRY(remove_folder(folder));
	unlink(mark);
	return unlink(link) ? error_errno("cannot remove %s", link) : NULL;
}
