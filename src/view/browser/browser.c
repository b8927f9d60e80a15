/* What each key does. */
#include "view/browser/browser.h"

#include "base/text.h"
#include "view/browser/browser_state.h"
#include "view/browser/code_browser.h"
#include "view/browser/controls.h"
#include "view/browser/dialogs.h"
#include "view/browser/first_screen.h"
#include "view/browser/follow.h"
#include "view/browser/zooming.h"
#include "view/header/header_text.h"

enum {
	KEYS_WIDTH = 14,
};

void browser_free(struct browser *browser)
{
	window_free(&browser->window);
	follow_data_free(&browser->follow);
	weighings_free(&browser->weighings);
	view_free(&browser->view);
	outbuf_free(&browser->search);
}

/* Drawing */

static void describe_view(const struct browser *browser, struct outbuf *out)
{
	const struct view *view = &browser->view;
	const struct table_options *table = &browser->window.listing->table->options;

	if (browser->extension)
		browser->extension->describe(browser, out);
	out_name(out, table->tallies[0]->weight_name);
	if (weighing_has_stacks(view->weighing))
		out_text(out, table->order == ORDER_CALLER ? ", top-down" : ", bottom-up");
	if (view->weighing->sections.count > 1)
		out_printf(out, ", event %zu of %zu", view->section + 1,
			   view->weighing->sections.count);
	if (view->weighing->grouping) {
		out_text(out, ", by ");
		out_name(out, view->weighing->grouping);
	}
	if (table->tallies[0]->idle.time)
		out_text(out, ", idle hidden");
	else if (view->idle == IDLE_SHOWN && view->weighing->reading.weight->hides_idle_itself)
		out_text(out, ", idle shown");
	out_zooms(out, view);
	if (view->search)
		out_printf(out, ", /%s", view->search);
	if (view->row_limit > 0)
		out_printf(out, ", from %g%%", view->row_limit);
	if (view->is_relative)
		out_text(out, ", relative");
}

static bool can_follow(const struct browser *browser)
{
	return !browser->extension &&
	       weight_can_be_followed(browser->view.weighing->reading.weight);
}

static void out_hint(struct outbuf *out, const struct browser *browser, bool offers_timeline)
{
	size_t warnings = browser->notices->warnings.count;

	if (can_follow(browser))
		out_text(out, "  > follow");
	if (offers_timeline)
		out_text(out, "  T timeline");
	if (warnings)
		out_printf(out, "  ! %zu warning%s", warnings, plural(warnings));
	out_text(out, "  ? help");
}

void browser_draw(void *self)
{
	struct browser *browser = self;
	scoped(outbuf_free) struct outbuf status = { 0 }, hint = { 0 };

	window_draw(&browser->window);
	if (browser->message)
		out_text(&status, browser->message);
	else
		describe_view(browser, &status);
	out_hint(&hint, browser, browser->follow.trails.histories);
	if (screen_measure(outbuf_string(&status)) + (int)hint.size > screen_width()) {
		hint.size = 0;
		out_hint(&hint, browser, false);
	}
	draw_status(outbuf_string(&status), outbuf_string(&hint));
}

/* Changing the table */

void browser_rebuild(struct browser *browser)
{
	struct listing *listing = listing_new(&browser->view);
	const struct item *item = browser->window.cursor.item;
	size_t row = item ? listing_find_row(listing, item->row) : 0;

	browser->row_before_search = 0;
	window_show(&browser->window, listing, row < listing->rows.count ? row : 0);
}

void browser_start_at_top(struct browser *browser)
{
	browser->row_before_search = 0;
	window_show(&browser->window, listing_new(&browser->view), 0);
}

static void flip(struct browser *browser, int key)
{
	if (!weighing_has_stacks(browser->view.weighing)) {
		browser->message = "There are no call stacks; record with -g or --call-graph dwarf";
		return;
	}
	browser->view.is_flipped ^= true;
	browser_start_at_top(browser);
}

static void change_event(struct browser *browser, int key)
{
	struct view *view = &browser->view;
	size_t count = view->weighing->sections.count;

	if (count == 1) {
		browser->message = "There is no other event under this weight";
		return;
	}
	view->section = next_in_ring(view->section, count, key == PRESS_BACK_TAB);
	browser_start_at_top(browser);
}

static void change_weight(struct browser *browser, int key)
{
	struct view *view = &browser->view;
	const struct event *event = browser->window.listing->tallies.items->event;

	browser->weighing = next_in_ring(browser->weighing, browser->weighings.count, key == 'W');
	view->weighing = browser->weighings.items[browser->weighing];
	view->section = weighing_section_of(view->weighing, event);
	browser_start_at_top(browser);
}

