/* What lies behind jit.h, for the files that read a JIT's code. */
#pragma once

#include "symbols/jit.h"
#include "symbols/jit_times.h"
#include "symbols/perf_map.h"

/* One file's code, or a piece of a growing dump's. It does not change once it is in the list. */
struct jit_file {
	struct jit_file *next;
	char *recorded_path, *path;
	int fd; /* if it is watched; or -1 */
	struct bytes content;
	size_t mapped_size; /* 0 if the content is borrowed from an earlier piece */
	size_t from, to;    /* the part of a dump that this piece tells of */
	size_t dump;	    /* its index among the dumps */
	dev_t device;
	ino_t inode;
	uint64_t written;
	mode_t mode;
	struct perf_map *map;
	struct jit_table table; /* of a dump */
	bool has_times;		/* times that can be compared with the recording's */
	struct clock_shift shift;
};

struct jit {
	const struct header *header;
	uint64_t first_mapped;	       /* 0 if that was before the recording */
	VEC(struct jit_mapping) dumps; /* which own their paths */
	struct error *foreign;	       /* why a file was taken for another process's; or NULL */
	size_t dumps_read;
	bool tried_map, is_watched;
	struct binary *parent; /* that the process was forked from, at `first_mapped`; or NULL */
	unsigned ancestors;
	struct jit_file *retired;  /* pieces that a larger one replaced; their symbols live on */
	const struct jit *earlier; /* while a watch reads again: what it had, or NULL */
	_Atomic(struct jit_file *) files; /* the dumps, newest first, and then the map */
};

/* True if the dump is new. */
bool jit_add_dump(struct jit *jit, struct jit_mapping mapping, const char *path);
/* Reads a dump's content from `from` on into the file's table, which is yet to be finished. */
struct error *jit_read_dump(const struct binary_state *state, const struct stat *status,
			    struct jit_file *file);
/* Looks for the dump of that index, and adds it to the files if it describes any code. */
void jit_find_dump(struct binary_state *state, size_t index);
void jit_file_free(struct jit_file *file);
