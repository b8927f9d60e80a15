#include "query/tables/schema.h"

#include "analysis/schedule/schedule.h"

static const struct sql_column recording = { "recording", TYPE_TEXT,
					     "the recording's id: a hash of its bytes" };

static const struct sql_column moments[] = {
	[MOMENT_THREAD] = { "thread", TYPE_TEXT, "joins threads" },
	[MOMENT_STACK] = { "stack", TYPE_TEXT, "joins stacks and frames" },
	[MOMENT_TIME] = { "time", TYPE_INTEGER, "when it happened or began, in nanoseconds" },
	[MOMENT_CPU] = { "cpu", TYPE_INTEGER, "the CPU" },
	[MOMENT_PID] = { "pid", TYPE_INTEGER, "the process" },
	[MOMENT_TID] = { "tid", TYPE_INTEGER, "the thread's number" },
	[MOMENT_COMM] = { "comm", TYPE_TEXT, "the thread's name at the time" },
};

static const struct sql_column recordings[] = {
	[RECORDING_FILE] = { "file", TYPE_TEXT, "the path that it was read from" },
	[RECORDING_HOST] = { "host", TYPE_TEXT, "the machine's name" },
	[RECORDING_KERNEL] = { "kernel", TYPE_TEXT, "the kernel's release" },
	[RECORDING_ARCH] = { "arch", TYPE_TEXT, "the architecture" },
	[RECORDING_CPU_MODEL] = { "cpu_model", TYPE_TEXT, "the processor" },
	[RECORDING_CPUS] = { "cpus", TYPE_INTEGER, "how many were online" },
	[RECORDING_MEMORY] = { "memory", TYPE_INTEGER, "in bytes" },
	[RECORDING_COMMAND] = { "command", TYPE_TEXT, "the command line that recorded it" },
	[RECORDING_RECORDER] = { "recorder", TYPE_TEXT, "the version of that program" },
	[RECORDING_CLOCK_OFFSET] = { "clock_offset", TYPE_INTEGER,
				     "added to a time, gives nanoseconds since 1970" },
	[RECORDING_FIRST_TIME] = { "first_time", TYPE_INTEGER, "of its first record" },
	[RECORDING_LAST_TIME] = { "last_time", TYPE_INTEGER, "of its last record" },
	[RECORDING_SAMPLES] = { "samples", TYPE_INTEGER, "how many it holds" },
	[RECORDING_LOST] = { "lost", TYPE_INTEGER, "how many the kernel dropped" },
	[RECORDING_LOST_RECORDS] = { "lost_records", TYPE_INTEGER,
				     "how many records of maps, threads and switches it dropped" },
};

static const struct sql_column threads[] = {
	[THREAD_ID] = { "thread", TYPE_TEXT, "its id; a tid that is used again gets a new one" },
	[THREAD_PID] = { "pid", TYPE_INTEGER, "the process" },
	[THREAD_TID] = { "tid", TYPE_INTEGER, "the thread's number" },
	[THREAD_COMM] = { "comm", TYPE_TEXT, "its last name" },
	[THREAD_PARENT_TID] = { "parent_tid", TYPE_INTEGER, "of the thread that started it" },
	[THREAD_FORK_TIME] = { "fork_time", TYPE_INTEGER, "when it started" },
	[THREAD_EXIT_TIME] = { "exit_time", TYPE_INTEGER, "when it ended" },
	[THREAD_ARGUMENTS] = { "arguments", TYPE_TEXT, "of the last program that it ran" },
};

static const struct sql_column samples[] = {
	[SAMPLE_EVENT] = { "event", TYPE_TEXT, "the event's name" },
	[SAMPLE_PERIOD] = { "period", TYPE_UNSIGNED, "how many events it stands for" },
	[SAMPLE_IP] = { "ip", TYPE_ADDRESS, "the instruction, at run time" },
	[SAMPLE_FUNCTION] = { "function", TYPE_TEXT, "the symbol that holds the instruction" },
	[SAMPLE_MODULE] = { "module", TYPE_TEXT, "the short name of its binary" },
	[SAMPLE_IN_KERNEL] = { "in_kernel", TYPE_INTEGER, "1 or 0" },
	[SAMPLE_ADDR] = { "addr", TYPE_ADDRESS, "the data's address, from record -d" },
	[SAMPLE_WEIGHT] = { "weight", TYPE_UNSIGNED, "the hardware's cost, from perf record -W" },
	[SAMPLE_SOURCE_FILE] = { "source_file", TYPE_TEXT, "of the instruction, even if inlined" },
	[SAMPLE_LINE] = { "line", TYPE_INTEGER, "in that file" },
};

