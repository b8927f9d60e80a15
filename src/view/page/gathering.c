#include "view/page/gathering.h"

#include "pipeline/pipeline.h"

struct timer {
	struct span_observer observer;
	struct slicer *slicer;
	struct timed_tally *measures; /* by tally */
};

/* One weight. Each has a profile to itself, so that one that fails takes no other with it. */
struct page_weight {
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
	struct timer *timer = container_of(observer, struct timer, observer);
	struct timed_tally *measure = &timer->measures[tally];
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
	struct page_weight *weighing = container_of(finisher, struct page_weight, finisher);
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

static struct error *add_weighing(struct page_gathering *gathering, const char *name)
{
	struct session *session = gathering->about.session;
	struct page_weight *weighing = xmalloc(sizeof(*weighing));
	const struct profile_options kept = {
		.dimensions = KEEP_COMM | KEEP_THREAD | KEEP_STACK,
		.labels = 1 << LABEL_CALL_SITE | 1 << LABEL_CACHE,
		.observer = &weighing->timer.observer,
		.chosen_event = gathering->event,
	};

	*weighing = (struct page_weight){
		.finisher = { needs_no_samples, .finish = finish_weighing },
		.timer = { { time_span }, &gathering->slicer },
		.reading = { session, .profile = profile_new(session, &kept) },
		.name = name,
		.is_asked_for = !gathering->weighings.count,
	};
	vec_push(&gathering->weighings, weighing);
	TRY(profile_add_weight(weighing->reading.profile, name, &weighing->tallies,
			       &weighing->analysis));
	weighing->finish_analysis = weighing->analysis->finish;
	weighing->analysis->finish = NULL;
	weighing->timer.measures = xcalloc(weighing->tallies.count, sizeof(struct timed_tally));
	for (size_t i = 0; i < weighing->tallies.count; i++)
		weighing->timer.measures[i].tally = &weighing->tallies.items[i];
	return NULL;
}

static struct error *add_weighings(struct page_gathering *gathering, const char *asked_for)
{
	weight_list offered = weights_offered(gathering->about.session->header);
	struct error *error = add_weighing(gathering, asked_for);

	vec_each(weight, &offered)
		if (!error && strcmp((*weight)->name, asked_for) != 0)
			error = add_weighing(gathering, (*weight)->name);
	vec_free(&offered);
	return error;
}

static struct error *read_recording(struct page_gathering *gathering)
{
	VEC(struct consumer *) consumers = { 0 };

	vec_each(weighing, &gathering->weighings) {
		vec_push(&consumers, (*weighing)->analysis);
		vec_push(&consumers, &(*weighing)->finisher);
	}
	if (gathering->states)
		vec_push(&consumers, gathering->states);
	if (gathering->syscalls)
		vec_push(&consumers, gathering->syscalls);

	struct error *error =
		pipeline_run(gathering->about.session, consumers.items, consumers.count);

	vec_free(&consumers);
	return error;
}

static void add_reading(struct page_gathering *gathering, struct page_weight *weighing)
{
	const char *event = gathering->event;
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
	vec_push(&gathering->readings, reading);
	if (weighing->is_asked_for && !count &&
	    !filter_tell_misses(reading->session->filter, reading->session->reporter))
		report_warning(reading->session->reporter,
			       "%s has nothing that the weight %s counts%s",
			       basename(reading->session->header->name), weighing->name,
			       reading->session->filter ? " and the filters leave" : "");
}

const struct timed_tally *gathering_measure(const struct reading *reading,
					    const struct tally *tally)
{
	const struct page_weight *weighing =
		container_of(reading, const struct page_weight, reading);

	return &weighing->timer.measures[tally - weighing->tallies.items];
}

struct error *gathering_start(struct page_gathering *gathering, struct session *session,
			      const struct report_options *options)
{
	scoped(reading_free) struct reading checked;

	TRY(reading_start(&checked, session, options));
	about_start(&gathering->about, session);
	gathering->event = options->event;
	return add_weighings(gathering, options->weight ?: DEFAULT_WEIGHT);
}

struct error *gathering_run(struct page_gathering *gathering, bool has_timeline)
{
	struct session *session = gathering->about.session;

	gathering->slicer = (struct slicer){ session->filter, .ignores_time = !has_timeline };
	if (has_timeline) {
		gathering->states = lanes_open(&gathering->lanes, session, &gathering->slicer);
		gathering->syscalls =
			call_table_open(&gathering->calls, session, &gathering->lanes);
	}
	TRY(read_recording(gathering));
	vec_each(weighing, &gathering->weighings)
		if (!(*weighing)->has_failed)
			add_reading(gathering, *weighing);
	return NULL;
}

void gathering_free(struct page_gathering *gathering)
{
	vec_each(each, &gathering->weighings) {
		struct page_weight *weighing = *each;

		for (size_t i = 0; i < weighing->tallies.count; i++)
			vec_free(&weighing->timer.measures[i].by_entry);
		free(weighing->timer.measures);
		reading_free(&weighing->reading);
		free(weighing);
	}
	consumer_free(gathering->states);
	consumer_free(gathering->syscalls);
	vec_free(&gathering->weighings);
	vec_free(&gathering->readings);
	lanes_free(&gathering->lanes);
	slicer_free(&gathering->slicer);
	about_free(&gathering->about);
}
