#include "analysis/schedule/schedule_events.h"

#include <ctype.h>

#include "base/text.h"
#include "format/core_events.h"
#include "tracepoint/printer.h"

static const struct {
	const char *name;
	enum schedule_role role;
	const char *other_pid, *value;
	enum thread_state state;
} tracepoints[] = {
	{ "sched:sched_switch", ROLE_SWITCH, "next_pid", "prev_state" },
	{ "sched:sched_waking", ROLE_WAKEUP, "pid" },
	{ "sched:sched_wakeup", ROLE_WAKEUP, "pid" },
	{ "sched:sched_wakeup_new", ROLE_WAKEUP, "pid" },
	{ "sched:sched_migrate_task", ROLE_MOVE, "pid", "dest_cpu" },
	{ "sched:sched_stat_runtime", ROLE_RUNTIME, "pid", "runtime" },
	{ "sched:sched_stat_sleep", ROLE_COUNTED_WAIT, "pid", "delay", STATE_ASLEEP },
	{ "sched:sched_stat_blocked", ROLE_COUNTED_WAIT, "pid", "delay", STATE_ON_IO },
	{ "sched:sched_stat_iowait", ROLE_COUNTED_WAIT, "pid", "delay", STATE_ON_IO },
	{ "sched:sched_stat_wait", ROLE_COUNTED_WAIT, "pid", "delay", STATE_RUNNABLE },
};

/* The bits have moved between kernels, so they are taken from how the recording prints them. */
static void learn_states(struct schedule_event *plan, const struct event *event)
{
	struct tp_printer *printer = tp_printer_compile(event->format);
	const struct tp_names *names = tp_printer_flags(printer, plan->value);

	plan->sleep_bits = 1;
	plan->io_bits = 2;
	memcpy(plan->state_letters, "SD", 2);
	for (size_t i = 0; names && i < names->count; i++) {
		const struct tp_name *state = &names->items[i];

		plan->sleep_bits |= state->value;
		if ((uint16_t)state->value && isalpha((unsigned char)*state->name))
			plan->state_letters[__builtin_ctzll(state->value)] = *state->name;
		if (!strcmp(state->name, "X") || !strcmp(state->name, "Z") ||
		    !strcmp(state->name, "x"))
			plan->dead_bits |= state->value;
		if (!strcmp(state->name, "N")) /* With D, how old kernels said "idle". */
			plan->idle_bits |= state->value;
	}
	tp_printer_free(printer);
}

static bool records_every_time(const struct event *event)
{
	return !event->attr.freq && event->attr.sample_period == 1;
}

static void plan_tracepoint(struct schedule_event *plan, const struct event *event)
{
	bool is_exit = event_is_tracepoint(event, "raw_syscalls:sys_exit") ||
		       starts_with(event->format->name, "sys_exit_");

	plan->role = is_exit ? ROLE_SYSCALL_EXIT : ROLE_SIGN;
	if (!event_has(event, PERF_SAMPLE_RAW) || !records_every_time(event))
		return;
	plan->own_pid = event_field(event, "common_pid");
	plan->flags = event_field(event, "common_flags");
	for (size_t i = 0; i < ARRAY_SIZE(tracepoints); i++) {
		if (!event_is_tracepoint(event, tracepoints[i].name))
			continue;
		plan->other_pid = event_field(event, tracepoints[i].other_pid);
		plan->value =
			tracepoints[i].value ? event_field(event, tracepoints[i].value) : NULL;
		plan->other_comm = event_field(event, "next_comm") ?: event_field(event, "comm");
		plan->priority = event_field(event, "prev_prio");
		plan->from_cpu = event_field(event, "orig_cpu");
		plan->state = tracepoints[i].state;
		plan->may_be_remote = event_is_tracepoint(event, "sched:sched_wakeup");
		if (plan->other_pid && (plan->value || !tracepoints[i].value))
			plan->role = tracepoints[i].role;
	}
	if (plan->role == ROLE_SWITCH)
		learn_states(plan, event);
}

