#include "view/browser/follow_data.h"

#include "analysis/calls/call_time.h"
#include "analysis/calls/timed_calls.h"

static void add_call(struct span_observer *observer, size_t tally,
		     const struct profile_entry *entry, const struct span *span, uint64_t weight)
{
	struct follow_data *data = container_of(observer, struct follow_data, call_observer);
	const struct timed_call *call = span->source;

	if (entry)
		vec_push(&data->calls, (struct followed_call){ entry, call->function, call->start,
							       call->end, call->outcome });
}

static void add_sample(struct span_sink *sink, const struct span *span, struct resolver *resolver)
{
	struct follow_data *data = container_of(sink, struct follow_data, sample_sink);

	if (span->event != data->cpu_event || !span->stack->depth)
		return;
	vec_extend(&data->samples, (size_t)span->thread->index + 1);
	vec_push(&data->samples.items[span->thread->index],
		 (struct followed_sample){ span->end, span->stack });
}

static struct consumer *open_samples(struct follow_data *data, struct session *session)
{
	const struct weight *weight;
	const char *argument;

	data->cpu_event = schedule_cpu_event(session->header);
	if (!data->cpu_event || !weight_is_recorded(&call_time, session->header) ||
	    schedule_has_switches(session->header))
		return NULL;
	/* Every recording has this weight. */
	error_free(weight_find(DEFAULT_WEIGHT, session->header, &weight, &argument));
	data->sample_sink = (struct span_sink){ .need = NEED_STACK,
						.add = add_sample,
						.states_idle_time = true };
	return weight_open(weight, session, argument, &data->sample_sink);
}

static struct error *finish(struct consumer *consumer)
{
	path_pieces_finish(&container_of(consumer, struct follow_data, consumer)->path);
	return NULL;
}

struct consumer *follow_data_open(struct follow_data *data, struct session *session,
				  const struct report_options *options)
{
	struct consumer **source = data->sources;

	*source = wait_trails_open(&data->trails, session);
	source += !!*source;
	*source = path_pieces_open(&data->path, session, options->weight);
	source += !!*source;
	*source = open_samples(data, session);
	data->consumer = (struct consumer){ .needs = needs_no_samples,
					    .finish = finish,
					    .sources = data->sources,
					    .order = ORDER_NONE,
					    .takes_sums = true,
					    .ignores_machine = true };
	return &data->consumer;
}

void follow_data_require(struct follow_data *data, const struct weight *weight,
			 struct profile_options *kept)
{
	if (weight_can_be_followed(weight))
		kept->longest_spans = weight->looks_back ? KEEP_LONGEST_WHOLES : KEEP_LONGEST_SPANS;
	if (weight == &call_time) {
		data->call_observer.add = add_call;
		kept->observer = &data->call_observer;
	}
}

void follow_data_free(struct follow_data *data)
{
	for (struct consumer **source = data->sources; *source; source++)
		consumer_free(*source);
	vec_each(samples, &data->samples)
		vec_free(samples);
	vec_free(&data->samples);
	vec_free(&data->calls);
	path_pieces_free(&data->path);
	wait_trails_free(&data->trails);
}
