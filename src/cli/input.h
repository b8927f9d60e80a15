/* The options that every command that reads a recording shares. */
#pragma once

#include "cli/options.h"
#include "pipeline/pipeline.h"

#define DEFAULT_RECORDING "perf.data"

struct input_options {
	struct pipeline_options pipeline;
	bool quiet;
	bool dumps_first; /* see dump_first() */
};

/* For the options below; the target is a struct symbol_options. */
struct error *input_use_servers(void *target, const char *urls);
struct error *input_avoid_servers(void *target, const char *value);
struct error *input_set_symfs(void *target, const char *value);
/* For a flag that asks for what dwell does anyway. Its opposite stays an error. */
struct error *input_keep_default(void *target, const char *value);
/* Their target is a const char *, which an option that is given again adds to. */
struct error *input_add_expression(void *target, const char *expression);
struct error *input_add_list(void *target, const char *list);

/* clang-format off */
#define RECORDING_OPTION(options) \
	OPTION_HEADING("Input"), \
	OPTION_STRING('i', "input", "FILE", &(options)->pipeline.input.path, \
		      "the recording; - or a pipe is standard input (default: perf.data)")

#define INPUT_OPTIONS(options) \
	RECORDING_OPTION(options), \
	READING_OPTIONS(options)

#define READING_OPTIONS(options) \
	OPTION_FLAG('f', "force", &(options)->pipeline.input.force, \
		    "read files that belong to another user"), \
	OPTION_CALL(0, "symfs", VALUE_REQUIRED, "DIR", input_set_symfs, \
		    &(options)->pipeline.symbols.symfs, \
		    "look for binaries under DIR, and nowhere else"), \
	OPTION_STRING(0, "kallsyms", "FILE", &(options)->pipeline.symbols.kallsyms, \
		      "take kernel symbols from this copy of /proc/kallsyms"), \
	OPTION_STRING(0, "vmlinux", "FILE", &(options)->pipeline.symbols.vmlinux, \
		      "take kernel symbols from this kernel image"), \
	OPTION_FLAG(0, "ignore-vmlinux", &(options)->pipeline.symbols.ignores_vmlinux, \
		    "use no kernel image, even if there is one"), \
	OPTION_CALL(0, "debuginfod", VALUE_ATTACHED, "URLS", input_use_servers, \
		    &(options)->pipeline.symbols, \
		    "ask these servers, or DEBUGINFOD_URLS, even for the kernel's lines"), \
	OPTION_CALL(0, "no-debuginfod", VALUE_NONE, NULL, input_avoid_servers, \
		    &(options)->pipeline.symbols, "ask no server for debug files"), \
	OPTION_FLAG(0, "no-demangle", &(options)->pipeline.symbols.keep_mangled, \
		    "leave C++ and Rust names mangled"), \
	OPTION_CALL(0, "demangle-kernel", VALUE_NONE, NULL, input_keep_default, NULL, \
		    "demangle the kernel's names too, as is the default"), \
	OPTION_TUNING(0, "addr2line", VALUE_REQUIRED), \
	OPTION_TUNING(0, "unwind-style", VALUE_REQUIRED), \
	OPTION_UNSIGNED(0, "jobs", "N", &(options)->pipeline.jobs, \
			"threads to use (default: one for each CPU)"), \
	OPTION_FLAG('q', "quiet", &(options)->quiet, "show no warnings and no progress")

#define INLINE_OPTION(options) \
	OPTION_FLAG(0, "no-inline", &(options)->pipeline.no_inlines, \
		    "leave inlined calls out of unwound stacks")

#define STACK_OPTIONS(options) \
	OPTION_UNSIGNED(0, "max-stack", "N", &(options)->pipeline.max_stack, \
			"keep the innermost N frames of each stack"), \
	INLINE_OPTION(options)

#define TIME_OPTION(options) \
	OPTION_STRING(0, "time", "RANGES", &(options)->pipeline.filter.time, \
		      "START,STOP in seconds, or shares such as 10%/2 and 0%-10%")

#define STACK_AND_THREAD_OPTIONS(options) \
	OPTION_CALL(0, "focus", VALUE_REQUIRED, "REGEX", input_add_expression, \
		    &(options)->pipeline.filter.focus, \
		    "keep stacks in which a function or file matches"), \
	OPTION_CALL(0, "ignore", VALUE_REQUIRED, "REGEX", input_add_expression, \
		    &(options)->pipeline.filter.ignore, "leave out stacks in which one does"), \
	OPTION_CALL(0, "exclude-comms", VALUE_REQUIRED, "LIST", input_add_list, \
		    &(options)->pipeline.filter.excluded_comms, "leave out threads of these names"), \
	OPTION_CALL(0, "exclude-pids", VALUE_REQUIRED, "LIST", input_add_list, \
		    &(options)->pipeline.filter.excluded_pids, "leave out these processes"), \
	OPTION_CALL(0, "exclude-tids", VALUE_REQUIRED, "LIST", input_add_list, \
		    &(options)->pipeline.filter.excluded_tids, "leave out these threads")

#define NOISE_OPTIONS(options) \
	STACK_AND_THREAD_OPTIONS(options), \
	OPTION_STRING(0, "longer-than", "TIME", &(options)->pipeline.filter.longer_than, \
		      "keep waits, calls and runs of at least this, such as 10ms")

#define DURING_OPTIONS(options) \
	OPTION_STRING(0, "during", "FUNC", &(options)->pipeline.filter.during, \
		      "keep the time inside calls that 'record --calls FUNC' timed"), \
	OPTION_STRING(0, "slower-than", "LIMIT", &(options)->pipeline.filter.slower_than, \
		      "only calls that took longer than this, such as 30ms or p99"), \
	OPTION_STRING(0, "faster-than", "LIMIT", &(options)->pipeline.filter.faster_than, \
		      "only calls that took no longer than this")

#define SWITCH_OPTIONS(filter) \
	OPTION_STRING(0, "switch-on", "EVENT", &(filter)->switch_on, \
		      "keep only what follows a sample of this event"), \
	OPTION_STRING(0, "switch-off", "EVENT", &(filter)->switch_off, \
		      "leave out what follows one, until the next of --switch-on"), \
	OPTION_FLAG(0, "show-on-off-events", &(filter)->shows_switch_events, \
		    "keep the samples that switch on and off too")

#define FILTER_OPTIONS(options) \
	OPTION_HEADING("Filters (a LIST is comma-separated, or file://PATH with one a line)"), \
	TIME_OPTION(options), \
	SWITCH_OPTIONS(&(options)->pipeline.filter), \
	OPTION_STRING('C', "cpu", "LIST", &(options)->pipeline.filter.cpus, "CPUs, such as 0,2-3"), \
	OPTION_STRING('c', "comms", "LIST", &(options)->pipeline.filter.comms, "thread names"), \
	OPTION_STRING(0, "pid", "LIST", &(options)->pipeline.filter.pids, "processes"), \
	OPTION_STRING(0, "tid", "LIST", &(options)->pipeline.filter.tids, "threads"), \
	OPTION_STRING('d', "dsos", "LIST", &(options)->pipeline.filter.dsos, "binaries"), \
	OPTION_STRING('S', "symbols", "LIST", &(options)->pipeline.filter.symbols, "functions"), \
	NOISE_OPTIONS(options), \
	DURING_OPTIONS(options)
/* clang-format on */

/*
 * Opens the recording that the options name: with no -i, a pipe on standard input or else
 * perf.data. Where a command's own letter is one of those above, the earlier row wins.
 * Warnings go to the terminal unless the options name a reporter.
 */
struct error *input_open(struct input_options *options, struct session **session);
