#include "model/event_switch.h"

/* A tracepoint also answers to its name without the terms and modifiers that it was given. */
static struct error *find_event(const struct header *header, const char *option, const char *name,
				const struct event **found)
{
	scoped(outbuf_free) struct outbuf names = { 0 };

	if (!name)
		return NULL;
	*found = header_tracepoint(header, name);
	vec_each(event, &header->events) {
		if (!strcmp((*event)->name, name))
			*found = *event;
		out_printf(&names, "%s%s", names.size ? ", " : "", (*event)->name);
	}
	if (!*found)
		return error_new("%s: %s has no event '%s'; it has %s", option, header->name, name,
				 outbuf_string(&names));
	if (!event_has(*found, PERF_SAMPLE_TIME))
		return error_new("%s: the samples of %s have no times", option, name);
	return NULL;
}

struct error *event_switch_init(struct event_switch *self, const struct filter_options *options,
				const struct header *header)
{
	*self = (struct event_switch){ .shows_own = options->shows_switch_events,
				       .is_closed = options->switch_on };
	TRY(find_event(header, "--switch-on", options->switch_on, &self->on));
	return find_event(header, "--switch-off", options->switch_off, &self->off);
}
