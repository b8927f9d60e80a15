/* The flags of `report` that choose what it is about: records, tasks, branches or memory. */
#pragma once

#include "cli/annotation_options.h"
#include "cli/dump.h"

struct report_modes {
	bool dump, tasks, mmaps;
	bool branches, branch_history, total_cycles, memory;
	struct annotate_options annotate; /* for the browser */
};

/* clang-format off */
#define REPORT_MODE_OPTIONS(modes, options) \
	OPTION_HEADING("Records and tasks, instead of tables"), \
	DUMP_OPTION(&(modes)->dump), \
	OPTION_FLAG(0, "disable-order", &(options)->pipeline.input.file_order, \
		    "take records as they lie in the file, not by time"), \
	OPTION_FLAG(0, "tasks", &(modes)->tasks, "the threads, each under its parent"), \
	OPTION_FLAG(0, "mmaps", &(modes)->mmaps, "those, with each process's maps"), \
	OPTION_HEADING("Branches (from 'record -b') and memory (from 'record -d')"), \
	OPTION_FLAG('b', "branch-stack", &(modes)->branches, \
		    "a row for each branch that was taken"), \
	OPTION_FLAG(0, "branch-history", &(modes)->branch_history, \
		    "call graphs of the branches that led to each line"), \
	OPTION_FLAG(0, "total-cycles", &(modes)->total_cycles, \
		    "the cycles of each block of code between two branches"), \
	OPTION_FLAG(0, "mem-mode", &(modes)->memory, \
		    "accesses by latency, with their data and cache level"), \
	OPTION_HEADING("Annotation, in the browser"), \
	ANNOTATION_OPTIONS(&(modes)->annotate)
/* clang-format on */

/* After parsing, and before any other check: gives `report` the weight and defaults of its mode. */
struct error *report_modes_settle(const struct report_modes *modes, struct report_options *report);
/* The flag whose text report_modes_print() gives instead of tables; or NULL. */
const char *report_modes_text(const struct report_modes *modes);
struct error *report_modes_print(const struct report_modes *modes, struct session *session,
				 const struct report_options *report, const struct sink *sink);
