#include "cli/control.h"

#include "capture/cgroups.h"
#include "cli/terminal.h"
#include "view/header/event_list.h"

struct error *option_set_delay(void *target, const char *value)
{
	*(unsigned *)target = DELAY_UNTIL_ENABLED;
	return strcmp(value, "-1") != 0 ? option_set_unsigned(target, value) : NULL;
}

struct error *option_set_control(void *target, const char *value)
{
	((struct control_options *)target)->channel = value;
	return NULL;
}

struct error *option_add_cgroups(void *target, const char *value)
{
	return events_assign_cgroups(target, value);
}

/* As `evlist` would list those of a recording. */
static void list_events(const struct live_event *live, size_t count, char flag)
{
	const struct event_list_options options = { .frequency = flag == 'F',
						    .groups = flag == 'g',
						    .attributes = flag == 'v',
						    .omits_tip = true };
	autofree struct event *events = xcalloc(count, sizeof(*events));
	autofree struct header *header = xcalloc(1, sizeof(*header));
	scoped(outbuf_free) struct outbuf out = { 0 };

	for (uint32_t i = 0; i < count; i++) {
		events[i] = (struct event){ .attr = live[i].attr,
					    .index = i,
					    .name = live[i].name,
					    .leader = live[i].is_member ? events[i - 1].leader
									: &events[i],
					    .group_name = live[i].group_name,
					    .group_size = live[i].group_size };
		vec_push(&header->events, &events[i]);
	}
	event_list_print(header, &options, &out);
	error_free(sink_flush(terminal_errors(), &out));
	vec_free(&header->events);
}

void control_options_settle(struct control_options *options, unsigned delay_ms, bool quiet)
{
	options->messages = quiet ? NULL : terminal_errors();
	options->list_events = list_events;
	if (delay_ms == DELAY_UNTIL_ENABLED && !options->channel && !quiet)
		report_warning(terminal_reporter(),
			       "with -D -1 and no --control, nothing will turn the events on");
}
