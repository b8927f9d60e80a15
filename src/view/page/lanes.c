#include "view/page/lanes.h"

#include "view/page/document.h"

enum {
	MOST_LANES = 200
};

struct lane *lane_of(struct lanes *lanes, const struct thread *thread)
{
	vec_extend(&lanes->by_thread, (size_t)thread->index + 1);
	lanes->by_thread.items[thread->index].thread = thread;
	return &lanes->by_thread.items[thread->index];
}

void lanes_add(struct lanes *lanes, unsigned track, const struct span *span)
{
	if (span->weight)
		slicer_add(lanes->slicer, &lane_of(lanes, span->thread)->tracks[track], span,
			   span->weight);
}

static void add_stretch(struct span_sink *sink, const struct span *span, struct resolver *resolver)
{
	const struct stretch *stretch = span->source;

	lanes_add(container_of(sink, struct lanes, stretches), stretch->state, span);
}

struct consumer *lanes_open(struct lanes *lanes, struct session *session, struct slicer *slicer)
{
	*lanes = (struct lanes){
		{ .need = NEED_RECORD, .add = add_stretch, .ignored_labels = ALL_LABELS }, slicer
	};
	if (!weight_is_recorded(&every_timed_stretch, session->header))
		return NULL;
	return weight_open(&every_timed_stretch, session, NULL, &lanes->stretches);
}

void lanes_free(struct lanes *lanes)
{
	vec_free(&lanes->by_thread);
	vec_free(&lanes->shown);
}

static int compare_lanes(const void *left, const void *right)
{
	const struct lane *a = *(struct lane *const *)left, *b = *(struct lane *const *)right;

	return ORDER(b->share, a->share) ?: ORDER(a->thread->index, b->thread->index);
}

void lanes_number(struct lanes *lanes)
{
	vec_each(lane, &lanes->by_thread)
		if (lane->thread)
			vec_push(&lanes->shown, lane);
	vec_sort(&lanes->shown, compare_lanes);
	for (size_t i = 0; i < lanes->shown.count; i++)
		lanes->shown.items[i]->number = (uint32_t)MIN(i, MOST_LANES - 1);
}

/* One lane on the page, for `count` threads. */
static void out_lane(struct outbuf *out, struct slicer *slicer, struct lane *const *lanes,
		     size_t count)
{
	static const char *const track_names[TRACK_COUNT] = {
		[STATE_RUNNING] = "running",
		[STATE_ASLEEP] = "asleep",
		[STATE_ON_IO] = "io",
		[STATE_PREEMPTED] = "preempted",
		[STATE_RUNNABLE] = "runnable",
		[STATE_ASLEEP_OR_RUNNABLE] = "asleepOrRunnable",
		[STATE_ON_IO_OR_RUNNABLE] = "ioOrRunnable",
		[STATE_WAITING] = "waiting",
		[STATE_UNKNOWN] = "unknown",
		[TRACK_SYSCALL] = "syscall",
	};
	series_list parts = { 0 };

	out_comma(out);
	out_char(out, '{');
	out_label_member(out, "name", lanes[0]->thread->last_comm ?: "");
	out_double_member(out, "tid", lanes[0]->thread->tid);
	out_number_member(out, "threads", count);
	out_text(out, ",\"tracks\":{");
	for (size_t track = 0; track < TRACK_COUNT; track++) {
		parts.count = 0;
		for (size_t i = 0; i < count; i++)
			if (lanes[i]->tracks[track])
				vec_push(&parts, lanes[i]->tracks[track]);
		if (!parts.count)
			continue;
		out_key(out, track_names[track]);
		out_char(out, '[');
		out_series(out, slicer, parts.items, parts.count);
		out_char(out, ']');
	}
	out_text(out, "}}");
	vec_free(&parts);
}

void out_timeline(struct outbuf *out, const struct lanes *lanes)
{
	struct slicer *slicer = lanes->slicer;
	size_t count = lanes->shown.count;

	out_printf(out, "{\"start\":\"%" PRIu64 "\"",
		   slicer->first >> slicer->shift << slicer->shift);
	out_number_member(out, "sliceLength", UINT64_C(1) << slicer->shift);
	out_number_member(out, "slices", slicer_count(slicer));
	out_text(out, ",\"lanes\":[");
	for (size_t i = 0; i < MIN(count, MOST_LANES); i++)
		out_lane(out, slicer, &lanes->shown.items[i], i < MOST_LANES - 1 ? 1 : count - i);
	out_text(out, "]}");
}
