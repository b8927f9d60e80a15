#include "rewrite/record/binaries.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/threads.h"
#include "symbols/host.h"
#include "symbols/search_setting.h"

/* One build at one path. */
struct mapped_file {
	const char *path;
	struct build_id id;
	int fd; /* held until it is copied; or -1 */
	bool is_found, is_wanted;
};

struct process {
	struct process *parent;
	VEC(struct mapped_file *) files; /* waiting for it to be sampled */
	bool is_sampled;
};

/* The build id of a file as it was at one time, so that a library is parsed once. */
struct known_inode {
	struct inode_key {
		uint64_t device, inode, size, seconds, nanoseconds;
	} key;
	struct build_id id;
};

struct mapped_files {
	struct writer *writer;
	struct cache_store *cache;
	const struct reporter *reporter;
	struct hashset files, inodes;
	struct intmap processes;
	struct arena arena;

	pthread_t copier;
	bool has_copier;
	pthread_mutex_t lock; /* of the queue and `is_finishing` */
	pthread_cond_t changed;
	VEC(struct mapped_file *) queue;
	bool is_finishing;
	struct error *first_failure; /* these two are the copier's */
	size_t failures;
};

static struct mapped_file *next_to_copy(struct mapped_files *files)
{
	pthread_mutex_lock(&files->lock);
	while (!files->queue.count && !files->is_finishing)
		pthread_cond_wait(&files->changed, &files->lock);

	struct mapped_file *file =
		files->queue.count ? files->queue.items[--files->queue.count] : NULL;

	pthread_mutex_unlock(&files->lock);
	return file;
}

static void note_failure(struct mapped_files *files, struct error *error, const char *path)
{
	files->failures++;
	files->first_failure = error_first(files->first_failure, error_wrap(error, "%s", path));
}

static void *copy_files(void *self)
{
	struct mapped_files *files = self;

	for (struct mapped_file *file; (file = next_to_copy(files));) {
		autofree char *path = undeleted_path(file->path);
		struct error *error = cache_store_binary(files->cache, path, &file->id, file->fd);

		if (error)
			note_failure(files, error, path);
		close(file->fd);
		file->fd = -1;
	}
	return NULL;
}

static void queue_copy(struct mapped_files *files, struct mapped_file *file)
{
	pthread_mutex_lock(&files->lock);
	vec_push(&files->queue, file);
	pthread_cond_signal(&files->changed);
	pthread_mutex_unlock(&files->lock);
}

static void want(struct mapped_files *files, struct mapped_file *file)
{
	if (!file->is_wanted && file->is_found)
		queue_copy(files, file);
	file->is_wanted = true;
}

struct mapped_files *mapped_files_new(struct writer *writer, struct cache_store *cache,
				      const struct reporter *reporter)
{
	struct mapped_files *files = xmalloc(sizeof(*files));

	*files = (struct mapped_files){ .writer = writer,
					.cache = cache,
					.reporter = reporter,
					.lock = PTHREAD_MUTEX_INITIALIZER,
					.changed = PTHREAD_COND_INITIALIZER };
	files->has_copier = cache && thread_start(&files->copier, copy_files, files);
	return files;
}

static struct process *process_of(struct mapped_files *files, uint32_t pid)
{
	struct process *process = intmap_get(&files->processes, pid);

	if (!process) {
		process = arena_alloc(&files->arena, sizeof(*process));
		intmap_put(&files->processes, pid, process);
	}
	return process;
}

/* A child that has not called exec runs what its ancestors mapped. */
static void mark_sampled(struct mapped_files *files, struct process *process)
{
	for (; process && !process->is_sampled; process = process->parent) {
		process->is_sampled = true;
		vec_each(file, &process->files)
			want(files, *file);
		vec_free(&process->files);
	}
}

void mapped_files_see_sample(struct mapped_files *files, uint32_t pid)
{
	mark_sampled(files, process_of(files, pid));
}

void mapped_files_see_fork(struct mapped_files *files, uint32_t pid, uint32_t parent)
{
	struct process *child = process_of(files, pid);

	if (pid == parent)
		return;
	child->parent = process_of(files, parent);
	if (child->is_sampled)
		mark_sampled(files, child->parent);
}

static bool is_inode(const void *item, const void *key)
{
	return !memcmp(item, key, sizeof(struct inode_key));
}

static struct build_id build_id_at(struct mapped_files *files, int fd, const struct stat *status)
{
	struct inode_key key = { status->st_dev, status->st_ino, (uint64_t)status->st_size,
				 (uint64_t)status->st_ctim.tv_sec,
				 (uint64_t)status->st_ctim.tv_nsec };
	uint64_t hash = hash_bytes(&key, sizeof(key));
	struct known_inode *known = hashset_find(&files->inodes, hash, is_inode, &key);

	if (!known) {
		known = arena_alloc(&files->arena, sizeof(*known));
		*known = (struct known_inode){ key, build_id_of_fd(fd) };
		hashset_add(&files->inodes, hash, known);
	}
	return known->id;
}

