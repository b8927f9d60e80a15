#include "format/writer_header.h"

#include "base/cursor.h"
#include "format/header_builder.h"

enum {
	WORD_BITS = 64,
	BUILD_ID_FIELD_SIZE = 24,
	PATH_ALIGNMENT = 64,
	/* perf 6.1 takes this for the end of a pipe's features, and refuses any higher one. */
	END_OF_FEATURES = 32,
};

static const char *keep(struct description *description, const char *text)
{
	return text ? arena_string(&description->arena, text, strlen(text)) : NULL;
}

void description_add_event(struct description *description, const struct writer_event *event)
{
	struct writer_event copy = *event;

	copy.attr.data = arena_copy(&description->arena, event->attr.data, event->attr.size);
	if (event->id_count)
		copy.ids = arena_copy(&description->arena, event->ids,
				      event->id_count * sizeof(*event->ids));
	copy.name = keep(description, event->name ?: "");
	copy.group_name = keep(description, event->group_name);
	copy.unit = keep(description, event->unit);
	vec_push(&description->events, copy);
	description->attr_size = MAX(description->attr_size, event->attr.size);
}

struct outbuf *description_feature(struct description *description, enum feature feature)
{
	description->has_feature[feature] = true;
	description->features[feature].size = 0;
	return &description->features[feature];
}

void description_free(struct description *description)
{
	for (size_t feature = 0; feature < FEATURE_BITS; feature++)
		outbuf_free(&description->features[feature]);
	vec_free(&description->events);
	arena_free(&description->arena);
}

/* Readers find what follows an attr by the size that it states, so that is made true. */
static void put_attr(struct outbuf *out, struct bytes attr, size_t size, bool swap)
{
	const size_t rest = offsetof(struct perf_event_attr, config);

	out_bytes(out, attr.data, offsetof(struct perf_event_attr, size));
	encode_u32(out, (uint32_t)size, swap);
	out_bytes(out, attr.data + rest, attr.size - rest);
	out_repeat(out, '\0', (ptrdiff_t)(size - attr.size));
}

static void put_ids(struct outbuf *out, const struct writer_event *event, bool swap)
{
	for (size_t i = 0; i < event->id_count; i++)
		encode_u64(out, event->ids[i], swap);
}

static void describe_events(struct description *description)
{
	struct outbuf *out = description_feature(description, FEATURE_EVENT_DESC);
	bool swap = description->swap;

	encode_u32(out, (uint32_t)description->events.count, swap);
	encode_u32(out, (uint32_t)description->attr_size, swap);
	vec_each(event, &description->events) {
		put_attr(out, event->attr, description->attr_size, swap);
		encode_u32(out, (uint32_t)event->id_count, swap);
		encode_string(out, event->name, swap);
		put_ids(out, event, swap);
	}
}

static void describe_groups(struct description *description)
{
	bool swap = description->swap;
	uint32_t count = 0;

	vec_each(event, &description->events)
		count += event->group_size > 1;
	if (!count)
		return;

	struct outbuf *out = description_feature(description, FEATURE_GROUP_DESC);

	encode_u32(out, count, swap);
	vec_each(event, &description->events) {
		if (event->group_size <= 1)
			continue;
		encode_string(out, event->group_name ?: "{anon_group}", swap);
		encode_u32(out, (uint32_t)(event - description->events.items), swap);
		encode_u32(out, event->group_size, swap);
	}
}

void description_complete(struct description *description)
{
	if (!description->has_feature[FEATURE_EVENT_DESC] && description->events.count)
		describe_events(description);
	if (!description->has_feature[FEATURE_GROUP_DESC])
		describe_groups(description);
}

/* Takes the record back if it is too long to be one. */
static void end_if_it_fits(struct outbuf *out, size_t start, bool swap)
{
	if (out->size - start > LARGEST_RECORD)
		out->size = start;
	else
		encode_record_end(out, start, swap);
}

