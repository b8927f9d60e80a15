#include "view/page/lanes.h"

#include "model/arguments.h"
#include "view/page/document.h"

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
		{ .need = NEED_RECORD, .add = add_stretch, .ignored_labels = ALL_LABELS },
		slicer,
		.shows_arguments = !session->hides_arguments,
	};
	if (!weight_is_recorded(&every_timed_stretch, session->header))
		return NULL;
	return weight_open(&every_timed_stretch, session, NULL, &lanes->stretches);
}

struct consumer *lanes_open_path(struct lanes *lanes, struct session *session, const char *weight)
{
	return path_pieces_open(&lanes->path, session, weight);
}

void lanes_free(struct lanes *lanes)
{
	vec_free(&lanes->by_thread);
	vec_free(&lanes->shown);
	vec_free(&lanes->steps.steps);
	path_pieces_free(&lanes->path);
	process_tree_free(&lanes->processes);
}

static int compare_lanes(const void *left, const void *right)
{
	const struct lane *a = *(struct lane *const *)left, *b = *(struct lane *const *)right;

	return ORDER(b->share, a->share) ?: ORDER(a->thread->index, b->thread->index);
}

/* Gives a lane to each process that is on the path, or else was forked, while there is room. */
static void keep_processes(struct lanes *lanes, bool on_path)
{
	struct lane **shown = lanes->shown.items;

	for (size_t i = lanes->own_count;
	     i < lanes->shown.count && lanes->own_count < MOST_LANES - 1; i++) {
		struct lane *lane = shown[i];
		const struct thread *thread = lane->thread;

		if (thread->pid == thread->tid &&
		    (on_path ? lane->is_on_path : thread->fork_time != NO_TIME)) {
			memmove(&shown[lanes->own_count + 1], &shown[lanes->own_count],
				(i - lanes->own_count) * sizeof(*shown));
			shown[lanes->own_count++] = lane;
		}
	}
}

/* The heaviest threads; then, so that a build's tree is whole, the processes that it started. */
static void choose_own_lanes(struct lanes *lanes)
{
	lanes->own_count = MIN(lanes->shown.count, MOST_HEAVY_LANES - 1);
	if (lanes->path.pieces.count) {
		keep_processes(lanes, true);
		keep_processes(lanes, false);
	}
	if (lanes->own_count + 1 == lanes->shown.count)
		lanes->own_count++;
}

void lanes_number(struct lanes *lanes)
{
	path_pieces_finish(&lanes->path);
	vec_each(piece, &lanes->path.pieces)
		lane_of(lanes, piece->thread)->is_on_path = true;
	vec_each(lane, &lanes->by_thread)
		if (lane->thread)
			vec_push(&lanes->shown, lane);
	vec_sort(&lanes->shown, compare_lanes);
	choose_own_lanes(lanes);
	for (size_t i = 0; i < lanes->shown.count; i++)
		lanes->shown.items[i]->number = (uint32_t)MIN(i, lanes->own_count);
	for (size_t i = 0; i < lanes->own_count; i++)
		process_tree_add(&lanes->processes, lanes->shown.items[i]->thread);
	process_tree_finish(&lanes->processes);
	path_steps_find(&lanes->steps, &lanes->path, lanes);
}

static void out_process(struct outbuf *out, const struct lanes *lanes,
			const struct process_node *process)
{
	const struct thread *first = process->threads.items[0];
	const char *arguments = lanes->shows_arguments ? thread_last_arguments(first) : NULL;

	out_comma(out);
	out_char(out, '{');
	out_double_member(out, "pid", first->pid);
	out_double_member(out, "parent", process->parent ? (double)process->parent->place : -1);
	if (arguments)
		out_label_member(out, "arguments", arguments);
	out_text(out, ",\"lanes\":[");
	vec_each(thread, &process->threads) {
		out_comma(out);
		out_unsigned(out, lane_number(lanes, *thread));
	}
	out_text(out, "]}");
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
	size_t own = lanes->own_count;
	uint64_t start = slicer_origin(slicer);

	out_printf(out, "{\"start\":\"%" PRIu64 "\"", start);
	out_number_member(out, "sliceLength", UINT64_C(1) << slicer->shift);
	out_number_member(out, "slices", slicer_count(slicer));
	out_path_steps(out, &lanes->steps, start);
	out_text(out, ",\"lanes\":[");
	for (size_t i = 0; i < own; i++)
		out_lane(out, slicer, &lanes->shown.items[i], 1);
	if (own < lanes->shown.count)
		out_lane(out, slicer, &lanes->shown.items[own], lanes->shown.count - own);
	out_text(out, "],\"processes\":[");
	vec_each(process, &lanes->processes.processes)
		out_process(out, lanes, *process);
	out_text(out, "]}");
}
