/*
 * The probes and events of --calls.
 *
 * The probes are defined in tracefs, since the uprobe PMU reads its path again from the address
 * space of each task that inherits an event. They are only ever opened on the watched tasks, so
 * the kernel plants them in no other process.
 *
 * The kernel waits out several grace periods for each tracepoint that it lets go of. So all sites
 * with the same fields share one, and the event of a role and a function filters its own by a tag.
 */
#pragma once

#include "capture/events.h"
#include "capture/kernel_files.h"
#include "rewrite/record/probe_group.h"
#include "rewrite/record/record.h"

/* All zeros is none. */
struct call_probes {
	struct probe_group group;
	struct event_list events; /* for the recorder to take over */
	name_list layouts;	  /* the fields of each tracepoint, in the kernel's syntax */
};

/* Finds and defines them for `options->calls`, if any. Close them even if this fails. */
struct error *call_probes_define(struct call_probes *probes, const struct record_options *options,
				 const struct target *target);
/* After the events that were taken over are closed. */
void call_probes_close(struct call_probes *probes);
