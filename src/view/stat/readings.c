#include "view/stat/readings.h"

#include "analysis/counters/counters.h"
#include "pipeline/pipeline.h"

enum {
	CPU_WIDTH = 3,
	THREAD_WIDTH = 8,
	NUMBER_WIDTH = 15,
};

struct readings {
	const struct filter *filter;
	enum readings_shown shown;
	const struct sink *sink;
	struct outbuf out;
};

static struct count count_to_show(const struct readings *readings,
				  const struct counter_round *round, const struct counter_row *row)
{
	if (readings->shown == READINGS_DELTAS)
		return row->delta;
	if (readings->shown == READINGS_TOTALS || round->config->aggregation == AGGREGATE_ALL)
		return row->total;
	return (struct count){ row->scaled, row->delta.enabled, row->delta.running };
}

static void end_column(struct outbuf *out, size_t start, int width)
{
	out_pad(out, start, width);
	out_char(out, ' ');
}

static void out_place(struct outbuf *out, int32_t number, int width)
{
	size_t start = out->size;

	out_signed(out, number);
	end_column(out, start, width);
}

static void out_number(struct outbuf *out, uint64_t number)
{
	size_t start = out->size;

	out_unsigned(out, number);
	end_column(out, start, NUMBER_WIDTH);
}

static struct error *take_round(void *self, const struct counter_round *round)
{
	struct readings *readings = self;
	struct outbuf *out = &readings->out;

	if (!round->number)
		out_printf(out, "%*s %*s %*s %*s %*s %*s EVENT\n", CPU_WIDTH, "CPU", THREAD_WIDTH,
			   "THREAD", NUMBER_WIDTH, "VAL", NUMBER_WIDTH, "ENA", NUMBER_WIDTH, "RUN",
			   NUMBER_WIDTH, "TIME");
	if (!filter_admits_time(readings->filter, round->end.time))
		return NULL;
	for (size_t i = 0; i < round->cells.count; i++) {
		const struct counter_row *row = &round->cells.rows[i];
		struct count count = count_to_show(readings, round, row);

		if (!filter_admits_place(readings->filter, row->place))
			continue;
		out_place(out, row->place->cpu, CPU_WIDTH);
		out_place(out, row->place->tid, THREAD_WIDTH);
		out_number(out, count.value);
		out_number(out, count.enabled);
		out_number(out, count.running);
		out_number(out, round->end.time);
		out_name(out, row->event->name);
		out_char(out, '\n');
		TRY(sink_flush_if_full(readings->sink, out));
	}
	return NULL;
}

static struct error *flush(void *self)
{
	struct readings *readings = self;

	return sink_flush(readings->sink, &readings->out);
}

struct error *readings_print(struct session *session, enum readings_shown shown,
			     const struct sink *sink)
{
	struct readings readings = { session->filter, shown, sink };
	scoped(close_consumer) struct consumer *counters = counters_new(
		session, &(struct counters_options){ AGGREGATE_ALL, &readings, take_round, flush });
	struct error *error = pipeline_run(session, &counters, 1);

	outbuf_free(&readings.out);
	return error;
}
