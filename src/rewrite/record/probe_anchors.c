#include "rewrite/record/probe_anchors.h"

#include "capture/side_records.h"
#include "format/call_events.h"

static void anchor_process(struct probe_anchors *anchors, pid_t pid)
{
	struct target_thread thread = { pid, pid };
	struct target process = target_of_thread(&thread, &anchors->any_cpu);
	struct event_list *list = xcalloc(1, sizeof(*list));

	process.inherit = false;
	vec_each(id, &anchors->tracepoints)
		vec_push(&list->all, (struct live_event){ .attr = { .size = PERF_ATTR_SIZE_VER7,
								    .type = PERF_TYPE_TRACEPOINT,
								    .config = *id },
							  .name = xstrdup("a probe") });
	error_free(events_open(list, &process, false)); /* It may have ended already. */
	intmap_put(&anchors->by_process, (uint32_t)pid, list);
}

static void release(struct event_list *list)
{
	if (list)
		events_free(list);
	free(list);
}

static void release_process(struct probe_anchors *anchors, uint32_t pid)
{
	release(intmap_get(&anchors->by_process, pid));
	intmap_remove(&anchors->by_process, pid);
}

static void note_tracepoints(struct probe_anchors *anchors, const struct event_list *events)
{
	scoped(intmap_free) struct intmap seen = { 0 };

	vec_each(event, &events->all)
		if (attr_is_call_event(&event->attr) &&
		    !intmap_put(&seen, event->attr.config, event))
			vec_push(&anchors->tracepoints, event->attr.config);
}

struct error *probe_anchors_open(struct probe_anchors *anchors, const struct event_list *probes,
				 const struct target *target, bool on_exec)
{
	struct target anywhere = *target;

	vec_push(&anchors->any_cpu, ANY_CPU);
	anywhere.cpus = anchors->any_cpu;
	TRY(events_parse(&anchors->inherited, "task-clock"));

	struct perf_event_attr *attr = &anchors->inherited.all.items->attr;

	attr->sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID;

	struct error *refusal = events_open(&anchors->inherited, &anywhere, on_exec);

	if (!refusal)
		return NULL;
	error_free(refusal);
	attr->sample_type = 0;
	note_tracepoints(anchors, probes);
	/* The children of a task with an event that they do not inherit never trade. */
	vec_each(thread, &target->threads)
		anchor_process(anchors, thread->tid);
	return events_open(&anchors->inherited, &anywhere, on_exec);
}

void probe_anchors_see_record(struct probe_anchors *anchors, const struct perf_event_header *header)
{
	const struct task_head *task = container_of(header, const struct task_head, header);

	if (!anchors->tracepoints.count ||
	    (header->type != PERF_RECORD_FORK && header->type != PERF_RECORD_EXIT) ||
	    task->pid != task->tid)
		return;
	release_process(anchors, task->pid);
	if (header->type == PERF_RECORD_FORK)
		anchor_process(anchors, (pid_t)task->pid);
}

void probe_anchors_close(struct probe_anchors *anchors)
{
	intmap_each(slot, &anchors->by_process)
		release(slot->value);
	intmap_free(&anchors->by_process);
	events_free(&anchors->inherited);
	vec_free(&anchors->any_cpu);
	vec_free(&anchors->tracepoints);
}
