/*
 * The files that recorded processes map. Each is opened as soon as it is heard of, while it can
 * still be reached, and is copied to the build-id cache, on another thread, once a process that
 * maps it is sampled.
 */
#pragma once

#include <time.h>

#include "base/reporter.h"
#include "capture/side_records.h"
#include "format/writer.h"
#include "symbols/cache_store.h"

struct mapped_files;

/* The writer gets their build ids. The cache, which may be NULL, is theirs until they finish. */
struct mapped_files *mapped_files_new(struct writer *writer, struct cache_store *cache,
				      const struct reporter *reporter);
/* Names the records' clock, if that is not CLOCK_MONOTONIC. Takes NULL. */
void mapped_files_use_clock(struct mapped_files *files, clockid_t clock);
/* The wall time in the recording's clock reference, by which JITs' files are kept. Takes NULL. */
void mapped_files_use_wall_time(struct mapped_files *files, uint64_t wall_time);
/* From now on, each build stays open until they finish. */
void mapped_files_hold_all(struct mapped_files *files);
/* On any thread: the descriptor of one of those, by its id or fingerprint; or -1. */
int mapped_files_held(struct mapped_files *files, const struct build_id *id);
/* Waits for the copies, warns of those that failed, and frees. Takes NULL. */
void mapped_files_finish(struct mapped_files *files);

/*
 * Writes the file's build id or fingerprint into the record, or that neither could be read; or that
 * anonymous code is a file's text.
 */
void mapped_files_see_map(struct mapped_files *files, struct mmap2_head *map, const char *path);
void mapped_files_see_fork(struct mapped_files *files, uint32_t pid, uint32_t parent);
void mapped_files_see_sample(struct mapped_files *files, uint32_t pid);
void mapped_files_end_round(struct mapped_files *files);
