#include "capture/witness.h"

#include <unistd.h>

#include "capture/open.h"

enum {
	LARGEST_RING = 2 << 20,
	SMALLEST_RING = 32 << 10,
	LARGEST_RECORD = 128,
};

struct switch_head {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t id;
};

static struct error *open_dummy(struct event_list *list, const struct target *target)
{
	TRY(events_parse(list, "dummy/period=1/u"));

	struct perf_event_attr *attr = &list->all.items->attr;

	attr->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_ID;
	attr->sample_id_all = attr->context_switch = 1;
	TRY(events_open(list, target, false));
	return attr->context_switch ? NULL : error_new("this kernel has no records of switches");
}

struct error *witnesses_open(struct witnesses *witnesses)
{
	TRY(target_resolve(&(struct target_options){ .no_inherit = true }, getpid(), true,
			   &witnesses->self));
	TRY(open_dummy(&witnesses->holders, &witnesses->self));
	for (size_t size = LARGEST_RING;; size /= 2) {
		struct error *error =
			rings_map(&witnesses->rings, &witnesses->holders, &witnesses->self, size);

		if (!error || size == SMALLEST_RING)
			return error;
		error_free(error);
		rings_unmap(&witnesses->rings);
	}
}

void witnesses_close(struct witnesses *witnesses)
{
	rings_unmap(&witnesses->rings);
	events_free(&witnesses->holders);
	target_free(&witnesses->self);
	intmap_free(&witnesses->numbers_by_id);
	intmap_free(&witnesses->numbers_by_tid);
}

struct error *witness_place(struct witnesses *witnesses, struct target_thread thread, size_t number,
			    struct event_list *witness)
{
	const struct target target = target_of_thread(&thread, &witnesses->self.cpus);

	TRY(open_dummy(witness, &target));
	for (size_t cpu = 0; cpu < target.cpus.count; cpu++) {
		const struct event_handle *handle =
			event_handle(witness->all.items, &target, cpu, 0);

		if (handle->fd < 0)
			continue;
		TRY(ring_share(&witnesses->rings.items[cpu], handle->fd));
		intmap_put(&witnesses->numbers_by_id, handle->id, (void *)number);
	}
	events_enable(witness);
	return NULL;
}

static void hear(struct witnesses *witnesses, const struct switch_head *record)
{
	void *number = intmap_get(&witnesses->numbers_by_id, record->id);

	if ((size_t)number > witnesses_number(witnesses, (pid_t)record->tid))
		intmap_put(&witnesses->numbers_by_tid, record->tid, number);
}

void witnesses_listen(struct witnesses *witnesses)
{
	uint64_t spare[LARGEST_RECORD / sizeof(uint64_t)];

	vec_each(ring, &witnesses->rings) {
		uint64_t tail = ring_tail(ring), head = ring_head(ring);

		for (struct bytes run; (run = ring_peek(ring, head, (uint8_t *)spare)).size;) {
			const struct switch_head *record = (const void *)run.data;

			if (record->header.type == PERF_RECORD_SWITCH)
				hear(witnesses, record);
			ring_release(ring, record->header.size);
		}
		witnesses->has_lost_records |= ring_may_have_filled(ring, tail, LARGEST_RECORD);
	}
}

size_t witnesses_number(const struct witnesses *witnesses, pid_t tid)
{
	return (size_t)intmap_get(&witnesses->numbers_by_tid, (uint32_t)tid);
}