void encode_build_id(struct outbuf *out, const char *path, const struct build_id *id, int32_t pid,
		     uint16_t cpumode, bool swap)
{
	size_t start = encode_record(out, RECORD_BUILD_ID, cpumode | MISC_BUILD_ID_HAS_SIZE, swap);

	encode_u32(out, (uint32_t)pid, swap);
	out_bytes(out, id->bytes, BUILD_ID_MAX);
	out_char(out, (char)id->size);
	out_repeat(out, '\0', BUILD_ID_FIELD_SIZE - BUILD_ID_MAX - 1);
	encode_padded(out, path, PATH_ALIGNMENT);
	end_if_it_fits(out, start, swap);
}

static void put_update(struct outbuf *out, const struct writer_event *event, enum event_update kind,
		       bool swap)
{
	uint64_t scale;

	if (!event->id_count)
		return;

	size_t start = encode_record(out, RECORD_EVENT_UPDATE, 0, swap);

	encode_u64(out, kind, swap);
	encode_u64(out, event->ids[0], swap);
	memcpy(&scale, &event->scale, sizeof(scale));
	if (kind == UPDATE_SCALE)
		encode_u64(out, scale, swap);
	else
		encode_padded(out, kind == UPDATE_NAME ? event->name : event->unit, 1);
	end_if_it_fits(out, start, swap);
}

void encode_units(const struct description *description, struct outbuf *out)
{
	vec_each(event, &description->events) {
		if (event->unit && *event->unit)
			put_update(out, event, UPDATE_UNIT, description->swap);
		if (event->scale != 0 && event->scale != 1)
			put_update(out, event, UPDATE_SCALE, description->swap);
	}
}

static void put_feature_record(struct outbuf *out, uint64_t feature, struct bytes body, bool swap)
{
	size_t start = encode_record(out, RECORD_FEATURE, 0, swap);

	encode_u64(out, feature, swap);
	out_bytes(out, body.data, body.size);
	end_if_it_fits(out, start, swap);
}

static void put_tracing_data(struct outbuf *out, struct bytes data, bool swap)
{
	size_t start = encode_record(out, RECORD_TRACING_DATA, 0, swap);
	size_t padded = roundup(data.size, sizeof(uint64_t));

	encode_u32(out, (uint32_t)padded, swap);
	encode_record_end(out, start, swap);
	out_bytes(out, data.data, data.size);
	out_repeat(out, '\0', (ptrdiff_t)(padded - data.size));
}

/* The feature's entries are records already, but perf leaves their type 0 and their size odd. */
static void put_build_id_records(struct outbuf *out, struct bytes feature, bool swap)
{
	for (struct cursor at = cursor_over(feature.data, feature.size, swap); cursor_left(&at);) {
		cursor_u32(&at);
		uint16_t misc = cursor_u16(&at);
		struct bytes body =
			cursor_bytes(&at, (uint64_t)cursor_u16(&at) - RECORD_HEADER_SIZE);

		if (at.overrun)
			return;
		size_t start = encode_record(out, RECORD_BUILD_ID, misc, swap);

		out_bytes(out, body.data, body.size);
		end_if_it_fits(out, start, swap);
	}
}

void encode_feature_records(const struct description *description, struct outbuf *out)
{
	const struct outbuf *features = description->features;
	bool swap = description->swap;

	for (size_t feature = FEATURE_HOSTNAME; feature < END_OF_FEATURES; feature++)
		if (description->has_feature[feature])
			put_feature_record(out, feature, outbuf_bytes(&features[feature]), swap);
	put_feature_record(out, END_OF_FEATURES, (struct bytes){ 0 }, swap);
	if (description->has_feature[FEATURE_TRACING_DATA])
		put_tracing_data(out, outbuf_bytes(&features[FEATURE_TRACING_DATA]), swap);
	put_build_id_records(out, outbuf_bytes(&features[FEATURE_BUILD_ID]), swap);
	/* With some hundreds of events, EVENT_DESC is too long for a record. */
	vec_each(event, &description->events)
		if (*event->name)
			put_update(out, event, UPDATE_NAME, swap);
}

struct error *encode_pipe_start(const struct description *description, bool is_for_dwell,
				struct outbuf *out)
{
	/* perf 6.1 looks for the ids after an attr of its own size. */
	size_t attr_size = MAX(description->attr_size, PERF_ATTR_SIZE_VER7);
	size_t most_ids = (LARGEST_RECORD - RECORD_HEADER_SIZE - attr_size) / sizeof(uint64_t);
	bool swap = description->swap;

