#include "view/browser/weighings.h"

#include "pipeline/pipeline.h"
#include "view/browser/follow_data.h"
#include "view/browser/grouping.h"
#include "view/kept_labels.h"

static struct browser_weight *add_weighing(weighing_list *weighings,
					   const struct report_options *options)
{
	struct browser_weight *weighing = xcalloc(1, sizeof(*weighing));

	weighing->options = *options;
	vec_push(weighings, weighing);
	return weighing;
}

static void weighing_free(struct browser_weight *weighing)
{
	idle_versions_free(&weighing->idle);
	reading_free(&weighing->reading);
	opening_free(&weighing->opening);
	vec_free(&weighing->sections);
	vec_free(&weighing->offered_keys);
	free(weighing);
}

static struct error *add_other(weighing_list *weighings, struct session *session,
			       const struct weight *weight)
{
	struct browser_weight *other = add_weighing(weighings, &weighings->items[0]->options);

	other->options.weight = weight->name;
	if (!weight->is_per_event)
		other->options.event = NULL;
	/* -g may have been meant for a weight that makes its own stacks. */
	other->options.graph.is_asked_for &= header_has_stacks(session->header);
	TRY(reading_start(&other->reading, session, &other->options));

	struct error *unsuited = plan_keys(&other->reading, &other->options);

	if (!unsuited)
		return NULL;
	error_free(unsuited);
	other->options.sort = NULL;
	other->reading.keys.count = 0;
	return plan_keys(&other->reading, &other->options);
}

static struct error *add_all(weighing_list *weighings, struct session *session,
			     const struct report_options *options)
{
	struct reading *first = &add_weighing(weighings, options)->reading;

	TRY(reading_start(first, session, options));
	TRY(plan_keys(first, options));
	if (options->is_live) /* It is read again for another. */
		return NULL;

	weight_list offered = weights_offered(session->header);
	struct error *error = NULL;
	size_t before = 0;

	/* In order of name, but starting from the first and going round. */
	while (before < offered.count &&
	       strcmp(offered.items[before]->name, first->weight->name) < 0)
		before++;
	for (size_t i = 0; i < offered.count && !error; i++) {
		const struct weight *weight = offered.items[(before + i) % offered.count];

		if (weight != first->weight &&
		    (weight->unit == UNIT_NANOSECONDS || !filter_needs_lengths(session->filter)))
			error = add_other(weighings, session, weight);
	}
	vec_free(&offered);
	return error;
}

static struct error *prepare(struct browser_weight *weighing, struct follow_data *follow,
			     struct consumer **consumer)
{
	struct reading *reading = &weighing->reading;
	/* What zooming, grouping and flipping need, whatever the keys. */
	struct profile_options kept = {
		.dimensions = KEEP_COMM | KEEP_THREAD | KEEP_FRAME |
			      (weighing_has_stacks(weighing) ? KEEP_STACK : 0),
		.labels = labels_worth_keeping(reading->weight),
		.ignores_frame_filter = true,
		.states_idle_time = true,
	};

	if (follow)
		follow_data_require(follow, reading->weight, &kept);
	idle_versions_start(&weighing->idle, reading, &weighing->options, &kept);
	return reading_prepare(reading, &weighing->options, kept, consumer);
}

/* `companion` may be NULL. */
static struct error *run_pass(weighing_list *weighings, struct session *session,
			      struct consumer *companion, struct follow_data *follow)
{
	size_t count = weighings->count;
	autofree struct consumer **consumers = xcalloc(count + 2, sizeof(struct consumer *));

	for (size_t i = 0; i < weighings->count; i++)
		TRY(prepare(weighings->items[i], follow, &consumers[i]));
	if (companion)
		consumers[count++] = companion;
	if (follow)
		consumers[count++] =
			follow_data_open(follow, session, &weighings->items[0]->options);
	return pipeline_run(session, consumers, count);
}

/* A weight that was not asked for may be dropped, but may not spoil the one that was. */
static void drop_overflowed(weighing_list *weighings)
{
	size_t kept = 1;

	for (size_t i = 1; i < weighings->count; i++) {
		struct browser_weight *weighing = weighings->items[i];
		struct error *error = profile_check(weighing->reading.profile);

		if (error) {
			report_warning(weighing->reading.session->reporter, "%s", error->message);
			weighing_free(weighing);
		} else {
			weighings->items[kept++] = weighing;
		}
		error_free(error);
	}
	weighings->count = kept;
}

/* Among the weights that have the user's keys. */
static const struct tally *most_telling(const weighing_list *weighings,
					const struct opening *opening)
{
	const struct browser_weight *first = weighings->items[0];
	tally_candidates tallies = { 0 };

	vec_each(weighing, weighings)
		if ((*weighing)->options.sort == first->options.sort)
			vec_each(tally, &(*weighing)->reading.tallies)
				vec_push(&tallies, *tally);

	const struct tally *chosen =
		opening_choose(opening, first->reading.session->header, &tallies);

	vec_free(&tallies);
	return chosen;
}

struct error *weighings_read(weighing_list *weighings, struct session *session,
			     const struct report_options *options, const struct tally **telling,
			     struct follow_data *follow)
{
	if (!session->header->events.count)
		return error_new("%s has no events", session->header->name);
	TRY(add_all(weighings, session, options));
	if (telling)
		opening_start(&weighings->items[0]->opening, session);
	TRY(run_pass(weighings, session, weighings->items[0]->opening.consumer, follow));
	TRY(profile_check(weighings->items[0]->reading.profile));
	drop_overflowed(weighings);
	if (telling)
		*telling = most_telling(weighings, &weighings->items[0]->opening);
	if (!telling || !*telling)
		TRY(reading_check(&weighings->items[0]->reading));
	vec_each(weighing, weighings)
		weighing_start_grouping(*weighing);
	return NULL;
}

void weighings_free(weighing_list *weighings)
{
	/* The first goes last: its opening is a sink of an analysis that the others hold too. */
	for (size_t i = weighings->count; i--;)
		weighing_free(weighings->items[i]);
	vec_free(weighings);
}
