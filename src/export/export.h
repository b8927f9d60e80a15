/* What the formats of `data convert` share. */
#pragma once

#include "model/session.h"

struct export_options {
	const char *path;
	const char *weight; /* or NULL for the format's default */
	bool replaces;	    /* --force: the path may exist */
	bool all_records;   /* --all */
	bool wall_clock;    /* --tod */
	bool symbols;
	bool arguments;	   /* those of programs, which are otherwise left out */
	bool source_lines; /* in tables */
	bool no_inlines;
};

/* For the closing line. */
struct export_totals {
	uint64_t bytes, samples, other_records;
};

/* Runs the session's pipeline. The output appears at the path whole or not at all. */
typedef struct error *export_function(struct session *session, const struct export_options *options,
				      struct export_totals *totals);

export_function export_ctf, export_pprof, export_json, export_trace_json;
