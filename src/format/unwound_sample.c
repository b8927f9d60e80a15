#include "format/unwound_sample.h"

#include "format/writer.h"

enum {
	/* What takes the place of registers and stack bytes: a mark in the chain, and two zeros. */
	UNWOUND_WORDS = 3,
};

struct words chain_kernel_part(struct words chain)
{
	uint32_t count = 0;

	while (count < chain.count && words_at(chain, count) != PERF_CONTEXT_USER)
		count++;
	chain.count = count;
	return chain;
}

struct words chain_user_part(struct words chain)
{
	uint32_t passed = chain_kernel_part(chain).count + 1;

	if (passed > chain.count)
		return (struct words){ 0 };
	return (struct words){ chain.data + passed * sizeof(uint64_t), chain.count - passed,
			       chain.swap };
}

static void out_span(struct outbuf *out, const uint8_t *start, const uint8_t *end)
{
	out_bytes(out, start, (size_t)(end - start));
}

static const uint8_t *before_registers(const struct sample_details *details)
{
	return details->user_registers.values.data - sizeof(uint64_t);
}

const uint8_t *sample_after_stack(const struct sample_details *details)
{
	const struct words *registers = &details->user_registers.values;

	if (!details->user_stack_room)
		return registers->data + (registers->count + 1) * sizeof(uint64_t);
	return details->user_stack.data + details->user_stack_room + sizeof(uint64_t);
}

size_t unwound_sample_room(const struct record *sample, const struct sample_details *details)
{
	size_t kept =
		sample->size - (size_t)(sample_after_stack(details) - before_registers(details));

	return (LARGEST_RECORD - MIN(kept + UNWOUND_WORDS * sizeof(uint64_t), LARGEST_RECORD)) /
	       sizeof(uint64_t);
}

size_t unwound_sample_begin(struct outbuf *out, const struct record *sample, size_t depth,
			    uint16_t misc)
{
	struct words chain = chain_kernel_part(sample->callchain);
	size_t start = encode_record(out, PERF_RECORD_SAMPLE, sample->misc | misc, sample->swap);

	out_span(out, sample->bytes + RECORD_HEADER_SIZE, chain.data - sizeof(uint64_t));
	encode_u64(out, chain.count + 1 + depth, sample->swap);
	out_bytes(out, chain.data, chain.count * sizeof(uint64_t));
	encode_u64(out, PERF_CONTEXT_USER, sample->swap);
	return start;
}

void unwound_sample_end(struct outbuf *out, size_t start, const struct record *sample,
			const struct sample_details *details)
{
	out_span(out, sample->callchain.data + sample->callchain.count * sizeof(uint64_t),
		 before_registers(details));
	encode_u64(out, PERF_SAMPLE_REGS_ABI_NONE, sample->swap);
	encode_u64(out, 0, sample->swap); /* bytes of stack */
	out_span(out, sample_after_stack(details), sample->bytes + sample->size);
	encode_record_end(out, start, sample->swap);
}
