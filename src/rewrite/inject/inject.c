#include "rewrite/inject/inject.h"

#include "format/decode.h"
#include "format/unwound_sample.h"
#include "model/resolver_setup.h"
#include "pipeline/pipeline.h"
#include "rewrite/inject/build_ids.h"
#include "rewrite/inject/jit_files.h"
#include "rewrite/inject/kept_samples.h"
#include "rewrite/inject/mmap_writing.h"
#include "rewrite/inject/moved_addresses.h"
#include "rewrite/inject/weights.h"

struct copier {
	struct consumer consumer;
	const struct header *header;
	const struct inject_options *options;
	struct writer *writer;
	struct build_id_injector build_ids;
	bool *is_replaced;    /* for each event */
	size_t ids_in_header; /* BUILD_ID records that the header has taken in, yet to go by */
	struct intmap needed_paths; /* interned */
	struct jit_files jit;
	struct moved_addresses moved;
	mmap_list jit_maps;
	struct outbuf unwound, changed; /* one record each */
};

static void describe_events(struct copier *self)
{
	vec_each(entry, &self->header->events) {
		const struct event *event = *entry;
		scoped(outbuf_free) struct outbuf attr = { 0 };

		self->is_replaced[event->index] =
			injection_replaces(self->options->injection, event);
		if (self->is_replaced[event->index])
			attr_with_period(event, &attr);
		writer_add_event(self->writer,
				 &(struct writer_event){
					 attr.size ? outbuf_bytes(&attr) : event->recorded_attr,
					 event->ids.items, event->ids.count, event->name,
					 event->group_size, event->group_name });
	}
}

static void copy_features(struct copier *self)
{
	static const uint64_t no_entries;

	for (enum feature feature = 0; feature < FEATURE_BITS; feature++) {
		struct bytes contents = self->header->features[feature];

		/* The writer makes the first two anew. The third is an index of file offsets. */
		if (feature == FEATURE_BUILD_ID || feature == FEATURE_EVENT_DESC || !contents.data)
			continue;
		if (feature == FEATURE_BPF_PROG_INFO && self->options->moves_addresses)
			continue;
		if (feature == FEATURE_AUXTRACE)
			contents =
				(struct bytes){ (const uint8_t *)&no_entries, sizeof(no_entries) };
		writer_set_feature(self->writer, feature, contents);
	}
}

/* The writer has its own way with what describes the recording, and with rounds. */
static bool wants_record(struct consumer *consumer, uint32_t type)
{
	return type != RECORD_ATTR && type != RECORD_EVENT_TYPE && type != RECORD_TRACING_DATA &&
	       type != RECORD_FEATURE && type != RECORD_FINISHED_ROUND;
}

static void copy_build_id(struct copier *self, const struct record *record)
{
	struct build_id_record entry = record_build_id(record);
	autofree char *path = xstrndup((const char *)entry.path.data ?: "", entry.path.size);

	if (self->ids_in_header)
		self->ids_in_header--;
	else
		writer_add_build_id(self->writer, path, &entry.id, entry.pid,
				    record_cpumode(record));
}

static void note_needed_paths(struct copier *self)
{
	struct session *needed = self->options->needed;

	for (size_t i = 0; needed && i < binaries_count(needed->binaries); i++) {
		struct binary *binary = binaries_at(needed->binaries, i);

		if (binary_status(binary).state != BINARY_NOT_NEEDED)
			intmap_put(&self->needed_paths,
				   (uintptr_t)strpool_add(self->build_ids.session->strings,
							  binary->identity.path),
				   self);
	}
}

static bool is_needed(const struct copier *self, struct bytes path)
{
	return !self->options->needed ||
	       intmap_get(&self->needed_paths,
			  (uintptr_t)strpool_intern(self->build_ids.session->strings,
						    (const char *)path.data, path.size));
}

static struct error *write_mapping(struct copier *self, struct mmap_record map, uint16_t misc,
				   const struct record *beside)
{
	if (self->options->moves_addresses)
		move_mapping(&self->moved, &map, misc & PERF_RECORD_MISC_CPUMODE_MASK);
	self->changed.size = 0;
	if (!mmap_encode(&self->changed, &map, misc, beside))
		return error_new("a mapping's path is too long to be written");
	return writer_write(self->writer, self->changed.data, self->changed.size);
}

static struct error *copy_mapping(struct copier *self, const struct record *record)
{
	const struct inject_options *options = self->options;
	struct mmap_record map = record_mmap(record);
	unsigned cpumode = record_cpumode(record);
	struct build_id id = { 0 };

	if (options->build_ids)
		id = build_id_injector_see(&self->build_ids, &map, cpumode);
	if (id.size && cpumode == PERF_RECORD_MISC_USER && !is_needed(self, map.path))
		return NULL;
	/* A marked mapping is of a file that dwell's recorder found to have no id, or never saw. */
	if (id.size && options->ids_in_mappings &&
	    (map.inode_generation & GENERATION_MARK) != GENERATION_FILE_UNSEEN &&
	    (map.inode_generation & GENERATION_MARK) != GENERATION_FINGERPRINT) {
		map.has_build_id = true;
		map.build_id = id;
	} else if (!options->moves_addresses) {
		return writer_write(self->writer, record->bytes, record->size);
	}
	return write_mapping(self, map, record->misc, record);
}

static struct error *write_record(struct copier *self, const struct record *record)
{
	if (!self->options->moves_addresses)
		return writer_write(self->writer, record->bytes, record->size);
	self->changed.size = 0;
	move_record(&self->moved, record, &self->changed);
	return self->changed.size
		       ? writer_write(self->writer, self->changed.data, self->changed.size)
		       : NULL;
}

