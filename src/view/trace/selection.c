#include "view/trace/selection.h"

#include <fnmatch.h>

#include "arch/syscalls.h"
#include "base/compare.h"
#include "base/text.h"

#define NAMELESS_PREFIX "syscall_"

void selection_add(struct syscall_selection *selection, const char *list)
{
	bool is_excluded = false;

	selection->latest_events = selection->events.count;
	for (const char *at = list;; at++) {
		is_excluded |= *at == '!';
		at += *at == '!';

		size_t length = strcspn(at, ",");
		char *item = xstrndup(at, length);

		if (strchr(item, ':') && !is_excluded)
			vec_push(&selection->events, item);
		else if (is_excluded)
			vec_push(&selection->excluded, item);
		else
			vec_push(&selection->included, item);
		at += length;
		if (!*at)
			return;
	}
}

struct error *selection_add_filter(struct syscall_selection *selection, const char *filter)
{
	if (selection->latest_events == selection->events.count)
		return error_new("it must follow the -e of a tracepoint, such as "
				 "syscalls:sys_enter_write");
	vec_push(&selection->filters,
		 (struct tracepoint_filter){ selection->latest_events, selection->events.count,
					     filter });
	return NULL;
}

static bool matches_a_call(const char *pattern, const struct syscall_table *table)
{
	for (uint32_t number = 0; number < table->count; number++) {
		const struct syscall_signature *call = syscall_by_number(table, number);

		if (call && !fnmatch(pattern, call->name, 0))
			return true;
	}
	return syscall_number(table, pattern) >= 0;
}

static struct error *check_pattern(const char *pattern, enum arch arch)
{
	if (arch == ARCH_UNKNOWN || starts_with(pattern, NAMELESS_PREFIX) ||
	    matches_a_call(pattern, arch_syscalls(arch, false)) ||
	    matches_a_call(pattern, arch_syscalls(arch, true)))
		return NULL;
	return error_new(
		"-e: no system call of this architecture is named '%s'; try a glob such as "
		"'open*', or a number as in 'syscall_999'",
		pattern);
}

struct error *selection_check(const struct syscall_selection *selection, enum arch arch)
{
	vec_each(pattern, &selection->included)
		TRY(check_pattern(*pattern, arch));
	vec_each(pattern, &selection->excluded)
		TRY(check_pattern(*pattern, arch));
	return NULL;
}

bool selection_has_calls(const struct syscall_selection *selection)
{
	if (selection->insists_on_calls || selection->refuses_calls)
		return !selection->refuses_calls;
	return selection->included.count || selection->excluded.count ||
	       !(selection->events.count || selection->major_faults || selection->minor_faults);
}

bool selection_has_faults(const struct syscall_selection *selection, const struct event *event)
{
	return (selection->major_faults &&
		event_is_software(event, PERF_COUNT_SW_PAGE_FAULTS_MAJ)) ||
	       (selection->minor_faults && event_is_software(event, PERF_COUNT_SW_PAGE_FAULTS_MIN));
}

bool selection_has_call(const struct syscall_selection *selection, const char *name)
{
	if (selection->refuses_calls || matches_any((const char *const *)selection->excluded.items,
						    selection->excluded.count, name))
		return false;
	if (!selection->included.count)
		return selection_has_calls(selection);
	return matches_any((const char *const *)selection->included.items,
			   selection->included.count, name);
}

bool pattern_names_event(const char *pattern, const struct event *event)
{
	if (!event->format)
		return false;

	/* Terms and modifiers may follow the name. */
	const char *name = strchr(pattern, ':') + 1;
	autofree char *bare = xstrndup(pattern, (size_t)(name - pattern) + strcspn(name, "/:"));
	autofree char *tracepoint = xasprintf("%s:%s", event->format->system, event->format->name);

	return !fnmatch(bare, tracepoint, 0) || !fnmatch(pattern, event->name, 0);
}

bool selection_has_event(const struct syscall_selection *selection, const struct event *event)
{
	vec_each(pattern, &selection->events)
		if (pattern_names_event(*pattern, event))
			return true;
	return selection_has_faults(selection, event);
}

void selection_free(struct syscall_selection *selection)
{
	vec_each(item, &selection->included)
		free(*item);
	vec_each(item, &selection->excluded)
		free(*item);
	vec_each(item, &selection->events)
		free(*item);
	vec_free(&selection->included);
	vec_free(&selection->excluded);
	vec_free(&selection->events);
	vec_free(&selection->filters);
}
