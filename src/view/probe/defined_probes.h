/* The sites that tracefs lists, each split into its parts. */
#pragma once

#include "base/outbuf.h"
#include "capture/probe_definitions.h"

struct defined_probe {
	enum probe_list list;
	bool is_return;
	const char *group, *event;
	char *place;	       /* "/bin/sh:0x1040" or "vfs_read+4" */
	const char *arguments; /* "a=%di b=%si", or "" */
};

/* All zeros is an empty one. The kernel's come first, and each kind is sorted. */
struct defined_probes {
	VEC(struct defined_probe) sites;
	name_list lines;
};

/* A kernel that lacks one kind of probe has none of it. Free the result either way. */
struct error *defined_probes_read(struct defined_probes *probes);
void defined_probes_free(struct defined_probes *probes);
/* Starts a line of perf's lists, up to "(on ". */
void out_probe_heading(struct outbuf *out, const char *group, const char *event);
