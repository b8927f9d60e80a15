#include "rewrite/record/snapshots.h"

#include <sys/utsname.h>

#include "base/text.h"
#include "capture/host_description.h"
#include "capture/side_records.h"
#include "format/context_records.h"
#include "unwind/architecture.h"

enum {
	OWED_PER_PASS = 32,
	MOST_USER_FRAMES = 1024,
};

static bool samples_switches(const struct live_event *event)
{
	if (event->tracepoint)
		return !strcmp(event->tracepoint, "sched:sched_switch");
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       event->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES;
}

static bool samples_calls(const struct live_event *event)
{
	return event->tracepoint && (starts_with(event->tracepoint, "raw_syscalls:") ||
				     starts_with(event->tracepoint, "syscalls:"));
}

/*
 * A call whose exit is filtered out would seem never to end. A live trace filters only those that
 * it does not show.
 */
static bool may_hide_exits(const struct recorded_events *events)
{
	vec_each(event, &events->sampling.all)
		if (samples_calls(event) && event->filter && strstr(event->tracepoint, ":sys_exit"))
			return !events->options->low_latency;
	return false;
}

/*
 * A snapshot holds what the recording's samples would have, and under --off-cpu what shows the
 * cause of the wait. False if nothing would read it.
 */
static bool choose_contents(struct snapshotter *self, const struct recorded_events *events)
{
	const struct record_options *options = events->options;
	struct thread_snapshot *snapshot = &self->latest;
	bool shows_waits = false, has_switch_samples = false;

	vec_each(event, &events->sampling.all) {
		const struct perf_event_attr *attr = &event->attr;
		bool has_chain = attr->sample_type & PERF_SAMPLE_CALLCHAIN;

		snapshot->wants_kernel_stack |= has_chain && !attr->exclude_callchain_kernel;
		snapshot->wants_user_stack |= (has_chain && !attr->exclude_callchain_user) ||
					      attr->sample_type & PERF_SAMPLE_STACK_USER;
		snapshot->wants_paths |= event_tells_descriptors(attr);
		shows_waits |= attr->context_switch;
		has_switch_samples |= samples_switches(event);
		self->keeps_calls |= samples_calls(event);
	}
	snapshot->wants_paths &= self->keeps_calls && !may_hide_exits(events);
	self->keeps_calls = (self->keeps_calls || options->off_cpu) && !may_hide_exits(events);
	self->stands_in_for_samples = options->off_cpu && !has_switch_samples &&
				      (snapshot->wants_user_stack || snapshot->wants_kernel_stack);
	/* Any user may read the function that waits, which tells a pipe from a socket. */
	snapshot->wants_kernel_stack |=
		self->stands_in_for_samples && !options->all_user && !options->user_stacks_only;
	return shows_waits || self->keeps_calls;
}

void snapshots_start(struct snapshotter *self, const struct recorded_events *events)
{
	const struct perf_event_attr *attr = &events->sampling.all.items->attr;
	const struct target *target = &events->target;
	struct utsname host;

	/* With -C, the end of a wait may be on a CPU that is left out. */
	if (target->kind == TARGET_CPUS || target->cpus.count < events->tracked.cpus.count ||
	    !choose_contents(self, events))
		return;
	self->reporter = events->options->reporter;
	uname(&host);
	self->latest.arch = arch_from_name(host.machine);
	self->sample_type = recorded_sample_type(events);
	self->latest.clock = attr->clockid;
	self->watched_since = recorded_time_now(events);
	vec_free(&self->owed);
	if (!attr->enable_on_exec)
		self->owed = target_threads_now(target);
}

bool snapshots_renew(struct snapshotter *self, const struct recorded_events *events)
{
	uint64_t now = recorded_time_now(events);

	if (!self->watched_since || self->owed.count || now - self->watched_since < NS_PER_SECOND)
		return false;
	self->watched_since = now;
	vec_free(&self->owed);
	self->owed = target_threads_now(&events->target);
	return true;
}

void snapshots_free(struct snapshotter *self)
{
	vec_free(&self->owed);
	thread_snapshot_free(&self->latest);
}