static bool has_build_id(const struct mmap2_head *map)
{
	return map->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID;
}

/* Whether this file is the one that was mapped. If so, the record gets its id. */
static bool is_mapped_file(struct mapped_files *files, struct mmap2_head *map, int fd,
			   const struct stat *status)
{
	/* The device is not compared: overlayfs and btrfs give another to stat(2). */
	if (!has_build_id(map) && status->st_ino != map->inode)
		return false;

	struct build_id id = build_id_at(files, fd, status);

	if (has_build_id(map)) {
		struct build_id recorded = build_id_from(map->id, map->id_size);

		return build_id_equal(&id, &recorded);
	}
	if (id.size) {
		map->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		map->id_size = id.size;
		memset(map->reserved, 0, sizeof(map->reserved));
		memcpy(map->id, id.bytes, sizeof(map->id));
	}
	return id.size;
}

/*
 * The process's own root reaches into a container. The other two links reach a file that has been
 * deleted or replaced, but map_files takes privilege. The plain path outlives the process.
 * Each is opened before it is judged, since the process may end at any moment. Returns -1 if none
 * is the file.
 */
static int open_mapped(struct mapped_files *files, struct mmap2_head *map, const char *path)
{
	char *places[] = {
		xasprintf("/proc/%" PRIu32 "/root%s", map->pid, path),
		xasprintf("/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64, map->pid, map->start,
			  map->start + map->size),
		xasprintf("/proc/%" PRIu32 "/exe", map->pid),
		xstrdup(path),
	};
	int found = -1;

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		scoped(close_fd) int fd = -1;
		struct stat status;

		if (found < 0)
			error_free(open_regular(places[i], &fd, &status));
		if (fd >= 0 && is_mapped_file(files, map, fd, &status)) {
			found = fd;
			fd = -1;
		}
		free(places[i]);
	}
	return found;
}

static bool is_same_file(const void *item, const void *key)
{
	const struct mapped_file *a = item, *b = key;

	return build_id_equal(&a->id, &b->id) && !strcmp(a->path, b->path);
}

static struct mapped_file *file_of(struct mapped_files *files, const char *path, struct build_id id)
{
	struct mapped_file key = { .path = path, .id = id, .fd = -1 };
	uint64_t hash =
		hash_mix(hash_bytes(id.bytes, sizeof(id.bytes)), hash_bytes(path, strlen(path)));
	struct mapped_file *file = hashset_find(&files->files, hash, is_same_file, &key);

	if (!file) {
		key.path = arena_string(&files->arena, path, strlen(path));
		file = arena_copy(&files->arena, &key, sizeof(key));
		hashset_add(&files->files, hash, file);
		writer_add_build_id(files->writer, path, &id, HOST_PID, PERF_RECORD_MISC_USER);
	}
	return file;
}

static void hold(struct mapped_files *files, struct mapped_file *file, struct mmap2_head *map)
{
	file->fd = open_mapped(files, map, file->path);
	file->is_found = file->fd >= 0;
	if (file->is_found && file->is_wanted)
		queue_copy(files, file);
}

void mapped_files_see_map(struct mapped_files *files, struct mmap2_head *map, const char *path)
{
	if (!(map->protection & PROT_EXEC) || path[0] != '/' || path[1] == '/')
		return;
	if (!has_build_id(map))
		close_fd(&(int){ open_mapped(files, map, path) });
	if (!has_build_id(map))
		return;

	struct mapped_file *file = file_of(files, path, build_id_from(map->id, map->id_size));

	if (!files->cache)
		return;
	if (!file->is_found)
		hold(files, file, map);

	struct process *process = process_of(files, map->pid);

	if (process->is_sampled)
		want(files, file);
	else if (!file->is_wanted)
		vec_push(&process->files, file);
}

static void finish_copying(struct mapped_files *files)
{
	pthread_mutex_lock(&files->lock);
	files->is_finishing = true;
	pthread_cond_signal(&files->changed);
	pthread_mutex_unlock(&files->lock);
	if (files->has_copier)
		pthread_join(files->copier, NULL);
	else
		copy_files(files);
}

void mapped_files_finish(struct mapped_files *files)
{
	if (!files)
		return;
	finish_copying(files);
	hashset_each(slot, &files->files) {
		const struct mapped_file *file = slot->value;

		if (file->is_wanted && !file->is_found)
			note_failure(files, error_new("it had gone, or may not be read"),
				     file->path);
		close_fd(&file->fd);
	}
	if (files->failures)
		report_warning(
			files->reporter, "%zu %s could not be kept in the build-id cache; %s%s",
			files->failures, files->failures == 1 ? "binary" : "binaries",
			files->failures == 1 ? "" : "one is ", files->first_failure->message);
	intmap_each(slot, &files->processes)
		vec_free(&((struct process *)slot->value)->files);
	error_free(files->first_failure);
	vec_free(&files->queue);
	intmap_free(&files->processes);
	hashset_free(&files->files);
	hashset_free(&files->inodes);
	arena_free(&files->arena);
	free(files);
}
