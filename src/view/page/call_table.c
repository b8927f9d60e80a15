#include "view/page/call_table.h"

#include "analysis/syscalls/call_spans.h"
#include "view/page/document.h"

enum {
	HISTOGRAM_BARS = 64,
	MOST_ROWS = 2000, /* more than any kernel has */
	MOST_ERRNOS = 32,
};

static void add_call(struct span_sink *sink, const struct span *span, struct resolver *resolver)
{
	struct call_table *table = container_of(sink, struct call_table, calls);
	const struct syscall_call *call = span->source;

	lanes_add(table->lanes, TRACK_SYSCALL, span);
	if (likely(span->weight == call->end - call->start)) {
		syscall_summary_add(&table->summary, call);
		return;
	}

	struct syscall_call clipped = *call;

	clipped.end = call->start + span->weight;
	syscall_summary_add(&table->summary, &clipped);
}

struct consumer *call_table_open(struct call_table *table, struct session *session,
				 struct lanes *lanes)
{
	*table = (struct call_table){ { .need = NEED_RECORD, .add = add_call }, lanes };
	if (!weight_is_recorded(&every_call, session->header))
		return NULL;
	return weight_open(&every_call, session, NULL, &table->calls);
}

static void out_latency(struct outbuf *out, const struct latency *latency)
{
	uint64_t counts[HISTOGRAM_BARS];

	out_number_member(out, "calls", latency->count);
	out_number_member(out, "total", latency->total);
	out_number_member(out, "min", latency->min);
	out_number_member(out, "max", latency->max);
	out_number_member(out, "p50", latency_percentile(latency, 50));
	out_number_member(out, "p99", latency_percentile(latency, 99));
	latency_histogram(latency, counts);
	out_text(out, ",\"histogram\":[");
	for (size_t i = 0; i < HISTOGRAM_BARS; i++) {
		out_comma(out);
		out_unsigned(out, counts[i]);
	}
	out_char(out, ']');
}

static void out_row(struct outbuf *out, const struct syscall_statistics *row)
{
	out_comma(out);
	out_char(out, '{');
	out_label_member(out, "name", row->name);
	out_latency(out, &row->latency);
	out_number_member(out, "unpaired", row->no_entry + row->no_exit + row->still_open);
	out_number_member(out, "errors", row->errors);
	out_text(out, ",\"errnos\":{");
	for (size_t i = 0; i < MIN(row->errnos.count, MOST_ERRNOS); i++) {
		const struct errno_count *error = &row->errnos.items[i];
		char room[ERRNO_LABEL_SIZE];

		out_number_member(out, errno_label(error->error, room), error->count);
	}
	out_text(out, "}}");
}

void out_call_table(struct outbuf *out, const struct call_table *table)
{
	const syscall_rows *rows = &table->summary.all.rows;

	out_text(out, "{\"rows\":[");
	for (size_t i = 0; i < MIN(rows->count, MOST_ROWS); i++)
		out_row(out, rows->items[i]);
	out_char(out, ']');
	out_number_member(out, "leftOut", rows->count - MIN(rows->count, MOST_ROWS));
	out_char(out, '}');
}
