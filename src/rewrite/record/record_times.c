#include "rewrite/record/record_times.h"

void record_times_init(struct record_times *times, const struct recorded_events *events)
{
	*times = (struct record_times){ recorded_sample_type(events) };
	vec_each(event, &events->sampling.all)
		if ((event->attr.sample_type ^ times->sample_type) & PERF_SAMPLE_CPU)
			vec_each(handle, &event->handles)
				if (handle->fd >= 0)
					intmap_put(&times->unlike_the_first, handle->id, event);
}

void record_times_free(struct record_times *times)
{
	intmap_free(&times->unlike_the_first);
}