static void set_limit(struct browser *browser, int key)
{
	scoped(outbuf_free) struct outbuf answer = { 0 };
	char *end;

	if (!dialog_ask("Hide rows and calls under this percentage: ", &answer, browser_draw,
			browser))
		return;

	double limit = strtod(outbuf_string(&answer), &end);

	if (end[*end == '%'] || !(limit >= 0 && limit <= 100)) {
		browser->message = "The limit is a number from 0 to 100";
		return;
	}
	browser->view.row_limit = browser->view.call_limit = limit;
	browser_rebuild(browser);
}

static void toggle_relative(struct browser *browser, int key)
{
	browser->view.is_relative ^= true;
	browser_rebuild(browser);
}

static void annotate(struct browser *browser, int key)
{
	const struct code_host host = { browser->session, &browser->weighings, &browser->view };

	browser->message = code_browse_selection(&host, &browser->window);
}

static void follow(struct browser *browser, int key)
{
	struct follower follower = { &browser->follow,
				     { browser->session, &browser->weighings, &browser->view } };

	if (browser->extension)
		browser->message = "That needs a recording; open one with dwell report";
	else if (key == 'T')
		browser->message = follow_timeline(&follower, (struct thread_time){ 0 });
	else
		browser->message = follow_row(&follower, &browser->window);
}

static void answer_key(struct browser *browser, int key);

static void show_menu(struct browser *browser, int key)
{
	const struct view *view = &browser->view;
	const struct {
		const char *words;
		char key;
		bool is_left_out;
	} menu[] = {
		{ "Follow this row to its longest waits or calls", '>', !can_follow(browser) },
		{ view->thread ? "Zoom out of the thread" : "Zoom into this thread", 't' },
		{ view->module ? "Zoom out of the library" : "Zoom into this library", 'd' },
		{ "Annotate", 'a' },
		{ "Focus on the stacks with this function", 'n' },
		{ "Ignore the stacks with this function", 'x' },
		{ "Zoom into a value of this row", 'v' },
		{ "Group the rows by a label or another key", 'g' },
		{ "Add or remove a key", 'G' },
		{ browser->window.listing->tallies.items->idle.time ? "Show idle time"
								    : "Hide idle time",
		  'I' },
		{ "Show the timeline", 'T', browser->extension },
	};
	scoped(outbuf_free) struct outbuf text = { 0 };
	char keys[ARRAY_SIZE(menu)];
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(menu); i++) {
		if (menu[i].is_left_out)
			continue;
		keys[count++] = menu[i].key;
		out_printf(&text, "%s (%c)\n", menu[i].words, menu[i].key);
	}

	int chosen = dialog_choose("What to do with this row", outbuf_string(&text));

	if (chosen >= 0)
		answer_key(browser, keys[chosen]);
}

/* Folding */

static void toggle_one(struct browser *browser, int key)
{
	struct browser_window *window = &browser->window;
	struct item *item = window->cursor.item;

	if (item && outline_can_fold(window->outline, item)) {
		item->is_unfolded ^= true;
		window->cursor.call = 0;
	} else if (key == PRESS_ENTER) {
		show_menu(browser, key);
	}
}

static void fold_many(struct browser *browser, int key)
{
	struct browser_window *window = &browser->window;

	if (!window->cursor.item)
		return;

	struct item *row = item_top(window->cursor.item);
	bool unfolds = key == 'E' || (key == 'e' && !(row->is_unfolded && row->unfolds_children));

	item_unfold_all(key == 'E' || key == 'C' ? &window->outline->root : row, unfolds);
	if (!unfolds)
		window->cursor = (struct outline_line){ row };
}

/* Pages of text */

static void show_header(struct browser *browser, int key)
{
	scoped(outbuf_free) struct outbuf text = { 0 };

	header_describe(browser->session->header, true, &text);
	dialog_show("The recording", outbuf_string(&text));
}

static void show_warnings(struct browser *browser, int key)
{
	show_paragraphs("Warnings", (const char *const *)browser->notices->warnings.items,
			browser->notices->warnings.count);
}

static void quit(struct browser *browser, int key)
{
	browser->is_done = true;
}

static void show_help(struct browser *browser, int key);

