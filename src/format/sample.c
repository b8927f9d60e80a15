/* The fields of a sample whose place depends on those before them. */
#include "format/decode.h"

/* In a register block's ABI word: vector registers follow the plain ones. */
enum {
	REGISTERS_ABI_SIMD = 4
};

static uint64_t word_if(struct cursor *body, bool present)
{
	return present ? cursor_u64(body) : 0;
}

static void take_read_values(struct cursor *body, uint64_t format, struct read_values *read)
{
	bool is_group = format & PERF_FORMAT_GROUP;
	const uint8_t *start = body->pos;
	uint64_t count = cursor_u64(body); /* A lone value comes first instead. */

	read->enabled = word_if(body, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
	read->running = word_if(body, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	read->stride = is_group ? 1 : (uint32_t)((size_t)(body->pos - start) / sizeof(uint64_t));
	if (format & PERF_FORMAT_ID)
		read->id_at = read->stride++;
	if (format & PERF_FORMAT_LOST)
		read->lost_at = read->stride++;
	if (!is_group) {
		body->pos = start;
		count = 1;
	}
	read->words = cursor_words(body, count, read->stride);
	read->count = body->overrun ? 0 : (uint32_t)count;
}

static void take_branches(struct cursor *body, const struct event *event,
			  struct sample_details *details)
{
	uint64_t count = cursor_u64(body);

	word_if(body, event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
	details->branches = cursor_words(body, count, 3);
	if (event->layout.has_branch_counters)
		cursor_words(body, count, 1);
}

static struct register_dump take_registers(struct cursor *body, uint64_t mask)
{
	struct register_dump dump = { .abi = cursor_u64(body) };

	if (dump.abi)
		dump.values = cursor_words(body, (uint64_t)__builtin_popcountll(mask), 1);
	if (dump.abi & REGISTERS_ABI_SIMD) {
		uint64_t vectors = cursor_u64(body), vector_words = cursor_u64(body);
		uint64_t predicates = cursor_u64(body), predicate_words = cursor_u64(body);

		cursor_words(body, vectors, (uint16_t)vector_words);
		cursor_words(body, predicates, (uint16_t)predicate_words);
		dump.abi &= ~(uint64_t)REGISTERS_ABI_SIMD;
	}
	return dump;
}

static void take_user_stack(struct cursor *body, struct sample_details *details)
{
	details->user_stack_room = cursor_u64(body);
	if (!details->user_stack_room)
		return;

	struct bytes room = cursor_bytes(body, details->user_stack_room);
	uint64_t used = cursor_u64(body);

	body->overrun |= used > room.size;
	details->user_stack = (struct bytes){ room.data, MIN(used, room.size) };
}

static void take_weight(struct cursor *body, const struct event *event,
			struct sample_details *details)
{
	details->weight = word_if(body, event->attr.sample_type & PERF_SAMPLE_WEIGHT_TYPE);
	if (event_has(event, PERF_SAMPLE_WEIGHT_STRUCT)) {
		details->instruction_latency = (uint16_t)(details->weight >> 32);
		details->third_weight = (uint16_t)(details->weight >> 48);
		details->weight = (uint32_t)details->weight;
	}
}

/* Returns false if the fields overrun the record. */
static bool take_variable_fields(struct record *sample, struct sample_details *details)
{
	const struct event *event = sample->event;
	struct cursor body = { sample->bytes + event->layout.fixed_size,
			       sample->bytes + sample->size, sample->swap };

	*details = (struct sample_details){ 0 };
	if (event->layout.sample.stream_id)
		details->stream_id =
			load_u64(sample->bytes + event->layout.sample.stream_id, sample->swap);
	if (event_has(event, PERF_SAMPLE_READ))
		take_read_values(&body, event->attr.read_format, &details->read);
	sample_take_chain_and_raw(sample, &body);
	if (event_has(event, PERF_SAMPLE_BRANCH_STACK))
		take_branches(&body, event, details);
	if (event_has(event, PERF_SAMPLE_REGS_USER))
		details->user_registers = take_registers(&body, event->attr.sample_regs_user);
	if (event_has(event, PERF_SAMPLE_STACK_USER)) {
		details->user_stack_at = (uint32_t)(body.pos - sample->bytes);
		take_user_stack(&body, details);
	}
	take_weight(&body, event, details);
	details->data_source = word_if(&body, event_has(event, PERF_SAMPLE_DATA_SRC));
	details->transaction = word_if(&body, event_has(event, PERF_SAMPLE_TRANSACTION));
	if (event_has(event, PERF_SAMPLE_REGS_INTR))
		details->interrupt_registers = take_registers(&body, event->attr.sample_regs_intr);
	details->physical_address = word_if(&body, event_has(event, PERF_SAMPLE_PHYS_ADDR));
	details->cgroup = word_if(&body, event_has(event, PERF_SAMPLE_CGROUP));
	details->data_page_size = word_if(&body, event_has(event, PERF_SAMPLE_DATA_PAGE_SIZE));
	details->code_page_size = word_if(&body, event_has(event, PERF_SAMPLE_CODE_PAGE_SIZE));
	if (event_has(event, PERF_SAMPLE_AUX))
		cursor_take(&body, cursor_u64(&body));
	return !body.overrun;
}

/* BPF wrote the sample from another task's context, so the truth is in the payload. */
static bool take_off_cpu_payload(struct record *sample)
{
	struct cursor payload = cursor_over(sample->raw.data, sample->raw.size, sample->swap);

	sample->pid = (int32_t)cursor_u32(&payload);
	sample->tid = (int32_t)cursor_u32(&payload);
	sample->period = cursor_u64(&payload);
	sample->callchain = cursor_words(&payload, cursor_u64(&payload), 1);
	if (sample->callchain.count > 1) /* The first entry marks the context. */
		sample->ip = words_at(sample->callchain, 1);
	sample->misc = (sample->misc & ~PERF_RECORD_MISC_CPUMODE_MASK) | PERF_RECORD_MISC_USER;
	return !payload.overrun;
}

const char *sample_decode_in_full(struct record *sample)
{
	struct sample_details details;

	if (!take_variable_fields(sample, &details))
		return "its fields overrun it";
	if (sample->event->layout.is_off_cpu && sample->raw.size && !take_off_cpu_payload(sample))
		return "its off-CPU payload is too short";
	return NULL;
}

void sample_details(const struct record *sample, struct sample_details *details)
{
	struct record copy = *sample;

	take_variable_fields(&copy, details);
}

struct words sample_deferred_chain(const struct record *sample)
{
	if (!sample->deferred)
		return (struct words){ 0 };

	struct cursor body = cursor_over(
		sample->deferred, load_u16(sample->deferred + 6, sample->swap), sample->swap);

	cursor_take(&body, RECORD_HEADER_SIZE + sizeof(uint64_t)); /* up to the cookie's end */
	return cursor_words(&body, cursor_u64(&body), 1);
}

/* A big-endian compiler fills a bitfield from its top. */
static unsigned bitfield(uint64_t word, bool is_big_endian, unsigned first, unsigned width)
{
	return word >> (is_big_endian ? 64 - first - width : first) & ((1U << width) - 1);
}

struct branch sample_branch(const struct sample_details *details, size_t index)
{
	bool big = details->branches.swap != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	uint64_t flags = words_at(details->branches, 3 * index + 2);

	return (struct branch){
		.from = words_at(details->branches, 3 * index),
		.to = words_at(details->branches, 3 * index + 1),
		.mispredicted = bitfield(flags, big, 0, 1),
		.predicted = bitfield(flags, big, 1, 1),
		.in_transaction = bitfield(flags, big, 2, 1),
		.aborted = bitfield(flags, big, 3, 1),
		.cycles = bitfield(flags, big, 4, 16),
		.type = bitfield(flags, big, 20, 4),
		.new_type = bitfield(flags, big, 26, 4),
	};
}

const char *branch_kind_name(const struct branch *branch)
{
	static const char *const names[] = {
		"",	  "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",	"SYSCALL",
		"SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX",
	};
	static const char *const extended_names[16] = {
		"FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1",
		"ARCH_2",     "ARCH_3",	    "ARCH_4",	  "ARCH_5",
	};

	return branch->type < ARRAY_SIZE(names) ? names[branch->type] : extended_names[branch->new_type] ?: "";
}
