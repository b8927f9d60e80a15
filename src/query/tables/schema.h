/* The one schema of `sql`, --to-sqlite and --to-parquet. docs/sql.md describes it for users. */
#pragma once

#include "analysis/weight.h"
#include "query/tables/table.h"

/* The tables that are always there, by their index. Other weights' follow, then tracepoints'. */
enum {
	TABLE_RECORDINGS,
	TABLE_THREADS,
	TABLE_SAMPLES,
	TABLE_STACKS,
	TABLE_FRAMES,
	TABLE_SYSCALLS,
	TABLE_UNPAIRED_SYSCALLS,
	TABLE_WAITS,
	TABLE_ALLOCATIONS,
	TABLE_COUNTERS,
	TABLE_CALLS,
	FIXED_TABLE_COUNT,
};

/* The first column of every table. */
enum {
	COLUMN_RECORDING
};

/* The first columns of every table of things that happened in a thread. */
enum {
	MOMENT_THREAD = COLUMN_RECORDING + 1,
	MOMENT_STACK,
	MOMENT_TIME,
	MOMENT_CPU,
	MOMENT_PID,
	MOMENT_TID,
	MOMENT_COMM,
	MOMENT_COLUMNS,
};

enum {
	RECORDING_FILE = COLUMN_RECORDING + 1,
	RECORDING_HOST,
	RECORDING_KERNEL,
	RECORDING_ARCH,
	RECORDING_CPU_MODEL,
	RECORDING_CPUS,
	RECORDING_MEMORY,
	RECORDING_COMMAND,
	RECORDING_RECORDER,
	RECORDING_CLOCK_OFFSET,
	/* From here on they are known only once it has been read. */
	RECORDING_FIRST_TIME,
	RECORDING_LAST_TIME,
	RECORDING_SAMPLES,
	RECORDING_LOST,
	RECORDING_LOST_RECORDS,
};

enum {
	THREAD_ID = COLUMN_RECORDING + 1,
	THREAD_PID,
	THREAD_TID,
	THREAD_COMM,
	THREAD_PARENT_TID,
	THREAD_FORK_TIME,
	THREAD_EXIT_TIME,
	THREAD_ARGUMENTS,
};

enum {
	SAMPLE_EVENT = MOMENT_COLUMNS,
	SAMPLE_PERIOD,
	SAMPLE_IP,
	SAMPLE_FUNCTION,
	SAMPLE_MODULE,
	SAMPLE_IN_KERNEL,
	SAMPLE_ADDR,
	SAMPLE_WEIGHT,
	SAMPLE_SOURCE_FILE,
	SAMPLE_LINE,
};

enum {
	STACK_ID = COLUMN_RECORDING + 1,
	STACK_DEPTH,
	STACK_LEAF,
	STACK_FOLDED,
	STACK_CUT,
};

enum {
	FRAME_STACK = COLUMN_RECORDING + 1,
	FRAME_DEPTH,
	FRAME_FUNCTION,
	FRAME_MODULE,
	FRAME_PATH,
	FRAME_ADDRESS,
	FRAME_IN_KERNEL,
	FRAME_INLINED,
	FRAME_SOURCE_FILE,
	FRAME_LINE,
};

enum {
	CALL_DURATION = MOMENT_COLUMNS,
	CALL_NAME,
	CALL_RESULT,
	CALL_ERRNO,
	CALL_FD,
	CALL_FILE,
	CALL_ARG0,
	CALL_OUTCOME = CALL_ARG0 + 6, /* of unpaired calls alone */
};

enum {
	TIMED_FUNCTION_NAME = MOMENT_COLUMNS,
	TIMED_OUTCOME,
	TIMED_DURATION,
	TIMED_KNOWN_TIME,
	TIMED_DEPTH,
	TIMED_END_TID,
	TIMED_GOROUTINE,
};

/* Of a weight's spans. The labels are followed by start_unobserved, end_unobserved and, but for
 * waits, whose weight it is, duration. */
enum {
	SPAN_WEIGHT = MOMENT_COLUMNS,
	SPAN_LABELS,
};

/* Programs may know the first columns of waits by their places, so its other labels follow them. */
enum {
	WAITS_FIRST_LABELS = 2
};

static inline unsigned labels_before_ends(const struct sql_table *table)
{
	return table->index == TABLE_WAITS ? WAITS_FIRST_LABELS : table->weight->label_count;
}

static inline size_t column_of_label(const struct sql_table *table, unsigned label)
{
	return SPAN_LABELS + label + (label < labels_before_ends(table) ? 0 : 2);
}

/* The last column of waits is wake_time. */
static inline size_t column_of_waker_stack(const struct sql_table *waits)
{
	return waits->columns.count - 2;
}

enum {
	ALLOCATED_BY = MOMENT_COLUMNS,
	ALLOCATED_POINTER,
	ALLOCATED_REQUESTED,
	ALLOCATED_BYTES,
	ALLOCATED_CALL_SITE,
	ALLOCATED_FUNCTION,
	ALLOCATED_CACHE,
	ALLOCATED_GFP_FLAGS,
	ALLOCATED_FATE,
	ALLOCATED_LIFETIME,
	ALLOCATED_FREE_CPU,
	ALLOCATED_BACKS_SLAB,
};

enum {
	COUNTER_TIME = COLUMN_RECORDING + 1,
	COUNTER_DURATION,
	COUNTER_CPU,
	COUNTER_TID,
	COUNTER_COMM,
	COUNTER_EVENT,
	COUNTER_VALUE,
	COUNTER_UNIT,
	COUNTER_RAW,
	COUNTER_ENABLED,
	COUNTER_RUNNING,
};

/* Declares all but the tracepoints' tables, in a set that is all zeros. */
void schema_declare(struct sql_tables *tables);
/* Declares a table that has the columns of a moment, and no others yet. */
struct sql_table *schema_add_moments(struct sql_tables *tables, const char *name,
				     const char *meaning);

/* As SQLite is told, and as users see it. */
const char *type_name(enum column_type type);
