#include "rewrite/record/pauses.h"

#include "capture/host_description.h"
#include "capture/side_records.h"
#include "format/pause_record.h"

enum {
	MOST_IDS = 4096 /* With more, a record says that all are off. */
};

static bool is_all_off(const struct recorded_events *events)
{
	return events_all_off(events->sampling.all.items, events->listed);
}

static void encode_pause(struct outbuf *out, const struct recorded_events *events)
{
	const struct target_thread *thread = events->target.threads.items;
	scoped(outbuf_free) struct outbuf ids = { 0 };

	for (size_t i = 0; i < events->listed; i++) {
		const struct live_event *event = &events->sampling.all.items[i];

		vec_each(handle, &event->handles) {
			if (event->is_off && handle->fd >= 0) {
				encode_u64(&ids, handle->id, false);
				break;
			}
		}
	}

	bool is_total = is_all_off(events) || ids.size > MOST_IDS * sizeof(uint64_t);
	const struct state_head head = { { PERF_RECORD_READ, MISC_PAUSE | MISC_STATE },
					 (uint32_t)MAX(thread->pid, 0),
					 (uint32_t)MAX(thread->tid, 0),
					 .version = PAUSE_VERSION,
					 .scope = STATE_OF_RECORDING,
					 .flags = ids.size ? 0 : STATE_ENDED };

	out_bytes(out, &head, sizeof(head));
	encode_u64(out, is_total, false);
	if (!is_total && ids.size)
		out_bytes(out, ids.data, ids.size);
}

/* Gives what encode_pause() made the present time. */
static void stamp(struct drain *drain, const struct outbuf *pause)
{
	const struct recorded_events *events = drain->events;
	const struct state_head *head = (const struct state_head *)pause->data;
	uint64_t time = recorded_time_now(events);

	side_record(&drain->side, head, pause->size, NULL, recorded_sample_type(events),
		    &(struct trailer){ head->pid, head->tid, .time = time });
}

static void note_state(struct drain *drain)
{
	scoped(outbuf_free) struct outbuf pause = { 0 };

	encode_pause(&pause, drain->events);
	stamp(drain, &pause);
}

/* One that the file does not list goes with its twin on the same tracepoint, or else with any. */
static void choose_unlisted(struct recorded_events *events)
{
	struct live_event *all = events->sampling.all.items;

	for (size_t i = events->listed; i < events->sampling.all.count; i++) {
		all[i].is_off = is_all_off(events);
		for (size_t twin = 0; twin < events->listed; twin++)
			if (all[i].tracepoint && all[twin].tracepoint &&
			    !strcmp(all[i].tracepoint, all[twin].tracepoint))
				all[i].is_off = all[twin].is_off;
	}
}

struct error *pauses_start_disabled(struct drain *drain, const struct control *control)
{
	control_start_disabled(control, &drain->events->sampling);
	note_state(drain);
	return drain_side_records(drain, &drain->side);
}

struct error *pauses_obey(struct drain *drain, const struct control_command *command,
			  bool is_delayed, bool *resumes)
{
	struct recorded_events *events = drain->events;
	scoped(outbuf_free) struct outbuf before = { 0 };

	*resumes = false;
	if (is_delayed && command->verb == CONTROL_DISABLE)
		return NULL;
	vec_each(event, &events->sampling.all)
		event->is_off |= is_delayed;

	bool was_all_off = is_all_off(events);

	encode_pause(&before, events);
	if (!control_choose(command, events->sampling.all.items, events->listed))
		return NULL;
	choose_unlisted(events);
	if (command->verb == CONTROL_ENABLE) {
		stamp(drain, &before);
		control_apply(&events->sampling, &events->target);
		note_state(drain);
		*resumes = was_all_off;
		TRY(drain_side_records(drain, &drain->side));
		return was_all_off ? NULL : drain_start_marks(drain);
	}
	if (is_all_off(events))
		schedstat_finish(&drain->schedstat);
	note_state(drain);
	control_apply(&events->sampling, &events->target);
	return drain_side_records(drain, &drain->side);
}
