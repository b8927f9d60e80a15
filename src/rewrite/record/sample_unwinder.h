/*
 * Turns the stack bytes of live samples into call chains (format/unwound_sample.h), with the model
 * and the unwinder that reading uses, and gathers the names of the frames that it meets.
 *
 * It is given records as they were drained. A record of maps or threads must come no later than
 * the samples after it, and waits here until a sample of its time comes. So a sample is unwound in
 * the maps of its own moment; one whose process has moved on already keeps its stack bytes.
 *
 * For one thread at a time, but for the two functions that say otherwise.
 */
#pragma once

#include "rewrite/record/binaries.h"
#include "rewrite/record/events.h"
#include "unwind/unwind.h"

struct sample_unwinder;

bool events_are_unwound(const struct recorded_events *events);

/* `files`, which may be NULL, gives it the binaries that no path leads to. */
struct sample_unwinder *sample_unwinder_new(const struct recorded_events *events,
					    struct mapped_files *files);
/* Takes NULL. */
void sample_unwinder_free(struct sample_unwinder *unwinder);

bool record_changes_maps(const struct perf_event_header *header);
/* Takes in those of the records that do. */
void sample_unwinder_learn(struct sample_unwinder *unwinder, struct bytes records);
/* Appends records that it has learnt from, samples unwound. Returns how many kept their bytes. */
uint64_t sample_unwinder_rewrite(struct sample_unwinder *unwinder, struct bytes records,
				 struct outbuf *out);
/* No later sample will be older than what was learnt before the previous such call. */
void sample_unwinder_end_round(struct sample_unwinder *unwinder);
/* Catches up, and reads the symbols of the kernel if it has learnt of one. */
void sample_unwinder_load_kernel(struct sample_unwinder *unwinder);
/* Unwinds a stack in a process's latest maps. `stack` needs no callbacks. */
struct unwind_result sample_unwinder_unwind(struct sample_unwinder *unwinder, pid_t pid,
					    const struct unwind_input *stack, uint64_t *ips,
					    size_t most);

/*
 * On any thread: appends the records, without the room that the kernel left unfilled in their
 * stacks. Returns how many are to be unwound.
 */
uint64_t sample_unwinder_copy(const struct sample_unwinder *unwinder, struct bytes records,
			      struct outbuf *out);
/* On any thread: appends the records of the names that were met since the last call. */
void sample_unwinder_take_names(struct sample_unwinder *unwinder, struct outbuf *out);
/* Likewise, after the last sample. */
void sample_unwinder_take_last_names(struct sample_unwinder *unwinder, struct outbuf *out);
