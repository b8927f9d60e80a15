#include "rewrite/record/binaries.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/threads.h"
#include "capture/host_description.h"
#include "capture/moved_text.h"
#include "format/jit_records.h"
#include "rewrite/record/contained_jits.h"
#include "rewrite/record/map_lookup.h"
#include "symbols/compat_vdso.h"
#include "symbols/fingerprint.h"
#include "symbols/host.h"
#include "symbols/jit_places.h"
#include "symbols/search_setting.h"

enum {
	MOST_ANCESTORS = 4,
	FEWEST_TO_SWEEP = 256, /* processes */
};

/* One build at one path. */
struct mapped_file {
	const char *path;
	struct build_id id;
	int fd; /* held until it is copied; or -1 */
	bool is_found, is_wanted;
	bool is_jits; /* a perf map or a jitdump */
};

struct held_build {
	struct build_id id;
	int fd;
};

struct text_range {
	uint64_t start, end;
};

struct mapping_process {
	uint32_t pid;
	struct mapping_process *parent;
	VEC(struct mapped_file *) files; /* waiting for it to be sampled */
	VEC(struct text_range) texts;
	bool is_sampled, has_jit;
	bool was_gone, is_needed; /* at the last sweep */
};

struct mapped_files {
	struct writer *writer;
	struct cache_store *cache;
	const struct reporter *reporter;
	struct map_lookup lookup;
	struct contained_jits jits;
	uint64_t wall_time;
	struct hashset files;
	struct intmap processes;
	uint64_t next_sweep;
	bool has_seen_compat_vdso;
	struct arena arena;

	pthread_t copier;
	bool has_copier;
	pthread_mutex_t lock; /* of the queue, `held` and `is_finishing` */
	struct hashset held;
	bool holds_all;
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
		struct error *error =
			file->is_jits ? cache_store_copy(files->cache, path, &file->id,
							 JIT_COPY_NAME, file->fd)
				      : cache_store_binary(files->cache, path, &file->id, file->fd);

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
					.lookup.clock = CLOCK_MONOTONIC,
					.lock = PTHREAD_MUTEX_INITIALIZER,
					.changed = PTHREAD_COND_INITIALIZER };
	files->has_copier = cache && thread_start(&files->copier, copy_files, files);
	return files;
}

void mapped_files_use_clock(struct mapped_files *files, clockid_t clock)
{
	if (files)
		files->lookup.clock = clock;
}

void mapped_files_use_wall_time(struct mapped_files *files, uint64_t wall_time)
{
	if (files)
		files->wall_time = wall_time;
}

static struct mapping_process *process_of(struct mapped_files *files, uint32_t pid)
{
	struct mapping_process *process = intmap_get(&files->processes, pid);

	if (!process) {
		process = xcalloc(1, sizeof(*process));
		process->pid = pid;
		intmap_put(&files->processes, pid, process);
	}
	return process;
}

/* A child that has not called exec runs what its ancestors mapped. */
static void mark_sampled(struct mapped_files *files, struct mapping_process *process)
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

static void free_process(struct mapping_process *process)
{
	vec_free(&process->files);
	vec_free(&process->texts);
	free(process);
}

/* One that has gone stays until the next sweep, as its last samples may still be in a ring. */
static void forget_gone_processes(struct mapped_files *files)
{
	struct intmap left = { 0 };

	intmap_each(slot, &files->processes) {
		struct mapping_process *process = slot->value;
		bool is_gone = sched_getscheduler((pid_t)process->pid) < 0 && errno == ESRCH;

		if (!is_gone || !process->was_gone)
			for (struct mapping_process *at = process; at && !at->is_needed;
			     at = at->parent)
				at->is_needed = true;
		process->was_gone = is_gone;
	}
	intmap_each(slot, &files->processes) {
		struct mapping_process *process = slot->value;

		if (!process->is_needed) {
			free_process(process);
			continue;
		}
		process->is_needed = false;
		intmap_put(&left, slot->key, process);
	}
	intmap_free(&files->processes);
	files->processes = left;
}

