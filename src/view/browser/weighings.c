#include "view/browser/weighings.h"

#include "pipeline/pipeline.h"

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
	reading_free(&weighing->reading);
	vec_free(&weighing->sections);
	free(weighing);
}

static struct error *add_other(weighing_list *weighings, struct session *session,
			       const struct weight *weight)
{
	struct browser_weight *other = add_weighing(weighings, &weighings->items[0]->options);

	other->options.weight = weight->name;
	if (!weight->is_per_event)
		other->options.event = NULL;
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

static struct error *run_pass(weighing_list *weighings, struct session *session)
{
	autofree struct consumer **consumers = xcalloc(weighings->count, sizeof(struct consumer *));
	/* What zooming and flipping need, whatever the keys. */
	const struct profile_options kept = {
		.dimensions = KEEP_THREAD | KEEP_FRAME |
			      (header_has_stacks(session->header) ? KEEP_STACK : 0),
		.ignores_frame_filter = true,
		.states_idle_time = true,
	};

	for (size_t i = 0; i < weighings->count; i++)
		TRY(reading_prepare(&weighings->items[i]->reading, &weighings->items[i]->options,
				    kept, &consumers[i]));
	return pipeline_run(session, consumers, weighings->count);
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

struct error *weighings_read(weighing_list *weighings, struct session *session,
			     const struct report_options *options)
{
	if (!session->header->events.count)
		return error_new("%s has no events", session->header->name);
	TRY(add_all(weighings, session, options));
	TRY(run_pass(weighings, session));
	TRY(reading_check(&weighings->items[0]->reading));
	drop_overflowed(weighings);
	vec_each(item, weighings) {
		struct browser_weight *weighing = *item;

		weighing->sections = plan_sections(&weighing->reading, &weighing->options);
		if (!weighing->sections.count)
			vec_push(&weighing->sections,
				 (struct section){ weighing->reading.tallies.items, 1 });
	}
	return NULL;
}

void weighings_free(weighing_list *weighings)
{
	vec_each(weighing, weighings)
		weighing_free(*weighing);
	vec_free(weighings);
}
