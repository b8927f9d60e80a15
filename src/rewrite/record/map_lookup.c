#include "rewrite/record/map_lookup.h"

#include <linux/magic.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "base/files.h"
#include "capture/host_description.h"
#include "symbols/file_origin.h"
#include "symbols/host.h"

/* The id of a file as it was at one time, so that a library is parsed once. */
struct known_build {
	struct inode_key {
		uint64_t device, inode, size, changed;
	} key;
	struct build_id id;
};

enum route {
	BY_OWN_PATH, /* as the process itself sees it */
	BY_OTHER_PATH,
	BY_LINK, /* to a file that is mapped now */
};

struct wanted_file {
	const struct mmap2_head *map;
	struct file_origin origin;
	bool has_changed; /* its inode was found, with other contents */
	int fd;
	struct stat status;
};

static bool is_inode(const void *item, const void *key)
{
	return !memcmp(item, key, sizeof(struct inode_key));
}

static struct known_build *build_of(struct map_lookup *lookup, int fd, const struct stat *status)
{
	struct inode_key key = { status->st_dev, status->st_ino, (uint64_t)status->st_size,
				 timespec_ns(status->st_ctim) };
	uint64_t hash = hash_bytes(&key, sizeof(key));
	struct known_build *known = hashset_find(&lookup->builds, hash, is_inode, &key);

	if (!known) {
		known = arena_alloc(&lookup->arena, sizeof(*known));
		*known = (struct known_build){ key, filing_id_of_fd(fd) };
		hashset_add(&lookup->builds, hash, known);
	}
	return known;
}

/* 0 for a map that was read from /proc. The trailer starts with the thread and the time. */
static uint64_t wall_time_of(struct map_lookup *lookup, const char *path)
{
	if (!lookup->knows_offset) {
		uint64_t outside = machine_record_time(lookup->clock);

		lookup->offset = machine_time(lookup->clock) - outside;
		lookup->knows_offset = true;
	}

	uint64_t time, now = machine_time(lookup->clock) - lookup->offset;

	memcpy(&time, path + roundup(strlen(path) + 1, sizeof(time)) + sizeof(time), sizeof(time));
	return time ? machine_time(CLOCK_REALTIME) - (now - MIN(time, now)) : 0;
}

/* overlayfs, btrfs and their like give stat(2) a device of their own, with major number 0. */
static bool may_be_on_device(const struct mmap2_head *map, int fd, dev_t device)
{
	struct statfs disk;

	return device == makedev(map->major, map->minor) ||
	       (!major(device) && !fstatfs(fd, &disk) && disk.f_type != TMPFS_MAGIC);
}

static bool is_wanted(struct wanted_file *file, enum route route)
{
	const struct file_origin *origin = &file->origin;
	const struct stat *status = &file->status;

	if (!may_be_on_device(file->map, file->fd, status->st_dev) ||
	    !origin_has_inode(origin, file->fd, status))
		return route == BY_OWN_PATH && origin_may_be_beneath(origin, file->fd, status);
	/* Deleting a file changes its ctime too, and `cp -p` changes no more than that. */
	if (!origin_precedes(origin, status->st_ctim) ||
	    (route == BY_LINK && !origin_precedes(origin, status->st_mtim)))
		return true;
	file->has_changed = true;
	return false;
}

/* Frees `place`. It is opened before it is judged, since the process may end at any moment. */
static bool try_place(struct wanted_file *file, enum route route, char *place)
{
	error_free(open_regular(place, &file->fd, &file->status));
	free(place);
	if (file->fd >= 0 && is_wanted(file, route))
		return true;
	close_fd(&file->fd);
	file->fd = -1;
	return false;
}

static char *path_as_seen_by(uint32_t pid, const char *path)
{
	return xasprintf("/proc/%" PRIu32 "/root%s", pid, path);
}

/*
 * The process's own root reaches into a container. The two links reach a file that has been deleted
 * or replaced, but map_files takes privilege. The plain path, and an ancestor's root, outlive the
 * process.
 */
static bool open_mapped(struct wanted_file *file, const char *path, const uint32_t *ancestors)
{
	const struct mmap2_head *map = file->map;

	if (try_place(file, BY_OWN_PATH, path_as_seen_by(map->pid, path)) ||
	    try_place(file, BY_LINK,
		      xasprintf("/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64, map->pid,
				map->start, map->start + map->size)) ||
	    try_place(file, BY_LINK, xasprintf("/proc/%" PRIu32 "/exe", map->pid)) ||
	    try_place(file, BY_OTHER_PATH, xstrdup(path)))
		return true;
	for (; *ancestors; ancestors++)
		if (try_place(file, BY_OTHER_PATH, path_as_seen_by(*ancestors, path)))
			return true;
	return false;
}

struct map_source map_lookup_find(struct map_lookup *lookup, const struct mmap2_head *map,
				  const char *path, const uint32_t *ancestors)
{
	struct wanted_file file = {
		map, { map->inode, map->inode_generation, wall_time_of(lookup, path) }
	};
	uint64_t key = hash_mix(hash_bytes(path, strlen(path)),
				hash_mix(hash_mix(0, map->inode), map->inode_generation));
	struct known_build *build = NULL;

	if (open_mapped(&file, path, ancestors)) {
		build = build_of(lookup, file.fd, &file.status);
		intmap_put(&lookup->last_builds, key, build);
	} else if (file.has_changed) {
		intmap_remove(&lookup->last_builds, key);
	} else if (map->inode_generation) { /* It has gone, but may have been seen before. */
		build = intmap_get(&lookup->last_builds, key);
	}
	if (!build)
		return (struct map_source){ .was_overwritten = file.has_changed, .fd = -1 };
	return (struct map_source){ .is_known = true, .id = build->id, .fd = file.fd };
}

void map_lookup_free(struct map_lookup *lookup)
{
	hashset_free(&lookup->builds);
	intmap_free(&lookup->last_builds);
	arena_free(&lookup->arena);
}
