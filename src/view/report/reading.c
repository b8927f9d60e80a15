#include "view/report/reading.h"

#include "analysis/chains/idle_spans.h"
#include "base/text.h"
#include "format/core_events.h"
#include "pipeline/pipeline.h"

static const char *weight_name(const struct report_options *options)
{
	return options->weight ? options->weight : DEFAULT_WEIGHT;
}

bool event_goes_by(const struct event *event, const char *name)
{
	size_t length = strlen(name);

	if (event->format && !strcmp(event->format->name, name))
		return true;
	return !strncmp(event->name, name, length) &&
	       (strchr(":/,", event->name[length]) || ends_with(name, "/"));
}

static struct error *check_event(const struct reading *reading, const char *name)
{
	scoped(outbuf_free) struct outbuf names = { 0 };
	scoped(arena_free) struct arena arena = { 0 };
	struct joined_events events = events_join_cores(reading->session->header, name, &arena);

	if (!reading->weight->is_per_event)
		return error_new("--event does not go with the weight %s, which is of no one event",
				 reading->weight->name);
	vec_each(event, &events) {
		if (event_goes_by(*event, name))
			return NULL;
		out_printf(&names, "%s%s", names.size ? ", " : "", (*event)->name);
	}
	return error_new("%s has no event '%s'; it has %s", reading->session->header->name, name,
			 outbuf_string(&names));
}

struct error *reading_start(struct reading *reading, struct session *session,
			    const struct report_options *options)
{
	const char *argument;

	*reading = (struct reading){ .session = session };
	TRY(weight_find(weight_name(options), session->header, &reading->weight, &argument));
	TRY(selection_check_weight(session->filter, reading->weight));
	return options->event ? check_event(reading, options->event) : NULL;
}

struct error *reading_choose_keys(struct reading *reading, const char *sort, const char *usual)
{
	if (!sort || *sort == '+')
		TRY(sort_keys_parse(usual, reading->session, reading->weight, &reading->keys));
	if (!sort)
		return NULL;
	return sort_keys_parse(sort + (*sort == '+'), reading->session, reading->weight,
			       &reading->keys);
}

static void suggest_weights(const struct session *session)
{
	scoped(outbuf_free) struct outbuf names = { 0 };
	weight_list offered = weights_offered(session->header);

	vec_each(weight, &offered)
		if (!(*weight)->is_per_event)
			out_printf(&names, "%s%s", names.size ? ", " : "", (*weight)->name);
	vec_free(&offered);
	if (names.size)
		report_warning(session->reporter,
			       "this report counts events; to weigh them instead, add --weight "
			       "with one of: %s",
			       outbuf_string(&names));
}

static bool is_of_event(const void *item, const void *name)
{
	return !strcmp(((const struct tally *)item)->event->name, name);
}

const struct tally *reading_tally_of(const struct reading *reading, const char *event)
{
	return hashset_find(&reading->tallies_by_name, hash_bytes(event, strlen(event)),
			    is_of_event, event);
}

void reading_add_tally(struct reading *reading, const struct tally *tally)
{
	const char *name = tally->event ? tally->event->name : NULL;

	vec_push(&reading->tallies, tally);
	if (name && !reading_tally_of(reading, name))
		hashset_add(&reading->tallies_by_name, hash_bytes(name, strlen(name)),
			    (void *)tally);
}

struct error *reading_prepare(struct reading *reading, const struct report_options *options,
			      struct profile_options kept, struct consumer **consumer)
{
	struct tallies tallies;

	kept.refinement = options->refinement;
	kept.facts = (struct fact_options){ reading->layout.facts, options->time_quantum };
	if (options->is_raw_trace)
		sort_keys_make_raw(&reading->keys, reading->session);
	vec_each(key, &reading->keys)
		key->shows_nanoseconds = options->shows_nanoseconds;
	sort_keys_require(&reading->keys, &kept);
	kept.chosen_event = options->event;
	kept.fading = options->fading;
	reading->profile = profile_new(reading->session, &kept);
	vec_free(&kept.texts);
	TRY(profile_add_weight(reading->profile, weight_name(options), &tallies, consumer));
	for (size_t i = 0; i < tallies.count; i++)
		if (!options->event || event_goes_by(tallies.items[i].event, options->event))
			reading_add_tally(reading, &tallies.items[i]);
	return NULL;
}

struct error *reading_check(const struct reading *reading)
{
	const struct session *session = reading->session;
	bool has_counts = header_has(session->header, FEATURE_STAT);
	size_t entries = 0;
	bool is_filtered = session->filter;

	TRY(profile_check(reading->profile));
	vec_each(tally, &reading->tallies) {
		entries += (*tally)->entries.count;
		is_filtered |= (*tally)->refiner != NULL;
	}
	if (entries || filter_tell_misses(session->filter, session->reporter))
		return NULL;
	report_warning(session->reporter, "%s has no samples%s%s%s", session->header->name,
		       session->quality.samples ? " that this report counts" : "",
		       session->quality.samples && is_filtered ? " and the filters leave" : "",
		       has_counts ? ", but counts: 'dwell stat report' shows them" : "");
	return NULL;
}

struct error *reading_run(struct reading *reading, const struct report_options *options,
			  struct profile_options kept)
{
	struct consumer *consumers[1 + ARRAY_SIZE(reading->companions)];
	size_t count = 1;

	for (size_t i = 0; i < ARRAY_SIZE(reading->companions); i++)
		if (reading->companions[i])
			consumers[count++] = reading->companions[i];
	TRY(idle_check_weight(reading->weight, reading->session));
	TRY(reading_prepare(reading, options, kept, &consumers[0]));
	TRY(pipeline_run(reading->session, consumers, count));
	TRY(reading_check(reading));
	if (!options->weight && !options->is_live &&
	    !(reading->tallies.count &&
	      reading->tallies.items[0]->facts & FACT_BIT(FACT_PARALLELISM)))
		suggest_weights(reading->session);
	return NULL;
}

void reading_free(struct reading *reading)
{
	profile_free(reading->profile);
	vec_free(&reading->keys);
	vec_free(&reading->layout.shown);
	vec_free(&reading->layout.ranking);
	vec_free(&reading->tallies);
	hashset_free(&reading->tallies_by_name);
}
