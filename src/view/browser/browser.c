/* What each key does. */
#include "view/browser/browser.h"

#include "base/text.h"
#include "view/browser/browser_state.h"
#include "view/browser/code_browser.h"
#include "view/browser/controls.h"
#include "view/browser/dialogs.h"
#include "view/header/header_text.h"

enum {
	KEYS_WIDTH = 14,
	SHARE_WIDTH = 6,
};

void browser_free(struct browser *browser)
{
	window_free(&browser->window);
	weighings_free(&browser->weighings);
	outbuf_free(&browser->search);
}

/* Drawing */

static void out_thread(struct outbuf *out, const struct thread *thread)
{
	out_printf(out, "%" PRId32 ":", thread->tid);
	out_name(out, thread->last_comm ? thread->last_comm : "");
}

static void describe_view(const struct browser *browser, struct outbuf *out)
{
	const struct view *view = &browser->view;
	const struct table_options *table = &browser->window.listing->table->options;

	if (browser->extension)
		browser->extension->describe(browser, out);
	out_name(out, table->tallies[0]->weight_name);
	if (header_has_stacks(browser->session->header))
		out_text(out, table->order == ORDER_CALLER ? ", top-down" : ", bottom-up");
	if (view->weighing->sections.count > 1)
		out_printf(out, ", event %zu of %zu", view->section + 1,
			   view->weighing->sections.count);
	if (view->thread) {
		out_text(out, ", thread ");
		out_thread(out, view->thread);
	}
	if (view->module) {
		out_text(out, ", in ");
		out_name(out, view->module);
	}
	if (view->search)
		out_printf(out, ", /%s", view->search);
	if (view->row_limit > 0)
		out_printf(out, ", from %g%%", view->row_limit);
	if (view->is_relative)
		out_text(out, ", relative");
}

void browser_draw(void *self)
{
	struct browser *browser = self;
	scoped(outbuf_free) struct outbuf status = { 0 }, hint = { 0 };
	size_t warnings = browser->notices->warnings.count;

	window_draw(&browser->window);
	if (browser->message)
		out_text(&status, browser->message);
	else
		describe_view(browser, &status);
	if (warnings)
		out_printf(&hint, "  ! %zu warning%s", warnings, plural(warnings));
	out_text(&hint, "  ? help");
	draw_status(outbuf_string(&status), outbuf_string(&hint));
}

/* Changing the table */

/* The cursor stays on its row, if the table still has that. */
static void rebuild(struct browser *browser)
{
	struct listing *listing = listing_new(&browser->view);
	const struct item *item = browser->window.cursor.item;

	window_show(&browser->window, listing, item ? listing_find_row(listing, item->row) : 0);
}

static void start_at_top(struct browser *browser)
{
	window_show(&browser->window, listing_new(&browser->view), 0);
}

static void flip(struct browser *browser, int key)
{
	if (!header_has_stacks(browser->session->header)) {
		browser->message = "There are no call stacks; record with -g or --call-graph dwarf";
		return;
	}
	browser->view.is_flipped ^= true;
	start_at_top(browser);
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
	start_at_top(browser);
}

static void change_weight(struct browser *browser, int key)
{
	struct view *view = &browser->view;
	const struct event *event = browser->window.listing->tallies.items->event;

	browser->weighing = next_in_ring(browser->weighing, browser->weighings.count, key == 'W');
	view->weighing = browser->weighings.items[browser->weighing];
	view->section = weighing_section_of(view->weighing, event);
	start_at_top(browser);
}

static const struct thread *choose_thread(const struct listing *listing, const struct row *row)
{
	thread_shares shares = listing_row_threads(listing, row);
	scoped(outbuf_free) struct outbuf text = { 0 };

	vec_each(share, &shares) {
		out_printf(&text, "%*.2f%%  ", SHARE_WIDTH,
			   percent_of(share->weight, listing->table->totals->weight));
		out_thread(&text, share->thread);
		out_char(&text, '\n');
	}

	int chosen = shares.count > 1 ? dialog_choose("Zoom into which of this row's threads?",
						      outbuf_string(&text))
				      : 0;
	const struct thread *thread = chosen < 0 ? NULL : shares.items[chosen].thread;

	vec_free(&shares);
	return thread;
}

static void zoom_thread(struct browser *browser, int key)
{
	const struct item *item = browser->window.cursor.item;
	const struct thread *before = browser->view.thread;

	browser->view.thread =
		before || !item ? NULL : choose_thread(browser->window.listing, item->row);
	if (browser->view.thread != before)
		rebuild(browser);
}

