#include "pipeline/pipeline.h"
#include "view/script/script.h"

struct order_check {
	struct consumer consumer;
	const struct sink *sink;
	uint64_t previous, misordered;
};

static struct error *consume(struct consumer *self, const struct batch *batch, struct outbuf *out)
{
	struct order_check *check = container_of(self, struct order_check, consumer);

	batch_each(sample, batch) {
		if (sample->record.time < check->previous) {
			out_printf(out,
				   "Samples misordered, previous: %" PRIu64 " this: %" PRIu64 "\n",
				   check->previous, sample->record.time);
			check->misordered++;
		}
		check->previous = sample->record.time;
	}
	return sink_flush(check->sink, out);
}

struct error *script_check_order(struct session *session, const struct sink *sink)
{
	struct order_check check = { { needs_every_sample, .consume = consume }, sink };
	scoped(outbuf_free) struct outbuf out = { 0 };

	TRY(pipeline_run(session, &(struct consumer *){ &check.consumer }, 1));
	out_printf(&out, "Misordered timestamps: %" PRIu64 "\nLost events: %" PRIu64 "\n",
		   check.misordered, session->quality.lost);
	return sink_flush(sink, &out);
}
