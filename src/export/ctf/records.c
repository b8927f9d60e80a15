#include "export/ctf/records.h"

#include "export/ctf/values.h"
#include "model/arguments.h"

static void declare_comm(struct ctf_metadata *metadata)
{
	ctf_declare(metadata, CTF_U32, "pid");
	ctf_declare(metadata, CTF_U32, "tid");
	ctf_declare(metadata, CTF_STRING, "comm");
}

static void out_comm(struct outbuf *out, const struct record *record)
{
	struct comm_record comm = record_comm(record);

	out_le32(out, (uint32_t)comm.pid);
	out_le32(out, (uint32_t)comm.tid);
	out_string(out, comm.name);
}

static void declare_task(struct ctf_metadata *metadata)
{
	ctf_declare(metadata, CTF_U32, "pid");
	ctf_declare(metadata, CTF_U32, "ppid");
	ctf_declare(metadata, CTF_U32, "tid");
	ctf_declare(metadata, CTF_U32, "ptid");
	ctf_declare(metadata, CTF_U64, "time");
}

static void out_task(struct outbuf *out, const struct record *record)
{
	struct task_record task = record_task(record);

	out_le32(out, (uint32_t)task.pid);
	out_le32(out, (uint32_t)task.parent_pid);
	out_le32(out, (uint32_t)task.tid);
	out_le32(out, (uint32_t)task.parent_tid);
	out_le64(out, task.time);
}

static void declare_mmap(struct ctf_metadata *metadata)
{
	ctf_declare(metadata, CTF_U32, "pid");
	ctf_declare(metadata, CTF_U32, "tid");
	ctf_declare(metadata, CTF_HEX64, "start");
	ctf_declare(metadata, CTF_STRING, "filename");
}

static void out_mmap(struct outbuf *out, const struct record *record)
{
	struct mmap_record map = record_mmap(record);

	out_le32(out, (uint32_t)map.pid);
	out_le32(out, (uint32_t)map.tid);
	out_le64(out, map.start);
	out_string(out, map.path);
}

static const struct {
	uint32_t type;
	const char *name;
	void (*declare)(struct ctf_metadata *metadata);
	void (*write)(struct outbuf *out, const struct record *record);
} kinds[] = {
	{ PERF_RECORD_COMM, "perf_comm", declare_comm, out_comm },
	{ PERF_RECORD_EXIT, "perf_exit", declare_task, out_task },
	{ PERF_RECORD_FORK, "perf_fork", declare_task, out_task },
	{ PERF_RECORD_MMAP, "perf_mmap", declare_mmap, out_mmap },
	{ PERF_RECORD_MMAP2, "perf_mmap2", declare_mmap, out_mmap },
};

int ctf_record_place(uint32_t type)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (kinds[i].type == type)
			return (int)i;
	return -1;
}

void ctf_declare_records(struct ctf_metadata *metadata, uint32_t first_id)
{
	for (uint32_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		ctf_begin_event(metadata, first_id + i, kinds[i].name);
		kinds[i].declare(metadata);
		ctf_end_event(metadata);
	}
}

void ctf_out_record(struct outbuf *out, const struct record *record)
{
	kinds[ctf_record_place(record->type)].write(out, record);
}

uint32_t ctf_arguments_id(const struct header *header)
{
	return (uint32_t)(header->events.count + ARRAY_SIZE(kinds));
}

void ctf_declare_arguments(struct ctf_metadata *metadata, const struct header *header)
{
	ctf_begin_event(metadata, ctf_arguments_id(header), "dwell_arguments");
	ctf_declare(metadata, CTF_U32, "pid");
	ctf_declare(metadata, CTF_STRING, "arguments");
	ctf_end_event(metadata);
}

void ctf_out_arguments(struct outbuf *out, const struct sample *told)
{
	out_le32(out, (uint32_t)told->thread->pid);
	out_c_string(out, thread_arguments(told->thread, told->record.time + 1) ?: "");
}

void ctf_declare_counter(struct ctf_metadata *metadata, const struct event *event)
{
	ctf_begin_event(metadata, event->index, event->name);
	ctf_declare(metadata, CTF_S32, "perf_tid");
	ctf_declare(metadata, CTF_U64, "count");
	ctf_declare(metadata, CTF_DOUBLE, "value");
	ctf_declare(metadata, CTF_STRING, "unit");
	ctf_declare(metadata, CTF_U64, "total");
	ctf_declare(metadata, CTF_U64, "enabled");
	ctf_declare(metadata, CTF_U64, "running");
	ctf_end_event(metadata);
}

void ctf_out_counter(struct outbuf *out, const struct counter_row *row)
{
	double value = counter_row_value(row);
	uint64_t value_bits;

	memcpy(&value_bits, &value, sizeof(value));
	out_le32(out, (uint32_t)row->place->tid);
	out_le64(out, row->scaled);
	out_le64(out, value_bits);
	out_c_string(out, row->event->unit ?: "");
	out_le64(out, row->total.value);
	out_le64(out, row->total.enabled);
	out_le64(out, row->total.running);
}
