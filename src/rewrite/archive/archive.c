#include "rewrite/archive/archive.h"

#include <sys/stat.h>

#include "format/output.h"
#include "pipeline/pipeline.h"
#include "rewrite/archive/tar.h"
#include "symbols/bundle.h"

/* Looks up every address that any command could show, which marks its binary as needed. */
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

static struct error *visit_samples(struct session *session)
{
	struct visitor visitor = { .consumer = { .needs = need_stacks, .work = visit_batch } };
	struct error *error = pipeline_run(session, (struct consumer *[]){ &visitor.consumer }, 1);

	vec_each(printer, &visitor.printers)
		tp_printer_free(*printer);
	vec_free(&visitor.printers);
	return error;
}

struct error *archive_write(struct session *session, const char *path, size_t *file_count)
{
	const struct header *header = session->header;
	scoped(atomic_file_close) struct atomic_file file = { 0 };
	scoped(bundle_free) struct bundle bundle = { 0 };
	scoped(tar_free) struct tar tar = { 0 };

	TRY(output_create(header, path, &file));
	TRY(visit_samples(session));
	bundle_gather(&bundle, session->binaries);
	tar_start(&tar, &file.sink, header->output_mode & ~(mode_t)(S_IWGRP | S_IWOTH),
		  header->modified);
	vec_each(member, &bundle.files)
		TRY(tar_add(&tar, member->name, member->content));
	TRY(tar_finish(&tar));
	*file_count = bundle.files.count;
	return atomic_file_commit(&file);
}