static struct unwind_result unwind_latest(struct snapshotter *self, uint32_t pid, uint64_t *ips)
{
	const struct thread_snapshot *snapshot = &self->latest;
	const struct unwind_architecture *machine =
		machine_for_arch(snapshot->is_32_bit ? arch_of_32_bit_processes(self->latest.arch)
						     : self->latest.arch);
	uint64_t registers[2];
	struct unwind_input input = { .arch = self->latest.arch,
				      .is_32_bit = snapshot->is_32_bit,
				      .registers = { (const uint8_t *)registers },
				      .stack = outbuf_bytes(&snapshot->stack) };

	if (!snapshot->wants_user_stack)
		return (struct unwind_result){ .end = STACK_WHOLE };
	if (!snapshot->pc)
		return (struct unwind_result){ .end = STACK_CUT_NO_MEMORY };
	if (!machine || !self->unwinder.unwind) {
		ips[0] = snapshot->pc;
		return (struct unwind_result){ 1, STACK_CUT_NO_RULE };
	}
	for (size_t bit = 0; bit < machine->sampled.size; bit++) {
		uint8_t number = machine->sampled.data[bit];

		if (number != machine->sp && number != machine->pc)
			continue;
		input.register_mask |= UINT64_C(1) << bit;
		registers[input.registers.count++] =
			number == machine->sp ? snapshot->sp : snapshot->pc;
	}
	return self->unwinder.unwind(self->unwinder.self, pid, &input, ips, MOST_USER_FRAMES);
}

static void tell_of_refusal(struct snapshotter *self)
{
	if (!self->has_told_of_refusal)
		report_warning(self->reporter,
			       "the calls and stacks of blocked threads cannot be read: that needs "
			       "CAP_SYS_PTRACE or 'sysctl kernel.yama.ptrace_scope=0'");
	self->has_told_of_refusal = true;
}

bool snapshots_take(struct snapshotter *self, uint32_t pid, uint32_t tid, struct outbuf *records)
{
	struct thread_snapshot *snapshot = &self->latest;
	scoped(outbuf_free) struct outbuf record = { 0 };
	uint64_t ips[MOST_USER_FRAMES];

	if (!thread_snapshot_take(snapshot, (pid_t)tid))
		return false;
	if (snapshot->was_refused)
		tell_of_refusal(self);

	struct unwind_result user = unwind_latest(self, pid, ips);
	const struct snapshot_head head = {
		{ { PERF_RECORD_READ, MISC_SNAPSHOT | MISC_STATE },
		  pid,
		  tid,
		  .version = SNAPSHOT_VERSION,
		  .scope = STATE_OF_WAIT },
		{ self->watched_since,
		  self->keeps_calls ? snapshot->call : (struct blocked_call){ SNAPSHOT_NO_CALL },
		  (uint16_t)snapshot->state, (uint16_t)user.end, (uint32_t)user.depth },
	};

	out_bytes(&record, &head, sizeof(head));
	out_bytes(&record, ips, user.depth * sizeof(*ips));
	out_bytes(&record, snapshot->paths.data, snapshot->paths.size);
	out_text(&record, outbuf_string(&snapshot->kernel_frames));
	out_repeat(&record, 0, (ptrdiff_t)(sizeof(*ips) - record.size % sizeof(*ips)));
	side_record(records, record.data, record.size, NULL, self->sample_type,
		    &(struct trailer){ pid, tid, .time = snapshot->time });
	return true;
}

/* A thread that is running will leave a sample when it next blocks. */
void snapshots_take_owed(struct snapshotter *self, struct outbuf *records)
{
	size_t count = MIN(self->owed.count, OWED_PER_PASS);
	struct target_thread *threads = self->owed.items;

	if (!count)
		return;
	for (size_t i = 0; i < count; i++)
		snapshots_take(self, (uint32_t)threads[i].pid, (uint32_t)threads[i].tid, records);
	self->owed.count -= count;
	memmove(threads, threads + count, self->owed.count * sizeof(*threads));
}