static const struct browser_key bindings[] = {
	{ "Up Down", "move; so do PgUp, PgDn, Space, Home and End" },
	{ "Left Right", "scroll sideways" },
	{ "Enter +", "unfold or fold one level", toggle_one, { PRESS_ENTER, '+' } },
	{ "e c", "unfold, fold all of this row", fold_many, { 'e', 'c' } },
	{ "E C", "unfold, fold everything", fold_many, { 'E', 'C' } },
	{ "a", "annotate: this function's source and instructions", annotate, { 'a' } },
	{ ">", "follow this row to its longest waits or calls, and their wakers", follow, { '>' } },
	{ "T", "timeline: each thread's states, and the critical path", follow, { 'T' } },
	{ "f", "flip between top-down and bottom-up", flip, { 'f' } },
	{ "w W", "next, previous weight", change_weight, { 'w', 'W' } },
	{ "Tab Shift-Tab", "next, previous event", change_event, { PRESS_TAB, PRESS_BACK_TAB } },
	{ "/", "show only the rows that hold a text", search_rows, { '/' } },
	{ "t", "zoom into this row's thread, or out", zoom_thread, { 't' } },
	{ "d k", "zoom into this library, the kernel, or out", zoom_module, { 'd', 'k' } },
	{ "n x", "focus on, ignore the stacks with this function", zoom_frame, { 'n', 'x' } },
	{ "v", "zoom into a value of this row, such as its file", zoom_value, { 'v' } },
	{ "g G",
	  "group by a label or another key; add or remove one",
	  choose_grouping,
	  { 'g', 'G' } },
	{ "I", "hide or show the time that threads waited for work", toggle_idle, { 'I' } },
	{ "m", "menu: follow, zoom, group or annotate", show_menu, { 'm' } },
	{ "Esc",
	  "undo the search, or else the latest zoom, or else the grouping",
	  zoom_out,
	  { PRESS_ESCAPE } },
	{ "F", "shares of what is zoomed into, or of the whole", toggle_relative, { 'F' } },
	{ "L", "hide what is under a percentage", set_limit, { 'L' } },
	{ "i", "what the recording says about itself", show_header, { 'i' } },
	{ "!", "warnings: what was lost, cut or unnamed", show_warnings, { '!' } },
	{ "? h F1", "this page", show_help, { '?', 'h', PRESS_F1 } },
	{ "q", "quit", quit, { 'q', PRESS_HANGUP } },
	{ 0 },
};

static const struct browser_key *binding_in(const struct browser_key *binding, int key)
{
	for (; key && binding->label; binding++)
		for (size_t i = 0; i < ARRAY_SIZE(binding->keys); i++)
			if (binding->keys[i] == key)
				return binding;
	return NULL;
}

static const struct browser_key *binding_of(const struct browser *browser, int key)
{
	const struct browser_key *added =
		browser->extension ? binding_in(browser->extension->keys, key) : NULL;

	return added ?: binding_in(bindings, key);
}

static void list_keys(const struct browser *browser, const struct browser_key *binding,
		      struct outbuf *text)
{
	for (; binding->label; binding++)
		if (!binding->act || binding_of(browser, binding->keys[0]) == binding)
			out_printf(text, "%-*s %s\n", KEYS_WIDTH, binding->label, binding->help);
}

static void show_help(struct browser *browser, int key)
{
	scoped(outbuf_free) struct outbuf text = { 0 };

	if (!browser->extension) {
		out_text(&text, "Weights here:");
		vec_each(weighing, &browser->weighings) {
			out_char(&text, ' ');
			out_name(&text, (*weighing)->sections.items->tallies[0]->weight_name);
		}
		out_text(&text, "\n\n");
	} else {
		list_keys(browser, browser->extension->keys, &text);
	}
	list_keys(browser, bindings, &text);
	dialog_show("Keys", outbuf_string(&text));
}

static void answer_key(struct browser *browser, int key)
{
	const struct browser_key *binding = binding_of(browser, key);

	if (key == PRESS_NOTHING)
		return;
	browser->message = NULL;
	if (binding)
		binding->act(browser, key);
	else if (!window_move(&browser->window, key))
		browser->message = "That key does nothing here";
}

void browser_run(struct browser *browser)
{
	struct view *view = &browser->view;

	view->weighing = browser->weighings.items[browser->weighing];

	const struct report_options *options = &view->weighing->options;

	view->is_relative = options->is_relative;
	view->row_limit = options->percent_limit;
	/* Small calls cost no room until they are unfolded, so by default none is hidden. */
	view->call_limit = options->graph.has_threshold ? options->graph.threshold : 0;
	browser_start_at_top(browser);
	/* Rows are filtered only now. */
	filter_tell_misses(browser->session->filter, browser->session->reporter);
	while (!browser->is_done) {
		browser_draw(browser);
		answer_key(browser, screen_read_key());
		if (browser->extension)
			browser->extension->refresh(browser);
	}
}

struct error *browse(struct session *session, const struct report_options *options,
		     struct notices *notices, bool colour)
{
	scoped(browser_free) struct browser browser = { session, notices };

	TRY(first_screen_read(&browser, options));
	TRY(screen_open(colour));
	notices_hold(notices, true);
	browser_run(&browser);
	screen_close();
	notices_hold(notices, false);
	return NULL;
}
