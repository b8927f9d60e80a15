/*
 * The perf maps and jitdumps of processes in containers, which no path leads to once those have
 * ended. Each is held open until its process or the recording ends. So is the process's /tmp, for a
 * map that is written only at exit. All zeros holds nothing.
 */
#pragma once

#include <sys/types.h>

#include "base/vec.h"

struct contained_file {
	int32_t pid, inner_pid;
	uid_t user; /* the process's */
	char *recorded_path;
	int folder, fd; /* or -1 */
};

struct contained_jits {
	VEC(struct contained_file) files;
};

/* Takes over the descriptor. The path is the one that a reader knows the file by. */
typedef void contained_file_keeper(void *self, int32_t pid, const char *recorded_path, int fd);

/* Once for each process that maps code which may be a JIT's. */
void contained_jits_see_code(struct contained_jits *jits, int32_t pid);
void contained_jits_see_dump(struct contained_jits *jits, int32_t pid, const char *path);
/* Hands over the files of processes that have ended; or all, and then nothing is left to free. */
void contained_jits_look(struct contained_jits *jits, bool is_last, contained_file_keeper *keep,
			 void *self);
