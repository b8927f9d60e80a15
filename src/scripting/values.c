#include "scripting/values.h"

#include "view/script/data_source.h"
#include "view/script/line.h"

enum {
	READING_ITEMS = 3,
	BRANCH_KEYS = 9,
	BRANCH_SYMBOL_KEYS = 5,
};

struct location_keys {
	const char *dso, *build_id, *map_start, *map_end, *symbol, *offset;
};

#define LOCATION_KEYS(prefix)                                                                      \
	(&(const struct location_keys){ prefix "dso", prefix "dso_bid", prefix "dso_map_start",    \
					prefix "dso_map_end", prefix "symbol", prefix "symoff" })

void sample_values_free(struct sample_values *values)
{
	vec_free(&values->readings);
	vec_free(&values->branches);
	vec_free(&values->build_ids);
	vec_free(&values->source_lines);
	outbuf_free(&values->text);
	outbuf_free(&values->interrupt_registers);
	outbuf_free(&values->user_registers);
}

/* Empties `values->text` into the session's strings. */
static const char *take_text(struct sample_values *values)
{
	const char *name = strpool_add(values->session->strings, outbuf_string(&values->text));

	values->text.size = 0;
	return name;
}

static const char *build_id_name(struct sample_values *values, const struct binary *binary)
{
	char text[BUILD_ID_TEXT_SIZE];

	vec_extend(&values->build_ids, binary->index + 1);

	const char **name = &values->build_ids.items[binary->index];

	if (unlikely(!*name))
		*name = strpool_add(values->session->strings,
				    build_id_text(&binary->identity.build_id, text));
	return *name;
}

static struct script_value *put_location(struct sample_values *values, struct script_value *at,
					 const struct location_keys *keys, struct call call)
{
	const struct frame *frame = call.frame;

	if (!call.map)
		return at;
	*at++ = NAME_VALUE(keys->dso, frame->path);
	*at++ = NAME_VALUE(keys->build_id, build_id_name(values, call.map->binary));
	*at++ = UNSIGNED_VALUE(keys->map_start, call.map->start);
	*at++ = UNSIGNED_VALUE(keys->map_end, call.map->end);
	if (frame->symbol) {
		*at++ = NAME_VALUE(keys->symbol, frame->function);
		*at++ = UNSIGNED_VALUE(keys->offset, frame->address - frame->symbol->start);
	}
	return at;
}

static uint64_t reading_word(const struct read_values *read, size_t index, uint32_t at)
{
	return index < read->count ? words_at(read->words, index * read->stride + at) : 0;
}

/* (id, value, lost) of each counter. A sample that read none still has one, of zeros. */
static struct script_value describe_readings(struct sample_values *values,
					     const struct event *event)
{
	const struct read_values *read = &values->details.read;
	size_t count = event->attr.read_format & PERF_FORMAT_GROUP ? read->count : 1;

	vec_reserve(&values->readings, count * (1 + READING_ITEMS) + 1);

	struct script_value *tuples = values->readings.items, *at = tuples + count;

	for (size_t i = 0; i < count; i++, at += READING_ITEMS) {
		at[0] = UNSIGNED_VALUE(NULL, read->id_at ? reading_word(read, i, read->id_at) : 0);
		at[1] = UNSIGNED_VALUE(NULL, reading_word(read, i, 0));
		at[2] = UNSIGNED_VALUE(NULL,
				       read->lost_at ? reading_word(read, i, read->lost_at) : 0);
		tuples[i] = ITEMS_VALUE(VALUE_TUPLE, NULL, at, at + READING_ITEMS);
	}
	return ITEMS_VALUE(VALUE_LIST, "values", tuples, tuples + count);
}

uint64_t data_source_of(const struct event *event, const struct sample_details *details)
{
	if (event_has(event, PERF_SAMPLE_DATA_SRC))
		return details->data_source;
	return PERF_MEM_S(OP, NA) | PERF_MEM_S(LVL, NA) | PERF_MEM_S(SNOOP, NA) |
	       PERF_MEM_S(LOCK, NA) | PERF_MEM_S(TLB, NA);
}

