#include "export/json/details.h"

#include "arch/registers.h"
#include "base/json_members.h"
#include "format/losses.h"

static void out_branches(struct outbuf *out, const struct sample_details *details)
{
	open_member(out, "branches", '[');
	for (size_t i = 0; i < sample_branch_count(details); i++) {
		struct branch branch = sample_branch(details, i);

		open_element(out);
		out_hex_member(out, "from", branch.from);
		out_hex_member(out, "to", branch.to);
		if (branch.mispredicted || branch.predicted)
			out_flag_member(out, "mispredicted", branch.mispredicted);
		out_unsigned_member(out, "cycles", branch.cycles);
		out_char(out, '}');
	}
	out_char(out, ']');
}

static void out_registers(struct outbuf *out, const char *key, struct register_dump dump,
			  uint64_t mask, enum arch arch)
{
	if (!dump.values.count)
		return;
	open_member(out, key, '{');
	for (size_t i = 0; i < dump.values.count; i++, mask &= mask - 1) {
		unsigned number = (unsigned)__builtin_ctzll(mask);
		char digits[NUMBER_ROOM + 1];

		*put_unsigned(digits, number) = '\0';
		out_hex_member(out, arch_register_name(arch, number) ?: digits,
			       words_at(dump.values, i));
	}
	out_char(out, '}');
}

static void out_raw(struct outbuf *out, struct bytes raw)
{
	out_text(out, ",\"raw\":\"");
	out_hex_bytes(out, raw);
	out_char(out, '"');
}

static void out_memory(struct outbuf *out, const struct event *event,
		       const struct sample_details *details)
{
	if (event->attr.sample_type & PERF_SAMPLE_WEIGHT_TYPE)
		out_unsigned_member(out, "weight", details->weight);
	if (event_has(event, PERF_SAMPLE_WEIGHT_STRUCT))
		out_unsigned_member(out, "ins_lat", details->instruction_latency);
	if (event_has(event, PERF_SAMPLE_DATA_SRC))
		out_hex_member(out, "data_src", details->data_source);
	if (event_has(event, PERF_SAMPLE_TRANSACTION))
		out_hex_member(out, "transaction", details->transaction);
	if (event_has(event, PERF_SAMPLE_PHYS_ADDR))
		out_hex_member(out, "phys_addr", details->physical_address);
	if (event_has(event, PERF_SAMPLE_DATA_PAGE_SIZE))
		out_unsigned_member(out, "data_page_size", details->data_page_size);
	if (event_has(event, PERF_SAMPLE_CODE_PAGE_SIZE))
		out_unsigned_member(out, "code_page_size", details->code_page_size);
}

void out_sample_details(struct outbuf *out, const struct record *sample, enum arch arch)
{
	const struct event *event = sample->event;
	struct sample_details details;

	if (event_has(event, PERF_SAMPLE_ADDR))
		out_hex_member(out, "addr", sample->addr);
	if (sample->raw.size && !event->format && !event->layout.is_off_cpu)
		out_raw(out, sample->raw);
	if (!event->layout.has_details)
		return;
	sample_details(sample, &details);
	out_memory(out, event, &details);
	if (event_has(event, PERF_SAMPLE_CGROUP))
		out_unsigned_member(out, "cgroup", details.cgroup);
	if (event_has(event, PERF_SAMPLE_BRANCH_STACK))
		out_branches(out, &details);
	/* With a stack's bytes, the user's registers are there only to unwind them. */
	if (!event_has(event, PERF_SAMPLE_STACK_USER))
		out_registers(out, "uregs", details.user_registers, event->attr.sample_regs_user,
			      arch);
	out_registers(out, "iregs", details.interrupt_registers, event->attr.sample_regs_intr,
		      arch);
}

static void out_comm(struct outbuf *out, struct comm_record comm)
{
	out_signed_member(out, "pid", comm.pid);
	out_signed_member(out, "tid", comm.tid);
	out_bytes_member(out, "comm", comm.name);
	out_flag_member(out, "exec", comm.is_exec);
}

static void out_task(struct outbuf *out, struct task_record task)
{
	out_signed_member(out, "pid", task.pid);
	out_signed_member(out, "tid", task.tid);
	out_signed_member(out, "ppid", task.parent_pid);
	out_signed_member(out, "ptid", task.parent_tid);
}

static void out_mapping(struct outbuf *out, struct mmap_record map)
{
	char id[BUILD_ID_TEXT_SIZE];

	out_signed_member(out, "pid", map.pid);
	out_signed_member(out, "tid", map.tid);
	out_hex_member(out, "start", map.start);
	out_unsigned_member(out, "size", map.size);
	out_hex_member(out, "offset", map.offset);
	out_bytes_member(out, "filename", map.path);
	if (map.build_id.size)
		out_optional_member(out, "build_id", build_id_text(&map.build_id, id));
}

static void out_switch(struct outbuf *out, const struct record *record)
{
	struct switch_record change = record_switch(record);

	out_flag_member(out, "out", change.is_out);
	out_flag_member(out, "preempted", change.preempted);
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
		out_signed_member(out, "other_pid", change.other_pid);
		out_signed_member(out, "other_tid", change.other_tid);
	}
}

void out_record_fields(struct outbuf *out, const struct record *record)
{
	out_char(out, '{');
	switch (record->type) {
	case PERF_RECORD_COMM:
		out_comm(out, record_comm(record));
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		out_task(out, record_task(record));
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		out_mapping(out, record_mmap(record));
		break;
	case PERF_RECORD_LOST:
		out_unsigned_member(out, "lost", record_lost_count(record));
		if (record_is_lost_names(record))
			out_text_member(out, "of", "maps and threads");
		break;
	default:
		out_switch(out, record);
	}
	out_char(out, '}');
}
