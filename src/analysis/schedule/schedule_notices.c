/* What is passed on to sinks as it was recorded: a switch's details, wake-ups, moves and losses. */
#include "analysis/schedule/schedule_state.h"
#include "analysis/shared.h"

static void name_task(const struct schedule *self, const struct schedule_event *event,
		      const struct record *record, bool with_name, struct named_task *task)
{
	task->pid =
		event->other_pid ? (int32_t)tp_field_integer(event->other_pid, record->raw) : -1;
	task->thread = NULL;
	*task->comm = '\0';
	if (!with_name)
		return;
	if (event->other_comm) {
		struct bytes comm = tp_field_string(event->other_comm, record->raw);
		size_t size = MIN(comm.size, sizeof(task->comm) - 1);

		if (size)
			memcpy(task->comm, comm.data, size);
		task->comm[size] = '\0';
	}

	const struct life *life = intmap_get(&self->by_pid, (uint32_t)task->pid);

	/* In a pid namespace, one that has not been seen may only share the number. */
	if (life && (life->phase != LIFE_UNSEEN || !strcmp(life->comm, task->comm)))
		task->thread = life->thread;
}

/* 0 if the event does not tell. */
static char state_letter(const struct schedule_event *event, uint64_t bits)
{
	uint16_t states = (uint16_t)(bits & event->sleep_bits);

	if (!event->value)
		return 0;
	if (bits & event->idle_bits)
		return 'I';
	return states ? event->state_letters[__builtin_ctz(states)] ?: '?' : 'R';
}

void schedule_describe_switch(const struct schedule *self, const struct schedule_event *event,
			      const struct sample *sample, uint64_t bits, struct life *life)
{
	const struct record *record = &sample->record;
	bool is_alive = life && life->phase != LIFE_OVER;
	struct cpu_switch lifeless;
	struct switch_details *details = is_alive ? &life->stay.details : &lifeless.details;

	if (!is_alive)
		lifeless = (struct cpu_switch){ sample->thread->tid ? SWITCH_AFTER_EXIT
								    : SWITCH_OF_IDLE,
						.cpu = record->cpu, .time = record->time };
	details->state = state_letter(event, bits);
	details->has_priority = event->priority;
	if (event->priority)
		details->priority = (int16_t)tp_field_integer(event->priority, record->raw);
	details->stack = self->lives.output.wants_stacks && event_has_stacks(record->event)
				 ? sample->stack
				 : NULL;
	name_task(self, event, record, self->lives.tells_names, &details->next);
	if (!is_alive)
		lives_tell_switch(&self->lives, &lifeless);
}

void schedule_tell_notice(const struct schedule *self, const struct schedule_event *event,
			  const struct sample *sample, const struct life *own)
{
	const struct record *record = &sample->record;

	if (!self->lives.tells_notices)
		return;

	struct schedule_notice notice = {
		.kind = !event			   ? NOTICE_LOSS
			: event->role == ROLE_MOVE ? NOTICE_MOVE
						   : NOTICE_WAKEUP,
		.thread = own ? own->thread : sample->thread,
		.comm = own ? own->comm : sample->comm,
		.time = record->time,
		.cpu = record->cpu,
	};

	if (event)
		name_task(self, event, record, true, &notice.subject);
	else
		notice.lost = record_lost_count(record);
	if (notice.kind == NOTICE_MOVE) {
		notice.from_cpu = event->from_cpu
					  ? (int32_t)tp_field_integer(event->from_cpu, record->raw)
					  : -1;
		notice.to_cpu = (int32_t)tp_field_integer(event->value, record->raw);
	}
	sink_each(sink, self->lives.output.sinks)
		if (sink->noticed)
			sink->noticed(sink, &notice);
}
