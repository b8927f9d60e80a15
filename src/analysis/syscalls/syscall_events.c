#include "analysis/syscalls/syscall_events.h"

#include "analysis/syscalls/syscalls.h"
#include "base/text.h"

#define ENTRY_PREFIX "sys_enter"
#define EXIT_PREFIX "sys_exit"

static bool has_named_event(const struct header *header, const char *prefix, const char *name)
{
	autofree char *tracepoint = xasprintf("syscalls:%s_%s", prefix, name);

	return header_tracepoint(header, tracepoint);
}

static bool has_end(const struct header *header, const char *prefix, const char *name)
{
	autofree char *raw = xasprintf("raw_syscalls:%s", prefix);

	return header_tracepoint(header, raw) || (name && has_named_event(header, prefix, name));
}

bool syscall_is_recorded(const struct header *header, const char *name)
{
	return has_end(header, ENTRY_PREFIX, name) && has_end(header, EXIT_PREFIX, name);
}

/* An event that was asked for twice reports everything twice. */
static bool is_repeat(const struct header *header, const struct event *event)
{
	autofree char *name = xasprintf("%s:%s", event->format->system, event->format->name);

	return header_tracepoint(header, name) != event;
}

/* A field for each argument, then one named __ARGUMENT_val for each that has a string. */
static void plan_named_arguments(struct syscall_event *plan, const struct tp_format *format)
{
	const struct tp_field *end = format->fields + format->field_count;

	for (const struct tp_field *field = plan->first_argument;
	     field < end && field->storage == TP_IN_PLACE &&
	     plan->argument_count < SYSCALL_ARGUMENTS;
	     field++) {
		autofree char *name = xasprintf("__%s_val", field->name);

		plan->argument_size = plan->first_argument->size;
		plan->strings[plan->argument_count] = tp_format_field(format, name);
		plan->has_strings |= plan->strings[plan->argument_count++] != NULL;
	}
}

static void plan_raw_arguments(struct syscall_event *plan, const struct tp_format *format)
{
	plan->first_argument = tp_format_field(format, "args");
	if (plan->first_argument) {
		plan->argument_count = SYSCALL_ARGUMENTS;
		plan->argument_size = plan->first_argument->size / SYSCALL_ARGUMENTS;
	}
}

struct syscall_event syscall_event_from_format(const struct tp_format *format)
{
	struct syscall_event plan = { 0 };
	bool is_raw = !strcmp(format->system, "raw_syscalls");
	const char *entry = after_prefix(format->name, is_raw ? ENTRY_PREFIX : ENTRY_PREFIX "_");
	const char *exit = after_prefix(format->name, is_raw ? EXIT_PREFIX : EXIT_PREFIX "_");

	if ((!is_raw && strcmp(format->system, "syscalls") != 0) ||
	    format->field_count <= format->common_count)
		return plan;
	plan.source = is_raw ? SOURCE_RAW : SOURCE_NAMED;
	plan.name = is_raw ? NULL : entry ?: exit;
	plan.number = &format->fields[format->common_count];
	plan.result = tp_format_field(format, "ret");
	if (exit && plan.result)
		plan.side = SYSCALL_EXIT;
	if (!entry)
		return plan;
	plan.side = SYSCALL_ENTRY;
	plan.first_argument = plan.number + 1;
	(is_raw ? plan_raw_arguments : plan_named_arguments)(&plan, format);
	return plan;
}

struct syscall_event syscall_event_of(const struct header *header, const struct event *event)
{
	struct syscall_event plan = { 0 };

	if (event->format)
		plan = syscall_event_from_format(event->format);
	if (plan.side == NOT_A_SYSCALL || is_repeat(header, event))
		return (struct syscall_event){ 0 };
	plan.has_stacks = event_has_stacks(event);
	plan.is_timed_before_stack =
		plan.has_stacks && event->attr.config1 != ENTRY_TIMED_AFTER_STACK;
	plan.has_exit = plan.side == SYSCALL_ENTRY && has_end(header, EXIT_PREFIX, plan.name);
	return plan;
}

struct error *syscalls_check(const struct header *header)
{
	static const char cure[] = "record them with 'dwell trace record -g -- COMMAND'";
	bool has_any = false;

	vec_each(each, &header->events) {
		const struct event *event = *each;

		if (syscall_event_of(header, event).side == NOT_A_SYSCALL)
			continue;
		if (event_skips_occurrences(event))
			return error_new("%s holds only a sample of the system calls (-c or -F), "
					 "which cannot be paired; %s",
					 header->name, cure);
		if (!event_has(event, PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW))
			return error_new("%s lacks the threads, times or fields of its system "
					 "calls; %s",
					 header->name, cure);
		has_any = true;
	}
	return has_any ? NULL : error_new("%s holds no system calls; %s", header->name, cure);
}

bool syscalls_have_both_ends(const struct header *header)
{
	vec_each(event, &header->events)
		if (syscall_event_of(header, *event).has_exit)
			return true;
	return false;
}
