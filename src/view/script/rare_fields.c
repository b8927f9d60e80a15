/* The fields that hardware adds to a sample: memory accesses, registers and branches. */
#include <ctype.h>

#include "arch/registers.h"
#include "view/header/topology_text.h"
#include "view/script/data_source.h"
#include "view/script/line.h"

enum {
	COLUMN_WIDTH = 16,
	DUMP_WIDTH = 8
};

static void out_column(struct outbuf *out, void (*write)(struct outbuf *, uint64_t), uint64_t value)
{
	size_t start = out->size;

	write(out, value);
	out_pad(out, start, COLUMN_WIDTH);
}

/* The column grows to the widest that it has had to be. */
static void print_data_source(const struct script_line *line, uint64_t source)
{
	size_t start = line->out->size, *widest = &line->history->widest_data_source;

	out_column(line->out, out_hex, source);
	out_char(line->out, ' ');
	out_data_source(line->out, source);
	*widest = MAX(*widest, line->out->size - start);
	out_pad(line->out, start, -(int)*widest);
}

void print_fields_before_ip(const struct script_line *line, const struct sample *sample,
			    const struct sample_details *details)
{
	uint64_t fields = line->plan->fields;

	if (fields & FIELD_ADDR) {
		out_column(line->out, out_hex, sample->record.addr);
		if (event_is_page_fault(sample->record.event) && fields & (FIELD_SYM | FIELD_DSO))
			out_location(
				line,
				resolver_address(line->resolver, sample, sample->record.addr).frame,
				fields & ~FIELD_SRCLINE, line->out);
	}
	if (fields & FIELD_DATA_SRC)
		print_data_source(line, details->data_source);
	if (fields & FIELD_WEIGHT)
		out_column(line->out, out_unsigned, details->weight);
	if (fields & FIELD_INS_LAT)
		out_column(line->out, out_unsigned, details->instruction_latency);
	if (fields & FIELD_CGROUP) {
		out_char(line->out, ' ');
		out_name(line->out,
			 fact_read(line->history->cgroups, FACT_CGROUP, sample).text ?: "unknown");
	}
}

void out_registers(struct outbuf *out, enum arch arch, const struct register_dump *dump,
		   uint64_t mask)
{
	if (!dump->values.count)
		return;
	out_text(out, " ABI:");
	out_unsigned(out, dump->abi);
	out_char(out, ' ');
	for (size_t i = 0; i < dump->values.count; i++, mask &= mask - 1) {
		size_t start = out->size;

		out_text(out,
			 arch_register_name(arch, (unsigned)__builtin_ctzll(mask)) ?: "unknown");
		out_pad(out, start, 5);
		out_text(out, ":0x");
		out_hex(out, words_at(dump->values, i));
		out_char(out, ' ');
	}
}

static void print_branch_end(const struct script_line *line, const struct sample *sample,
			     uint64_t ip)
{
	uint64_t fields = line->plan->fields;
	bool is_bare = fields & FIELD_BRSTACK && !(fields & FIELD_DSO);
	const struct frame *frame =
		is_bare ? NULL : resolver_address(line->resolver, sample, ip).frame;

	if (frame && !(fields & FIELD_BRSTACK) && fields & FIELD_BRSTACKSYM) {
		out_symbol(line->out, frame, true);
	} else {
		out_text(line->out, "0x");
		out_hex(line->out, frame && !(fields & FIELD_BRSTACK) ? frame->address : ip);
	}
	if (frame && fields & FIELD_DSO)
		out_binary(line, frame, line->out);
}

static void print_branches(const struct script_line *line, const struct sample *sample,
			   const struct sample_details *details)
{
	struct outbuf *out = line->out;
	bool shows_numbers =
		line->plan->fields & FIELD_BRSTACK || !(line->plan->fields & FIELD_BRSTACKSYM);

	for (size_t i = 0; i < sample_branch_count(details); i++) {
		struct branch branch = sample_branch(details, i);

		out_text(out, shows_numbers ? " " : "");
		print_branch_end(line, sample, branch.from);
		out_char(out, '/');
		print_branch_end(line, sample, branch.to);
		out_text(out, branch.predicted ? "/P" : branch.mispredicted ? "/M" : "/-");
		out_text(out, branch.in_transaction ? "/X" : "/-");
		out_text(out, branch.aborted ? "/A/" : "/-/");
		out_unsigned(out, branch.cycles);
		out_char(out, '/');
		out_text(out, branch_kind_name(&branch));
		out_char(out, ' ');
	}
}

/* Printable characters, then nothing but NULs. */
static bool is_padded_string(struct bytes data)
{
	size_t length = 0;

	while (length < data.size && isprint(data.data[length]))
		length++;
	for (size_t i = length; i < data.size; i++)
		if (data.data[i])
			return false;
	return length && length < data.size;
}

static void out_bpf_output(struct outbuf *out, struct bytes data)
{
	out_char(out, '\n');
	for (size_t row = 0; row < data.size; row += DUMP_WIDTH) {
		size_t count = MIN(data.size - row, DUMP_WIDTH);

		out_printf(out, "%17s %04zx:", row ? "" : "BPF output:", row);
		for (size_t i = 0; i < count; i++)
			out_printf(out, " %02x", data.data[row + i]);
		out_repeat(out, ' ', (ptrdiff_t)(3 * (DUMP_WIDTH - count) + 2));
		for (size_t i = 0; i < count; i++)
			out_char(out,
				 (char)(isprint(data.data[row + i]) ? data.data[row + i] : '.'));
		out_repeat(out, ' ', (ptrdiff_t)(DUMP_WIDTH - count));
		out_char(out, '\n');
	}
	if (is_padded_string(data))
		out_printf(out, "%17s \"%s\"\n", "BPF string:", (const char *)data.data);
}

static void out_page_size(struct outbuf *out, uint64_t size)
{
	out_char(out, ' ');
	if (size)
		out_binary_size(out, size);
	else
		out_text(out, "N/A");
}

void print_fields_after_ip(const struct script_line *line, const struct sample *sample,
			   const struct sample_details *details)
{
	const struct perf_event_attr *attr = &sample->record.event->attr;
	uint64_t fields = line->plan->fields;

	if (fields & FIELD_IREGS)
		out_registers(line->out, line->session->header->arch, &details->interrupt_registers,
			      attr->sample_regs_intr);
	if (fields & FIELD_UREGS)
		out_registers(line->out, line->session->header->arch, &details->user_registers,
			      attr->sample_regs_user);
	if (fields & (FIELD_BRSTACK | FIELD_BRSTACKSYM | FIELD_BRSTACKOFF))
		print_branches(line, sample, details);
	if (fields & FIELD_BPF_OUTPUT)
		out_bpf_output(line->out, sample->record.raw);
	if (fields & FIELD_PHYS_ADDR)
		out_column(line->out, out_hex, details->physical_address);
	if (fields & FIELD_DATA_PAGE_SIZE)
		out_page_size(line->out, details->data_page_size);
	if (fields & FIELD_CODE_PAGE_SIZE)
		out_page_size(line->out, details->code_page_size);
}
