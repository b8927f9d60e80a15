#include "export/json/details.h"

#include "arch/registers.h"
#include "export/json/members.h"
#include "format/losses.h"

/* Closes an object whose members, since `start`, each began with a comma. */
static void end_object(struct outbuf *out, size_t start)
{
	if (out->size == start)
		out_char(out, ',');
	out->data[start] = '{';
	out_char(out, '}');
}

static void out_branches(struct outbuf *out, const struct sample_details *details)
{
	out_key(out, "branches");
	out_char(out, '[');
	for (size_t i = 0; i < sample_branch_count(details); i++) {
		struct branch branch = sample_branch(details, i);

		out_text(out, i ? ",{\"from\":" : "{\"from\":");
		out_json_hex(out, branch.from);
		member_hex(out, "to", branch.to);
		if (branch.mispredicted || branch.predicted)
			member_flag(out, "mispredicted", branch.mispredicted);
		member_unsigned(out, "cycles", branch.cycles);
		out_char(out, '}');
	}
	out_char(out, ']');
}

static void out_registers(struct outbuf *out, const char *key, struct register_dump dump,
			  uint64_t mask, enum arch arch)
{
	if (!dump.values.count)
		return;
	out_key(out, key);

	size_t start = out->size;

	for (size_t i = 0; i < dump.values.count; i++, mask &= mask - 1) {
		unsigned number = (unsigned)__builtin_ctzll(mask);
		const char *name = arch_register_name(arch, number);

		if (name)
			out_key(out, name);
		else
			out_printf(out, ",\"%u\":", number);
		out_json_hex(out, words_at(dump.values, i));
	}
	end_object(out, start);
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
		member_unsigned(out, "weight", details->weight);
	if (event_has(event, PERF_SAMPLE_WEIGHT_STRUCT))
		member_unsigned(out, "ins_lat", details->instruction_latency);
	if (event_has(event, PERF_SAMPLE_DATA_SRC))
		member_hex(out, "data_src", details->data_source);
	if (event_has(event, PERF_SAMPLE_TRANSACTION))
		member_hex(out, "transaction", details->transaction);
	if (event_has(event, PERF_SAMPLE_PHYS_ADDR))
		member_hex(out, "phys_addr", details->physical_address);
	if (event_has(event, PERF_SAMPLE_DATA_PAGE_SIZE))
		member_unsigned(out, "data_page_size", details->data_page_size);
	if (event_has(event, PERF_SAMPLE_CODE_PAGE_SIZE))
		member_unsigned(out, "code_page_size", details->code_page_size);
}

void out_sample_details(struct outbuf *out, const struct record *sample, enum arch arch)
{
	const struct event *event = sample->event;
	struct sample_details details;

	if (event_has(event, PERF_SAMPLE_ADDR))
		member_hex(out, "addr", sample->addr);
	if (sample->raw.size && !event->format && !event->layout.is_off_cpu)
		out_raw(out, sample->raw);
	if (!event->layout.has_details)
		return;
	sample_details(sample, &details);
	out_memory(out, event, &details);
	if (event_has(event, PERF_SAMPLE_CGROUP))
		member_unsigned(out, "cgroup", details.cgroup);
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
	member_signed(out, "pid", comm.pid);
	member_signed(out, "tid", comm.tid);
	member_bytes(out, "comm", comm.name);
	member_flag(out, "exec", comm.is_exec);
}

static void out_task(struct outbuf *out, struct task_record task)
{
	member_signed(out, "pid", task.pid);
	member_signed(out, "tid", task.tid);
	member_signed(out, "ppid", task.parent_pid);
	member_signed(out, "ptid", task.parent_tid);
}

static void out_mapping(struct outbuf *out, struct mmap_record map)
{
	char id[BUILD_ID_TEXT_SIZE];

	member_signed(out, "pid", map.pid);
	member_signed(out, "tid", map.tid);
	member_hex(out, "start", map.start);
	member_unsigned(out, "size", map.size);
	member_hex(out, "offset", map.offset);
	member_bytes(out, "filename", map.path);
	if (map.build_id.size)
		member_text(out, "build_id", build_id_text(&map.build_id, id));
}

static void out_switch(struct outbuf *out, const struct record *record)
{
	struct switch_record change = record_switch(record);

	member_flag(out, "out", change.is_out);
	member_flag(out, "preempted", change.preempted);
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
		member_signed(out, "other_pid", change.other_pid);
		member_signed(out, "other_tid", change.other_tid);
	}
}

void out_record_fields(struct outbuf *out, const struct record *record)
{
	size_t start = out->size;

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
		member_unsigned(out, "lost", record_lost_count(record));
		if (record_is_lost_names(record))
			out_text(out, ",\"of\":\"maps and threads\"");
		break;
	default:
		out_switch(out, record);
	}
	end_object(out, start);
}
