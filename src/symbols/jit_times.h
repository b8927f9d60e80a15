/* What the times of a perf map or jitdump say: whose file it is, and how its clock is set. */
#pragma once

#include <sys/stat.h>

#include "format/header.h"
#include "format/jit_records.h"
#include "symbols/jit_formats.h"

struct jit_mapping {
	char *dump;    /* the path of a jit-PID.dump; or NULL, for anonymous code */
	uint64_t time; /* 0 if it is not known when it was made */
	bool has_offset;
	int64_t offset; /* how far the process's time namespace puts its clock ahead */
	struct cycle_conversion cycles;
};

/* Leaves `dump` NULL. */
struct jit_mapping jit_mapping_of(const struct mmap_record *record);

/* An error unless the file may be that of the process `pid`, which was a JIT by `mapped`. */
struct error *jit_check_age(const struct header *header, int32_t pid, uint64_t mapped,
			    const char *path, const struct stat *file);

/* A jitdump's clock is ahead of the recording's by a time within these bounds. */
struct clock_shift {
	int64_t least, most;
};

/*
 * A time namespace, as after a restore from a checkpoint, shifts the monotonic clock of a process
 * and not that of the kernel's records. `file` is NULL if its time says nothing of the dump.
 * Either of the two may also be on another clock that counts nanoseconds. False if the shift has
 * no bounds.
 */
bool jit_clock_shift(const struct header *header, const struct jit_mapping *mapping,
		     const struct jitdump_clock *clock, const struct stat *file,
		     bool is_recording_monotonic, struct clock_shift *shift);

/* What lay at the address at a time of the recording; NULL if nothing did, or it is in doubt. */
const struct jit_load *jit_load_at(const struct jit_table *table, struct clock_shift shift,
				   uint64_t address, uint64_t time);
