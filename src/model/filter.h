/*
 * The user's choice of samples. The pipeline drops nothing: an analysis must see both ends of a
 * span, and a report its total, so each consumer asks. Any thread may. NULL admits everything.
 * A filter notes what has matched, to tell of what never did.
 */
#pragma once

#include "base/reporter.h"
#include "format/header.h"
#include "model/chosen_calls.h"
#include "model/sample.h"
#include "model/time_ranges.h"

/* Each is NULL or as perf's option of that name takes it; a list item may be file://PATH. */
struct filter_options {
	const char *time, *cpus, *comms, *pids, *tids, *dsos, *symbols;
	/* These cut noise, and perf lacks them. */
	const char *excluded_comms, *excluded_pids, *excluded_tids; /* lists */
	const char *focus, *ignore;				    /* regular expressions */
	const char *longer_than;				    /* such as "10ms" */
	/* These choose timed calls: a function, and limits such as "30ms" or "p99". */
	const char *during, *slower_than, *faster_than;
	const char *switch_on, *switch_off; /* events; see model/event_switch.h */
	bool shows_switch_events;
	unsigned address_range; /* how many bytes an address among `symbols` stands for */
};

/* Whether any is given. The last two fields only adjust others, and do not count. */
bool filter_options_any(const struct filter_options *options);
/* The name of one of those that cut noise, if any is given; or NULL. */
const char *filter_options_noise(const struct filter_options *options);
/* Likewise, of those that choose calls. */
const char *filter_options_calls(const struct filter_options *options);

struct filter;

/* Yields NULL if no option is set. */
struct error *filter_new(const struct filter_options *options, const struct header *header,
			 struct filter **filter);
void filter_free(struct filter *filter);
/* Of those that cut noise, for a command that should fail before it records. */
struct error *filter_options_check(const struct filter_options *options);

/* Before anybody asks: cuts the window to `times`, which an option given as `text` chose. */
void filter_narrow_times(struct filter *filter, const time_ranges *times, const char *option,
			 const char *text);
/* If filter_options_calls() says so, before anybody asks. The filter then owns it. */
void filter_set_calls(struct filter *filter, struct chosen_calls *calls);
/* NULL if none are chosen. See model/thread_window.h for what they leave of a thread's time. */
const struct chosen_calls *filter_calls(const struct filter *filter);

/*
 * What --time means. A moment is in the window or not. What has a length is clipped to the window.
 * A state is as it was when the window ends.
 */
bool filter_admits_time(const struct filter *filter, uint64_t time);
bool filter_has_window(const struct filter *filter);
/*
 * Whether any of the time from `start` to `end` is in the window; if they are equal, whether that
 * moment is. Cuts `*weight`, which is spread evenly over that time, to the part inside.
 */
bool filter_clip(const struct filter *filter, uint64_t start, uint64_t end, uint64_t *weight);
bool filter_ends_before(const struct filter *filter, uint64_t time);

/* For drawing what filter_clip() admits. Start with `part` zero; a moment has one part. */
struct time_part {
	uint64_t start, end;
	size_t next;
};
bool filter_next_part(const struct filter *filter, uint64_t start, uint64_t end,
		      struct time_part *part);
/* How much of the time from `start` to `end` is in the window. */
uint64_t filter_overlap(const struct filter *filter, uint64_t start, uint64_t end);
/* The first time from `start` on that is admitted; `start` if there is none. */
uint64_t filter_first_time(const struct filter *filter, uint64_t start);

bool filter_admits_cpu(const struct filter *filter, int32_t cpu);
bool filter_admits_thread(const struct filter *filter, const struct thread *thread,
			  const char *comm);

/* Whether --dsos or --symbols is given, so that consumers need NEED_FRAME. */
bool filter_needs_frames(const struct filter *filter);
/* --dsos. Here and below, a frame or a name may be NULL. */
bool filter_admits_module(const struct filter *filter, const struct frame *frame);
/* --symbols. Code with no name goes by its address. */
bool filter_admits_function(const struct filter *filter, const struct frame *frame);
bool filter_admits_function_name(const struct filter *filter, const char *name);
bool filter_admits_address(const struct filter *filter, uint64_t address);

/* Whether --focus or --ignore is given, so that consumers need NEED_STACK. */
bool filter_needs_stacks(const struct filter *filter);
/* A NULL stack has no frames. */
bool filter_admits_stack(const struct filter *filter, const struct stack *stack);

/* Whether --longer-than is given. */
bool filter_needs_lengths(const struct filter *filter);
/* Of what ends at `end`. A moment's length is 0, which is never enough. */
bool filter_admits_length(const struct filter *filter, uint64_t length, uint64_t end);
/* Fails if --longer-than is given. `what` is plural, as in "samples". */
struct error *filter_refuse_lengths(const struct filter *filter, const char *what);

/* By all the options; --dsos and --symbols by the sample's own address. */
bool filter_admits(const struct filter *filter, const struct sample *sample);

/*
 * Once nobody is asking: warns of each option, or item of one, that was tried and never matched.
 * It may be called again, and repeats nothing. Returns whether some option left nothing at all.
 */
bool filter_tell_misses(const struct filter *filter, const struct reporter *reporter);
