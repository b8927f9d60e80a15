/* The timeline: a tree of processes and threads, each with a bar of its states. */
#include "base/bisect.h"
#include "model/own_frame.h"
#include "view/browser/card.h"
#include "view/browser/dialogs.h"
#include "view/browser/follow_words.h"
#include "view/browser/timeline_bars.h"
#include "view/browser/timeline_lanes.h"
#include "view/wait_words.h"

enum {
	LINES_ABOVE = 2, /* the title and the axis */
	LINES_BELOW = 3, /* what is under the cursor, the legend and the keys */
	NAME_PERCENT = 30,
	MOST_NAME_WIDTH = 40,
	LEAST_NAME_ROOM = 14, /* that indenting leaves */
};

static const char help[] =
	"Up Down        choose a thread; so do PgUp, PgDn, Space, Home and End\n"
	"Left Right     move in time\n"
	"+ -            zoom in, out\n"
	"Tab Shift-Tab  the next, previous step of the critical path\n"
	"Enter >        open the wait under the cursor, or what ran there\n"
	"I              hide or show the threads that only waited for work\n"
	"q Esc          go back one step\n"
	"Q              go back to the table\n"
	"\n"
	"A column shows the state that fills most of it:\n"
	"\n"
	"=  running             #  the same, on the critical path\n"
	"+  waiting for a CPU   *\n"
	".  asleep              ~\n"
	"i  waiting for I/O     I\n"
	"?  unknown             |  the path goes over to another thread\n"
	"\n"
	"The critical path is what the end of the run waited for. Each process is under its "
	"parent, and {name} is a thread of the process above it.\n";

struct timeline {
	struct follower *follower;
	const struct histories *histories; /* or NULL */
	struct thread_time marked;
	struct timeline_lanes lanes;
	uint64_t start, end; /* of the recording */
	uint64_t shown_start, shown_length;
	uint64_t time; /* of the cursor */
	int lane, top;
	const char *message; /* in place of what is under the cursor, until the next key */
};

static void timeline_free(struct timeline *timeline)
{
	timeline_lanes_free(&timeline->lanes);
}

static int lane_of(const struct timeline *timeline, const struct thread *thread)
{
	return timeline_lane_of(&timeline->lanes, thread);
}

/* Time */

static int name_width(void)
{
	return MIN(screen_width() * NAME_PERCENT / 100, MOST_NAME_WIDTH);
}

static int lanes_height(void)
{
	return MAX(screen_height() - LINES_ABOVE - LINES_BELOW, 1);
}

static struct time_scale scale_of(const struct timeline *timeline)
{
	int columns = MAX(screen_width() - name_width(), 1);

	return (struct time_scale){ timeline->shown_start,
				    (timeline->shown_length - 1) / (unsigned)columns + 1, columns };
}

static int cursor_column(const struct timeline *timeline)
{
	return (int)((timeline->time - timeline->shown_start) / scale_of(timeline).step);
}

/* Shows so much time, with the cursor as near the middle as the recording's ends allow. */
static void zoom_to(struct timeline *timeline, uint64_t length)
{
	length = MIN(MAX(length, (uint64_t)screen_width()), timeline->end - timeline->start);
	timeline->shown_length = length;
	timeline->shown_start =
		MIN(timeline->time - MIN(length / 2, timeline->time - timeline->start),
		    timeline->end - length);
}

static void move_to(struct timeline *timeline, uint64_t time)
{
	timeline->time = MAX(MIN(time, timeline->end - 1), timeline->start);
	if (timeline->time - timeline->shown_start >= timeline->shown_length)
		zoom_to(timeline, timeline->shown_length);
}

static void go_to(struct timeline *timeline, struct thread_time time)
{
	timeline->lane = lane_of(timeline, time.thread);
	move_to(timeline, time.start + (time.end - time.start) / 2);
	if (timeline->lane < timeline->top || timeline->lane + 1 >= timeline->top + lanes_height())
		timeline->top = MAX(MIN(timeline->lane - lanes_height() / 2,
					(int)timeline->lanes.count - lanes_height()),
				    0);
}

