/* The events and features of a header, and the records through which a pipe delivers them. */
#include "format/header.h"

#include "base/text.h"
#include "format/header_builder.h"
#include "tracepoint/catalog.h"

/* simpleperf's own records. One too long for a header is cut into SPLITs. */
enum {
	SIMPLEPERF_SPLIT = 32772,
	SIMPLEPERF_SPLIT_END,
	SIMPLEPERF_EVENT_ID,
	SIMPLEPERF_TRACING_DATA = 32777,
};

/* A pipe's TRACING_DATA record; simpleperf's is longer, and holds the data itself. */
enum {
	LONGEST_TRACING_DATA_RECORD = 16
};

struct bytes feature_string(struct cursor *cursor)
{
	struct cursor padded = cursor_slice(cursor, cursor_u32(cursor));

	return record_name(&padded);
}

struct numa_node feature_numa_node(struct cursor *cursor)
{
	struct numa_node node = { cursor_u32(cursor) };

	node.total_kb = cursor_u64(cursor);
	node.free_kb = cursor_u64(cursor);
	node.cpus = feature_string(cursor);
	return node;
}

bool header_has_stacks(const struct header *header)
{
	vec_each(event, &header->events)
		if (event_has_stacks(*event))
			return true;
	return false;
}

const struct event *header_event_by_id(const struct header *header, uint64_t id)
{
	return intmap_get(&header->events_by_id, id);
}

static bool is_tracepoint(const void *event, const void *name)
{
	return event_is_tracepoint(event, name);
}

const struct event *header_tracepoint(const struct header *header, const char *name)
{
	return hashset_find(&header->tracepoints, hash_bytes(name, strlen(name)), is_tracepoint,
			    name);
}

void header_index_tracepoint(struct header *header, struct event *event)
{
	autofree char *name = xasprintf("%s:%s", event->format->system, event->format->name);

	if (!header_tracepoint(header, name))
		hashset_add(&header->tracepoints, hash_bytes(name, strlen(name)), event);
}

static struct error *add_id(struct header *header, struct event *event, uint64_t id)
{
	if (header->events_by_id.count >= MAX_EVENT_IDS)
		return error_new("it has more than %d event ids", MAX_EVENT_IDS);
	if (intmap_put(&header->events_by_id, id, event) != event)
		vec_push(&event->ids, id);
	return NULL;
}

static struct error *add_ids(struct header *header, struct event *event, struct cursor ids)
{
	while (cursor_left(&ids) >= sizeof(uint64_t))
		TRY(add_id(header, event, cursor_u64(&ids)));
	return NULL;
}

struct error *header_add_event(struct header *header, struct bytes attr, struct cursor ids)
{
	if (header->events.count >= MAX_EVENTS)
		return error_new("it has more than %d events", MAX_EVENTS);

	struct event *event = arena_alloc(&header->arena, sizeof(*event));

	attr.data = arena_copy(&header->arena, attr.data, attr.size);
	event_set_attr(event, attr, header->swap);
	event->index = (uint32_t)header->events.count;
	event->leader = event;
	event->scale = 1;
	vec_push(&header->events, event);
	return add_ids(header, event, ids);
}

/* Copies `bytes`. Does nothing if the feature is there already. */
static void add_feature(struct header *header, uint64_t feature, struct bytes bytes)
{
	if (feature >= FEATURE_BITS || header->features[feature].data)
		return;
	bytes.data = arena_copy(&header->arena, bytes.data, bytes.size);
	header->features[feature] = bytes;
}

static const char *keep_name(struct header *header, struct cursor *cursor)
{
	struct bytes name = record_name(cursor);

	return arena_string(&header->arena, (const char *)name.data, name.size);
}

void header_add_build_id(struct header *header, const struct record *record)
{
	struct build_id_record entry = record_build_id(record);
	const char *path =
		arena_string(&header->arena, (const char *)entry.path.data, entry.path.size);

	vec_push(&header->build_ids,
		 (struct build_id_entry){ path, entry.id, entry.pid, record_cpumode(record) });
}

static struct error *apply_attr(struct header *header, struct cursor body)
{
	struct cursor peek = body;

	cursor_u32(&peek); /* the type */
	struct bytes attr = cursor_bytes(&body, cursor_u32(&peek) ?: PERF_ATTR_SIZE_VER0);

	if (attr.size < PERF_ATTR_SIZE_VER0)
		return error_new("an event's attributes do not fit their record");
	return header_add_event(header, attr, body);
}

static struct error *apply_more_ids(struct header *header, struct cursor ids)
{
	if (!header->events.count)
		return error_new("it has ids that belong to no event");
	return add_ids(header, vec_last(&header->events), ids);
}

