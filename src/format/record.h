/* One record of a recording, with the fields that most readers want already decoded. */
#pragma once

#include "base/build_id.h"
#include "format/event.h"

#define NO_TIME UINT64_MAX

/* A borrowed view: it points into the input, and is valid until the batch that holds it ends. */
struct record {
	const uint8_t *bytes;	   /* from its header on, in the recording's byte order */
	const struct event *event; /* NULL for types from 64 up */
	uint64_t time;		   /* NO_TIME if it has none */
	int32_t pid, tid, cpu;	   /* -1 if it has none; of a side record, from its trailer */
	uint32_t size;		   /* with any payload that follows the record */
	uint32_t type;
	uint16_t misc;
	bool swap;
	uint16_t repeats; /* later samples that it stands for too; see `enum summed_samples` */
	uint64_t id;
	/* Samples alone: */
	uint64_t ip, addr, period;
	struct words callchain;
	struct bytes raw;
	/* The record that holds the user part of the call chain, or NULL. */
	const uint8_t *deferred;
};

static inline unsigned record_cpumode(const struct record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* What follows the header, up to the trailer. */
static inline struct cursor record_body(const struct record *record)
{
	bool has_trailer = record->event && record->type != PERF_RECORD_SAMPLE;
	size_t trailer = has_trailer ? record->event->layout.trailer_size : 0;
	size_t body = record->size - RECORD_HEADER_SIZE;

	return cursor_over(record->bytes + RECORD_HEADER_SIZE, body - MIN(trailer, body),
			   record->swap);
}

static inline bool is_mmap_type(uint32_t type)
{
	return type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2;
}

static inline bool is_switch_type(uint32_t type)
{
	return type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE;
}

/* "MMAP2", "FINISHED_ROUND"; NULL for an unknown type. */
const char *record_type_name(uint32_t type);

struct register_dump {
	uint64_t abi; /* PERF_SAMPLE_REGS_ABI_* */
	struct words values;
};

/* PERF_SAMPLE_READ: running totals, one for each member of a group or a single one. */
struct read_values {
	uint64_t enabled, running;
	uint32_t count, stride;
	uint32_t id_at, lost_at; /* within a stride, after the value; 0 if absent */
	struct words words;
};

/* The rarer fields of a sample. Those that its event lacks are zero. */
struct sample_details {
	uint64_t stream_id;
	struct read_values read;
	struct words branches; /* from, to and flags of each */
	struct register_dump user_registers, interrupt_registers;
	struct bytes user_stack; /* the bytes that are real */
	uint64_t user_stack_room;
	uint64_t weight;
	uint16_t instruction_latency, third_weight;
	uint32_t user_stack_at; /* where in the record the stack's size lies */
	uint64_t data_source, transaction, physical_address, cgroup, data_page_size, code_page_size;
};

void sample_details(const struct record *sample, struct sample_details *details);
/* The user frames that came in a later record; empty if there are none. */
struct words sample_deferred_chain(const struct record *sample);

struct branch {
	uint64_t from, to;
	bool mispredicted, predicted, in_transaction, aborted;
	uint16_t cycles;
	uint8_t type, new_type;
};

static inline size_t sample_branch_count(const struct sample_details *details)
{
	return details->branches.count / 3;
}

struct branch sample_branch(const struct sample_details *details, size_t index);
/* "CALL", "COND"; "" if it was not recorded. */
const char *branch_kind_name(const struct branch *branch);

/* Side records. The reader has checked their sizes. Names are borrowed and not ended by a NUL. */

/*
 * The kernel's inode generations have 32 bits. dwell's recorder uses the top byte of the field, for
 * a file with no build id in its record.
 */
#define GENERATION_MARK (UINT64_C(0xff) << 56)
#define GENERATION_FILE_UNSEEN (UINT64_C(0xd0) << 56) /* it could not be read in time */
#define GENERATION_FINGERPRINT (UINT64_C(0xd1) << 56) /* the rest is its fingerprint */

struct mmap_record { /* MMAP and MMAP2 */
	int32_t pid, tid;
	uint64_t time, start, size, offset;
	uint32_t major, minor, protection, flags;
	uint64_t inode, inode_generation;
	bool has_build_id; /* in place of the device and inode */
	struct build_id build_id;
	struct build_id false_id; /* the device and inode, were they taken for a build id */
	struct bytes path;
};

struct comm_record {
	int32_t pid, tid;
	struct bytes name;
	bool is_exec;
	bool is_watch_mark; /* dwell's: the thread was being watched at the record's time */
};

struct task_record { /* FORK and EXIT */
	int32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
};

struct switch_record { /* SWITCH and SWITCH_CPU_WIDE */
	bool is_out, preempted;
	int32_t other_pid, other_tid; /* -1 unless CPU-wide */
};

struct ksymbol_record {
	uint64_t start;
	uint32_t size;
	uint16_t type, flags;
	struct bytes name;
};

struct build_id_record {
	int32_t pid;
	struct build_id id;
	struct bytes path;
};

/* The text from the cursor up to a NUL or the end. */
struct bytes record_name(struct cursor *cursor);
struct build_id_record record_build_id(const struct record *record);
struct mmap_record record_mmap(const struct record *record);
struct comm_record record_comm(const struct record *record);
struct task_record record_task(const struct record *record);
struct switch_record record_switch(const struct record *record);
struct ksymbol_record record_ksymbol(const struct record *record);
/* How many records a LOST or LOST_SAMPLES record says were lost. */
uint64_t record_lost_count(const struct record *record);