/* The stretch under the cursor; or NULL. */
static const struct kept_stretch *selected_stretch(const struct timeline *timeline)
{
	const struct thread *thread = timeline->lanes.items[timeline->lane].thread;
	const struct thread_history *history =
		trail_history_of(&timeline->follower->data->trails, thread);

	return history ? stretch_in_column(timeline->histories, history, scale_of(timeline),
					   cursor_column(timeline))
		       : NULL;
}

/* Drawing */

static void draw_name(struct timeline *timeline, int at, int y)
{
	const struct timeline_lane *lane = &timeline->lanes.items[at];
	scoped(outbuf_free) struct outbuf text = { 0 };
	const struct thread *thread = lane->thread;
	int indent = MIN((int)lane->depth, MAX(name_width() - LEAST_NAME_ROOM, 0));
	autofree char *tid = xasprintf(" %" PRId32, thread->tid);
	bool is_main = thread->pid == thread->tid;

	out_text(&text, is_main ? "" : "{");
	out_name(&text, timeline_lane_name(&timeline->lanes, at));
	out_text(&text, is_main ? "" : "}");
	text.size = screen_fit(outbuf_string(&text), name_width() - indent - (int)strlen(tid) - 1);
	out_text(&text, tid);
	screen_put(y, indent, outbuf_string(&text),
		   at == timeline->lane ? STYLE_SELECTED : STYLE_PLAIN);
}

static void fill_bar(const struct timeline *timeline, const struct timeline_lane *lane, char *bar)
{
	const struct time_scale scale = scale_of(timeline);
	const struct thread_time marked = timeline->marked;
	const struct thread_history *history =
		trail_history_of(&timeline->follower->data->trails, lane->thread);

	if (lane->is_marks)
		for (int column = 0; column < scale.columns; column++)
			bar[column] = marked.start < column_start(scale, column + 1) &&
						      MAX(marked.end, marked.start + 1) >
							      column_start(scale, column)
					      ? '^'
					      : ' ';
	else if (history)
		bar_of_history(timeline->histories, history, scale, bar);
	else
		bar_of_life(lane->thread, scale, bar);
}

/* Whether the path goes past this lane, on its way to the column's thread. */
static bool is_crossed(const struct timeline *timeline, const struct thread *const *path,
		       int column, int lane)
{
	if (!column || !path[column] || !path[column - 1])
		return false;

	int from = lane_of(timeline, path[column - 1]), to = lane_of(timeline, path[column]);

	return lane > MIN(from, to) && lane < MAX(from, to);
}

static void draw_lane(struct timeline *timeline, int at, const struct thread *const *path)
{
	const struct timeline_lane *lane = &timeline->lanes.items[at];
	int y = at - timeline->top + LINES_ABOVE, columns = scale_of(timeline).columns;
	autofree char *bar = xmalloc((size_t)columns);

	if (!lane->is_marks)
		draw_name(timeline, at, y);
	fill_bar(timeline, lane, bar);
	for (int column = 0; column < columns; column++) {
		char cell[2] = { bar[column] };
		enum style style = lane->is_marks ? STYLE_HEADING : STYLE_PLAIN;

		if (path[column] == lane->thread && !lane->is_marks) {
			cell[0] = bar_on_path(cell[0]);
			style = STYLE_HOT;
		} else if (strchr(" .", cell[0]) && is_crossed(timeline, path, column, at)) {
			cell[0] = '|';
			style = STYLE_HOT;
		}
		if (at == timeline->lane && column == cursor_column(timeline))
			style = STYLE_SELECTED;
		screen_put(y, name_width() + column, cell, style);
	}
}

