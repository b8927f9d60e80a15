/*
 * The memory that records lie in: a mapped file, or buffers filled from a pipe or a decompressor.
 * What has been read is given back, so memory does not follow the recording's size.
 */
#pragma once

#include <pthread.h>

#include "base/error.h"
#include "base/vec.h"
#include "format/paging.h"

/* The pages of a mapped file are given back a window at a time; they return if touched again. */
#define WINDOW_SIZE ((uintptr_t)2 << 20)

/* A pipe or a compressed file with no round markers must be held whole to be sorted. */
#define MAX_HELD_BYTES (UINT64_C(8) << 30)

struct chunk {
	uint8_t *data;
	size_t capacity;
	uint64_t offset; /* of `data` in its file; if decompressed, of the record it came from */
	bool is_mapped, is_decompressed;
	uint64_t tail_hash; /* if mapped; see chunks_have_changed() */
	size_t users;
	uint64_t retired_at; /* the mark at which its last user left */
	struct chunk *next;
};

struct mapped_window {
	const struct chunk *chunk;
	uintptr_t start;
	uint64_t left_at;
};

struct chunks {
	uint64_t mark;
	uint64_t held_bytes;
	struct chunk *mapped, *spare;
	struct chunk *oldest_retired, *newest_retired;
	VEC(struct mapped_window) windows; /* least recently left first */
	struct paging paging;
	VEC(const struct chunk *) in_use; /* mapped or not, oldest first */
	pthread_mutex_t in_use_lock;
};

/* These two give the chunk one user. A mapped chunk lasts until chunks_free(). */
struct error *chunks_map(struct chunks *chunks, int fd, size_t size, struct chunk **chunk);
struct error *chunks_allocate(struct chunks *chunks, size_t least, struct chunk **chunk);
/* One user fewer. With none left it is freed by the release of the current mark. Takes NULL. */
void chunks_leave(struct chunks *chunks, struct chunk *chunk);

/* Notes that reading has left the window around `at`, to give its pages back in due course. */
void chunks_leave_window(struct chunks *chunks, const struct chunk *chunk, const uint8_t *at);
/* Gives them back soon. */
void chunks_drop_window(struct chunks *chunks, const struct chunk *chunk, uintptr_t at);
/* Notes that reading will come to the window around `at`. */
void chunks_want_window(struct chunks *chunks, const struct chunk *chunk, uintptr_t at);

/* Whether a mapped file ends otherwise than it did. A cut within its last page raises no fault. */
bool chunks_have_changed(const struct chunks *chunks);

/* From any thread: the chunk of a record that has not been released. */
const struct chunk *chunks_find(struct chunks *chunks, const uint8_t *at);

void chunks_release(struct chunks *chunks, uint64_t mark);
void chunks_free(struct chunks *chunks);

static inline uint64_t chunk_offset(const struct chunk *chunk, const uint8_t *at)
{
	return chunk->offset + (chunk->is_decompressed ? 0 : (uint64_t)(at - chunk->data));
}

static inline const uint8_t *window_end(const uint8_t *at)
{
	return at + (WINDOW_SIZE - (uintptr_t)at % WINDOW_SIZE);
}
