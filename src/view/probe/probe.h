/*
 * The actions of `dwell probe`, with the text that perf prints for them. Definitions are added all
 * or none. Filters are those of analysis/probes/name_filter.h, already checked.
 */
#pragma once

#include "analysis/probes/probe_plan.h"
#include "base/outbuf.h"

struct probe_addition {
	struct probe_target target;
	enum {
		PROBES_ADDED,
		PROBES_REHEARSED, /* the text says that they were added */
		PROBES_PRINTED,	  /* in the kernel's syntax, with no look at tracefs */
	} action;
	bool renames_duplicates;
};

struct error *probes_add(const string_list *definitions, const struct probe_addition *addition,
			 const struct reporter *reporter, struct outbuf *out);
struct error *probes_delete(const char *filter, bool is_dry_run, struct outbuf *out);
struct error *probes_list(const char *filter, struct outbuf *out);
struct error *probes_list_functions(const struct probe_target *target, const char *filter,
				    bool demangles, struct outbuf *out);
/* `range` is FUNC[@FILE][:LINES] or FILE[:LINES]. `folder` has the sources, or is NULL. */
struct error *probes_show_lines(const struct probe_target *target, const char *range,
				const char *folder, struct outbuf *out);
struct error *probes_show_variables(const struct probe_target *target, const char *point,
				    const char *filter, bool with_globals, struct outbuf *out);