void mapped_files_see_fork(struct mapped_files *files, uint32_t pid, uint32_t parent)
{
	if (pid == parent)
		return;
	if (files->processes.count >= FEWEST_TO_SWEEP &&
	    machine_time(CLOCK_MONOTONIC) >= files->next_sweep) {
		forget_gone_processes(files);
		files->next_sweep = machine_time(CLOCK_MONOTONIC) + NS_PER_SECOND;
	}

	struct mapping_process *child = process_of(files, pid);

	child->was_gone = child->has_jit = false;
	child->texts.count = 0;
	child->parent = process_of(files, parent);
	if (child->is_sampled)
		mark_sampled(files, child->parent);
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
		if (id.size && !fingerprint_in(&id))
			writer_add_build_id(files->writer, path, &id, HOST_PID,
					    PERF_RECORD_MISC_USER);
	}
	return file;
}

/* Takes over the descriptor. */
static void hold(struct mapped_files *files, struct mapped_file *file, int *fd)
{
	file->fd = *fd;
	file->is_found = true;
	*fd = -1;
	if (file->is_wanted)
		queue_copy(files, file);
}

void mapped_files_hold_all(struct mapped_files *files)
{
	files->holds_all = true;
}

static bool is_build(const void *item, const void *id)
{
	return build_id_equal(&((const struct held_build *)item)->id, id);
}

int mapped_files_held(struct mapped_files *files, const struct build_id *id)
{
	pthread_mutex_lock(&files->lock);

	const struct held_build *held =
		hashset_find(&files->held, hash_bytes(id->bytes, sizeof(id->bytes)), is_build, id);

	pthread_mutex_unlock(&files->lock);
	return held ? held->fd : -1;
}

static void hold_build(struct mapped_files *files, const struct build_id *id, int fd)
{
	if (!files->holds_all || fd < 0 || mapped_files_held(files, id) >= 0)
		return;

	struct held_build held = { *id, fcntl(fd, F_DUPFD_CLOEXEC, 0) };

	if (held.fd < 0)
		return;
	pthread_mutex_lock(&files->lock);
	hashset_add(&files->held, hash_bytes(id->bytes, sizeof(id->bytes)),
		    arena_copy(&files->arena, &held, sizeof(held)));
	pthread_mutex_unlock(&files->lock);
}

static struct map_source find_source(struct mapped_files *files,
				     const struct mapping_process *process,
				     const struct mmap2_head *map, const char *path)
{
	uint32_t ancestors[MOST_ANCESTORS + 1] = { 0 };

	for (size_t i = 0; i < MOST_ANCESTORS && (process = process->parent); i++)
		ancestors[i] = process->pid;
	return map_lookup_find(&files->lookup, map, path, ancestors);
}

/* perf would refuse a file for lacking the recorded id, so a fingerprint is not given as one. */
static void write_source(struct mmap2_head *map, const struct map_source *source)
{
	uint64_t fingerprint = fingerprint_in(&source->id);

	if (source->was_overwritten) {
		map->inode_generation = GENERATION_FINGERPRINT | FINGERPRINT_OF_NO_FILE;
	} else if (!source->is_known) {
		map->inode_generation |= GENERATION_FILE_UNSEEN;
	} else if (fingerprint) {
		map->inode_generation = GENERATION_FINGERPRINT | fingerprint;
	} else if (source->id.size) {
		map->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		map->id_size = source->id.size;
		memset(map->reserved, 0, sizeof(map->reserved));
		memcpy(map->id, source->id.bytes, sizeof(map->id));
	}
}

/* As a JIT compiler maps: no binary was missed. */
static bool is_shared_memory(const struct mmap2_head *map)
{
	return map->flags & MAP_SHARED || map->protection & PROT_WRITE;
}

static bool is_waiting_in(const struct mapping_process *process, const struct mapped_file *file)
{
	vec_each(other, &process->files)
		if (*other == file)
			return true;
	return false;
}

static void see_jit_code(struct mapped_files *files, struct mapping_process *process)
{
	if (files->cache && !process->has_jit)
		contained_jits_see_code(&files->jits, (int32_t)process->pid);
	process->has_jit = true;
}

static bool has_had_text_at(const struct mapping_process *process, uint64_t address)
{
	vec_each(text, &process->texts)
		if (text->start <= address && address < text->end)
			return true;
	return false;
}

