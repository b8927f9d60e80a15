#include "view/page/calls.h"

#include "analysis/calls/call_time.h"
#include "analysis/calls/timed_calls.h"
#include "analysis/syscalls/call_spans.h"
#include "view/page/document.h"

static void add_syscall(struct span_sink *sink, const struct span *span, struct resolver *resolver)
{
	struct page_calls *calls = container_of(sink, struct page_calls, syscall_sink);
	const struct syscall_call *call = span->source;
	struct call_key key = { call->type->name, call->thread };

	lanes_add(calls->lanes, TRACK_SYSCALL, span);
	if (likely(call->outcome == SYSCALL_PAIRED)) {
		key.outcome = syscall_error_label(&calls->labels, call);
		key.ending = key.outcome ? ENDED_FAILED : ENDED_RETURNED;
	} else if (call->outcome == SYSCALL_STILL_OPEN) {
		key.outcome = call_outcome_name(CALL_STILL_OPEN);
		key.ending = ENDED_UNFINISHED;
	} else if (call->outcome == SYSCALL_NEVER_RETURNS) {
		return;
	} else {
		key.ending = ENDED_UNPAIRED;
	}
	if (likely(syscall_has_length(call)))
		key.file = syscall_file_label(&calls->labels, call);
	call_table_add(&calls->syscalls, &key, span, span->weight, call->result);
}

static void add_timed(struct span_sink *sink, const struct span *span, struct resolver *resolver)
{
	struct page_calls *calls = container_of(sink, struct page_calls, timed_sink);
	const struct timed_call *call = span->source;
	struct call_key key = { call->function, call->thread };

	if (call->outcome != CALL_RETURNED) {
		key.outcome = call_outcome_name(call->outcome);
		key.ending = ENDED_UNFINISHED;
	}
	call_table_add(&calls->timed, &key, span, call->end - call->start, NO_NUMBER);
}

static struct consumer *open_if_recorded(const struct weight *weight, struct session *session,
					 struct span_sink *sink)
{
	return weight_is_recorded(weight, session->header)
		       ? weight_open(weight, session, NULL, sink)
		       : NULL;
}

void calls_open(struct page_calls *calls, struct session *session, struct lanes *lanes)
{
	*calls = (struct page_calls){
		.syscall_sink = { .need = NEED_STACK, .add = add_syscall },
		.timed_sink = { .need = NEED_STACK, .add = add_timed },
		.syscalls = { lanes->slicer, "System call" },
		.timed = { lanes->slicer, "Timed call", .has_exact_percentiles = true },
		.labels = { session->strings },
		.lanes = lanes,
	};
	calls->syscall_consumer = open_if_recorded(&every_call, session, &calls->syscall_sink);
	calls->timed_consumer = open_if_recorded(&call_time, session, &calls->timed_sink);
}

void calls_finish(struct page_calls *calls, struct page_spans *spans)
{
	call_rows_choose(&calls->syscalls, spans, calls->lanes);
	call_rows_choose(&calls->timed, spans, calls->lanes);
}

size_t out_call_tables(struct outbuf *out, const struct page_calls *calls,
		       const struct lanes *lanes)
{
	out_key(out, "syscalls");

	size_t slices = out_call_rows(out, &calls->syscalls, lanes);

	out_key(out, "timedCalls");
	return slices + out_call_rows(out, &calls->timed, lanes);
}

void calls_free(struct page_calls *calls)
{
	consumer_free(calls->syscall_consumer);
	consumer_free(calls->timed_consumer);
	call_table_free(&calls->syscalls);
	call_table_free(&calls->timed);
	syscall_labels_free(&calls->labels);
}
