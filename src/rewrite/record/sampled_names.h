/*
 * Gathers the names of the functions that were sampled, as records (format/names_record.h), so
 * that a recording needs no binary to be read. Each function is told of once. Thread-safe.
 *
 * Add the frames of some samples, take the records, and write those ahead of the samples. They have
 * no time, so their place in the file is all that orders them.
 */
#pragma once

#include "base/outbuf.h"
#include "model/frame.h"

struct sampled_names;

/* `sample_type` gives the trailer of the records, as for side_record(). */
struct sampled_names *sampled_names_new(uint64_t sample_type);
void sampled_names_free(struct sampled_names *names);

/*
 * Any frame, the kernel's too, named or not, of a sample at `time`. It takes a lock, so pass over
 * frames that were added before.
 */
void sampled_names_add(struct sampled_names *names, const struct frame *frame, uint64_t time);
/* Calls `visit`, with no lock held, for the JIT code of each sampled process that may yet run. */
void sampled_names_each_jit(struct sampled_names *names, void (*visit)(struct binary *jit));
/* Appends the records of what was added since the last call; most often there are none. */
void sampled_names_take(struct sampled_names *names, struct outbuf *out);
/* Likewise as the recording ends, with whatever JIT compilers have told of late. */
void sampled_names_take_last(struct sampled_names *names, struct outbuf *out);
