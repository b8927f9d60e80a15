#include "view/page/gathering.h"

#include "analysis/chains/idle_spans.h"
#include "pipeline/pipeline.h"
#include "view/kept_labels.h"
#include "view/page/labels.h"

struct timer {
	struct span_observer observer;
	struct slicer *slicer;
	struct timed_tally *measures; /* by tally */
};

/* One weight. Each has a profile to itself, so that one that fails takes no other with it. */
struct page_weight {
	struct timer timer;
	struct reading reading;
	struct tallies tallies;
	struct consumer *analysis;
	const char *name;
	struct tally *counted; /* of COUNTING_WEIGHT, which has no profile and no analysis */
	bool is_asked_for;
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
	} else if (measure->tally->weight->may_be_idle &&
		   labels_say_idle(measure->tally->weight, span->labels)) {
		series = &measure->hidden_idle;
	}
	slicer_add(timer->slicer, series, span, weight);
}

static struct error *add_weighing(struct page_gathering *gathering, const struct weight *weight,
				  const char *name)
{
	struct session *session = gathering->about.session;
	struct page_weight *weighing = xmalloc(sizeof(*weighing));
	struct profile_options kept = {
		.dimensions = KEEP_COMM | KEEP_THREAD | KEEP_FRAME | KEEP_STACK | KEEP_IDLE,
		.labels = labels_worth_keeping(weight),
		.states_idle_time = true,
		.observer = &weighing->timer.observer,
		.chosen_event = gathering->event,
	};

	*weighing = (struct page_weight){
		.timer = { { time_span }, &gathering->slicer },
		.reading = { session, weight },
		.name = name,
		.is_asked_for = !gathering->weighings.count,
	};
	vec_push(&gathering->weighings, weighing);
	if (!strcmp(name, COUNTING_WEIGHT))
		return NULL;
	answer_add_needs(&gathering->answer, name, &kept);
	weighing->reading.profile = profile_new(session, &kept);
	vec_free(&kept.texts);
	TRY(profile_add_weight(weighing->reading.profile, name, &weighing->tallies,
			       &weighing->analysis));
	weighing->timer.measures = xcalloc(weighing->tallies.count, sizeof(struct timed_tally));
	for (size_t i = 0; i < weighing->tallies.count; i++)
		weighing->timer.measures[i].tally = &weighing->tallies.items[i];
	return NULL;
}

static struct error *add_weighings(struct page_gathering *gathering, const struct weight *first,
				   const char *asked_for)
{
	weight_list offered = weights_offered(gathering->about.session->header);
	struct error *error = add_weighing(gathering, first, asked_for);

	vec_each(weight, &offered)
		if (!error && strcmp((*weight)->name, asked_for) != 0)
			error = add_weighing(gathering, *weight, (*weight)->name);
	vec_free(&offered);
	return error;
}

static struct error *read_recording(struct page_gathering *gathering)
{
	struct consumer *const others[] = {
		gathering->wakers,
		gathering->path,
		gathering->opening.consumer,
		gathering->states,
		gathering->calls.syscall_consumer,
		gathering->calls.timed_consumer,
	};
	consumer_list consumers = { 0 };

	/* First, as it must know the slow calls before any weight is given out. */
	if (gathering->answer.inquiry)
		inquiry_add_consumers(gathering->answer.inquiry, &consumers);
	vec_each(weighing, &gathering->weighings)
		if ((*weighing)->analysis)
			vec_push(&consumers, (*weighing)->analysis);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (others[i])
			vec_push(&consumers, others[i]);

	struct error *error =
		pipeline_run(gathering->about.session, consumers.items, consumers.count);

	vec_free(&consumers);
	return error;
}

static void borrow_counts(struct page_gathering *gathering, struct page_weight *weighing)
{
	struct page_weight *const *lender = gathering->weighings.items;

	while (strcmp((*lender)->name, DEFAULT_WEIGHT) != 0)
		lender++;
	error_free(profile_check((*lender)->reading.profile)); /* Counts do not overflow. */

	size_t count = (*lender)->tallies.count;

	weighing->counted = xmemdup((*lender)->tallies.items, count * sizeof(struct tally));
	weighing->tallies = (struct tallies){ weighing->counted, count };
	weighing->timer.measures =
		xmemdup((*lender)->timer.measures, count * sizeof(struct timed_tally));
	for (size_t i = 0; i < count; i++) {
		weighing->counted[i].weight = weighing->reading.weight;
		weighing->counted[i].weight_name = weighing->name;
		weighing->timer.measures[i].tally = &weighing->counted[i];
	}
}

