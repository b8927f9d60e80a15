/* The rows that the analyses yield: spans, calls, allocations and counter intervals. */
#include <math.h>

#include "analysis/allocations/allocations.h"
#include "analysis/calls/timed_calls.h"
#include "analysis/counters/counters.h"
#include "analysis/schedule/schedule.h"
#include "analysis/syscalls/syscalls.h"
#include "analysis/weight.h"
#include "query/tables/filler.h"

/* Whether an analysis is to run. `lack` is its check's answer, which this frees. */
static bool is_to_run(const struct filler *filler, bool is_wanted, struct error *lack)
{
	bool is_recorded = !lack;

	error_free(lack);
	return is_recorded && (is_wanted || filler->lists_stacks);
}

struct call_rows {
	struct syscall_sink sink;
	struct filler *filler;
	struct sql_table *paired, *unpaired;
};

static void set_errno(struct filler *filler, struct sql_table *table, int error)
{
	char room[ERRNO_LABEL_SIZE];
	const char *name = error ? errno_label(error, room) : NULL;

	row_set_name(filler, table, CALL_ERRNO,
		     name == room ? strpool_add(filler->session->strings, room) : name);
}

static void add_call(struct syscall_sink *sink, const struct syscall_call *call,
		     struct resolver *resolver)
{
	static const char *const outcomes[] = {
		[SYSCALL_NEVER_RETURNS] = "never returns",
		[SYSCALL_STILL_OPEN] = "still open",
		[SYSCALL_NO_EXIT] = "no exit",
		[SYSCALL_NO_ENTRY] = "no entry",
	};
	struct call_rows *self = container_of(sink, struct call_rows, sink);
	struct filler *filler = self->filler;
	struct sql_table *table = call->outcome == SYSCALL_PAIRED ? self->paired : self->unpaired;
	size_t arguments =
		call->outcome == SYSCALL_NO_ENTRY ? 0 : call->type->signature->argument_count;

	row_set_moment(
		filler, table,
		(struct moment){ call->thread, call->comm, call->stack, call->start, call->cpu });
	row_set_if(table, CALL_DURATION, syscall_has_length(call), call->end - call->start);
	row_set_name(filler, table, CALL_NAME, call->type->name);
	row_set_if(table, CALL_RESULT, syscall_has_result(call), (uint64_t)call->result);
	if (row_wants(table, CALL_ERRNO))
		set_errno(filler, table, call->error);
	row_set_natural(table, CALL_FD, call->fd);
	row_set_name(filler, table, CALL_FILE, call->file);
	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
		if (row_wants(table, CALL_ARG0 + i))
			row_set_if(table, CALL_ARG0 + i, i < arguments, call->arguments[i]);
	if (table == self->unpaired)
		row_set_name(filler, table, CALL_OUTCOME, outcomes[call->outcome]);
	row_end(table);
}

static void free_call_rows(struct syscall_sink *sink)
{
	free(sink);
}

struct consumer *fill_syscalls(struct filler *filler)
{
	struct call_rows self = { { .add = add_call, .free = free_call_rows },
				  filler,
				  filler_table(filler, TABLE_SYSCALLS),
				  filler_table(filler, TABLE_UNPAIRED_SYSCALLS) };

	if (!is_to_run(filler, self.paired->is_wanted || self.unpaired->is_wanted,
		       syscalls_check(filler->session->header)))
		return NULL;
	self.sink.wants_stacks = filler_wants_stacks(filler, self.paired) ||
				 filler_wants_stacks(filler, self.unpaired);
	return syscalls_open(filler->session, xmemdup(&self, sizeof(self)));
}

struct timed_call_rows {
	struct timed_call_sink sink;
	struct filler *filler;
};

static void add_timed_call(struct timed_call_sink *sink, const struct timed_call *call,
			   struct resolver *resolver)
{
	struct filler *filler = container_of(sink, struct timed_call_rows, sink)->filler;
	struct sql_table *table = filler_table(filler, TABLE_CALLS);
	bool has_returned = call->outcome == CALL_RETURNED;

	row_set_moment(
		filler, table,
		(struct moment){ call->thread, call->comm, call->stack, call->start, call->cpu });
	row_set_name(filler, table, TIMED_FUNCTION_NAME, call->function);
	row_set_name(filler, table, TIMED_OUTCOME, call_outcome_name(call->outcome));
	row_set_if(table, TIMED_DURATION, has_returned, call->end - call->start);
	row_set(table, TIMED_KNOWN_TIME, call->end - call->start);
	row_set_if(table, TIMED_DEPTH, call->outcome != CALL_NO_ENTRY, call->depth);
	row_set_natural(table, TIMED_END_TID, has_returned ? call->end_tid : -1);
	row_set_if(table, TIMED_GOROUTINE, call->goroutine, call->goroutine);
	row_end(table);
}