static const struct sql_column stacks[] = {
	[STACK_ID] = { "stack", TYPE_TEXT, "its id" },
	[STACK_DEPTH] = { "frames", TYPE_INTEGER, "how many it has" },
	[STACK_LEAF] = { "leaf", TYPE_TEXT, "the innermost function" },
	[STACK_FOLDED] = { "folded", TYPE_TEXT, "the functions from the root, joined by ';'" },
	[STACK_CUT] = { "cut", TYPE_TEXT, "why it stops short of the root, if it does" },
};

static const struct sql_column frames[] = {
	[FRAME_STACK] = { "stack", TYPE_TEXT, "joins stacks" },
	[FRAME_DEPTH] = { "depth", TYPE_INTEGER, "0 for the leaf, 1 for its caller, and so on" },
	[FRAME_FUNCTION] = { "function", TYPE_TEXT, "its name" },
	[FRAME_MODULE] = { "module", TYPE_TEXT, "the short name of its binary" },
	[FRAME_PATH] = { "path", TYPE_TEXT, "the long name of its binary" },
	[FRAME_ADDRESS] = { "address", TYPE_ADDRESS, "the offset in a file; else as at run time" },
	[FRAME_IN_KERNEL] = { "in_kernel", TYPE_INTEGER, "1 or 0" },
	[FRAME_INLINED] = { "inlined", TYPE_INTEGER, "1 if it was inlined into the next" },
	[FRAME_SOURCE_FILE] = { "source_file", TYPE_TEXT, "of the function" },
	[FRAME_LINE] = { "line", TYPE_INTEGER, "in that file; a caller's is that of its call" },
};

static const struct sql_column calls[] = {
	[CALL_DURATION] = { "duration", TYPE_INTEGER, "in nanoseconds" },
	[CALL_NAME] = { "name", TYPE_TEXT, "of the system call" },
	[CALL_RESULT] = { "result", TYPE_INTEGER, "what it returned" },
	[CALL_ERRNO] = { "errno", TYPE_TEXT, "such as ENOENT, if it failed" },
	[CALL_FD] = { "fd", TYPE_INTEGER, "the descriptor that it acts on" },
	[CALL_FILE] = { "file", TYPE_TEXT, "the path that it acts on, if the recording tells" },
	[CALL_ARG0] = { "arg0", TYPE_UNSIGNED, "the first argument, as in its register" },
	{ "arg1", TYPE_UNSIGNED, "the second, if the call has one" },
	{ "arg2", TYPE_UNSIGNED, "the third" },
	{ "arg3", TYPE_UNSIGNED, "the fourth" },
	{ "arg4", TYPE_UNSIGNED, "the fifth" },
	{ "arg5", TYPE_UNSIGNED, "the sixth" },
	[CALL_OUTCOME] = { "outcome", TYPE_TEXT, "still open, no entry, no exit or never returns" },
};

static const struct sql_column timed_calls[] = {
	[TIMED_FUNCTION_NAME] = { "function", TYPE_TEXT, "that was timed" },
	[TIMED_OUTCOME] = { "outcome", TYPE_TEXT,
			    "returned, tail-called, unwound, still-open, no-entry or lost" },
	[TIMED_DURATION] = { "duration", TYPE_INTEGER, "in nanoseconds, if it returned" },
	[TIMED_KNOWN_TIME] = { "at_least", TYPE_INTEGER,
			       "nanoseconds that it is known to have been under way" },
	[TIMED_DEPTH] = { "depth", TYPE_INTEGER, "how many calls of the function were around it" },
	[TIMED_END_TID] = { "end_tid", TYPE_INTEGER, "the thread that it returned on" },
	[TIMED_GOROUTINE] = { "goroutine", TYPE_ADDRESS, "in Go; a later one may reuse it" },
};

