/*
 * Each refresh reads the feed into a new session, under the one weight that is shown. The view and
 * the window are then carried over to it by name, and the old session is closed.
 */
#include "view/browser/live_browser.h"

#include "capture/host_description.h"
#include "view/browser/browser_state.h"
#include "view/browser/controls.h"
#include "view/browser/dialogs.h"
#include "view/browser/grouping.h"
#include "view/top/weight_events.h"

#define USUAL_SAVED_NAME "top.data"
#define MESSAGE_TIME (5 * NS_PER_SECOND)

struct live_browser {
	struct browser browser;
	struct feed *feed;
	struct report_options options;
	const struct report_options *given;
	enum feed_state state;
	bool is_frozen;
	struct outbuf message;
	const char *seen_message;
	uint64_t message_time; /* when that was first seen */
	struct error *error;   /* that ended it */

	/* Stands for the thread of the zoom while that has no samples. */
	struct thread absent_thread;
};

static struct live_browser *live_of(const struct browser *browser)
{
	return container_of(browser, struct live_browser, browser);
}

static const struct thread *same_thread(struct live_browser *live, const struct thread *before)
{
	struct browser *browser = &live->browser;

	vec_each(tally, &browser->view.weighing->reading.tallies)
		vec_each(entry, &(*tally)->entries)
			if ((*entry)->thread->tid == before->tid)
				return (*entry)->thread;
	live->absent_thread = (struct thread){ before->pid, before->tid,
					       .last_comm = strpool_add(browser->session->strings,
									before->last_comm ?: "") };
	return &live->absent_thread;
}

static void carry_view_over(struct live_browser *live)
{
	struct browser *browser = &live->browser;
	struct view *view = &browser->view;
	const struct event *event = view->weighing->sections.items[view->section].tallies[0]->event;
	const struct browser_weight *before = view->weighing;

	view->weighing = browser->weighings.items[0];
	if (before->grouping && before->reading.weight == view->weighing->reading.weight)
		weighing_regroup(view->weighing, before->grouping);
	view->section = weighing_section_of(view->weighing, event);
	if (view->thread)
		view->thread = same_thread(live, view->thread);
	if (view->module)
		view->module = strpool_add(browser->session->strings, view->module);
}

/* If it fails, the browser is as it was. */
static struct error *read_present(struct live_browser *live, struct report_options options)
{
	struct browser *browser = &live->browser;
	scoped(close_session) struct session *session = NULL;
	scoped(weighings_free) weighing_list weighings = { 0 };

	TRY(feed_open(live->feed, browser->session, &options, &session));
	TRY(weighings_read(&weighings, session, &options, NULL, NULL));

	struct session *new_session = session;
	weighing_list new_weighings = weighings;

	/* The old ones are freed on the way out. */
	session = browser->session;
	weighings = browser->weighings;
	browser->session = new_session;
	browser->weighings = new_weighings;
	live->options = options;
	if (!session)
		return NULL;
	carry_view_over(live);
	if (new_weighings.items[0]->reading.weight == weighings.items[0]->reading.weight)
		window_update(&browser->window, listing_new(&browser->view));
	else
		window_show(&browser->window, listing_new(&browser->view), 0);
	return NULL;
}

static void read_or_leave(struct live_browser *live)
{
	live->error = read_present(live, live->options);
	live->browser.is_done |= live->error != NULL;
}

static void refresh(struct browser *browser)
{
	struct live_browser *live = live_of(browser);
	uint64_t now = machine_time(CLOCK_MONOTONIC);

	/* A message hides the status, which here changes with no key. */
	if (browser->message != live->seen_message)
		live->message_time = now;
	else if (now - live->message_time > MESSAGE_TIME && !live->is_frozen)
		browser->message = NULL;
	live->seen_message = browser->message;
	if (!browser->is_done && !live->is_frozen && feed_advance(live->feed))
		read_or_leave(live);
}

static void describe(const struct browser *browser, struct outbuf *out)
{
	const struct live_browser *live = live_of(browser);

	out_text(out, live->is_frozen		    ? "FROZEN, "
		      : live->state == FEED_RUNNING ? "live, "
						    : "ENDED, ");
	feed_describe(live->feed, browser->session, &live->options, out);
	out_text(out, "; ");
}

static void say(struct live_browser *live, const char *start, const char *unescaped)
{
	live->message.size = 0;
	out_text(&live->message, start);
	out_name(&live->message, unescaped);
	live->seen_message = NULL; /* The address may be the last one's. */
	live->browser.message = outbuf_string(&live->message);
}

