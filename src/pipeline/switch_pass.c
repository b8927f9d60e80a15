#include "pipeline/switch_pass.h"

#include "model/event_switch.h"
#include "pipeline/call_pass.h"

struct window_finder {
	struct consumer consumer;
	struct event_switch state;
	time_ranges windows; /* the last one has no end while the switch is open */
};

static enum need needs(struct consumer *self, const struct event *event)
{
	return event_switch_heeds(&container_of(self, struct window_finder, consumer)->state, event)
		       ? NEED_RECORD
		       : NEED_NOTHING;
}

static void open_window(time_ranges *windows, uint64_t first)
{
	/* Windows must not touch. */
	if (windows->count && first <= vec_last(windows).last)
		first = windows->items[--windows->count].first;
	vec_push(windows, (struct time_range){ first, UINT64_MAX, UINT64_MAX });
}

static void close_window(time_ranges *windows, uint64_t time, bool is_inside)
{
	struct time_range *window = &vec_last(windows);

	if (time < window->first + !is_inside)
		windows->count--;
	else
		*window = (struct time_range){ window->first, time - !is_inside, time };
}

static struct error *consume(struct consumer *self, const struct batch *batch, struct outbuf *out)
{
	struct window_finder *finder = container_of(self, struct window_finder, consumer);

	batch_each(sample, batch) {
		bool was_closed = finder->state.is_closed;
		bool is_inside = event_switch_step(&finder->state, sample->record.event);

		if (was_closed && !finder->state.is_closed)
			open_window(&finder->windows, sample->record.time + !is_inside);
		else if (!was_closed && finder->state.is_closed)
			close_window(&finder->windows, sample->record.time, is_inside);
	}
	return NULL;
}

struct error *switch_pass_run(const struct pipeline_options *options,
			      const struct recording *recording, struct filter *filter)
{
	scoped(close_session) struct session *session = NULL;
	struct window_finder finder = { { needs, .consume = consume, .ignores_machine = true } };

	TRY(early_pass_open(options, recording, &session));
	TRY(event_switch_init(&finder.state, &options->filter, session->header));
	if (!finder.state.is_closed)
		open_window(&finder.windows, 0);

	struct error *error = pipeline_run(session, &(struct consumer *){ &finder.consumer }, 1);

	if (!error)
		filter_narrow_times(filter, &finder.windows,
				    options->filter.switch_on ? "--switch-on" : "--switch-off",
				    options->filter.switch_on ?: options->filter.switch_off);
	vec_free(&finder.windows);
	return error;
}
