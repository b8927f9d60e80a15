#include "rewrite/record/probe_cost.h"

#include <link.h>
#include <unistd.h>

#include "base/text.h"
#include "capture/probe_definitions.h"
#include "format/call_events.h"

enum {
	LEAST_HITS = 2000,
	LEAST_HITS_A_SECOND = 4000,
	DISTORTING_PERCENT = 5, /* of the watched tasks' CPU time */
	ROUNDS = 5,
	HITS_A_ROUND = 40,
};

/* In nanoseconds. The kernel emulates a push or a marker's nop, but steps through a return. */
struct hit_costs {
	uint64_t emulated, stepped;
};

struct function_hits {
	const char *name;
	uint64_t calls, emulated, stepped;
};

static __attribute__((noinline)) void starts_with_push(void)
{
	__asm__ volatile("" : : "r"(__builtin_frame_address(0)));
}

static __attribute__((noinline)) void starts_with_return(void)
{
	__asm__ volatile("");
}

struct own_code {
	uintptr_t address;
	struct uprobe_definition *probe;
};

static int locate(struct dl_phdr_info *file, size_t size, void *context)
{
	struct own_code *code = context;

	for (size_t i = 0; i < file->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &file->dlpi_phdr[i];
		uintptr_t within = code->address - file->dlpi_addr - segment->p_vaddr;

		if (segment->p_type != PT_LOAD || within >= segment->p_filesz)
			continue;
		code->probe->path = *file->dlpi_name ? file->dlpi_name : "/proc/self/exe";
		code->probe->offset = segment->p_offset + within;
		return 1;
	}
	return 0;
}

static struct error *probe_own(const char *group, void (*function)(void))
{
	struct uprobe_definition probe = { .group = group, .event = "yardstick" };

	if (!dl_iterate_phdr(locate, &(struct own_code){ (uintptr_t)function, &probe }))
		return error_new("dwell cannot find its own code");
	return uprobe_define(&probe);
}

static uint64_t time_hit(void (*volatile function)(void))
{
	uint64_t least = UINT64_MAX;

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t start = machine_time(CLOCK_THREAD_CPUTIME_ID);

		for (int i = 0; i < HITS_A_ROUND; i++)
			function();

		uint64_t taken = machine_time(CLOCK_THREAD_CPUTIME_ID) - start;

		least = MIN(least, taken);
	}
	return least / HITS_A_ROUND;
}

static struct error *measure_hits(const char *group, const cpu_list *any_cpu,
				  struct hit_costs *costs)
{
	autofree char *tracepoint = xasprintf("%s:yardstick", group);
	scoped(events_free) struct event_list list = { 0 };
	struct target_thread self = { getpid(), gettid() };
	const struct target target = target_of_thread(&self, any_cpu);

	TRY(probe_own(group, starts_with_push));
	TRY(probe_own(group, starts_with_return));
	TRY(events_parse(&list, tracepoint));
	TRY(events_open(&list, &target, false));
	events_enable(&list);
	costs->emulated = time_hit(starts_with_push);
	costs->stepped = time_hit(starts_with_return);
	return NULL;
}

static uint64_t count_of(const struct live_event *event)
{
	uint64_t sum = 0, values[3]; /* the count, then the id and the losses */

	vec_each(handle, &event->handles)
		if (handle->fd >= 0 && read(handle->fd, values, sizeof(values)) > 0)
			sum += values[0];
	return sum;
}

static struct function_hits hits_of(const struct recorded_events *events, uint32_t function)
{
	struct function_hits hits = { 0 };
	struct call_event call;

	for (size_t i = 0; i < events->listed; i++) {
		const struct live_event *event = &events->sampling.all.items[i];

		if (!call_event_from_attr(&event->attr, event->name, &call) ||
		    call.function != function)
			continue;
		hits.name = call.name;
		if (!starts_with(event->tracepoint, events->probes.group.name))
			continue;

		uint64_t count = count_of(event);
		bool is_return = call.role == CALL_RETURN || call.role == CALL_CALLEE_RETURN;

		hits.calls += call_role_starts(call.role) ? count : 0;
		*(is_return ? &hits.stepped : &hits.emulated) += count;
	}
	return hits;
}

static void warn_if_distorting(const struct recorded_events *events,
			       const struct function_hits *hits, struct hit_costs costs,
			       uint64_t elapsed)
{
	uint64_t cost = hits->emulated * costs.emulated + hits->stepped * costs.stepped;
	uint64_t cpu_time = count_of(events->anchors.inherited.all.items);
	double percent = 100.0 * (double)cost / (double)MAX(cpu_time, cost);

	if (percent < DISTORTING_PERCENT)
		return;
	report_warning(
		events->options->reporter,
		"%s was called %.0f times a second, which is so often that timing it "
		"distorts the program: its probes took at least %.1f us a call, or %.0f%% of "
		"the CPU time. Time one of its callers instead",
		hits->name, (double)hits->calls * NS_PER_SECOND / (double)elapsed,
		(double)cost / NS_PER_US / (double)MAX(hits->calls, 1), percent);
}

void warn_of_probe_cost(const struct recorded_events *events, uint64_t elapsed)
{
	const char *group = events->probes.group.name;
	struct hit_costs costs = { 0 };
	struct function_hits hits;

	for (uint32_t function = 0; group && (hits = hits_of(events, function)).name; function++) {
		uint64_t all = hits.emulated + hits.stepped;

		if (all < LEAST_HITS ||
		    (double)all * NS_PER_SECOND < (double)elapsed * LEAST_HITS_A_SECOND)
			continue;

		struct error *error =
			costs.stepped ? NULL
				      : measure_hits(group, &events->anchors.any_cpu, &costs);

		if (error)
			report_warning(
				events->options->reporter,
				"the probes of %s were hit %" PRIu64
				" times, which may distort the program, at an unknown cost: %s",
				hits.name, all, error->message);
		else
			warn_if_distorting(events, &hits, costs, elapsed);
		error_free(error);
	}
}
