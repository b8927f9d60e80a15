#include "view/page/call_parts.h"

#include "view/page/document.h"
#include "view/page/waits.h"

enum {
	MOST_PARTS = 6
};

struct call_part {
	const char *cause, *function; /* the latter interned, or NULL */
	uint64_t time;
};

typedef VEC(struct call_part) call_parts;

static void add_part(call_parts *parts, const struct activity *activity, uint64_t time)
{
	bool is_running = activity->state == STATE_RUNNING;
	struct call_part more = { "not observed", NULL, time };

	if (activity->kind == ACTIVITY_OBSERVED) {
		more.cause = cause_name(activity->reason.cause);
		more.function = is_running ? NULL : own_function_name(activity->stack);
	}
	vec_each(part, parts) {
		if (part->function == more.function && !strcmp(part->cause, more.cause)) {
			part->time += time;
			return;
		}
	}
	vec_push(parts, more);
}

static int compare_parts(const void *left, const void *right)
{
	const struct call_part *a = left, *b = right;

	return ORDER(b->time, a->time) ?:
		       strcmp(a->cause, b->cause) ?: strcmp(a->function ?: "", b->function ?: "");
}

static void out_parts(struct outbuf *out, const struct page_span *span,
		      const struct histories *histories)
{
	const struct thread_history *history = history_of(histories, span->thread);
	const struct kept_stretch *stretch =
		&history->stretches.items[history_find(history, span->start, 0)];
	call_parts parts = { 0 };

	for (; stretch->start < span->end; stretch++)
		add_part(&parts, activity_of(histories, stretch),
			 MIN(stretch[1].start, span->end) - MAX(stretch->start, span->start));
	vec_sort(&parts, compare_parts);
	out_char(out, '[');
	for (size_t i = 0; i < MIN(parts.count, MOST_PARTS); i++) {
		out_comma(out);
		out_printf(out, "[%" PRIu64 ",\"%s\",", parts.items[i].time, parts.items[i].cause);
		out_label(out, parts.items[i].function ?: "");
		out_char(out, ']');
	}
	out_char(out, ']');
	vec_free(&parts);
}

static bool has_history(const struct histories *histories, const struct thread *thread)
{
	return histories && thread->index < histories->threads.count &&
	       history_of(histories, thread)->thread;
}

void out_call_parts(struct outbuf *out, const struct call_table *table,
		    const struct page_spans *spans, const struct histories *histories)
{
	out_key(out, "callParts");
	out_char(out, '{');
	vec_each(row, &table->rows) {
		vec_each(index, &(*row)->spans) {
			if (!has_history(histories, spans->all.items[*index]->thread))
				continue;
			out_comma(out);
			out_printf(out, "\"%" PRIu32 "\":", *index);
			out_parts(out, spans->all.items[*index], histories);
		}
	}
	out_char(out, '}');
}
