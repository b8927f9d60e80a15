/* The options of `record` for a series of files and for the flight recorder. */
#pragma once

#include "cli/options.h"
#include "rewrite/record/record.h"

/* Until record_series_settle(), the triggers lie among the events, where --filter finds them. */
struct series_arguments {
	struct record_options *options;
	VEC(bool) is_trigger; /* by the event's index; it may be shorter */
};

struct error *option_keep_last(void *target, const char *value);     /* struct series_options */
struct error *option_switch_output(void *target, const char *value); /* struct series_options */
struct error *option_add_trigger(void *target, const char *value);   /* struct series_arguments */
struct error *option_trigger_time(void *target, const char *value);  /* struct series_options */

/* clang-format off */
/* Takes a struct series_arguments whose `options` is set. */
#define SERIES_OPTIONS(arguments) \
	OPTION_HEADING("The recent past, and series of files"), \
	OPTION_CALL(0, "keep-last", VALUE_REQUIRED, "LIMIT", option_keep_last, \
		    &(arguments)->options->series, \
		    "hold only this much, such as 10s or 64M, and write it\n" \
		    "on SIGUSR2, at a trigger and at the end"), \
	OPTION_FLAG(0, "overwrite", &(arguments)->options->series.overwrite, \
		    "hold only as much as the buffers of -m would"), \
	OPTION_CALL(0, "switch-output", VALUE_ATTACHED, "WHEN", option_switch_output, \
		    &(arguments)->options->series, \
		    "start a new file: signal (the default; SIGUSR2), or\n" \
		    "after a size or a time, such as 100M or 30s"), \
	OPTION_CALL(0, "switch-output-event", VALUE_REQUIRED, "EVENTS", option_add_trigger, \
		    arguments, "write a file when one happens; --filter narrows it"), \
	OPTION_CALL(0, "slower-than", VALUE_REQUIRED, "TIME", option_trigger_time, \
		    &(arguments)->options->series, \
		    "with --keep-last and --calls, write a file only around\n" \
		    "a call that takes longer, such as 50ms; implies --off-cpu"), \
	OPTION_UNSIGNED(0, "switch-max-files", "N", &(arguments)->options->series.most_files, \
			"keep only the newest N files"), \
	OPTION_FLAG(0, "timestamp-filename", &(arguments)->options->series.stamps_last_file, \
		    "put the time at the end of the file's name")
/* clang-format on */

/* After the options are parsed. */
struct error *record_series_settle(struct series_arguments *arguments, bool is_quiet);
void series_arguments_free(struct series_arguments *arguments);
/* perf's line for a file that has the time in its name. */
void out_dump_line(struct outbuf *out, const char *path);
