#include "view/script/group_metrics.h"

#include <math.h>

#include "view/stat/metric_text.h"

struct group_metrics {
	const struct line_plan *plans;
	struct metric_plan *plan;
	double *counts; /* for each worker, of each event; NAN between samples */
};

static bool samples_group(const struct event *leader)
{
	return leader->group_size > 1 && event_has(leader, PERF_SAMPLE_READ);
}

struct error *group_metrics_new(const struct session *session, const struct line_plan *plans,
				struct group_metrics **metrics)
{
	const struct header *header = session->header;
	size_t count = session->workers * header->events.count;
	bool has_group = false;

	vec_each(event, &header->events)
		has_group |= samples_group(*event);
	if (!has_group)
		return error_new(
			"-F metric needs the counts of a group in each sample; record with "
			"-e '{cycles,instructions}:S'");
	*metrics = xmalloc(sizeof(**metrics));
	**metrics = (struct group_metrics){ plans, metric_plan_new(header),
					    xcalloc(count, sizeof(double)) };
	for (size_t i = 0; i < count; i++)
		(*metrics)->counts[i] = NAN;
	return NULL;
}

void group_metrics_free(struct group_metrics *metrics)
{
	if (!metrics)
		return;
	metric_plan_free(metrics->plan);
	free(metrics->counts);
	free(metrics);
}

static void print_member(const struct script_line *line, const struct group_metrics *metrics,
			 const struct sample *sample, const struct event *member,
			 const double *counts)
{
	struct metric found[MOST_METRICS];
	size_t count = metrics_of(metrics->plan, member, counts, 0, found);

	for (const struct metric *metric = found; metric < found + count; metric++) {
		if (!metric->is_known)
			continue;
		print_line_start(line, sample);
		out_text(line->out, "\tmetric: ");
		out_metric(line->out, metric);
		out_char(line->out, '\n');
	}
}

/* The members' samples come from one record, and lie together. One that counted 0 has none. */
void print_group_metrics(const struct script_line *line, const struct group_metrics *metrics,
			 const struct batch *batch, const struct sample *sample)
{
	const struct header *header = line->session->header;
	const struct event *leader = sample->record.event->leader;
	const uint8_t *record = sample->record.bytes;
	double *counts = &metrics->counts[batch->worker * header->events.count];
	uint32_t first = leader->index, end = first + leader->group_size;

	if (!samples_group(leader) ||
	    (sample + 1 < batch->samples + batch->count && sample[1].record.bytes == record))
		return;
	for (uint32_t index = first; index < end; index++)
		counts[index] = metrics->plans[index].fields ? 0 : NAN;
	for (const struct sample *after = sample + 1;
	     after > batch->samples && after[-1].record.bytes == record; after--)
		if (after[-1].record.event->leader == leader)
			counts[after[-1].record.event->index] = (double)after[-1].record.period;
	for (uint32_t index = first; index < end; index++)
		if (metrics->plans[index].fields & FIELD_METRIC)
			print_member(line, metrics, sample, header->events.items[index], counts);
	for (uint32_t index = first; index < end; index++)
		counts[index] = NAN;
}
