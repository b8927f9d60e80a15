#include "scripting/dlfilter.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "disassembly/disassembly.h"
#include "pipeline/pipeline.h"
#include "scripting/dlfilter_abi.h"

static const char *const folders[] = { ".", "/usr/lib/perf-core/dlfilters",
				       "/usr/libexec/perf-core/dlfilters" };

struct dlfilter {
	struct consumer consumer;
	struct consumer *inner;
	const struct dlfilter_options *options;
	const struct session *session;
	void *data; /* the filter's own */
	dlfilter_judge *judge_early, *judge;
	VEC(struct sample) kept;
	struct intmap functions; /* a struct disassembly for each symbol that was asked about */

	/* While a sample is being judged: */
	const struct sample *sample;
	struct resolver *resolver;
	bool is_admitted;
	struct dlfilter_place ip_place, address_place;
};

static struct dlfilter_place describe_place(const struct frame *frame)
{
	struct dlfilter_place place = { sizeof(place), .function = frame->function,
					.address = frame->address,
					.is_kernel = frame->level == 'k' };

	if (frame->symbol) {
		place.start = frame->symbol->start;
		place.end = frame->symbol->end;
		place.offset = (uint32_t)(frame->address - place.start);
		place.binding = frame->symbol->binding;
	}
	if (frame->binary) {
		const struct binary_identity *identity = &frame->binary->identity;

		place.binary = frame->path;
		place.is_64_bit = !identity->is_32_bit;
		place.build_id = identity->build_id.bytes;
		place.build_id_size = identity->build_id.size;
	}
	return place;
}

static const struct frame *frame_at(const struct dlfilter *self, uint64_t address)
{
	return resolver_address(self->resolver, self->sample, address).frame;
}

static const struct dlfilter_place *place_of_ip(void *context)
{
	struct dlfilter *self = context;

	if (!self->sample)
		return NULL;
	self->ip_place = describe_place(self->sample->frame);
	self->ip_place.comm = self->sample->comm;
	self->ip_place.is_filtered_out = !self->is_admitted;
	return &self->ip_place;
}

static const struct dlfilter_place *place_of_address(void *context)
{
	struct dlfilter *self = context;

	if (!self->sample || !event_is_page_fault(self->sample->record.event))
		return NULL;
	self->address_place = describe_place(frame_at(self, self->sample->record.addr));
	return &self->address_place;
}

static const char **give_arguments(void *context, int *count)
{
	const string_list *arguments = &((struct dlfilter *)context)->options->arguments;

	*count = (int)arguments->count;
	return arguments->items;
}

/* A filter that was built against an older header has a shorter struct. */
static int32_t find_place(void *context, uint64_t address, struct dlfilter_place *place)
{
	struct dlfilter *self = context;

	if (!self->sample || !place)
		return -1;

	struct dlfilter_place found = describe_place(frame_at(self, address));

	found.size = place->size;
	memcpy(place, &found, MIN(place->size, sizeof(found)));
	return 0;
}

static const struct instruction *instruction_at(struct dlfilter *self, const struct frame *frame)
{
	if (!frame->symbol)
		return NULL;

	struct disassembly *function = intmap_get(&self->functions, (uintptr_t)frame->symbol);

	if (!function) {
		function = xcalloc(1, sizeof(*function));
		error_free(disassembly_read(
			&(struct disassembly_request){ frame->binary, frame->symbol }, function));
		intmap_put(&self->functions, (uintptr_t)frame->symbol, function);
	}
	return disassembly_find(function, frame->address);
}

static const uint8_t *give_instruction(void *context, uint32_t *size)
{
	struct dlfilter *self = context;
	const struct frame *frame = self->sample ? self->sample->frame : NULL;
	const struct instruction *found = frame ? instruction_at(self, frame) : NULL;

	*size = found && found->address == frame->address ? found->size : 0;
	return *size ? found->bytes : NULL;
}

/* It stops where no function is known. */
static int32_t read_code(void *context, uint64_t ip, void *bytes, uint32_t size)
{
	struct dlfilter *self = context;
	uint32_t done = 0;

	while (self->sample && done < size) {
		const struct frame *frame = frame_at(self, ip + done);
		const struct instruction *found = instruction_at(self, frame);

		if (!found)
			break;

		uint32_t skipped = (uint32_t)(frame->address - found->address);
		uint32_t count = MIN(found->size - skipped, size - done);

		memcpy((char *)bytes + done, found->bytes + skipped, count);
		done += count;
	}
	return done ? (int32_t)done : -1;
}

static const char *give_source_line(void *context, uint32_t *line)
{
	struct dlfilter *self = context;
	struct source_sites sites = { 0 };

	if (self->sample)
		sites = resolver_sources(self->resolver, self->sample->frame);
	*line = sites.count ? sites.items[0].line : 0;
	return sites.count ? sites.items[0].file : NULL;
}

static const struct perf_event_attr *give_attr(void *context)
{
	const struct dlfilter *self = context;

	return self->sample ? &self->sample->record.event->attr : NULL;
}

static struct dlfilter_sample describe_sample(const struct record *record)
{
	struct sample_details details;

	sample_details(record, &details);
	return (struct dlfilter_sample){
		sizeof(struct dlfilter_sample),
		details.instruction_latency,
		.ip = record->ip,
		.pid = record->pid,
		.tid = record->tid,
		.time = record->time,
		.address = record->addr,
		.id = record->id,
		.stream_id = details.stream_id,
		.period = record->period,
		.weight = details.weight,
		.transaction = details.transaction,
		.cpu = record->cpu,
		.data_source = details.data_source,
		.physical_address = details.physical_address,
		.data_page_size = details.data_page_size,
		.code_page_size = details.code_page_size,
		.cgroup = details.cgroup,
		.cpumode = (uint8_t)record_cpumode(record),
		.address_has_symbol = event_is_page_fault(record->event),
		.misc = record->misc,
		.raw_size = (uint32_t)record->raw.size,
		.raw = record->raw.data,
		.branch_count = sample_branch_count(&details),
		.branches = details.branches.data,
		.chain_length = record->callchain.count,
		.chain = record->callchain.data,
		.event = record->event->name,
		.guest_cpu = -1,
	};
}

