#include "arch/registers.h"
#include "view/dump/fields.h"
#include "view/header/topology_text.h"

/* Addresses are on most lines of a dump, so they avoid printf. */
static void out_word(struct outbuf *out, uint64_t word)
{
	uint64_t big = htobe64(word);

	out_hex_bytes(out, (struct bytes){ (const uint8_t *)&big, sizeof(big) });
}

static void out_entry_start(struct outbuf *out, size_t index, uint64_t address)
{
	out_text(out, index < 10 ? ".....  " : "..... ");
	out_unsigned(out, index);
	out_text(out, ": ");
	out_word(out, address);
}

static void out_entry(struct outbuf *out, size_t index, uint64_t address)
{
	out_entry_start(out, index, address);
	out_char(out, '\n');
}

/* Branch records of calls: where the latest went, and then where each came from. */
static void out_branch_calls(struct outbuf *out, const struct sample_details *details, size_t first)
{
	for (size_t i = 0; i < sample_branch_count(details); i++) {
		if (!i)
			out_entry(out, first, sample_branch(details, 0).to);
		out_entry(out, first + i + 1, sample_branch(details, i).from);
	}
}

static void out_chain(struct outbuf *out, struct words chain, size_t count)
{
	for (size_t i = 0; i < count; i++)
		out_entry(out, i, words_at(chain, i));
}

static void out_joined_chain(struct outbuf *out, struct words chain,
			     const struct sample_details *details)
{
	size_t mark = 0, branches = sample_branch_count(details);

	while (mark < chain.count && words_at(chain, mark) != PERF_CONTEXT_USER)
		mark++;
	if (mark == chain.count || !branches)
		return;
	out_printf(out, "... LBR call chain: nr:%zu\n", mark + branches + 2);
	out_chain(out, chain, mark + 1);
	out_branch_calls(out, details, mark + 1);
}

static void out_branches(struct outbuf *out, const struct sample_details *details)
{
	out_printf(out, "... branch stack: nr:%zu\n", sample_branch_count(details));
	for (size_t i = 0; i < sample_branch_count(details); i++) {
		struct branch branch = sample_branch(details, i);

		out_entry_start(out, i, branch.from);
		out_text(out, " -> ");
		out_word(out, branch.to);
		out_char(out, ' ');
		out_unsigned(out, branch.cycles);
		out_text(out, " cycles ");
		out_char(out, branch.mispredicted ? 'M' : ' ');
		out_char(out, branch.predicted ? 'P' : ' ');
		out_char(out, branch.aborted ? 'A' : ' ');
		out_char(out, branch.in_transaction ? 'T' : ' ');
		out_text(out, " 0 "); /* the reserved bits */
		out_text(out, branch_kind_name(&branch));
		out_char(out, '\n');
	}
}

static void out_stacks(struct outbuf *out, const struct record *record,
		       const struct sample_details *details)
{
	const struct event *event = record->event;
	bool has_calls = event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;

	if (event_has(event, PERF_SAMPLE_CALLCHAIN)) {
		if (has_calls)
			out_joined_chain(out, record->callchain, details);
		out_printf(out, "... FP chain: nr:%zu\n", (size_t)record->callchain.count);
		out_chain(out, record->callchain, record->callchain.count);
	}
	if (event_has(event, PERF_SAMPLE_BRANCH_STACK) && has_calls) {
		out_printf(out, "... branch callstack: nr:%zu\n", sample_branch_count(details) + 1);
		out_branch_calls(out, details, 0);
	} else if (event_has(event, PERF_SAMPLE_BRANCH_STACK)) {
		out_branches(out, details);
	}
}

static void out_register_lines(struct outbuf *out, enum arch arch, const char *kind,
			       const struct register_dump *dump, uint64_t mask)
{
	if (!dump->abi)
		return;
	out_printf(out, "... %s regs: mask 0x%" PRIx64 " ABI %s\n", kind, mask,
		   dump->abi == PERF_SAMPLE_REGS_ABI_32	  ? "32-bit"
		   : dump->abi == PERF_SAMPLE_REGS_ABI_64 ? "64-bit"
							  : "unknown");
	for (size_t i = 0; i < dump->values.count; i++, mask &= mask - 1)
		out_printf(out, ".... %-5s 0x%016" PRIx64 "\n",
			   arch_register_name(arch, (unsigned)__builtin_ctzll(mask)) ?: "unknown",
			   words_at(dump->values, i));
}

