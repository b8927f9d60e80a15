/* Each group of fields has a function that declares it and, below that, one that writes it. */
#include "export/ctf/samples.h"

#include "export/ctf/values.h"
#include "export/stacks.h"

enum {
	HAS_ID = PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER,
	HAS_DETAILS = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC |
		      PERF_SAMPLE_TRANSACTION,
	COMMON_ROOM = 9 * sizeof(uint64_t),
};

enum shape {
	SHAPE_INTEGER,
	SHAPE_STRING,
	SHAPE_ARRAY,
	SHAPE_SEQUENCE,
};

struct payload_field {
	struct tp_field source;
	enum shape shape;
	uint32_t width; /* of each integer written */
};

struct ctf_class {
	uint64_t sample_type;
	bool has_raw_words;
	uint32_t field_count;
	struct payload_field fields[];
};

/* Unlike perf's, every event has a period, so that its weight is known from the trace alone. */
static void declare_common(struct ctf_metadata *metadata, uint64_t sample_type)
{
	static const struct {
		uint64_t needs;
		enum ctf_type type;
		const char *name;
	} fields[] = {
		{ PERF_SAMPLE_IP, CTF_HEX64, "perf_ip" },
		{ PERF_SAMPLE_TID, CTF_S32, "perf_tid" },
		{ PERF_SAMPLE_TID, CTF_S32, "perf_pid" },
		{ HAS_ID, CTF_U64, "perf_id" },
		{ PERF_SAMPLE_STREAM_ID, CTF_U64, "perf_stream_id" },
		{ 0, CTF_U64, "perf_period" },
		{ PERF_SAMPLE_WEIGHT, CTF_U64, "perf_weight" },
		{ PERF_SAMPLE_DATA_SRC, CTF_U64, "perf_data_src" },
		{ PERF_SAMPLE_TRANSACTION, CTF_U64, "perf_transaction" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (!fields[i].needs || sample_type & fields[i].needs)
			ctf_declare(metadata, fields[i].type, fields[i].name);
}

static char *put_if(char *to, uint64_t is_present, uint64_t value)
{
	return put_little(to, value, is_present ? sizeof(value) : 0);
}

static void out_common(struct outbuf *out, uint64_t type, const struct record *sample)
{
	char *to = put_if(out_reserve(out, COMMON_ROOM), type & PERF_SAMPLE_IP, sample->ip);
	struct sample_details details;

	to = put_if(to, type & PERF_SAMPLE_TID,
		    (uint32_t)sample->tid | (uint64_t)(uint32_t)sample->pid << 32);
	to = put_if(to, type & HAS_ID, sample->id);
	if (likely(!(type & HAS_DETAILS))) {
		out_commit(out, put_if(to, true, sample->period));
		return;
	}
	sample_details(sample, &details);
	to = put_if(to, type & PERF_SAMPLE_STREAM_ID, details.stream_id);
	to = put_if(to, true, sample->period);
	to = put_if(to, type & PERF_SAMPLE_WEIGHT, details.weight);
	to = put_if(to, type & PERF_SAMPLE_DATA_SRC, details.data_source);
	out_commit(out, put_if(to, type & PERF_SAMPLE_TRANSACTION, details.transaction));
}

static void out_words(struct outbuf *out, struct words words)
{
	char *to = out_reserve(out, words.count * sizeof(uint64_t));

	for (size_t i = 0; i < words.count; i++)
		to = put_little(to, words_at(words, i), sizeof(uint64_t));
	out_commit(out, to);
}

/* As recorded, with the marks of context. User frames that came later are put in their place. */
static void out_call_chain(struct outbuf *out, const struct record *sample)
{
	struct words deferred = sample_deferred_chain(sample);

	out_le32(out, sample->callchain.count + (deferred.count ? 1 + deferred.count : 0));
	out_words(out, sample->callchain);
	if (deferred.count) {
		out_le64(out, PERF_CONTEXT_USER);
		out_words(out, deferred);
	}
}

static enum ctf_type integer_type(const struct tp_field *field)
{
	bool is_wide = field->element_size == sizeof(uint64_t);

	if (field->is_signed)
		return is_wide ? CTF_S64 : CTF_S32;
	if (field->is_long || field->is_pointer)
		return CTF_HEX64;
	return is_wide ? CTF_U64 : CTF_U32;
}

static struct payload_field declare_field(struct ctf_metadata *metadata,
					  const struct tp_field *field)
{
	enum ctf_type type = integer_type(field);
	struct payload_field plan = { *field, .width = type == CTF_S32 || type == CTF_U32 ? 4 : 8 };

	if (field->kind == TP_INTEGER) {
		plan.shape = SHAPE_INTEGER;
		ctf_declare(metadata, type, field->name);
	} else if (field->kind == TP_STRING) {
		plan.shape = SHAPE_STRING;
		ctf_declare(metadata, CTF_STRING, field->name);
	} else if (field->storage == TP_IN_PLACE && field->size >= field->element_size) {
		plan.shape = SHAPE_ARRAY;
		ctf_declare_array(metadata, type, field->name, field->size / field->element_size);
	} else {
		autofree char *count_name = xasprintf("%s_len", field->name);

		plan.shape = SHAPE_SEQUENCE;
		ctf_declare_sequence(metadata, type, field->name, count_name);
	}
	return plan;
}

/* An array that the payload cuts short is filled with zeros. */
static void out_elements(struct outbuf *out, const struct payload_field *plan, struct bytes payload)
{
	const struct tp_field *field = &plan->source;
	struct bytes data = tp_field_bytes(field, payload);
	unsigned shift = (unsigned)__builtin_ctz(field->element_size);
	size_t present = data.size >> shift;
	size_t count = plan->shape == SHAPE_ARRAY ? field->size >> shift : present;
	char *to = out_reserve(out, (count + 2) * sizeof(uint64_t));

	if (plan->shape == SHAPE_SEQUENCE)
		to = put_little(to, count, sizeof(uint32_t));
	for (size_t i = 0; i < present; i++)
		to = put_little(to,
				tp_load(data.data + (i << shift), field->element_size,
					field->is_signed, field->swap),
				plan->width);
	for (size_t i = present; i < count; i++)
		to = put_little(to, 0, plan->width);
	out_commit(out, to);
}

static void out_payload(struct outbuf *out, const struct ctf_class *plan, struct bytes payload)
{
	for (const struct payload_field *field = plan->fields, *end = field + plan->field_count;
	     field < end; field++) {
		if (likely(field->shape == SHAPE_INTEGER))
			out_little(out, tp_field_integer(&field->source, payload), field->width);
		else if (field->shape == SHAPE_STRING)
			out_string(out, tp_field_string(&field->source, payload));
		else
			out_elements(out, field, payload);
	}
}

static void out_raw_words(struct outbuf *out, const struct record *sample)
{
	struct cursor raw = cursor_over(sample->raw.data, sample->raw.size, sample->swap);

	out_le32(out, (uint32_t)(sample->raw.size / sizeof(uint32_t)));
	while (cursor_left(&raw) >= sizeof(uint32_t))
		out_le32(out, cursor_u32(&raw));
}

/* Every sample is written at its declared size, so a damaged format must not set that freely. */
static struct error *check_size(const struct event *event, uint32_t field_count)
{
	uint64_t size = 0;

	for (uint32_t i = 0; i < field_count; i++)
		size += event->format->fields[i].size;
	if (size > UINT16_MAX)
		return error_new(
			"the format of %s is damaged: its fields would not fit in a record",
			event->name);
	return NULL;
}

struct error *ctf_declare_sample(struct ctf_metadata *metadata, const struct event *event,
				 struct arena *arena, const struct ctf_class **plan)
{
	bool has_payload = event_has(event, PERF_SAMPLE_RAW) && !event->layout.is_off_cpu;
	uint32_t field_count = has_payload && event->format ? event->format->field_count : 0;
	struct ctf_class *made =
		arena_alloc(arena, sizeof(*made) + field_count * sizeof(*made->fields));

	TRY(check_size(event, field_count));
	made->sample_type =
		event->attr.sample_type | (event->layout.is_off_cpu ? PERF_SAMPLE_CALLCHAIN : 0);
	made->has_raw_words = has_payload && !event->format;
	made->field_count = field_count;
	ctf_begin_event(metadata, event->index, event->name);
	declare_common(metadata, made->sample_type);
	if (made->sample_type & PERF_SAMPLE_CALLCHAIN)
		ctf_declare_sequence(metadata, CTF_HEX64, "perf_callchain", "perf_callchain_size");
	for (uint32_t i = 0; i < field_count; i++)
		made->fields[i] = declare_field(metadata, &event->format->fields[i]);
	if (made->has_raw_words)
		ctf_declare_sequence(metadata, CTF_HEX32, "raw_data", "raw_len");
	*plan = made;
	return NULL;
}

void ctf_out_sample(struct outbuf *out, const struct ctf_class *plan, const struct record *sample)
{
	out_common(out, plan->sample_type, sample);
	if (plan->sample_type & PERF_SAMPLE_CALLCHAIN)
		out_call_chain(out, sample);
	out_payload(out, plan, sample->raw);
	if (unlikely(plan->has_raw_words))
		out_raw_words(out, sample);
}

void ctf_declare_symbols(struct ctf_metadata *metadata)
{
	ctf_declare(metadata, CTF_STRING, "perf_comm");
	ctf_declare_sequence(metadata, CTF_FRAME, "perf_stack", "perf_stack_size");
}

static void spell_frame(struct outbuf *out, const struct frame *frame)
{
	out_c_string(out, frame->function ?: "[unknown]");
	out_c_string(out, frame->module);
}

void ctf_out_symbols(struct outbuf *out, const struct sample *sample, struct resolver *resolver,
		     struct frame_texts *texts)
{
	struct call leaf;
	struct calls calls = calls_or_ip(resolver, sample, &leaf);

	out_c_string(out, sample->comm);
	out_le32(out, (uint32_t)calls.count);
	for (size_t i = 0; i < calls.count; i++) {
		out_le64(out, calls.items[i].ip);
		out_frame_text(out, texts, calls.items[i].frame, spell_frame);
	}
}
