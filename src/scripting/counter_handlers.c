/* stat__EVENT and stat__interval. */
#include "scripting/handlers.h"

struct counter_sites {
	struct handler_site *usual;
	struct handler_site *perfs; /* perf replaces only colons, so scripts set this one by hand */
};

struct counter_handlers {
	struct running_script *script;
	struct handler_site *interval;
	struct counter_sites sites[]; /* by event */
};

static struct error *hand_row(struct counter_handlers *handlers, const struct counter_row *row,
			      uint64_t time)
{
	struct running_script *script = handlers->script;
	const struct counter_sites *sites = &handlers->sites[row->event->index];
	const struct script_value arguments[] = {
		SIGNED_VALUE(NULL, row->place->cpu),
		SIGNED_VALUE(NULL, row->place->tid),
		UNSIGNED_VALUE(NULL, time),
		UNSIGNED_VALUE(NULL, row->scaled),
		UNSIGNED_VALUE(NULL, row->delta.enabled),
		UNSIGNED_VALUE(NULL, row->delta.running),
	};

	script->host.counter = row;

	struct error *error = script_notify(
		script, script->engine->find_handler(sites->usual) ? sites->usual : sites->perfs,
		arguments, ARRAY_SIZE(arguments));

	script->host.counter = NULL;
	return error;
}

static struct error *hand_round(struct counter_handlers *handlers,
				const struct counter_round *round)
{
	const struct counter_table *table =
		round->aggregation == AGGREGATE_ALL ? &round->sums : &round->cells;

	for (size_t i = 0; i < table->count; i++)
		TRY(hand_row(handlers, &table->rows[i], round->end.time));
	return script_notify(handlers->script, handlers->interval,
			     &UNSIGNED_VALUE(NULL, round->end.time), 1);
}

static struct error *take_round(void *self, const struct counter_round *round)
{
	struct counter_handlers *handlers = self;

	script_enter(handlers->script);
	return script_leave(handlers->script, hand_round(handlers, round));
}

static struct counter_sites open_sites(const struct script_engine *engine,
				       const struct event *event)
{
	autofree char *name = xasprintf("stat__%s", event->name);
	autofree char *identifier = script_identifier(name);

	for (char *colon = name; (colon = strchr(colon, ':'));)
		*colon = '_';
	return (struct counter_sites){ engine->open_site(identifier), engine->open_site(name) };
}

struct consumer *counter_handlers_new(struct running_script *script, const struct session *session)
{
	const struct header *header = session->header;
	struct counter_handlers *handlers = arena_alloc(
		&script->host.arena,
		sizeof(*handlers) + header->events.count * sizeof(struct counter_sites));

	handlers->script = script;
	handlers->interval = script->engine->open_site("stat__interval");
	vec_each(event, &header->events)
		handlers->sites[(*event)->index] = open_sites(script->engine, *event);
	return counters_new(
		session, &(struct counters_options){ AGGREGATE_AS_RECORDED, handlers, take_round });
}
