/*
 * The recordings in memory that make up the recent past, oldest first. Each is whole, and starts
 * where the one before it ends, so any run of them can be joined into one.
 */
#pragma once

#include "base/sink.h"
#include "rewrite/record/series_options.h"

typedef VEC(struct viewed_file) held_files;

/*
 * Takes over the file. Then closes the oldest, as far as they ended `time` before it, outgrow
 * `size`, or do not lead up to it.
 */
void held_files_add(held_files *files, struct viewed_file file, uint64_t time, uint64_t size);
void held_files_close(held_files *files);

/* Writes those from `first` on as one recording: what the recorder would have made of that time. */
struct error *held_files_join(const held_files *files, size_t first, const struct sink *sink);
size_t held_file_size(const struct viewed_file *file);
