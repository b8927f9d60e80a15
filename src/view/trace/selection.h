/* The system calls that -e chooses. All zeros chooses every one. */
#pragma once

#include "arch/arch.h"
#include "base/error.h"
#include "base/vec.h"
#include "format/event.h"

struct syscall_selection {
	VEC(char *) included, excluded; /* globs */
	VEC(char *) events;		/* those that name tracepoints instead, as "sched:*" does */
};

/* Takes "read,open*"; a '!' excludes the item that it starts and those after it. */
void selection_add(struct syscall_selection *selection, const char *list);
/* Fails if an item matches no call of the architecture, which is most likely a slip. */
struct error *selection_check(const struct syscall_selection *selection, enum arch arch);
bool selection_has_call(const struct syscall_selection *selection, const char *name);
bool selection_has_event(const struct syscall_selection *selection, const struct event *event);
/* Of one of a selection's `events`. */
bool pattern_names_event(const char *pattern, const struct event *event);
/* False if it names only tracepoints. */
bool selection_has_calls(const struct syscall_selection *selection);
void selection_free(struct syscall_selection *selection);
