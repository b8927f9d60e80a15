/* The system calls that -e chooses. All zeros chooses every one. */
#pragma once

#include "arch/arch.h"
#include "base/error.h"
#include "base/vec.h"
#include "format/event.h"

struct tracepoint_filter {
	size_t first, end; /* among a selection's `events` */
	const char *text;
};

struct syscall_selection {
	VEC(char *) included, excluded; /* globs */
	VEC(char *) events;		/* those that name tracepoints instead, as "sched:*" does */
	size_t latest_events;		/* where those of the last list start */
	VEC(struct tracepoint_filter) filters;
	bool major_faults, minor_faults;
	bool run_times; /* --sched */
	/* Unless one is set, there are calls if any is named or no other event is. */
	bool insists_on_calls, refuses_calls;
};

/* Takes "read,open*"; a '!' excludes the item that it starts and those after it. */
void selection_add(struct syscall_selection *selection, const char *list);
/* Narrows the tracepoints of the last list by a filter in the kernel's syntax. */
struct error *selection_add_filter(struct syscall_selection *selection, const char *filter);
/* Fails if an item matches no call of the architecture, which is most likely a slip. */
struct error *selection_check(const struct syscall_selection *selection, enum arch arch);
bool selection_has_call(const struct syscall_selection *selection, const char *name);
bool selection_has_event(const struct syscall_selection *selection, const struct event *event);
/* Of one of a selection's `events`. */
bool pattern_names_event(const char *pattern, const struct event *event);
bool selection_has_faults(const struct syscall_selection *selection, const struct event *event);
/* False if it names only tracepoints or faults. */
bool selection_has_calls(const struct syscall_selection *selection);
void selection_free(struct syscall_selection *selection);