static enum schedule_role role_of_counter(const struct header *header, const struct event *event)
{
	if (event->layout.is_off_cpu)
		return ROLE_OFF_CPU;
	if (event_counts_cycles(header, event))
		return ROLE_CPU_SAMPLE;
	if (event->attr.type != PERF_TYPE_SOFTWARE)
		return ROLE_SIGN;
	switch (event->attr.config) {
	case PERF_COUNT_SW_CPU_CLOCK:
	case PERF_COUNT_SW_TASK_CLOCK:
		return ROLE_CPU_SAMPLE;
	case PERF_COUNT_SW_CONTEXT_SWITCHES:
		return records_every_time(event) ? ROLE_SWITCH : ROLE_NONE;
	case PERF_COUNT_SW_CPU_MIGRATIONS:
		return records_every_time(event) ? ROLE_MIGRATION : ROLE_SIGN;
	default:
		return ROLE_SIGN;
	}
}

/* Where two events tell the same thing, it must count once. */
static bool repeats_another(const struct header *header, const struct schedule_events *events,
			    const struct event *event)
{
	const struct event *switches = header_tracepoint(header, "sched:sched_switch");

	switch (events->events[event->index].role) {
	case ROLE_SWITCH:
		return switches && switches != event &&
		       events->events[switches->index].role == ROLE_SWITCH;
	case ROLE_CPU_SAMPLE:
		return events->cpu_event &&
		       !events_differ_only_in_core(header, event, events->cpu_event);
	case ROLE_COUNTED_WAIT:
		return event_is_tracepoint(event, "sched:sched_stat_iowait") &&
		       header_tracepoint(header, "sched:sched_stat_blocked");
	default:
		return false;
	}
}

void schedule_events_init(struct schedule_events *events, const struct header *header)
{
	bool has_off_cpu_samples = false;

	*events = (struct schedule_events){ xcalloc(header->events.count,
						    sizeof(struct schedule_event)) };
	vec_each(entry, &header->events) {
		const struct event *event = *entry;
		struct schedule_event *plan = &events->events[event->index];

		if (!event_has(event, PERF_SAMPLE_TID | PERF_SAMPLE_TIME))
			continue;
		events->has_switch_records |= event->attr.context_switch;
		if (event->format)
			plan_tracepoint(plan, event);
		else
			plan->role = role_of_counter(header, event);
	}
	vec_each(event, &header->events) {
		struct schedule_event *plan = &events->events[(*event)->index];
		enum schedule_role *role = &plan->role;

		plan->is_echo =
			plan->may_be_remote && header_tracepoint(header, "sched:sched_waking");
		events->has_last_switches |= plan->dead_bits && plan->own_pid;
		if (repeats_another(header, events, *event))
			*role = ROLE_NONE;
		if (*role == ROLE_CPU_SAMPLE && !events->cpu_event)
			events->cpu_event = *event;
		events->has_wakeups |= *role == ROLE_WAKEUP;
		events->has_migrations |= *role == ROLE_MIGRATION;
		events->has_switch_samples |= *role == ROLE_SWITCH;
		events->has_runtimes |= *role == ROLE_RUNTIME;
		events->has_wait_samples |= *role == ROLE_COUNTED_WAIT || *role == ROLE_OFF_CPU;
		has_off_cpu_samples |= *role == ROLE_OFF_CPU;
	}
	/* Those have stacks, which switch records lack. */
	events->has_switch_records &= !has_off_cpu_samples || events->has_switch_samples;
}

struct schedule_events schedule_events_summary(const struct header *header)
{
	struct schedule_events events;

	schedule_events_init(&events, header);
	free(events.events);
	events.events = NULL;
	return events;
}

bool schedule_has_switches(const struct header *header)
{
	struct schedule_events events = schedule_events_summary(header);

	return follows_switches(&events);
}

bool schedule_has_wakeups(const struct header *header)
{
	return schedule_events_summary(header).has_wakeups;
}

const struct event *schedule_cpu_event(const struct header *header)
{
	return schedule_events_summary(header).cpu_event;
}

struct error *schedule_check(const struct header *header)
{
	struct schedule_events events = schedule_events_summary(header);

	if (follows_switches(&events) || events.has_wait_samples)
		return NULL;
	return error_new("%s does not show when threads waited; record that with 'dwell record "
			 "--off-cpu -- COMMAND'",
			 header->name);
}