/* Code in anything but a binary. */
static void see_other_code(struct mapped_files *files, struct mmap2_head *map, const char *path)
{
	struct mapping_process *process = process_of(files, map->pid);

	if (has_had_text_at(process, map->start) && is_in_loaded_text(map))
		map->inode_generation = GENERATION_MOVED_TEXT;
	see_jit_code(files, process);
	if (files->cache && !fnmatch(JITDUMP_PATTERN, path, 0))
		contained_jits_see_dump(&files->jits, (int32_t)map->pid, path);
}

static void keep_jit_file(void *self, int32_t pid, const char *path, int fd)
{
	struct mapped_files *files = self;
	struct mapped_file file = { arena_string(&files->arena, path, strlen(path)),
				    jit_copy_id(files->wall_time, pid, path), fd, .is_jits = true };

	queue_copy(files, arena_copy(&files->arena, &file, sizeof(file)));
}

void mapped_files_end_round(struct mapped_files *files)
{
	contained_jits_look(&files->jits, false, keep_jit_file, files);
}

/* Only once a process has it, since getting it takes a fork. */
static void see_compat_vdso(struct mapped_files *files)
{
	scoped(close_fd) int fd = compat_vdso_open();
	struct build_id id = build_id_of_fd(fd);

	files->has_seen_compat_vdso = true;
	if (!id.size)
		return;

	struct mapped_file *file = file_of(files, COMPAT_VDSO_NAME, id);

	if (files->cache) {
		hold(files, file, &fd);
		want(files, file);
	}
}

void mapped_files_see_map(struct mapped_files *files, struct mmap2_head *map, const char *path)
{
	bool is_code = map->protection & PROT_EXEC;

	/* The kernel leaves this set once it has told another recorder the build id. */
	map->header.misc &= (uint16_t)~PERF_RECORD_MISC_MMAP_BUILD_ID;
	if (is_code && path[0] == '/' && path[1] == '/')
		see_other_code(files, map, path);
	if (map->start <= UINT32_MAX && !files->has_seen_compat_vdso && !strcmp(path, VDSO_NAME))
		see_compat_vdso(files);
	/* perf's unwinder needs a binary's private data to be described as its code is. */
	if (path[0] != '/' || path[1] == '/' || (!is_code && map->flags & MAP_SHARED))
		return;

	struct mapping_process *process = process_of(files, map->pid);
	struct map_source source = find_source(files, process, map, path);
	scoped(close_fd) int fd = source.fd;

	write_source(map, &source);
	if (is_code && !source.id.size && !source.was_overwritten)
		see_other_code(files, map, path);
	else if (is_code && !has_had_text_at(process, map->start))
		vec_push(&process->texts,
			 (struct text_range){ map->start, map->start + map->size });
	if (!is_code || (source.is_known ? !source.id.size : is_shared_memory(map)))
		return;

	struct mapped_file *file = file_of(files, path, source.id);

	hold_build(files, &source.id, fd);
	if (!files->cache)
		return;
	if (!file->is_found && fd >= 0)
		hold(files, file, &fd);
	if (process->is_sampled)
		want(files, file);
	else if (!file->is_wanted && !is_waiting_in(process, file))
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
	contained_jits_look(&files->jits, true, keep_jit_file, files);
	finish_copying(files);
	hashset_each(slot, &files->files) {
		const struct mapped_file *file = slot->value;

		if (file->is_wanted && !file->is_found)
			note_failure(files, error_new("it had gone or changed, or may not be read"),
				     file->path);
		close_fd(&file->fd);
	}
	if (files->failures)
		report_warning(
			files->reporter, "%zu %s could not be kept in the build-id cache; %s%s",
			files->failures, files->failures == 1 ? "binary" : "binaries",
			files->failures == 1 ? "" : "one is ", files->first_failure->message);
	intmap_each(slot, &files->processes)
		free_process(slot->value);
	hashset_each(slot, &files->held)
		close(((struct held_build *)slot->value)->fd);
	hashset_free(&files->held);
	error_free(files->first_failure);
	vec_free(&files->queue);
	intmap_free(&files->processes);
	hashset_free(&files->files);
	map_lookup_free(&files->lookup);
	arena_free(&files->arena);
	free(files);
}
