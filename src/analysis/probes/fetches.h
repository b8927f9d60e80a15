/*
 * A probe's arguments in the kernel's syntax, such as "count=-20(%bp):s32". A fetch reads the true
 * value when the probe is hit, or it is not made.
 */
#pragma once

#include "analysis/probes/probe_request.h"
#include "analysis/probes/source_places.h"
#include "base/outbuf.h"
#include "base/reporter.h"

struct fetch_site {
	struct probed_source *source;
	struct source_place place;
	bool is_kernel;
	uint64_t link_bias; /* the place's address less its offset in the file */
};

/*
 * Appends " NAME=FETCH:TYPE" for a variable, or for each of "$params". The error's code is EAGAIN
 * if the function's prologue has yet to store the variable.
 */
struct error *fetch_variable(struct fetch_site *site, const struct probe_argument *argument,
			     bool may_use_convention, struct outbuf *out);
typedef VEC(Dwarf_Die) variable_list;

/* Adds the variables that a probe at the site could name: its own, or those of its source file. */
void fetchable_variables(struct fetch_site *site, bool of_file, variable_list *variables);
/* Appends " arg1=FETCH:TYPE" and so on, and warns of those that the kernel cannot fetch. */
void fetch_marker_arguments(enum arch arch, const struct file_marker *marker,
			    const struct reporter *reporter, struct outbuf *out);