static void toggle_freeze(struct browser *browser, int key)
{
	live_of(browser)->is_frozen ^= true;
}

static void toggle_zeroing(struct browser *browser, int key)
{
	browser->message = feed_toggle_zeroing(live_of(browser)->feed)
				   ? "From now on, only what happened since the last refresh"
				   : "From now on, older samples are kept, and fade";
}

static void save(struct browser *browser, int key)
{
	struct live_browser *live = live_of(browser);
	scoped(outbuf_free) struct outbuf answer = { 0 };

	if (!dialog_ask("Save as [" USUAL_SAVED_NAME "]: ", &answer, browser_draw, browser))
		return;

	const char *path = answer.size ? outbuf_string(&answer) : USUAL_SAVED_NAME;
	struct error *error = feed_save(live->feed, path);

	say(live, error ? "Not saved: " : "Saved; to read it: dwell report -i ",
	    error ? error->message : path);
	error_free(error);
}

static void show_output(struct browser *browser, int key)
{
	scoped(outbuf_free) struct outbuf output = { 0 }, text = { 0 };

	feed_command_output(live_of(browser)->feed, &output);
	for (size_t at = 0; at < output.size;) {
		const char *end = memchr(output.data + at, '\n', output.size - at);
		size_t length = end ? (size_t)(end - output.data) - at : output.size - at;

		out_escaped(&text, output.data + at, length);
		out_char(&text, '\n');
		at += length + 1;
	}
	dialog_show("The command's output", text.size ? outbuf_string(&text) : "There is none.\n");
}

static const struct weight *next_weight(const struct browser *browser, bool is_backwards)
{
	weight_list offered = weights_offered(browser->session->header);
	size_t at = 0;

	for (size_t i = 0; i < offered.count; i++)
		if (offered.items[i] == browser->view.weighing->reading.weight)
			at = i;
	do
		at = next_in_ring(at, offered.count, is_backwards);
	while (!top_can_show(offered.items[at]));

	const struct weight *next = offered.items[at];

	vec_free(&offered);
	return next;
}

/* The user's keys are kept for the weights that have them. */
static void change_weight(struct browser *browser, int key)
{
	struct live_browser *live = live_of(browser);
	const struct weight *weight = next_weight(browser, key == 'W');
	struct report_options options = *live->given;
	sort_keys keys = { 0 };
	struct error *error = options.sort ? sort_keys_parse(options.sort + (*options.sort == '+'),
							     browser->session, weight, &keys)
					   : NULL;

	vec_free(&keys);
	options.weight = weight->name;
	options.sort = error ? NULL : options.sort;
	error_free(error);
	error = read_present(live, options);
	if (!error)
		return;
	say(live, "", error->message);
	error_free(error);
	read_or_leave(live); /* since the failed session has renewed the binaries */
}

static const struct browser_key keys[] = {
	{ "p", "freeze the table, or let it go on", toggle_freeze, { 'p' } },
	{ "z", "keep only the latest refresh, or let older ones fade", toggle_zeroing, { 'z' } },
	{ "s", "save what is shown as a recording", save, { 's' } },
	{ "o", "the command's output", show_output, { 'o' } },
	{ "w W", "next, previous weight", change_weight, { 'w', 'W' } },
	{ 0 },
};

static int hear_feed(void *self)
{
	struct live_browser *live = self;

	live->state = feed_listen(live->feed);
	return live->state == FEED_HALTED ? PRESS_HANGUP : PRESS_NOTHING;
}

struct error *browse_live(struct feed *feed, const struct report_options *options, bool colour)
{
	static const struct browser_extension extension = { keys, describe, refresh };
	struct live_browser live = { { NULL, feed_notices(feed), &extension },
				     feed,
				     .given = options };

	if (!feed_wait(feed) || hear_feed(&live) == PRESS_HANGUP)
		return NULL;
	feed_hold_warnings(feed, true);

	struct error *error = read_present(&live, *options) ?: screen_open(colour);

	if (!error) {
		screen_wake_on(feed_fd(feed), hear_feed, &live);
		browser_run(&live.browser);
		screen_close();
	}
	feed_hold_warnings(feed, false);
	browser_free(&live.browser);
	pipeline_close(live.browser.session);
	outbuf_free(&live.message);
	return error ?: live.error;
}
