#include "format/pause_record.h"

enum pause_change pause_follow(struct pause_state *state, const struct header *header,
			       const struct record *record,
			       bool (*is_needed)(const void *self, const struct event *event),
			       const void *self)
{
	struct state_head head;
	struct cursor body;
	bool was_paused = state->is_paused;

	if (!record_state(record, MISC_PAUSE, &head, &body) || head.version != PAUSE_VERSION)
		return PAUSE_NONE;
	state->is_paused = state->is_total = cursor_u64(&body);
	while (!state->is_paused && cursor_left(&body) >= sizeof(uint64_t)) {
		const struct event *event = header_event_by_id(header, cursor_u64(&body));

		state->is_paused = event && is_needed(self, event);
	}
	if (was_paused)
		return state->is_paused ? PAUSE_GOES_ON : PAUSE_ENDS;
	return state->is_paused ? PAUSE_BEGINS : PAUSE_NONE;
}