static void free_timed_call_rows(struct timed_call_sink *sink)
{
	free(container_of(sink, struct timed_call_rows, sink));
}

struct consumer *fill_timed_calls(struct filler *filler)
{
	const struct sql_table *table = filler_table(filler, TABLE_CALLS);
	const struct timed_call_rows self = {
		{ .wants_stacks = filler_wants_stacks(filler, table),
		  .add = add_timed_call,
		  .free = free_timed_call_rows },
		filler,
	};

	if (!is_to_run(filler, table->is_wanted, timed_calls_check(filler->session->header)))
		return NULL;
	return timed_calls_open(filler->session, xmemdup(&self, sizeof(self)));
}

struct span_rows {
	struct span_sink sink;
	struct filler *filler;
	struct sql_table *table;
};

static void set_label(struct filler *filler, struct sql_table *table, size_t column,
		      const struct label *label, union label_value value)
{
	if (!label_is_set(label, value))
		row_set_null(table, column);
	else if (label->type == LABEL_TEXT)
		row_set_name(filler, table, column, value.text);
	else if (label->type == LABEL_THREAD)
		row_set_text(table, column, filler_thread_id(filler, value.thread));
	else
		row_set(table, column, value.bits);
}

static void set_wakeup(struct filler *filler, struct sql_table *table, const struct stretch *wait)
{
	size_t column = column_of_waker_stack(table);

	row_set_text(table, column, filler_stack(filler, wait->waker.stack));
	row_set_time(table, column + 1, wait->waker.time ?: NO_TIME);
}

static void add_span(struct span_sink *sink, const struct span *span, struct resolver *resolver)
{
	const struct span_rows *self = container_of(sink, struct span_rows, sink);
	struct sql_table *table = self->table;
	size_t ends = SPAN_LABELS + labels_before_ends(table);

	row_set_moment(self->filler, table,
		       (struct moment){ span->thread, span->comm, span->stack,
					span->start ?: NO_TIME, span->cpu });
	row_set(table, SPAN_WEIGHT, span->weight);
	for (unsigned i = 0; i < table->weight->label_count; i++)
		if (!(sink->ignored_labels & 1U << i))
			set_label(self->filler, table, column_of_label(table, i),
				  &table->weight->labels[i], span->labels[i]);
	row_set(table, ends, span->start_unobserved);
	row_set(table, ends + 1, span->end_unobserved);
	if (table->index == TABLE_WAITS)
		set_wakeup(self->filler, table, span->source);
	else
		row_set(table, ends + 2, span->end - span->start);
	row_end(table);
}

static unsigned unwanted_labels(const struct sql_table *table)
{
	unsigned labels = ALL_LABELS;

	for (unsigned i = 0; i < table->weight->label_count; i++)
		labels &= ~((unsigned)row_wants(table, column_of_label(table, i)) << i);
	/* The time of a wake-up comes with its waker. */
	if (table->index == TABLE_WAITS && row_wants(table, column_of_waker_stack(table) + 1))
		return 0;
	return labels;
}

static const struct weight *source_of(const struct filler *filler, const struct sql_table *table)
{
	if (table->index == TABLE_WAITS &&
	    (filler->lists_stacks || row_wants(table, column_of_waker_stack(table))))
		return &every_wait_with_waker_stack;
	return table->weight;
}

struct consumer *fill_spans(struct filler *filler, struct sql_table *table)
{
	const struct span_rows self = {
		{ .need = filler_wants_stacks(filler, table) ? NEED_STACK : NEED_RECORD,
		  .add = add_span,
		  .ignored_labels = unwanted_labels(table) },
		filler,
		table,
	};

	if ((table->weight->looks_back && !table->is_wanted) ||
	    !is_to_run(filler, table->is_wanted,
		       table->weight->check(filler->session->header, NULL)))
		return NULL;
	vec_push(&filler->span_rows, xmemdup(&self, sizeof(self)));
	return weight_open(source_of(filler, table), filler->session, NULL,
			   &vec_last(&filler->span_rows)->sink);
}

void span_rows_close(struct filler *filler)
{
	vec_each(rows, &filler->span_rows) {
		struct error *lack = (*rows)->sink.lack;

		if (lack && (*rows)->table->is_wanted)
			report_warning(filler->session->reporter, "the table %s is incomplete: %s",
				       (*rows)->table->name, lack->message);
		error_free(lack);
		free(*rows);
	}
	vec_free(&filler->span_rows);
}

struct allocation_rows {
	struct allocation_sink sink;
	struct filler *filler;
};

