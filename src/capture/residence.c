#include "capture/residence.h"

#include <unistd.h>

static bool follows_threads(const struct target *target)
{
	return target->cpus.items[0] == ANY_CPU;
}

static bool any_is_confined(const struct event_list *list, const struct target *target,
			    const cpu_list *online)
{
	vec_each(event, &list->all)
		if (event->is_open && (!follows_threads(target) ||
				       (event->cpus.count && event->cpus.count < online->count)))
			return true;
	return false;
}

struct error *residence_open(struct residence *residence, const struct event_list *list,
			     const struct target *target, bool on_exec)
{
	if (target->kind == TARGET_CPUS)
		return NULL;
	residence->target = *target;
	residence->target.cpus = (cpu_list){ 0 };
	TRY(cpus_online(&residence->target.cpus));
	if (!any_is_confined(list, target, &residence->target.cpus))
		return NULL;
	/* A software event never waits for a counter, so it runs whenever its thread is there. */
	TRY(events_parse(&residence->clocks, "dummy/name=a clock for each CPU/u"));
	residence->clocks.all.items->attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
	return events_open(&residence->clocks, &residence->target, on_exec);
}

struct error *residence_read(struct residence *residence)
{
	residence->times.count = 0;
	vec_each(clock, &residence->clocks.all) {
		vec_each(handle, &clock->handles) {
			struct {
				uint64_t value, running;
			} reading = { 0 };

			if (handle->fd >= 0 && read(handle->fd, &reading, sizeof(reading)) < 0)
				return error_errno("cannot read %s", clock->name);
			vec_push(&residence->times, reading.running);
		}
	}
	return NULL;
}

uint64_t residence_time(const struct residence *residence, const struct live_event *event,
			const struct target *target, size_t handle, uint64_t enabled)
{
	size_t threads = target->threads.count;
	int own_cpu = target->cpus.items[handle / threads];
	uint64_t time = 0;

	if (!residence->times.count || (own_cpu == ANY_CPU && !event->cpus.count))
		return enabled;
	for (size_t i = 0; i < residence->target.cpus.count; i++) {
		int cpu = residence->target.cpus.items[i];

		if (own_cpu == ANY_CPU ? cpus_contain(&event->cpus, cpu) : cpu == own_cpu)
			time += residence->times.items[i * threads + handle % threads];
	}
	return time;
}

void residence_close(struct residence *residence)
{
	events_free(&residence->clocks);
	vec_free(&residence->target.cpus); /* Its threads are borrowed. */
	vec_free(&residence->times);
}
