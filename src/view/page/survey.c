#include "view/page/survey.h"

#include "pipeline/pipeline.h"

struct timer {
	struct span_observer observer;
	struct slicer *slicer;
	struct measure *measures; /* by tally */
};

/* One weight. Each has a profile to itself, so that one that fails takes no other with it. */
struct weighing {
	struct consumer finisher;
	struct timer timer;
	struct reading reading;
	struct tallies tallies;
	struct consumer *analysis;
	struct error *(*finish_analysis)(struct consumer *analysis);
	const char *name;
	bool is_asked_for, has_failed;
};

static void time_span(struct span_observer *observer, size_t tally,
		      const struct profile_entry *entry, const struct span *span, uint64_t weight)
{
	struct timer *timer = (struct timer *)observer;
	struct measure *measure = &timer->measures[tally];
	struct series **series = &measure->hidden;

	if (likely(entry)) {
		vec_extend(&measure->by_entry, (size_t)entry->index + 1);
		series = &measure->by_entry.items[entry->index];
	}
	slicer_add(timer->slicer, series, span->start, span->end, weight);
}

/* Some recordings show only at their end that they cannot give a weight. */
static struct error *finish_weighing(struct consumer *finisher)
{
	struct weighing *weighing = (struct weighing *)finisher;
	struct error *error =
		weighing->finish_analysis ? weighing->finish_analysis(weighing->analysis) : NULL;

	error = error ?: profile_check(weighing->reading.profile);
	if (!error || weighing->is_asked_for)
		return error;
	report_warning(weighing->reading.session->reporter, "the page lacks the weight %s: %s",
		       weighing->name, error->message);
	error_free(error);
	weighing->has_failed = true;
	return NULL;
}

static struct error *add_weighing(struct survey *survey, const char *name)
{
	struct session *session = survey->about.session;
	struct weighing *weighing = xmalloc(sizeof(*weighing));
	const struct profile_options kept = {
		.dimensions = KEEP_COMM | KEEP_THREAD | KEEP_STACK,
		.labels = 1 << LABEL_CALL_SITE | 1 << LABEL_CACHE,
		.observer = &weighing->timer.observer,
		.chosen_event = survey->event,
	};

	*weighing = (struct weighing){
		.finisher = { needs_no_samples, .finish = finish_weighing },
		.timer = { { time_span }, &survey->slicer },
		.reading = { session, .profile = profile_new(session, &kept) },
		.name = name,
		.is_asked_for = !survey->weighings.count,
	};
	vec_push(&survey->weighings, weighing);
	TRY(profile_add_weight(weighing->reading.profile, name, &weighing->tallies,
			       &weighing->analysis));
	weighing->finish_analysis = weighing->analysis->finish;
	weighing->analysis->finish = NULL;
	weighing->timer.measures = xcalloc(weighing->tallies.count, sizeof(struct measure));
	for (size_t i = 0; i < weighing->tallies.count; i++)
		weighing->timer.measures[i].tally = &weighing->tallies.items[i];
	return NULL;
}

static struct error *add_weighings(struct survey *survey, const char *asked_for)
{
	weight_list offered = weights_offered(survey->about.session->header);
	struct error *error = add_weighing(survey, asked_for);

	vec_each(weight, &offered)
		if (!error && strcmp((*weight)->name, asked_for) != 0)
			error = add_weighing(survey, (*weight)->name);
	vec_free(&offered);
	return error;
}

static struct error *read_recording(struct survey *survey)
{
	VEC(struct consumer *) consumers = { 0 };

	vec_each(weighing, &survey->weighings) {
		vec_push(&consumers, (*weighing)->analysis);
		vec_push(&consumers, &(*weighing)->finisher);
	}
	if (survey->states)
		vec_push(&consumers, survey->states);
	if (survey->syscalls)
		vec_push(&consumers, survey->syscalls);

	struct error *error = pipeline_run(survey->about.session, consumers.items, consumers.count);

	vec_free(&consumers);
	return error;
}

static void add_reading(struct survey *survey, struct weighing *weighing)
{
	const char *event = survey->event;
	struct reading *reading = &weighing->reading;
	uint64_t count = 0;

	for (size_t i = 0; i < weighing->tallies.count; i++) {
		const struct tally *tally = &weighing->tallies.items[i];

		reading->weight = tally->weight;
		if (event && tally->event && !event_goes_by(tally->event, event))
			continue;
		vec_push(&reading->tallies, tally);
		count += tally->entries.count;
	}
	vec_push(&survey->readings, reading);
	if (weighing->is_asked_for && !count &&
	    !filter_tell_misses(reading->session->filter, reading->session->reporter))
		report_warning(reading->session->reporter,
			       "%s has nothing that the weight %s counts%s",
			       basename(reading->session->header->name), weighing->name,
			       reading->session->filter ? " and the filters leave" : "");
}

const struct measure *survey_measure(const struct reading *reading, const struct tally *tally)
{
	const struct weighing *weighing =
		(const void *)((const char *)reading - offsetof(struct weighing, reading));

	return &weighing->timer.measures[tally - weighing->tallies.items];
}

struct error *survey_start(struct survey *survey, struct session *session,
			   const struct report_options *options)
{
	scoped(reading_free) struct reading checked;

	TRY(reading_start(&checked, session, options));
	about_start(&survey->about, session);
	survey->event = options->event;
	return add_weighings(survey, options->weight ?: DEFAULT_WEIGHT);
}

struct error *survey_run(struct survey *survey, bool has_timeline)
{
	struct session *session = survey->about.session;

	survey->slicer = (struct slicer){ session->filter, .ignores_time = !has_timeline };
	if (has_timeline) {
		survey->states = lanes_open(&survey->lanes, session, &survey->slicer);
		survey->syscalls = call_table_open(&survey->calls, session, &survey->lanes);
	}
	TRY(read_recording(survey));
	vec_each(weighing, &survey->weighings)
		if (!(*weighing)->has_failed)
			add_reading(survey, *weighing);
	return NULL;
}

void survey_free(struct survey *survey)
{
	vec_each(each, &survey->weighings) {
		struct weighing *weighing = *each;

		for (size_t i = 0; i < weighing->tallies.count; i++)
			vec_free(&weighing->timer.measures[i].by_entry);
		free(weighing->timer.measures);
		reading_free(&weighing->reading);
		free(weighing);
	}
	consumer_free(survey->states);
	consumer_free(survey->syscalls);
	vec_free(&survey->weighings);
	vec_free(&survey->readings);
	lanes_free(&survey->lanes);
	slicer_free(&survey->slicer);
	about_free(&survey->about);
}
