#include "rewrite/needed_binaries.h"

#include "model/snapshot_stack.h"
#include "pipeline/pipeline.h"

struct visitor {
	struct consumer consumer;
	VEC(struct tp_printer *) printers; /* by event; NULL if its fields name no code */
};

static enum need need_stacks(struct consumer *self, const struct event *event)
{
	struct visitor *visitor = container_of(self, struct visitor, consumer);
	struct tp_printer *printer = event->format ? tp_printer_compile(event->format) : NULL;

	vec_extend(&visitor->printers, event->index + 1);
	if (printer && tp_printer_needs_symbols(printer))
		visitor->printers.items[event->index] = printer;
	else
		tp_printer_free(printer);
	return NEED_STACK;
}

static bool wants_record(struct consumer *self, uint32_t type)
{
	return type == PERF_RECORD_READ;
}

static void visit_branches(struct resolver *resolver, const struct sample *sample)
{
	struct sample_details details;

	sample_details(&sample->record, &details);
	for (size_t i = 0; i < sample_branch_count(&details); i++) {
		struct branch branch = sample_branch(&details, i);

		resolver_address(resolver, sample, branch.from);
		resolver_address(resolver, sample, branch.to);
	}
}

static struct error *visit_batch(struct consumer *self, const struct batch *batch,
				 struct outbuf *out)
{
	const struct visitor *visitor = container_of(self, struct visitor, consumer);

	batch_each(sample, batch) {
		const struct record *record = &sample->record;
		struct snapshot_record snapshot;

		if (record_snapshot(record, &snapshot))
			snapshot_user_stack(batch->resolver, sample, &snapshot);
		if (record->type != PERF_RECORD_SAMPLE)
			continue;

		const struct tp_printer *printer = visitor->printers.items[record->event->index];

		if (event_has(record->event, PERF_SAMPLE_ADDR))
			resolver_address(batch->resolver, sample, record->addr);
		if (event_has(record->event, PERF_SAMPLE_BRANCH_STACK))
			visit_branches(batch->resolver, sample);
		if (printer)
			tp_print(printer, record->raw,
				 resolver_kernel_symbols(batch->resolver, sample), out);
		out->size = 0;
	}
	return NULL;
}

struct error *mark_needed_binaries(struct session *session)
{
	struct visitor visitor = { .consumer = { .needs = need_stacks,
						 .wants_record = wants_record,
						 .work = visit_batch } };
	struct error *error = pipeline_run(session, (struct consumer *[]){ &visitor.consumer }, 1);

	vec_each(printer, &visitor.printers)
		tp_printer_free(*printer);
	vec_free(&visitor.printers);
	return error;
}