	encode_u64(out, PERF_FILE_MAGIC, swap);
	encode_u64(out, PIPE_HEADER_SIZE, swap);
	vec_each(event, &description->events) {
		if (event->id_count > most_ids && !is_for_dwell)
			return error_new("%s has %zu ids, for its CPUs and threads, and a pipe can "
					 "carry %zu; write a file, or watch CPUs with -a",
					 event->name, event->id_count, most_ids);
		size_t start = encode_record(out, RECORD_ATTR, 0, swap);

		put_attr(out, event->attr, attr_size, swap);
		for (size_t i = 0; i < event->id_count; i++) {
			if (i && i % most_ids == 0) {
				encode_record_end(out, start, swap);
				start = encode_record(out, RECORD_ATTR, MISC_MORE_IDS, swap);
			}
			encode_u64(out, event->ids[i], swap);
		}
		encode_record_end(out, start, swap);
	}
	encode_feature_records(description, out);
	return NULL;
}

static void put_section(struct outbuf *out, uint64_t offset, uint64_t size, bool swap)
{
	encode_u64(out, offset, swap);
	encode_u64(out, size, swap);
}

/* A file is its header, the ids, the attrs, the extension, the records and the features. */
static uint64_t attrs_offset(const struct description *description)
{
	uint64_t offset = FILE_HEADER_SIZE;

	vec_each(event, &description->events)
		offset += event->id_count * sizeof(uint64_t);
	return offset;
}

static uint64_t attr_stride(const struct description *description)
{
	return (description->attr_size ?: PERF_ATTR_SIZE_VER7) + SECTION_SIZE;
}

void encode_file_header(const struct description *description, uint64_t data_offset,
			uint64_t data_end, struct outbuf *out)
{
	uint64_t stride = attr_stride(description);
	bool swap = description->swap;

	encode_u64(out, PERF_FILE_MAGIC, swap);
	encode_u64(out, FILE_HEADER_SIZE, swap);
	encode_u64(out, stride, swap);
	put_section(out, attrs_offset(description), stride * description->events.count, swap);
	put_section(out, data_offset, data_end ? data_end - data_offset : 0, swap);
	put_section(out, 0, 0, swap); /* event types, which nothing reads */
	for (size_t first = 0; first < FEATURE_BITS; first += WORD_BITS) {
		uint64_t word = 0;

		for (size_t bit = 0; data_end && bit < WORD_BITS; bit++)
			word |= (uint64_t)description->has_feature[first + bit] << bit;
		encode_u64(out, word, swap);
	}
}

void encode_file_start(const struct description *description, struct bytes extension,
		       struct outbuf *out)
{
	uint64_t ids_offset = FILE_HEADER_SIZE;
	uint64_t data_offset =
		attrs_offset(description) + attr_stride(description) * description->events.count;
	bool swap = description->swap;

	data_offset += extension.size ? EXTENSION_HEADER_SIZE + extension.size : 0;
	encode_file_header(description, data_offset, 0, out);
	vec_each(event, &description->events)
		put_ids(out, event, swap);
	vec_each(event, &description->events) {
		put_attr(out, event->attr, description->attr_size, swap);
		put_section(out, ids_offset, event->id_count * sizeof(uint64_t), swap);
		ids_offset += event->id_count * sizeof(uint64_t);
	}
	if (!extension.size)
		return;
	out_text(out, EXTENSION_MAGIC);
	encode_u32(out, EXTENSION_VERSION, swap);
	encode_u32(out, 0, swap);
	encode_u64(out, extension.size, swap);
	out_bytes(out, extension.data, extension.size);
}

void encode_file_end(const struct description *description, uint64_t data_end, struct outbuf *out)
{
	const struct outbuf *features = description->features;
	uint64_t offset = data_end;

	for (size_t feature = 0; feature < FEATURE_BITS; feature++)
		offset += description->has_feature[feature] ? SECTION_SIZE : 0;
	for (size_t feature = 0; feature < FEATURE_BITS; feature++) {
		if (description->has_feature[feature])
			put_section(out, offset, features[feature].size, description->swap);
		offset += features[feature].size;
	}
	for (size_t feature = 0; feature < FEATURE_BITS; feature++)
		out_bytes(out, features[feature].data, features[feature].size);
}