static int judge(struct dlfilter *self, const struct sample *sample)
{
	struct dlfilter_sample described = describe_sample(&sample->record);
	int verdict = 0;

	self->sample = sample;
	self->is_admitted = filter_admits(self->session->filter, sample);
	if (self->judge_early)
		verdict = self->judge_early(self->data, &described, self);
	if (!verdict && self->is_admitted && self->judge)
		verdict = self->judge(self->data, &described, self);
	self->sample = NULL;
	return verdict;
}

static struct error *consume(struct consumer *consumer, const struct batch *batch,
			     struct outbuf *out)
{
	struct dlfilter *self = container_of(consumer, struct dlfilter, consumer);
	struct batch rest = *batch;

	self->resolver = batch->resolver;
	self->kept.count = 0;
	batch_each(sample, batch) {
		int verdict = sample->record.type == PERF_RECORD_SAMPLE ? judge(self, sample) : 0;

		if (verdict < 0)
			return error_new("%s failed, with %d", self->options->path, verdict);
		if (!verdict)
			vec_push(&self->kept, *sample);
	}
	fflush(stdout); /* A filter may print too. */
	rest.samples = self->kept.items;
	rest.count = self->kept.count;
	if (self->inner->work)
		TRY(self->inner->work(self->inner, &rest, out));
	return self->inner->consume(self->inner, &rest, out);
}

static struct consumer *inner_of(struct consumer *consumer)
{
	return container_of(consumer, struct dlfilter, consumer)->inner;
}

static enum need needs(struct consumer *consumer, const struct event *event)
{
	enum need need = inner_of(consumer)->needs(inner_of(consumer), event);

	return need ? MAX(need, NEED_FRAME) : NEED_NOTHING;
}

static bool wants_record(struct consumer *consumer, uint32_t type)
{
	struct consumer *inner = inner_of(consumer);

	return inner->wants_record && inner->wants_record(inner, type);
}

static struct error *finish(struct consumer *consumer)
{
	struct consumer *inner = inner_of(consumer);

	return inner->finish ? inner->finish(inner) : NULL;
}

/* It stays loaded, as it may have left handlers or threads behind. */
static void *load(const char *name)
{
	for (size_t i = 0; !strchr(name, '/') && i < ARRAY_SIZE(folders); i++) {
		autofree char *path = xasprintf("%s/%s", folders[i], name);

		if (!access(path, R_OK))
			return dlopen(path, RTLD_NOW);
	}
	return dlopen(name, RTLD_NOW);
}

static void free_filter(struct dlfilter *self)
{
	intmap_each(slot, &self->functions) {
		disassembly_free(slot->value);
		free(slot->value);
	}
	intmap_free(&self->functions);
	vec_free(&self->kept);
}

struct error *dlfilter_run(const struct dlfilter_options *options, struct session *session,
			   struct consumer *consumer)
{
	if (!options->path)
		return pipeline_run(session, &consumer, 1);
	if (session->header->swap)
		return error_new("--dlfilter: %s has another byte order than this machine",
				 session->header->name);

	void *module = load(options->path);

	if (!module)
		return error_new("--dlfilter: %s", dlerror());

	struct dlfilter_services *services = dlsym(module, "perf_dlfilter_fns");
	int (*start)(void **data, void *context) = dlsym(module, "start");
	int (*stop)(void *data, void *context) = dlsym(module, "stop");
	scoped(free_filter) struct dlfilter self = {
		{ needs, wants_record, .consume = consume, .finish = finish,
		  .stays_on_caller = true, .wants_kernel_symbols = consumer->wants_kernel_symbols,
		  .walks_stacks = consumer->walks_stacks },
		consumer,
		options,
		session,
		.judge_early = dlsym(module, "filter_event_early"),
		.judge = dlsym(module, "filter_event"),
	};

	if (services)
		*services = (struct dlfilter_services){
			place_of_ip,	  place_of_address, give_arguments, find_place,
			give_instruction, give_source_line, give_attr,	    read_code,
		};
	if (start && start(&self.data, &self) < 0)
		return error_new("%s failed to start", options->path);

	struct error *error = pipeline_run(session, &(struct consumer *){ &self.consumer }, 1);
	bool has_failed = stop && stop(self.data, &self) < 0;

	fflush(stdout);
	return error ?: has_failed ? error_new("%s failed as it stopped", options->path) : NULL;
}

static void describe_filter(const char *path, struct outbuf *out)
{
	void *module = dlopen(path, RTLD_NOW);

	if (!module || !(dlsym(module, "filter_event") || dlsym(module, "filter_event_early")))
		return;

	const char *(*describe)(const char **longer) = dlsym(module, "filter_description");
	const char *longer = NULL;

	out_printf(out, "  %-36s %s\n", strrchr(path, '/') + 1,
		   (describe ? describe(&longer) : NULL) ?: "");
}

void dlfilters_describe(struct outbuf *out)
{
	out_text(out, "List of available dlfilters:\n");
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		autofree char *pattern = xasprintf("%s/*.so", folders[i]);
		glob_t found = { 0 };

		glob(pattern, 0, NULL, &found);
		for (size_t at = 0; at < found.gl_pathc; at++)
			describe_filter(found.gl_pathv[at], out);
		globfree(&found);
	}
}