/* The sample with a call chain for its stack bytes, until the next call; or as it is. */
static struct record unwound(struct copier *self, struct resolver *resolver,
			     const struct sample *sample)
{
	struct record record = sample->record;
	struct outbuf *out = &self->unwound;
	struct sample_details details;
	const struct call *calls;

	if (!event_has(record.event,
		       PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER) ||
	    !record.event->attr.exclude_callchain_user)
		return record;
	sample_details(&record, &details);
	if (!details.user_registers.abi)
		return record;

	struct unwind_input stack = sampled_stack(self->header->arch, &record, &details);
	struct unwind_result result = resolver_unwind(resolver, sample, &stack, &calls);
	size_t room = unwound_sample_room(&record, &details);

	if (!room)
		return record;
	if (result.depth > room)
		result = (struct unwind_result){ room, STACK_CUT_DEPTH };
	out->size = 0;
	unwound_sample_begin(out, &record, result.depth,
			     unwound_misc(result.end, dump_size_class(result.dump_wanted)));
	for (size_t i = 0; i < result.depth; i++)
		encode_u64(out, calls[i].ip, record.swap);
	unwound_sample_end(out, 0, &record, &details);
	record_start(&record, (const uint8_t *)out->data, record.swap);
	record.event = sample->record.event;
	sample_decode(&record, record.swap);
	return record;
}

static struct error *copy_sample(struct copier *self, struct resolver *resolver,
				 const struct sample *sample)
{
	if (self->is_replaced[sample->record.event->index])
		return NULL;
	self->jit_maps.count = 0;
	if (self->options->jit)
		TRY(jit_files_map(&self->jit, resolver, sample, &self->jit_maps));
	vec_each(map, &self->jit_maps)
		TRY(write_mapping(self, *map, PERF_RECORD_MISC_USER, &sample->record));
	if (!self->options->unwinds)
		return write_record(self, &sample->record);

	struct record record = unwound(self, resolver, sample);

	return write_record(self, &record);
}

static struct error *copy_record(struct copier *self, struct resolver *resolver,
				 const struct sample *sample)
{
	const struct record *record = &sample->record;

	if (record->type == PERF_RECORD_SAMPLE)
		return copy_sample(self, resolver, sample);
	if (record->type == RECORD_BUILD_ID) {
		copy_build_id(self, record);
		return NULL;
	}
	if (self->options->jit)
		jit_files_see(&self->jit, sample);
	return is_mmap_type(record->type) ? copy_mapping(self, record) : write_record(self, record);
}

static struct error *copy_batch(struct consumer *consumer, const struct batch *batch,
				struct outbuf *out)
{
	struct copier *self = container_of(consumer, struct copier, consumer);

	for (size_t i = 0; i < batch->count; i++)
		TRY(copy_record(self, batch->resolver, &batch->samples[i]));
	/* The batch's new samples were written ahead of it; a reader sorts them in by this round.
	 */
	if (batch->count)
		TRY(writer_record(self->writer, RECORD_FINISHED_ROUND, 0, NULL, 0));
	return batch->is_idle ? writer_flush(self->writer) : NULL;
}

static struct error *run(struct session *session, struct copier *copier)
{
	enum injection injection = copier->options->injection;
	scoped(close_consumer) struct consumer *injector = NULL;

	describe_events(copier);
	copy_features(copier);
	note_needed_paths(copier);
	TRY(build_id_injector_start(&copier->build_ids, copier->options->known_ids));
	TRY(writer_begin(copier->writer));
	if (injection == INJECT_NOTHING) {
		TRY(pipeline_run(session, &(struct consumer *){ &copier->consumer }, 1));
	} else {
		injector = injection_open(session, injection, copier->writer);
		TRY(pipeline_run(session, (struct consumer *[]){ injector, &copier->consumer }, 2));
	}
	if (copier->moved.dropped_samples)
		report_warning(session->reporter,
			       "--aslr left out %" PRIu64
			       " samples, whose raw data, stack bytes or "
			       "physical addresses would show where code lay",
			       copier->moved.dropped_samples);
	return writer_finish(copier->writer);
}

struct error *inject(struct session *session, const struct inject_options *options)
{
	const struct header *header = session->header;
	autofree bool *is_replaced = xcalloc(header->events.count, sizeof(bool));

	TRY(injection_check(header, options->injection));
	if (options->moves_addresses)
		TRY(moved_addresses_check(header));

	struct copier copier = {
		{ needs_every_sample, wants_record, .consume = copy_batch,
		  .wants_whole_groups = true },
		header,
		options,
		writer_new(&(struct writer_options){ .sink = options->sink,
						     .pipe_format = options->pipe_format,
						     .swap = header->swap,
						     .extension = header->extension }),
		.is_replaced = is_replaced,
		.ids_in_header = header->is_pipe_format && !header_has(header, FEATURE_BUILD_ID)
					 ? header->build_ids.count
					 : 0,
	};

	copier.build_ids = (struct build_id_injector){ session, copier.writer, options->symfs };
	copier.jit = (struct jit_files){ session, options->pipe_format ? NULL : copier.writer,
					 options->folder, options->symfs };

	struct error *error = run(session, &copier);

	build_id_injector_free(&copier.build_ids);
	intmap_free(&copier.needed_paths);
	jit_files_free(&copier.jit);
	process_ranges_free(&copier.moved.ranges);
	vec_free(&copier.jit_maps);
	outbuf_free(&copier.unwound);
	outbuf_free(&copier.changed);
	writer_free(copier.writer);
	return error;
}
