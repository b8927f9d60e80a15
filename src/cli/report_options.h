/* The options that `report`, `diff` and `annotate` share. */
#pragma once

#include "cli/input.h"
#include "view/report/options.h"

struct error *option_set_percentage(void *target, const char *value); /* bool: is it relative? */
struct error *option_set_separator(void *target, const char *value);  /* const char * */
struct error *option_set_page(void *target, const char *value);	      /* const char * */
struct error *option_set_widths(void *target, const char *value);     /* const char * */
/* The target of these three is an enum yes_no_default. */
struct error *option_set_yes(void *target, const char *value);
struct error *option_set_no(void *target, const char *value);
struct error *option_set_colour(void *target, const char *value);
/* The help for --weight, which lasts until `help` changes. */
const char *describe_weights(struct outbuf *help);

/* clang-format off */
#define ROW_OPTIONS(options, help) \
	OPTION_STRING(0, "weight", "WEIGHT", &(options)->weight, describe_weights(help)), \
	OPTION_STRING('s', "sort", "KEYS", &(options)->sort, \
		      "what makes a row; +KEYS adds to the default:\n" \
		      "comm, pid, tid, tgid, cpu, dso, sym, own_sym, user_sym,\n" \
		      "symoff, srcline, srcfile, parent, time, parallelism, cgroup,\n" \
		      "socket, addr, symbol_size, comm_nodigit, event, trace,\n" \
		      "trace_fields, [EVENT.]FIELD and\n" \
		      "the weight's labels, each by its name or all as 'labels'"), \
	OPTION_STRING(0, "event", "NAME", &(options)->event, "only this event"), \
	OPTION_CALL(0, "percentage", VALUE_REQUIRED, "BASE", option_set_percentage, \
		    &(options)->is_relative, \
		    "absolute (default), or relative to what the filters leave")

/* Those of `report` and `top`, whose letters for --fields differ. */
#define TABLE_OPTIONS(options, fields_letter) \
	OPTION_STRING(fields_letter, "fields", "LIST", &(options)->fields, \
		      "the columns, in order; +LIST adds to the default: any sort\n" \
		      "key, overhead, overhead_children, overhead_sys, overhead_us,\n" \
		      "latency, latency_children, sample and period"), \
	OPTION_FLAG('H', "hierarchy", &(options)->is_hierarchy, \
		    "nest the rows, with a level for each key"), \
	OPTION_CALL('w', "column-widths", VALUE_REQUIRED, "LIST", option_set_widths, \
		    &(options)->widths, "fix the columns' widths; 0 leaves one as it is"), \
	OPTION_UNSIGNED(0, "group-sort-idx", "N", &(options)->leading_event, \
			"order a group's rows by this event of it, from 0"), \
	OPTION_FLAG(0, "raw-trace", &(options)->is_raw_trace, \
		    "show tracepoints' fields without their print format"), \
	OPTION_STRING(0, "ignore-callees", "REGEX", &(options)->refinement.ignored_callees, \
		      "charge to these functions all that they call")

#define MODULES_OPTION \
	OPTION_CALL('m', "modules", VALUE_NONE, NULL, input_keep_default, NULL, \
		    "read the symbols of kernel modules, as is the default")

#define COLUMN_OPTIONS(options) \
	OPTION_CALL('t', "field-separator", VALUE_REQUIRED, "TEXT", option_set_separator, \
		    &(options)->separator, "put this between columns"), \
	OPTION_FLAG(0, "full-source-path", &(options)->full_paths, \
		    "name source files by their whole path")
/* clang-format on */