static void draw_heading(const struct timeline *timeline)
{
	scoped(outbuf_free) struct outbuf text = { 0 };
	const struct time_scale scale = scale_of(timeline);

	out_text(&text, "Timeline, ");
	out_duration(&text, scale.step, 0);
	out_text(&text, " a column");
	if (timeline->marked.thread) {
		out_text(&text, "; ^ marks ");
		out_duration(&text, timeline->marked.end - timeline->marked.start, 0);
		out_text(&text, " of ");
		out_named_thread(&text, timeline->marked.thread, NULL);
	}
	if (timeline->lanes.hidden_count)
		out_printf(&text, "; %zu idle hidden", timeline->lanes.hidden_count);
	draw_title(outbuf_string(&text));
	text.size = 0;
	out_printf(&text, "Thread %d of %zu",
		   timeline->lane + 1 -
			   (timeline->marked.thread &&
			    timeline->lane > lane_of(timeline, timeline->marked.thread)),
		   timeline->lanes.count - !!timeline->marked.thread);
	screen_put(1, 0, outbuf_string(&text), STYLE_HEADING);
	text.size = 0;
	out_moment(&text, timeline->follower, scale.start);
	screen_put(1, name_width(), outbuf_string(&text), STYLE_HEADING);
	text.size = 0;
	out_moment(&text, timeline->follower, column_start(scale, scale.columns));
	screen_put(1, screen_width() - (int)text.size, outbuf_string(&text), STYLE_HEADING);
}

static void describe_cursor(const struct timeline *timeline, struct outbuf *out)
{
	const struct kept_stretch *stretch = selected_stretch(timeline);

	out_moment(out, timeline->follower, timeline->time);
	if (!stretch)
		return;

	const struct activity *activity = activity_of(timeline->histories, stretch);

	out_text(out, ": ");
	/* A run is in pieces, one for each sample, whose lengths would mislead. */
	if (activity->kind == ACTIVITY_OBSERVED && activity->state != STATE_RUNNING) {
		out_duration(out, stretch[1].start - stretch->start, 0);
		out_char(out, ' ');
	}
	out_activity_and_waker(out, activity);
	if (own_function_name(activity->stack) &&
	    frame_origin(stack_own_frame(activity->stack)) != ORIGIN_MARKER) {
		out_text(out, ", under ");
		out_name(out, own_function_name(activity->stack));
	}
}

static void draw(struct timeline *timeline)
{
	const struct time_scale scale = scale_of(timeline);
	autofree const struct thread **path = xcalloc((size_t)scale.columns, sizeof(void *));
	scoped(outbuf_free) struct outbuf selected = { 0 };
	int height = lanes_height(), y = screen_height() - LINES_BELOW;

	timeline->top = MAX(MIN(timeline->top, timeline->lane), timeline->lane - height + 1);
	path_by_column(&timeline->follower->data->path, scale, path);
	screen_erase();
	draw_heading(timeline);
	for (int at = timeline->top; at < MIN((int)timeline->lanes.count, timeline->top + height);
	     at++)
		draw_lane(timeline, at, path);
	describe_cursor(timeline, &selected);
	screen_put(y, 0, timeline->message ?: outbuf_string(&selected), STYLE_HEADING);
	screen_put(y + 1, 0,
		   timeline->histories ? TIMELINE_LEGEND
				       : "- alive; to see when threads ran and waited, record with "
					 "--off-cpu",
		   STYLE_PLAIN);
	draw_status(timeline->histories
			    ? "Arrows move  + - zoom  Tab along the path  Enter follow  q back"
			    : "Arrows move  + - zoom  q back",
		    "  ? help");
}

/* Keys */

static void change_lane(struct timeline *timeline, int64_t distance)
{
	int last = (int)timeline->lanes.count - 1;

	timeline->lane = (int)MAX(MIN(timeline->lane + distance, last), 0);
	if (timeline->lanes.items[timeline->lane].is_marks)
		timeline->lane += distance > 0 && timeline->lane < last ? 1 : -1;
}

/* To the next piece of the path that is long enough to see, or else to the very next. */
static const char *step_along_path(struct timeline *timeline, bool is_backwards)
{
	const struct path_pieces *path = &timeline->follower->data->path;
	const struct path_piece *pieces = path->pieces.items;
	size_t count = path->pieces.count, step = is_backwards ? SIZE_MAX : 1;
	size_t next = bisect(i, 0, count, pieces[i].end <= timeline->time);
	bool is_on_path = next < count && pieces[next].start <= timeline->time &&
			  lane_of(timeline, pieces[next].thread) == timeline->lane;

	if (is_on_path || next == count)
		next += step;
	if (next >= count)
		return count ? "The critical path goes no further" : "There is no critical path";

	size_t at = next;

	while (at < count && pieces[at].end - pieces[at].start < scale_of(timeline).step)
		at += step;

	const struct path_piece *piece = &pieces[at < count ? at : next];

	go_to(timeline, (struct thread_time){ piece->thread, piece->start, piece->end });
	return NULL;
}