static void add_allocation(struct allocation_sink *sink, const struct allocation *allocation,
			   struct resolver *resolver)
{
	static const char *const allocators[ALLOCATOR_COUNT] = {
		[ALLOCATOR_SLAB] = "slab", [ALLOCATOR_PAGE] = "page"
	};
	static const char *const fates[ALLOCATION_FATE_COUNT] = {
		[ALLOCATION_FREED] = "freed",	[ALLOCATION_LIVE] = "live",
		[ALLOCATION_REUSED] = "reused", [ALLOCATION_UNKNOWN] = "unknown",
		[ALLOCATION_FAILED] = "failed",
	};
	struct filler *filler = container_of(sink, struct allocation_rows, sink)->filler;
	struct sql_table *table = filler_table(filler, TABLE_ALLOCATIONS);

	row_set_moment(filler, table,
		       (struct moment){ allocation->thread, allocation->comm, allocation->stack,
					allocation->time, allocation->cpu });
	row_set_name(filler, table, ALLOCATED_BY, allocators[allocation->allocator]);
	row_set(table, ALLOCATED_POINTER, allocation->pointer);
	row_set(table, ALLOCATED_REQUESTED, allocation->requested);
	row_set(table, ALLOCATED_BYTES, allocation->bytes);
	row_set(table, ALLOCATED_CALL_SITE, allocation->site->address);
	if (row_wants(table, ALLOCATED_FUNCTION))
		row_set_name(filler, table, ALLOCATED_FUNCTION,
			     allocation_site_frame(allocation->site, resolver)->function);
	row_set_name(filler, table, ALLOCATED_CACHE, allocation->cache);
	row_set(table, ALLOCATED_GFP_FLAGS, allocation->gfp_flags);
	row_set_name(filler, table, ALLOCATED_FATE, fates[allocation->fate]);
	row_set_if(table, ALLOCATED_LIFETIME, allocation->fate == ALLOCATION_FREED,
		   allocation->end - allocation->time);
	row_set_natural(table, ALLOCATED_FREE_CPU, allocation->free_cpu);
	row_set(table, ALLOCATED_BACKS_SLAB, allocation->backs_recorded_objects);
	row_end(table);
}

static void free_allocation_rows(struct allocation_sink *sink)
{
	free(sink);
}

struct consumer *fill_allocations(struct filler *filler)
{
	const struct header *header = filler->session->header;
	const struct sql_table *table = filler_table(filler, TABLE_ALLOCATIONS);
	const struct allocation_rows self = {
		{ .wants_stacks = filler_wants_stacks(filler, table),
		  .ignores_caches = !row_wants(table, ALLOCATED_CACHE),
		  .names_no_sites = !row_wants(table, ALLOCATED_FUNCTION),
		  .add = add_allocation,
		  .free = free_allocation_rows },
		filler,
	};

	if (!is_to_run(filler, table->is_wanted, allocations_check(header)))
		return NULL;
	if (row_wants(table, ALLOCATED_FATE) && allocations_are_partial(header))
		report_warning(filler->session->reporter, PARTIAL_RECORDING_WARNING);
	return allocations_open(filler->session, xmemdup(&self, sizeof(self)));
}

static const char *unless_empty(const char *text)
{
	return text && *text ? text : NULL;
}

static struct error *add_round(void *self, const struct counter_round *round)
{
	struct filler *filler = self;
	struct sql_table *table = filler_table(filler, TABLE_COUNTERS);

	for (size_t i = 0; i < round->cells.count; i++) {
		const struct counter_row *cell = &round->cells.rows[i];
		double value = counter_row_value(cell);

		if (!cell->is_supported)
			continue;
		row_set_text(table, COLUMN_RECORDING, filler->recording);
		row_set(table, COUNTER_TIME, round->end.time);
		row_set(table, COUNTER_DURATION, round->duration);
		row_set_natural(table, COUNTER_CPU, cell->place->cpu);
		row_set_natural(table, COUNTER_TID, cell->place->tid);
		row_set_name(filler, table, COUNTER_COMM, unless_empty(cell->place->comm));
		row_set_name(filler, table, COUNTER_EVENT, cell->event->name);
		row_set_if(table, COUNTER_VALUE, cell->delta.running && isfinite(value),
			   word_of_real(value));
		row_set_name(filler, table, COUNTER_UNIT, unless_empty(cell->event->unit));
		row_set(table, COUNTER_RAW, cell->delta.value);
		row_set(table, COUNTER_ENABLED, cell->delta.enabled);
		row_set(table, COUNTER_RUNNING, cell->delta.running);
		row_end(table);
	}
	return NULL;
}

struct consumer *fill_counters(struct filler *filler)
{
	if (!filler_table(filler, TABLE_COUNTERS)->is_wanted ||
	    !has_counter_data(filler->session->header))
		return NULL;
	return counters_new(filler->session,
			    &(struct counters_options){ AGGREGATE_ALL, filler, add_round });
}