static const struct sql_column allocations[] = {
	[ALLOCATED_BY] = { "allocator", TYPE_TEXT, "slab or page" },
	[ALLOCATED_POINTER] = { "pointer", TYPE_ADDRESS, "the object, or the first page's frame" },
	[ALLOCATED_REQUESTED] = { "requested", TYPE_UNSIGNED, "bytes asked for" },
	[ALLOCATED_BYTES] = { "bytes", TYPE_UNSIGNED, "bytes given" },
	[ALLOCATED_CALL_SITE] = { "call_site", TYPE_ADDRESS, "the code that asked" },
	[ALLOCATED_FUNCTION] = { "function", TYPE_TEXT, "the function that holds that code" },
	[ALLOCATED_CACHE] = { "cache", TYPE_TEXT, "the slab cache, if the kernel names it" },
	[ALLOCATED_GFP_FLAGS] = { "gfp_flags", TYPE_UNSIGNED,
				  "in the recorded kernel's numbering" },
	[ALLOCATED_FATE] = { "fate", TYPE_TEXT, "freed, live, reused, unknown or failed" },
	[ALLOCATED_LIFETIME] = { "lifetime", TYPE_INTEGER, "nanoseconds until it was freed" },
	[ALLOCATED_FREE_CPU] = { "free_cpu", TYPE_INTEGER, "the CPU that freed it" },
	[ALLOCATED_BACKS_SLAB] = { "backs_slab", TYPE_INTEGER,
				   "1 for pages whose slab objects have rows too" },
};

static const struct sql_column counters[] = {
	[COUNTER_TIME] = { "time", TYPE_INTEGER,
			   "the interval's end, in nanoseconds since counting began" },
	[COUNTER_DURATION] = { "duration", TYPE_INTEGER, "of the interval, in nanoseconds" },
	[COUNTER_CPU] = { "cpu", TYPE_INTEGER, "if CPUs were counted apart" },
	[COUNTER_TID] = { "tid", TYPE_INTEGER, "if threads were counted apart" },
	[COUNTER_COMM] = { "comm", TYPE_TEXT, "that thread's name" },
	[COUNTER_EVENT] = { "event", TYPE_TEXT, "the event's name" },
	[COUNTER_VALUE] = { "value", TYPE_REAL, "as stat shows it: made up for multiplexing" },
	[COUNTER_UNIT] = { "unit", TYPE_TEXT, "of the value" },
	[COUNTER_RAW] = { "raw", TYPE_UNSIGNED, "the count, as the kernel gave it" },
	[COUNTER_ENABLED] = { "enabled", TYPE_UNSIGNED, "nanoseconds that it should have counted" },
	[COUNTER_RUNNING] = { "running", TYPE_UNSIGNED, "nanoseconds that it did" },
};

#define COLUMNS(array) array, ARRAY_SIZE(array)

static const struct definition {
	const char *name, *meaning;
	const struct sql_column *columns; /* with a gap at the start, for those that it shares */
	size_t count;
} definitions[FIXED_TABLE_COUNT] = {
	[TABLE_RECORDINGS] = { "recordings", "each recording", COLUMNS(recordings) },
	[TABLE_THREADS] = { "threads", "each thread", COLUMNS(threads) },
	[TABLE_SAMPLES] = { "samples", "each sample of any event", COLUMNS(samples) },
	[TABLE_STACKS] = { "stacks", "each distinct stack of a recording", COLUMNS(stacks) },
	[TABLE_FRAMES] = { "frames", "each frame of each stack", COLUMNS(frames) },
	[TABLE_SYSCALLS] = { "syscalls", "each system call with both ends recorded", calls,
			     CALL_OUTCOME },
	[TABLE_UNPAIRED_SYSCALLS] = { "unpaired_syscalls", "each system call with one end missing",
				      COLUMNS(calls) },
	[TABLE_ALLOCATIONS] = { "allocations", "each allocation in the kernel",
				COLUMNS(allocations) },
	[TABLE_COUNTERS] = { "counters", "each counter in each interval of stat record",
			     COLUMNS(counters) },
	[TABLE_CALLS] = { "calls", "each call that record --calls timed", COLUMNS(timed_calls) },
};

