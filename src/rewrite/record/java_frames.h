/*
 * Names the frames of a JVM on x86-64 from its memory, while it runs. Its perf map has only the
 * compiled methods that are left at exit, so the names written here count before those.
 *
 * A compiled frame keeps its address. An interpreted one holds a pointer to its method. Each such
 * method gets an address of its own, in a range that no program can map, and the frame is moved
 * there. The recording maps the range as JIT code and carries the names, so no reader needs more.
 * No address is given twice in a recording. For one thread at a time.
 */
#pragma once

#include "base/hash.h"
#include "base/outbuf.h"
#include "base/vec.h"
#include "format/record.h"
#include "model/resolver.h"

/* All zeros but for `sample_type`, which gives the trailer of records. */
struct java_frames {
	uint64_t sample_type;
	struct intmap processes; /* by pid */
	uint64_t method_count, name_count;
	VEC(uint64_t) frame_pointers;
	struct outbuf records;
};

void java_frames_free(struct java_frames *frames);
/* For each record that changes maps, in time order. */
void java_frames_see_record(struct java_frames *frames, const struct perf_event_header *header);

/* Before a stack of at most `most` frames is unwound: sets its `frame_pointers` if it is a JVM's.
 */
void java_frames_prepare(struct java_frames *frames, const struct record *sample,
			 struct unwind_input *stack, size_t most);
/* Only if it did: appends the calls' addresses to the copy of the sample that lies from `start`. */
void java_frames_out(struct java_frames *frames, const struct record *sample,
		     const struct unwind_input *stack, struct calls calls, struct outbuf *out,
		     size_t start);
/* Puts the records that those addresses need ahead of the samples, which lie from `start` on. */
void java_frames_end_round(struct java_frames *frames, struct outbuf *out, size_t start);
