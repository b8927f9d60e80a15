/*
 * The probes that are defined in tracefs. A definition is inert until a perf event is opened on it.
 * The lists are shared by the whole machine, so they are only ever appended to: truncating one
 * would delete everybody's probes.
 */
#pragma once

#include "base/error.h"
#include "capture/kernel_files.h"

enum probe_list {
	USER_PROBES,   /* uprobe_events */
	KERNEL_PROBES, /* kprobe_events */
};

struct uprobe_definition {
	const char *group, *event;
	const char *path; /* may hold spaces; the kernel then lists it as /proc/self/fd/N */
	uint64_t offset;
	uint64_t semaphore; /* its offset in the file; or 0 */
	bool is_return;
	const char *arguments; /* in the kernel's syntax; or NULL */
};

/* Fails, naming the cure, if this kernel has no such probes or this user may not define them. */
struct error *probes_check(enum probe_list list);
/* A second definition of an event adds a site to it, and must have the same arguments' names. */
struct error *uprobe_define(const struct uprobe_definition *definition);
/* One line in the kernel's syntax. An error has the kernel's errno and its reason, if it gave one.
 */
struct error *probe_define(enum probe_list list, const char *line);
/* With all its sites. The code is EBUSY while it is open, and ENOENT if there is none. */
struct error *probe_remove(enum probe_list list, const char *group, const char *event);
/* Appends a line for each site, such as "p:GROUP/EVENT /bin/sh:0x0000000000001040 a=%di". */
struct error *probes_read(enum probe_list list, name_list *lines);