static void add_reading(struct page_gathering *gathering, struct page_weight *weighing)
{
	const char *event = gathering->event;
	struct reading *reading = &weighing->reading;
	uint64_t count = 0;

	if (!reading->profile)
		borrow_counts(gathering, weighing);
	for (size_t i = 0; i < weighing->tallies.count; i++) {
		const struct tally *tally = &weighing->tallies.items[i];

		reading->weight = tally->weight;
		if (event && tally->event && !event_goes_by(tally->event, event))
			continue;
		reading_add_tally(reading, tally);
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

static void draw_conclusions(struct page_gathering *gathering)
{
	const struct session *session = gathering->about.session;
	tally_candidates tallies = { 0 };

	vec_each(reading, &gathering->readings)
		vec_each(tally, &(*reading)->tallies)
			vec_push(&tallies, *tally);
	if (gathering->chooses_opening)
		gathering->first_shown =
			opening_choose(&gathering->opening, session->header, &tallies);
	answer_conclude(&gathering->answer, session, &tallies);
	vec_free(&tallies);
}

struct error *gathering_start(struct page_gathering *gathering, struct session *session,
			      const struct report_options *options,
			      const struct why_question *question)
{
	scoped(reading_free) struct reading checked;

	TRY(reading_start(&checked, session, options));
	about_start(&gathering->about, session);
	gathering->event = options->event;
	gathering->chooses_opening = opening_is_open_to_choice(options);
	if (gathering->chooses_opening)
		opening_start(&gathering->opening, session);
	if (question)
		TRY(answer_start(&gathering->answer, session, options->filter, *question));
	return add_weighings(gathering, checked.weight, options->weight ?: DEFAULT_WEIGHT);
}

struct error *gathering_run(struct page_gathering *gathering, bool has_timeline)
{
	struct session *session = gathering->about.session;

	gathering->slicer = (struct slicer){ session->filter, .ignores_time = !has_timeline };
	if (has_timeline) {
		gathering->states = lanes_open(&gathering->lanes, session, &gathering->slicer);
		gathering->wakers = wait_trails_open(&gathering->waits.trails, session);
		gathering->path = lanes_open_path(&gathering->lanes, session,
						  gathering->weighings.items[0]->name);
		calls_open(&gathering->calls, session, &gathering->lanes);
	}
	TRY(read_recording(gathering));
	calls_finish(&gathering->calls, &gathering->spans);
	vec_each(weighing, &gathering->weighings) {
		/* Some recordings show only at their end that they cannot give a weight. */
		struct profile *profile = (*weighing)->reading.profile;
		struct error *error = profile ? profile_check(profile) : NULL;

		if (!error)
			add_reading(gathering, *weighing);
		else if ((*weighing)->is_asked_for)
			return error;
		else
			report_warning(session->reporter, "the page lacks the weight %s: %s",
				       (*weighing)->name, error->message);
		error_free(error);
	}
	draw_conclusions(gathering);
	return NULL;
}

void gathering_free(struct page_gathering *gathering)
{
	vec_each(each, &gathering->weighings) {
		struct page_weight *weighing = *each;

		for (size_t i = 0; i < weighing->tallies.count && !weighing->counted; i++)
			vec_free(&weighing->timer.measures[i].by_entry);
		free(weighing->counted);
		free(weighing->timer.measures);
		reading_free(&weighing->reading);
		free(weighing);
	}
	opening_free(&gathering->opening);
	consumer_free(gathering->states);
	consumer_free(gathering->path);
	consumer_free(gathering->wakers);
	calls_free(&gathering->calls);
	/* Last, as it holds a sink that the shared analyses look at as they are freed. */
	answer_free(&gathering->answer);
	vec_free(&gathering->weighings);
	vec_free(&gathering->readings);
	waits_free(&gathering->waits);
	spans_free(&gathering->spans);
	lanes_free(&gathering->lanes);
	slicer_free(&gathering->slicer);
	about_free(&gathering->about);
}