static const char *follow_selection(const struct timeline *timeline)
{
	const struct kept_stretch *stretch = selected_stretch(timeline);
	const struct thread *thread = timeline->lanes.items[timeline->lane].thread;

	if (!stretch || activity_of(timeline->histories, stretch)->kind != ACTIVITY_OBSERVED)
		return "Nothing was recorded of the thread's state here";

	const struct trail_wait wait =
		trail_wait_of(&timeline->follower->data->trails, thread, stretch);
	const struct time_scale scale = scale_of(timeline);
	int column = cursor_column(timeline);

	if (wait.thread)
		follow_wait(timeline->follower, &wait);
	else
		follow_time(timeline->follower,
			    &(struct thread_time){
				    thread, MIN(stretch->start, column_start(scale, column)),
				    MAX(stretch[1].start, column_start(scale, column + 1)) });
	return NULL;
}

static const char *toggle_idle_lanes(struct timeline *timeline)
{
	struct timeline_lanes *lanes = &timeline->lanes;
	const struct thread *selected = lanes->items[timeline->lane].thread;
	bool hides = !lanes->hidden_count;

	timeline_lanes_free(lanes);
	timeline_lanes_fill(lanes, timeline->follower, timeline->marked.thread, hides);
	timeline->lane = lane_of(timeline, selected);
	timeline->top = 0;
	return hides && !lanes->hidden_count ? "No thread is known to have only waited for work"
					     : NULL;
}

/* Returns NULL, or a message. */
static const char *answer_key(struct timeline *timeline, int key)
{
	uint64_t step = scale_of(timeline).step;

	if (key == PRESS_ENTER || key == '>')
		return follow_selection(timeline);
	if (key == PRESS_TAB || key == PRESS_BACK_TAB)
		return step_along_path(timeline, key == PRESS_BACK_TAB);
	if (key == 'I')
		return toggle_idle_lanes(timeline);
	if (key == PRESS_LEFT)
		move_to(timeline, timeline->time - MIN(step, timeline->time));
	else if (key == PRESS_RIGHT)
		move_to(timeline, timeline->time + step);
	else if (key == '+' || key == '=')
		zoom_to(timeline, timeline->shown_length / 2);
	else if (key == '-')
		zoom_to(timeline, timeline->shown_length * 2);
	else if (asks_for_help(key))
		dialog_show("Keys of the timeline", help);
	else if (distance_of_key(key, lanes_height()))
		change_lane(timeline, distance_of_key(key, lanes_height()));
	else if (key != PRESS_NOTHING)
		return "That key does nothing here; q goes back";
	return NULL;
}

const char *follow_timeline(struct follower *follower, struct thread_time marked)
{
	const struct histories *histories = follower->data->trails.histories;
	scoped(timeline_free) struct timeline timeline = {
		follower,
		histories,
		has_place_in_time(marked) ? marked : (struct thread_time){ 0 },
		.start = follower_origin(follower),
		.end = histories ? histories->end : follower->host.session->quality.last_time,
	};
	const struct view *view = follower->host.view;

	timeline_lanes_fill(&timeline.lanes, follower, timeline.marked.thread,
			    view->idle == IDLE_HIDDEN);
	if (!timeline.lanes.count || timeline.start >= timeline.end ||
	    timeline.end >= OFF_CPU_TOTALS_TIME)
		return "The recording has no threads and timestamps for a timeline";
	timeline.time = timeline.start;
	zoom_to(&timeline, UINT64_MAX);
	if (timeline.marked.thread)
		go_to(&timeline, timeline.marked);
	else if (view->thread)
		timeline.lane = lane_of(&timeline, view->thread);
	while (!follower->is_leaving) {
		draw(&timeline);

		int key = screen_read_key();

		if (follower_goes_back(follower, key))
			break;
		timeline.message = answer_key(&timeline, key);
	}
	return NULL;
}