static const char *selected_module(struct browser_window *window)
{
	if (!window->cursor.item)
		return NULL;
	if (window->cursor.item->level)
		return outline_place(window->outline, window->cursor)->frame->module;
	return listing_row_module(window->listing, window->cursor.item->row);
}

static const char *kernel_module(const struct browser_weight *weighing)
{
	vec_each(tally, &weighing->reading.tallies) {
		vec_each(entry, &(*tally)->entries) {
			const struct frame *leaf = (*entry)->frame;

			if (leaf->binary && leaf->binary->identity.kind == BINARY_KERNEL)
				return leaf->module;
		}
	}
	return NULL;
}

static void zoom_module(struct browser *browser, int key)
{
	struct view *view = &browser->view;
	const char *module = key == 'k'	    ? kernel_module(view->weighing)
			     : view->module ? view->module
					    : selected_module(&browser->window);

	if (!module) {
		browser->message = key == 'k' ? "Nothing here ran in the kernel"
					      : "Select a function, a library or a call first";
		return;
	}
	view->module = module == view->module ? NULL : module;
	rebuild(browser);
}

static void zoom_out(struct browser *browser, int key)
{
	struct view *view = &browser->view;

	if (view->search) {
		view->search = NULL;
	} else if (view->module) {
		view->module = NULL;
	} else if (view->thread) {
		view->thread = NULL;
	} else {
		browser->message = "There is nothing to zoom out of; q quits";
		return;
	}
	rebuild(browser);
}

static void search(struct browser *browser, int key)
{
	scoped(outbuf_free) struct outbuf answer = { 0 };

	if (!dialog_ask("Show rows with: ", &answer, browser_draw, browser))
		return;
	browser->search.size = 0;
	out_name(&browser->search, outbuf_string(&answer));
	browser->view.search = answer.size ? outbuf_string(&browser->search) : NULL;
	rebuild(browser);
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
	rebuild(browser);
}

static void toggle_relative(struct browser *browser, int key)
{
	browser->view.is_relative ^= true;
	rebuild(browser);
}

static void annotate(struct browser *browser, int key)
{
	const struct code_host host = { browser->session, &browser->weighings, &browser->view };

	browser->message = code_browse_selection(&host, &browser->window);
}

static void show_menu(struct browser *browser, int key)
{
	scoped(outbuf_free) struct outbuf text = { 0 };

	out_printf(&text, "Zoom %s thread (t)\nZoom %s library (d)\nAnnotate (a)\n",
		   browser->view.thread ? "out of the" : "into this",
		   browser->view.module ? "out of the" : "into this");

	int chosen = dialog_choose("Zoom or annotate", outbuf_string(&text));

	if (chosen == 2)
		annotate(browser, key);
	else if (chosen >= 0)
		(chosen ? zoom_module : zoom_thread)(browser, key);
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
	{ "f", "flip between top-down and bottom-up", flip, { 'f' } },
	{ "w W", "next, previous weight", change_weight, { 'w', 'W' } },
	{ "Tab Shift-Tab", "next, previous event", change_event, { PRESS_TAB, PRESS_BACK_TAB } },
	{ "/", "show only the rows that hold a text", search, { '/' } },
	{ "t", "zoom into this row's thread, or out", zoom_thread, { 't' } },
	{ "d k", "zoom into this library, the kernel, or out", zoom_module, { 'd', 'k' } },
	{ "m", "menu of zooms", show_menu, { 'm' } },
	{ "Esc", "undo the search, or else a zoom", zoom_out, { PRESS_ESCAPE } },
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

	if (browser->extension)
		list_keys(browser, browser->extension->keys, &text);
	list_keys(browser, bindings, &text);
	if (!browser->extension) {
		out_text(&text, "\nWeights here:");
		vec_each(weighing, &browser->weighings) {
			out_char(&text, ' ');
			out_name(&text, (*weighing)->sections.items->tallies[0]->weight_name);
		}
		out_char(&text, '\n');
	}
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
	const struct report_options *options = &browser->weighings.items[0]->options;

	/* Small calls cost no room until they are unfolded, so by default none is hidden. */
	browser->view = (struct view){
		.weighing = browser->weighings.items[0],
		.is_relative = options->is_relative,
		.row_limit = options->percent_limit,
		.call_limit = options->graph.has_threshold ? options->graph.threshold : 0,
	};
	start_at_top(browser);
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

	TRY(weighings_read(&browser.weighings, session, options));
	TRY(screen_open(colour));
	notices_hold(notices, true);
	browser_run(&browser);
	screen_close();
	notices_hold(notices, false);
	return NULL;
}