static void out_page_size_line(struct outbuf *out, const char *kind, uint64_t size)
{
	out_printf(out, " .. %s page size: ", kind);
	if (size)
		out_binary_size(out, size);
	out_text(out, size ? "\n" : "N/A\n");
}

static void out_access(struct outbuf *out, const struct event *event,
		       const struct sample_details *details)
{
	if (event_has(event, PERF_SAMPLE_WEIGHT_STRUCT))
		out_printf(out, "... weight: %" PRIu64 ",0x%x,0x%x\n", details->weight,
			   details->instruction_latency, details->third_weight);
	else if (event_has(event, PERF_SAMPLE_WEIGHT))
		out_printf(out, "... weight: %" PRIu64 "\n", details->weight);
	if (event_has(event, PERF_SAMPLE_DATA_SRC))
		out_printf(out, " . data_src: 0x%" PRIx64 "\n", details->data_source);
	if (event_has(event, PERF_SAMPLE_PHYS_ADDR))
		out_printf(out, " .. phys_addr: 0x%" PRIx64 "\n", details->physical_address);
	if (event_has(event, PERF_SAMPLE_DATA_PAGE_SIZE))
		out_page_size_line(out, "data", details->data_page_size);
	if (event_has(event, PERF_SAMPLE_CODE_PAGE_SIZE))
		out_page_size_line(out, "code", details->code_page_size);
	if (event_has(event, PERF_SAMPLE_TRANSACTION))
		out_printf(out, "... transaction: %" PRIx64 "\n", details->transaction);
}

static void out_read_values(struct outbuf *out, uint64_t format, const struct read_values *read)
{
	out_text(out, "... sample_read:\n");
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		out_printf(out, "...... time enabled %016" PRIx64 "\n", read->enabled);
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		out_printf(out, "...... time running %016" PRIx64 "\n", read->running);
	if (format & PERF_FORMAT_GROUP)
		out_printf(out, ".... group nr %" PRIu32 "\n", read->count);
	for (size_t at = 0; at < read->words.count; at += read->stride) {
		out_printf(out, "..... id %016" PRIx64 ", value %016" PRIx64,
			   read->id_at ? words_at(read->words, at + read->id_at) : 0,
			   words_at(read->words, at));
		if (read->lost_at)
			out_printf(out, ", lost %" PRIu64,
				   words_at(read->words, at + read->lost_at));
		out_char(out, '\n');
	}
}

void dump_sample_fields(struct outbuf *out, const struct header *header,
			const struct sample *sample)
{
	const struct record *record = &sample->record;
	const struct perf_event_attr *attr = &record->event->attr;
	struct sample_details details;

	sample_details(record, &details);
	out_printf(out,
		   "PERF_RECORD_SAMPLE(IP, 0x%x): %" PRId32 "/%" PRId32 ": %#" PRIx64
		   " period: %" PRIu64 " addr: %#" PRIx64 "\n",
		   record->misc, record->pid, record->tid, record->ip, record->period,
		   record->addr);
	out_stacks(out, record, &details);
	out_register_lines(out, header->arch, "user", &details.user_registers,
			   attr->sample_regs_user);
	out_register_lines(out, header->arch, "intr", &details.interrupt_registers,
			   attr->sample_regs_intr);
	if (event_has(record->event, PERF_SAMPLE_STACK_USER))
		out_printf(out, "... ustack: size %zu, offset 0x%" PRIx32 "\n",
			   details.user_stack.size, details.user_stack_at);
	out_access(out, record->event, &details);
	if (event_has(record->event, PERF_SAMPLE_READ))
		out_read_values(out, attr->read_format, &details.read);
}