static struct script_value *put_data_source(struct sample_values *values, struct script_value *at,
					    const struct event *event)
{
	uint64_t source = data_source_of(event, &values->details);

	if (unlikely(!values->data_source_text || source != values->data_source)) {
		out_data_source(&values->text, source);
		values->data_source = source;
		values->data_source_text = take_text(values);
	}
	*at++ = UNSIGNED_VALUE("datasrc", source);
	*at++ = NAME_VALUE("datasrc_decode", values->data_source_text);
	return at;
}

void put_sample(struct sample_values *values, const struct script_sample *subject,
		struct script_value *dict)
{
	const struct record *record = &subject->sample->record;
	const struct event *event = record->event;
	struct sample_details *details = &values->details;
	struct script_value *at = values->sample;

	sample_details(record, details);
	*at++ = UNSIGNED_VALUE("pid", (uint32_t)record->pid);
	*at++ = UNSIGNED_VALUE("tid", (uint32_t)record->tid);
	*at++ = UNSIGNED_VALUE("cpu", (uint32_t)record->cpu);
	*at++ = UNSIGNED_VALUE("ip", record->ip);
	*at++ = UNSIGNED_VALUE("time", record->time);
	*at++ = UNSIGNED_VALUE("period", record->period);
	*at++ = UNSIGNED_VALUE("phys_addr", details->physical_address);
	*at++ = UNSIGNED_VALUE("addr", record->addr);
	if (event->attr.read_format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		*at++ = UNSIGNED_VALUE("time_enabled", details->read.enabled);
	if (event->attr.read_format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		*at++ = UNSIGNED_VALUE("time_running", details->read.running);
	*at++ = describe_readings(values, event);
	*at++ = UNSIGNED_VALUE("weight", details->weight);
	*at++ = UNSIGNED_VALUE("transaction", details->transaction);
	at = put_data_source(values, at, event);
	*at++ = UNSIGNED_VALUE("cpumode", record_cpumode(record));
	if (event_has(event, PERF_SAMPLE_ADDR) && event_is_page_fault(event)) {
		*at++ = BOOL_VALUE("addr_correlates_sym", true);
		at = put_location(
			values, at, LOCATION_KEYS("addr_"),
			resolver_address(subject->resolver, subject->sample, record->addr));
	}
	*dict = ITEMS_VALUE(VALUE_DICT, "sample", values->sample, at);
}

static const char *symbol_with_offset(struct sample_values *values, const struct frame *frame)
{
	out_symbol(&values->text, frame, true);
	return take_text(values);
}

/* Fills in one entry of "brstack" and one of "brstacksym", from `at` on. */
static struct script_value *put_branch(struct sample_values *values,
				       const struct script_sample *subject, struct script_value *at,
				       size_t index, size_t count)
{
	struct branch branch = sample_branch(&values->details, index);
	struct resolver *resolver = subject->resolver;
	const struct frame *from = resolver_address(resolver, subject->sample, branch.from).frame;
	const struct frame *to = resolver_address(resolver, subject->sample, branch.to).frame;

	values->branches.items[index] = ITEMS_VALUE(VALUE_DICT, NULL, at, at + BRANCH_KEYS);
	*at++ = UNSIGNED_VALUE("from", branch.from);
	*at++ = UNSIGNED_VALUE("to", branch.to);
	*at++ = BOOL_VALUE("mispred", branch.mispredicted);
	*at++ = BOOL_VALUE("predicted", branch.predicted);
	*at++ = BOOL_VALUE("in_tx", branch.in_transaction);
	*at++ = BOOL_VALUE("abort", branch.aborted);
	*at++ = UNSIGNED_VALUE("cycles", branch.cycles);
	*at++ = NAME_VALUE("from_dsoname", from->path);
	*at++ = NAME_VALUE("to_dsoname", to->path);

	values->branches.items[count + index] =
		ITEMS_VALUE(VALUE_DICT, NULL, at, at + BRANCH_SYMBOL_KEYS);
	*at++ = NAME_VALUE("from", symbol_with_offset(values, from));
	*at++ = NAME_VALUE("to", symbol_with_offset(values, to));
	*at++ = NAME_VALUE("pred", branch.predicted ? "P" : branch.mispredicted ? "M" : "-");
	*at++ = NAME_VALUE("in_tx", branch.in_transaction ? "X" : "-");
	*at++ = NAME_VALUE("abort", branch.aborted ? "A" : "-");
	return at;
}

static struct script_value *put_branches(struct sample_values *values,
					 const struct script_sample *subject,
					 struct script_value *at)
{
	size_t count = sample_branch_count(&values->details);

	vec_reserve(&values->branches, count * (2 + BRANCH_KEYS + BRANCH_SYMBOL_KEYS) + 1);

	struct script_value *numbers = values->branches.items, *names = numbers + count;
	struct script_value *free_space = names + count;

	for (size_t i = 0; i < count; i++)
		free_space = put_branch(values, subject, free_space, i, count);
	*at++ = ITEMS_VALUE(VALUE_LIST, "brstack", numbers, names);
	*at++ = ITEMS_VALUE(VALUE_LIST, "brstacksym", names, names + count);
	return at;
}

static struct script_value describe_registers(const char *key, enum arch arch, struct outbuf *text,
					      const struct register_dump *dump, uint64_t mask)
{
	if (likely(!dump->values.count))
		return NAME_VALUE(key, "");
	text->size = 0;
	out_registers(text, arch, dump, mask);
	return BYTES_VALUE(VALUE_TEXT, key, *text);
}

void put_event(struct sample_values *values, const struct script_sample *subject,
	       struct script_value *dict)
{
	const struct sample *sample = subject->sample;
	const struct event *event = sample->record.event;
	enum arch arch = values->session->header->arch;
	struct script_value *at = values->event;

	*at++ = NAME_VALUE("ev_name", event->name);
	*at++ = VALUE_OF(VALUE_FIXED_BYTES, "attr", .text = (const char *)&event->attr,
			 .count = sizeof(event->attr));
	put_sample(values, subject, at++);
	*at++ = BYTES_VALUE(VALUE_BYTES, "raw_buf", sample->record.raw);
	*at++ = NAME_VALUE("comm", sample->comm);
	at = put_location(values, at, LOCATION_KEYS(""), resolver_ip(subject->resolver, sample));
	*at++ = CALLS_VALUE("callchain", subject->calls);
	at = put_branches(values, subject, at);
	*at++ = describe_registers("iregs", arch, &values->interrupt_registers,
				   &values->details.interrupt_registers,
				   event->attr.sample_regs_intr);
	*at++ = describe_registers("uregs", arch, &values->user_registers,
				   &values->details.user_registers, event->attr.sample_regs_user);
	*dict = ITEMS_VALUE(VALUE_DICT, NULL, values->event, at);
}

/* perf has the source lines of a call chain only where it has unwound one. */
static bool has_source_line(const struct header *header, const struct frame *frame)
{
	return frame->level == '.' && header_has_stack_dumps(header);
}

static const char *find_source_line(struct sample_values *values, const struct frame *frame)
{
	struct source_sites sites = resolver_sources(values->session->resolver, frame);

	if (frame->site >= sites.count || !sites.items[frame->site].file)
		return "??:0";
	out_printf(&values->text, "%s:%" PRIu32, basename(sites.items[frame->site].file),
		   sites.items[frame->site].line);
	return take_text(values);
}

static const char *source_line(struct sample_values *values, const struct frame *frame)
{
	vec_extend(&values->source_lines, frame->index + 1);

	const char **line = &values->source_lines.items[frame->index];

	return *line = *line ?: find_source_line(values, frame);
}

struct script_value describe_call(struct sample_values *values, const struct call *call)
{
	const struct frame *frame = call->frame;
	const struct symbol *symbol = frame->symbol;
	struct script_value *at = values->call;

	*at++ = UNSIGNED_VALUE("ip", call->ip);
	if (frame->function) {
		values->symbol[0] =
			UNSIGNED_VALUE("start", symbol ? symbol->start : frame->address);
		values->symbol[1] = UNSIGNED_VALUE("end", symbol ? symbol->end : frame->address);
		values->symbol[2] = UNSIGNED_VALUE("binding", symbol ? symbol->binding : 0);
		values->symbol[3] = NAME_VALUE("name", frame->function);
		*at++ = ITEMS_VALUE(VALUE_DICT, "sym", values->symbol,
				    values->symbol + SYMBOL_KEYS);
		*at++ = UNSIGNED_VALUE("sym_off", frame->address - values->symbol[0].number);
		if (has_source_line(values->session->header, frame))
			*at++ = NAME_VALUE("sym_srcline", source_line(values, frame));
	}
	if (frame->binary)
		*at++ = NAME_VALUE("dso", frame->path);
	return ITEMS_VALUE(VALUE_DICT, NULL, values->call, at);
}
