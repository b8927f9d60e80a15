/* Turns records into system calls, for the consumer in syscalls.c. */
#pragma once

#include "analysis/syscalls/syscall_doubts.h"
#include "analysis/syscalls/syscall_threads.h"
#include "analysis/syscalls/syscalls.h"
#include "analysis/syscalls/tracing_cost.h"
#include "format/pause_record.h"

/* What one worker pairs with. */
struct pairer {
	struct syscall_pairing *shared;
	struct syscall_sink *sink;
	struct resolver *resolver;
	const struct stack *stack; /* of the sample at hand; or NULL */
	struct cpu_sightings *sightings;
	struct tracing_cost cost;
	bool is_concurrent; /* so it may change nothing but its own thread */
};

struct syscall_pairing {
	struct consumer consumer;
	struct session *session;
	const void *key;	   /* that it is shared under */
	struct syscall_sink *sink; /* the first; any others take nothing but calls */

	struct syscall_event *events; /* by index */
	bool *is_passed_on;	      /* likewise: the sink asked for its samples */
	bool has_strings, follows_descriptors, ignores_arguments;
	uint64_t losses, loss_time;
	struct pause_state pause;
	struct syscall_doubts doubts;
	struct renames renames;
	struct tracing_cost *costs; /* by worker */
	struct syscall_threads threads;
	VEC(struct syscall_thread *) undated; /* in calls that have no start yet */
	struct syscall_types types;
};

/* `stacks` is NULL, or has an entry for each of the batch's records. */
void pairer_take_batch(struct pairer *pairer, const struct batch *batch,
		       const struct stack *const *stacks);
/* One record of `batch`. */
void pairer_take_record(struct pairer *pairer, const struct batch *batch, const struct sample *at);
/* Observation of every thread ends at `time`. */
void pairer_cut_all_short(struct pairer *pairer, uint64_t time);
/* See syscalls_latest(). */
const struct syscall_call *pairer_latest_call(struct pairer *pairer, const struct thread *of);
