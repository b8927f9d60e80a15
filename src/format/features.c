/* Decodes the features that dwell itself uses. A damaged one gives what it can. */
#include "format/decode.h"
#include "format/header_builder.h"
#include "tracepoint/catalog.h"

static const char *keep(struct header *header, struct bytes text)
{
	return arena_string(&header->arena, (const char *)text.data, text.size);
}

static const char *string_feature(struct header *header, enum feature feature)
{
	struct cursor cursor = header_feature(header, feature);
	struct bytes text = feature_string(&cursor);

	return cursor.overrun ? NULL : keep(header, text);
}

static void decode_machine(struct header *header)
{
	struct cursor cursor = header_feature(header, FEATURE_NRCPUS);

	header->cpus_available = cursor_u32(&cursor);
	header->cpus_online = cursor_u32(&cursor);
	cursor = header_feature(header, FEATURE_TOTAL_MEM);
	header->memory_kb = cursor_u64(&cursor);
	header->hostname = string_feature(header, FEATURE_HOSTNAME);
	header->release = string_feature(header, FEATURE_OSRELEASE);
	header->recorder_version = string_feature(header, FEATURE_VERSION);
	header->machine = string_feature(header, FEATURE_ARCH);
	header->cpu_description = string_feature(header, FEATURE_CPUDESC);
	header->cpu_id = string_feature(header, FEATURE_CPUID);
	header->arch = arch_from_name(header->machine);
}

static void decode_command_line(struct header *header)
{
	struct cursor cursor = header_feature(header, FEATURE_CMDLINE);

	for (uint32_t left = cursor_u32(&cursor); left; left--) {
		struct bytes word = feature_string(&cursor);

		if (cursor.overrun)
			return;
		vec_push(&header->command_line, keep(header, word));
	}
}

static void decode_times(struct header *header)
{
	struct cursor cursor = header_feature(header, FEATURE_SAMPLE_TIME);

	header->first_sample_time = cursor_u64(&cursor);
	header->last_sample_time = cursor_u64(&cursor);
	cursor = header_feature(header, FEATURE_CLOCK_DATA);

	uint32_t version = cursor_u32(&cursor);

	header->clock.clock_id = cursor_u32(&cursor);
	header->clock.wall_ns = cursor_u64(&cursor);
	header->clock.clock_ns = cursor_u64(&cursor);
	header->clock.known = version == 1 && !cursor.overrun;
}

static void decode_build_ids(struct header *header)
{
	struct cursor cursor = header_feature(header, FEATURE_BUILD_ID);

	while (cursor_left(&cursor) >= RECORD_HEADER_SIZE) {
		struct record record;

		record_start(&record, cursor.pos, header->swap);
		if (record.size < RECORD_HEADER_SIZE || !cursor_take(&cursor, record.size))
			return;
		header_add_build_id(header, &record);
	}
}

static void decode_event_names(struct header *header)
{
	struct cursor cursor = header_feature(header, FEATURE_EVENT_DESC);
	uint32_t count = cursor_u32(&cursor), attr_size = cursor_u32(&cursor);

	for (uint32_t i = 0; i < count; i++) {
		cursor_take(&cursor, attr_size);

		uint32_t id_count = cursor_u32(&cursor);
		struct bytes name = feature_string(&cursor);
		struct words ids = cursor_words(&cursor, id_count, 1);

		if (cursor.overrun)
			return;

		struct event *event =
			ids.count ? intmap_get(&header->events_by_id, words_at(ids, 0)) : NULL;

		if (!event && i < header->events.count)
			event = header->events.items[i];
		if (event && !event->name && name.size)
			event->name = keep(header, name);
	}
}

static void decode_groups(struct header *header)
{
	struct cursor cursor = header_feature(header, FEATURE_GROUP_DESC);
	size_t count = header->events.count, next = 0;

	for (uint32_t left = cursor_u32(&cursor); left; left--) {
		struct bytes name = feature_string(&cursor);
		uint32_t first = cursor_u32(&cursor), size = cursor_u32(&cursor);

		if (cursor.overrun || first < next || first >= count || size > count - first)
			return;

		struct event *leader = header->events.items[first];
		const char *kept = keep(header, name);

		leader->group_name = strcmp(kept, "{anon_group}") != 0 ? kept : NULL;
		leader->group_size = size;
		for (next = first; next < first + size; next++)
			header->events.items[next]->leader = leader;
	}
}

/* simpleperf keeps "NAME,TYPE,CONFIG" lines, one an event, under a key of its own feature. */
static void decode_simpleperf_names(struct header *header)
{
	struct cursor cursor = header_feature(header, FEATURE_SIMPLEPERF_META);
	const char *line = NULL;

	while (!line && cursor_left(&cursor)) {
		const char *key = cursor_string(&cursor), *value = cursor_string(&cursor);

		if (!strcmp(key, "event_type_info"))
			line = value;
	}
	for (size_t i = 0; line && *line && i < header->events.count; i++) {
		struct event *event = header->events.items[i];

		if (!event->name)
			event->name = arena_string(&header->arena, line, strcspn(line, ",\n"));
		line = strchrnul(line, '\n');
		line += *line == '\n';
	}
}

static void decode_formats(struct header *header, const struct reporter *reporter)
{
	if (!header_has(header, FEATURE_TRACING_DATA))
		return;

	struct error *error =
		tp_catalog_parse(header->features[FEATURE_TRACING_DATA], &header->formats);

	if (error) {
		report_warning(reporter, "%s: its tracepoint formats are unreadable: %s",
			       header->name, error->message);
		header->formats = NULL;
	}
	error_free(error);
}

static void complete_event(struct header *header, struct event *event)
{
	if (event->attr.type == PERF_TYPE_TRACEPOINT && header->formats)
		event->format = tp_catalog_find(header->formats, event->attr.config);
	if (event->format)
		header_index_tracepoint(header, event);
	if (!event->name) {
		autofree char *name = event_default_name(&event->attr, event->format);

		event->name = arena_string(&header->arena, name, strlen(name));
	}
	event->layout.is_off_cpu = event_is_software(event, PERF_COUNT_SW_BPF_OUTPUT) &&
				   !strcmp(event->name, "offcpu-time");
	if (event->attr.branch_sample_type & BRANCH_HAS_COUNTERS)
		header->events.items[event->leader->index]->layout.has_branch_counters = true;
}

void header_seal(struct header *header, const struct reporter *reporter)
{
	decode_machine(header);
	decode_command_line(header);
	decode_times(header);
	decode_build_ids(header);
	decode_event_names(header);
	decode_simpleperf_names(header);
	decode_groups(header);
	decode_formats(header, reporter);
	vec_each(event, &header->events)
		complete_event(header, *event);
	/* If one member of a group asks for branch counters, the samples of all have them. */
	vec_each(event, &header->events)
		(*event)->layout.has_branch_counters = (*event)->leader->layout.has_branch_counters;
}