static struct sql_table *declare(struct sql_tables *tables, const struct definition *definition)
{
	struct sql_table *table = tables_add(tables, definition->name, definition->meaning);

	vec_push(&table->columns, recording);
	for (size_t i = COLUMN_RECORDING + 1; i < definition->count; i++)
		vec_push(&table->columns,
			 definition->columns[i].name ? definition->columns[i] : moments[i]);
	return table;
}

static void add_column(struct sql_table *table, const char *name, enum column_type type,
		       const char *meaning)
{
	vec_push(&table->columns, (struct sql_column){ name, type, meaning });
}

static void add_labels(struct sql_table *table, unsigned first, unsigned end)
{
	static const enum column_type types[] = { [LABEL_TEXT] = TYPE_TEXT,
						  [LABEL_NUMBER] = TYPE_INTEGER,
						  [LABEL_THREAD] = TYPE_TEXT,
						  [LABEL_ADDRESS] = TYPE_ADDRESS };

	for (const struct label *label = table->weight->labels + first;
	     label < table->weight->labels + end; label++)
		add_column(table, label->name, types[label->type], label->help);
}

static void declare_spans(struct sql_tables *tables, const struct weight *weight)
{
	static const char *const units[] = { [UNIT_COUNT] = "a count",
					     [UNIT_NANOSECONDS] = "in nanoseconds",
					     [UNIT_BYTES] = "in bytes" };
	autofree char *name = xstrdup(weight->name);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';

	struct sql_table *table = schema_add_moments(tables, name, weight->help);
	bool is_waits = table->index == TABLE_WAITS;

	table->weight = weight;
	add_column(table, is_waits ? "duration" : "weight", TYPE_INTEGER, units[weight->unit]);
	add_labels(table, 0, labels_before_ends(table));
	add_column(table, "start_unobserved", TYPE_INTEGER,
		   "1 if it was under way when observation began");
	add_column(table, "end_unobserved", TYPE_INTEGER,
		   "1 if it was under way when observation ended");
	add_labels(table, labels_before_ends(table), weight->label_count);
	if (is_waits) {
		add_column(table, "waker_stack", TYPE_TEXT,
			   "the waker's as it did so; joins stacks and frames");
		add_column(table, "wake_time", TYPE_INTEGER, "of the wake-up, in nanoseconds");
	} else {
		add_column(table, "duration", TYPE_INTEGER, units[UNIT_NANOSECONDS]);
	}
}

void schema_declare(struct sql_tables *tables)
{
	weight_list others = weights_with_derived_views();

	for (size_t i = 0; i < FIXED_TABLE_COUNT; i++)
		if (i == TABLE_WAITS)
			declare_spans(tables, &every_wait);
		else
			declare(tables, &definitions[i]);
	if (tables->omits_source_lines) {
		tables->list.items[TABLE_SAMPLES]->columns.count = SAMPLE_SOURCE_FILE;
		tables->list.items[TABLE_FRAMES]->columns.count = FRAME_SOURCE_FILE;
	}
	vec_each(weight, &others)
		if (!tables->is_export || weight_is_exported(*weight, tables->exported_weight))
			declare_spans(tables, *weight);
	vec_free(&others);
}

struct sql_table *schema_add_moments(struct sql_tables *tables, const char *name,
				     const char *meaning)
{
	return declare(tables, &(struct definition){ name, meaning, COLUMNS(moments) });
}

const char *type_name(enum column_type type)
{
	static const char *const names[] = {
		[TYPE_INTEGER] = "INTEGER", [TYPE_UNSIGNED] = "UNSIGNED",
		[TYPE_ADDRESS] = "ADDRESS", [TYPE_REAL] = "REAL",
		[TYPE_TEXT] = "TEXT",
	};

	return names[type];
}