static void apply_event_update(struct header *header, struct cursor body)
{
	uint64_t kind = cursor_u64(&body);
	struct event *event = intmap_get(&header->events_by_id, cursor_u64(&body));

	if (!event || body.overrun)
		return;
	if (kind == UPDATE_UNIT) {
		event->unit = keep_name(header, &body);
	} else if (kind == UPDATE_NAME) {
		event->name = keep_name(header, &body);
	} else if (kind == UPDATE_CGROUP) {
		event->cgroup = keep_name(header, &body);
	} else if (kind == UPDATE_SCALE) {
		uint64_t bits = cursor_u64(&body);

		memcpy(&event->scale, &bits, sizeof(bits));
	} else if (kind == UPDATE_CPUS) {
		size_t size = cursor_left(&body);

		event->cpu_map = (struct bytes){ arena_copy(&header->arena, body.pos, size), size };
	}
}

static struct error *apply_simpleperf_ids(struct header *header, struct cursor body)
{
	struct words pairs = cursor_words(&body, cursor_u64(&body), 2);

	for (size_t at = 0; at < pairs.count; at += 2)
		if (words_at(pairs, at) < header->events.count)
			TRY(add_id(header, header->events.items[words_at(pairs, at)],
				   words_at(pairs, at + 1)));
	return NULL;
}

static void apply_inline_tracing_data(struct header *header, struct cursor body)
{
	struct bytes data = cursor_bytes(&body, cursor_u32(&body));

	if (data.size)
		add_feature(header, FEATURE_TRACING_DATA, data);
}

static void apply_split_record(struct header *header)
{
	struct cursor whole = cursor_over(header->split.data, header->split.size, header->swap);
	uint32_t type = cursor_u32(&whole);

	cursor_u32(&whole); /* the size */
	if (type == SIMPLEPERF_TRACING_DATA || type == RECORD_TRACING_DATA)
		apply_inline_tracing_data(header, whole);
	outbuf_free(&header->split);
}

uint64_t record_payload_size(const struct record *record)
{
	struct cursor body = record_body(record);

	if (record->type == RECORD_AUXTRACE)
		return cursor_u64(&body);
	if (record->type == RECORD_TRACING_DATA && record->size <= LONGEST_TRACING_DATA_RECORD)
		return cursor_u32(&body);
	return 0;
}

struct error *header_apply_record(struct header *header, const struct record *record)
{
	struct cursor body = record_body(record);
	uint16_t own_size = load_u16(record->bytes + 6, record->swap);
	uint64_t feature;

	switch (record->type) {
	case RECORD_ATTR:
		return record->misc == MISC_MORE_IDS ? apply_more_ids(header, body)
						     : apply_attr(header, body);
	case RECORD_FEATURE:
		feature = cursor_u64(&body);
		/* An empty one ends the list, unless its feature says all by being there. */
		if (cursor_left(&body) || (feature && feature <= FEATURE_STAT))
			add_feature(header, feature, cursor_bytes(&body, cursor_left(&body)));
		break;
	case RECORD_TRACING_DATA:
	case SIMPLEPERF_TRACING_DATA:
		if (record->size > own_size)
			add_feature(header, FEATURE_TRACING_DATA,
				    (struct bytes){ record->bytes + own_size,
						    record->size - own_size });
		else
			apply_inline_tracing_data(header, body);
		break;
	case RECORD_BUILD_ID:
		header_add_build_id(header, record);
		break;
	case RECORD_EVENT_UPDATE:
		apply_event_update(header, body);
		break;
	case SIMPLEPERF_EVENT_ID:
		return apply_simpleperf_ids(header, body);
	case SIMPLEPERF_SPLIT:
		out_bytes(&header->split, body.pos, cursor_left(&body));
		break;
	case SIMPLEPERF_SPLIT_END:
		apply_split_record(header);
		break;
	default:
		break;
	}
	return NULL;
}

void header_free(struct header *header)
{
	vec_each(event, &header->events)
		vec_free(&(*event)->ids);
	vec_free(&header->events);
	vec_free(&header->files);
	vec_free(&header->build_ids);
	vec_free(&header->command_line);
	vec_free(&header->discreet_command_line);
	if (header->formats)
		tp_catalog_free(header->formats);
	intmap_free(&header->events_by_id);
	hashset_free(&header->tracepoints);
	outbuf_free(&header->split);
	arena_free(&header->arena);
}

bool header_has_stack_dumps(const struct header *header)
{
	vec_each(event, &header->events)
		if (event_has(*event, PERF_SAMPLE_STACK_USER))
			return true;
	return false;
}

bool header_is_dwells(const struct header *header)
{
	return starts_with(header->recorder_version ?: "", "dwell ");
}
