/* Builds the records that the kernel writes beside samples, for what it does not tell itself. */
#pragma once

#include "base/build_id.h"
#include "base/outbuf.h"
#include "capture/target.h"
#include "format/abi.h"

/* The fixed part of an MMAP2 record, which its path follows. */
struct mmap2_head {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, size, offset;
	union {
		struct {
			uint32_t major, minor;
			uint64_t inode, inode_generation;
		};
		struct { /* with PERF_RECORD_MISC_MMAP_BUILD_ID */
			uint8_t id_size, reserved[3], id[BUILD_ID_MAX];
		};
	};
	uint32_t protection, flags;
};

/* FORK and EXIT. */
struct task_head {
	struct perf_event_header header;
	uint32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
};

struct lost_head {
	struct perf_event_header header;
	uint64_t id, count;
};

/* The fields that end a record. All zeros is for what was so before the recording began. */
struct trailer {
	uint32_t pid, tid, cpu;
	uint64_t time, id;
};

/*
 * Appends a record: `head`, which starts with its header, then `name` unless it is NULL, and then
 * the fields of the trailer that `sample_type` has.
 */
void side_record(struct outbuf *out, const void *head, size_t head_size, const char *name,
		 uint64_t sample_type, const struct trailer *trailer);

/*
 * Appends COMM and MMAP2 records for a process's threads and code, or all its maps. If `time` is 0,
 * for before the recording began, each thread has a FORK record too.
 */
void describe_process(struct outbuf *out, pid_t pid, uint64_t time, uint64_t sample_type,
		      bool data_maps);
/* Appends a NAMESPACES record for each thread of a process. */
void describe_namespaces(struct outbuf *out, pid_t pid, uint64_t time, uint64_t sample_type);
/* Appends a COMM record that says a thread was watched at `time`; false if the thread is gone. */
bool mark_thread_watched(struct outbuf *out, pid_t tid, uint64_t time, uint64_t sample_type);
/* Appends just the COMM record of a thread. */
void describe_thread(struct outbuf *out, const struct target_thread *thread, uint64_t sample_type);
