#include "view/browser/zooming.h"

#include "model/frame_name.h"
#include "view/browser/controls.h"
#include "view/browser/dialogs.h"
#include "view/browser/grouping.h"
#include "view/report/words.h"

enum {
	SHARE_WIDTH = 6,
	KEY_NAME_WIDTH = 18,
};

/* Far down a table, a row would be stranded among small ones. The cursor then goes to `other`. */
static void rebuild_in_sight(struct browser *browser, size_t other)
{
	struct browser_window *window = &browser->window;
	struct listing *listing = listing_new(&browser->view);
	const struct item *item = window->cursor.item;
	size_t row = item ? listing_find_row(listing, item->row) : SIZE_MAX;

	if (row >= (size_t)window_height())
		row = other < listing->rows.count ? other : 0;
	window_show(window, listing, row);
	window->cursor_y = row < (size_t)window_height() ? (int)row : window_height() / 2;
}

/* A search has done its job once it has led to a zoom, and would hide the result. */
static void add_zoom(struct browser *browser, struct zoom zoom)
{
	vec_push(&browser->view.zooms, zoom);
	browser->view.search = NULL;
	rebuild_in_sight(browser, 0);
}

static const struct thread *choose_thread(const struct listing *listing, const struct row *row)
{
	thread_shares shares = listing_row_threads(listing, row);
	scoped(outbuf_free) struct outbuf text = { 0 };

	vec_each(share, &shares) {
		out_printf(&text, "%*.2f%%  ", SHARE_WIDTH,
			   percent_of(share->weight, listing->table->totals->weight));
		out_thread_name(&text, share->thread);
		out_char(&text, '\n');
	}

	int chosen = shares.count > 1 ? dialog_choose("Zoom into which of this row's threads?",
						      outbuf_string(&text))
				      : 0;
	const struct thread *thread = chosen < 0 ? NULL : shares.items[chosen].thread;

	vec_free(&shares);
	return thread;
}

void zoom_thread(struct browser *browser, int key)
{
	const struct item *item = browser->window.cursor.item;
	struct view *view = &browser->view;

	if (!view_undo(view, ZOOM_THREAD)) {
		view->thread = item ? choose_thread(browser->window.listing, item->row) : NULL;
		if (!view->thread)
			return;
		vec_push(&view->zooms, (struct zoom){ ZOOM_THREAD });
	}
	browser_rebuild(browser);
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

void zoom_module(struct browser *browser, int key)
{
	struct view *view = &browser->view;
	const char *before = view->module;
	const char *module = key == 'k' ? kernel_module(view->weighing)
					: before ?: selected_module(&browser->window);

	if (!module) {
		browser->message = key == 'k' ? "Nothing here ran in the kernel"
					      : "Select a function, a library or a call first";
		return;
	}
	view_undo(view, ZOOM_MODULE);
	if (module != before) {
		view->module = module;
		vec_push(&view->zooms, (struct zoom){ ZOOM_MODULE });
	}
	browser_rebuild(browser);
}

static bool has_zoom(const struct view *view, enum zoom_kind kind, const char *name)
{
	vec_each(zoom, &view->zooms)
		if (zoom->kind == kind && !strcmp(zoom->name, name))
			return true;
	return false;
}

void zoom_frame(struct browser *browser, int key)
{
	const struct code_place *place = window_place(&browser->window);
	enum zoom_kind kind = key == 'x' ? ZOOM_IGNORE : ZOOM_FOCUS;
	scoped(outbuf_free) struct outbuf name = { 0 }, words = { 0 };

	if (!place) {
		browser->message = "Select a function or a call first";
		return;
	}
	out_frame_name(&name, place->frame);
	if (has_zoom(&browser->view, kind, outbuf_string(&name))) {
		browser->message = "That is in force already; Esc undoes the latest zoom";
		return;
	}
	out_text(&words, kind == ZOOM_FOCUS ? "focus " : "ignore ");
	out_name(&words, outbuf_string(&name));
	add_zoom(browser, (struct zoom){ kind, xstrdup(outbuf_string(&name)),
					 .words = xstrdup(outbuf_string(&words)) });
}

static void out_value(struct outbuf *out, const struct sort_key *key, const struct row *row,
		      size_t place)
{
	scoped(outbuf_free) struct outbuf cell = { 0 };

	out_cell(&cell, key, &row->cells[place], row->entry);
	out_name(out, key->name);
	out_printf(out, "=%s", outbuf_string(&cell) + strspn(outbuf_string(&cell), " "));
}

/* The place of a key among the table's, or -1. */
static int choose_value(struct browser *browser, const struct row *row)
{
	const struct report_columns *columns = browser->window.listing->columns;
	const struct sort_key *keys = columns->table->options.keys->items;
	autofree int *places = xcalloc(columns->list.count, sizeof(int));
	scoped(outbuf_free) struct outbuf text = { 0 };
	size_t count = 0;

	vec_each(column, &columns->list) {
		const struct sort_key *key = column->key;

		if (!row || !key || key_is_of_frame(key) || key_is_of_stack(key) ||
		    key->kind == KEY_COMM_PATTERN ||
		    has_zoom(&browser->view, ZOOM_VALUE, key->name))
			continue;
		places[count++] = (int)(key - keys);
		out_value(&text, key, row, (size_t)(key - keys));
		out_char(&text, '\n');
	}
	if (!count) {
		browser->message = "No label here to zoom into; g groups the rows by one";
		return -1;
	}

	int chosen = count > 1 ? dialog_choose("Zoom into which of this row's values?",
					       outbuf_string(&text))
			       : 0;

	return chosen < 0 ? -1 : places[chosen];
}

void zoom_value(struct browser *browser, int key)
{
	const struct item *item = browser->window.cursor.item;
	int place = choose_value(browser, item ? item->row : NULL);

	if (!item || place < 0)
		return;

	const struct sort_key *chosen = &browser->window.listing->table->options.keys->items[place];
	const struct key_value *value = &item->row->cells[place];
	scoped(outbuf_free) struct outbuf words = { 0 };

	out_value(&words, chosen, item->row, (size_t)place);
	add_zoom(browser, (struct zoom){ ZOOM_VALUE, xstrdup(chosen->name),
					 value->text ? xstrdup(value->text) : NULL, value->number,
					 xstrdup(outbuf_string(&words)) });
}

static bool sets_idle_aside(const struct view *view, enum idle_choice choice)
{
	struct browser_weight *weighing = view->weighing;
	struct tally tally =
		idle_version_of(&weighing->idle, weighing->reading.tallies.items[0], choice);

	vec_free(&tally.entries);
	return tally.idle.time;
}

void toggle_idle(struct browser *browser, int key)
{
	struct view *view = &browser->view;
	bool was_hidden = browser->window.listing->tallies.items->idle.time;

	if (browser->extension) {
		browser->message = "In a live view, --hide-idle or --show-idle chooses that";
		return;
	}
	if (!sets_idle_aside(view, IDLE_HIDDEN)) {
		browser->message = "No thread is known to wait for work under this weight";
		return;
	}
	view_undo(view, ZOOM_IDLE);
	if (sets_idle_aside(view, view->idle) == was_hidden) {
		vec_push(&view->zooms, (struct zoom){ ZOOM_IDLE, .number = view->idle });
		view->idle = was_hidden ? IDLE_SHOWN : IDLE_HIDDEN;
	}
	browser_start_at_top(browser);
}

static void regroup(struct browser *browser, const char *sort)
{
	struct view *view = &browser->view;
	const struct event *event = browser->window.listing->tallies.items->event;

	weighing_regroup(view->weighing, sort);
	view->section = weighing_section_of(view->weighing, event);
	view->search = NULL;
	browser_start_at_top(browser);
}

static bool is_shown(const struct browser_weight *weighing, const struct sort_key *key)
{
	return keys_find(&weighing->reading.keys, key);
}

/* The keys that are shown, but with `changed` added or removed. */
static void out_changed_keys(struct outbuf *out, const struct browser_weight *weighing,
			     const struct sort_key *changed)
{
	const struct sort_key *removed = keys_find(&weighing->reading.keys, changed);

	vec_each(key, &weighing->reading.keys)
		if (key != removed)
			out_printf(out, "%s%s", out->size ? "," : "", key->name);
	if (!removed)
		out_printf(out, "%s%s", out->size ? "," : "", changed->name);
}

void choose_grouping(struct browser *browser, int key)
{
	const struct browser_weight *weighing = browser->view.weighing;
	const sort_keys *offered = &weighing->offered_keys;
	scoped(outbuf_free) struct outbuf text = { 0 }, sort = { 0 };

	vec_each(each, offered) {
		const char *help = each->label ? each->label->help : NULL;
		size_t start = text.size + KEY_NAME_WIDTH;

		out_text(&text, is_shown(weighing, each) ? "* " : "  ");
		out_name(&text, each->name);
		out_printf(&text, "%*s ", (int)(MAX(start, text.size) - text.size), "");
		out_name(&text, each->heading + strspn(each->heading, " "));
		out_printf(&text, "%s%s\n", help ? ": " : "", help ?: "");
	}
	if (weighing->grouping)
		out_text(&text, "  the keys that the table opened with\n");

	int chosen = dialog_choose(key == 'G' ? "Add or remove which key? (* is in use)"
					      : "Group the rows by which key? (* is in use)",
				   outbuf_string(&text));

	if (chosen < 0)
		return;
	if ((size_t)chosen == offered->count) {
		regroup(browser, NULL);
		return;
	}
	if (key == 'G')
		out_changed_keys(&sort, weighing, &offered->items[chosen]);
	else
		out_text(&sort, offered->items[chosen].name);
	if (sort.size)
		regroup(browser, outbuf_string(&sort));
	else
		browser->message = "A table needs at least one key";
}

static void leave_search(struct browser *browser)
{
	browser->view.search = NULL;
	rebuild_in_sight(browser, browser->row_before_search);
}

void search_rows(struct browser *browser, int key)
{
	const struct browser_window *window = &browser->window;
	scoped(outbuf_free) struct outbuf answer = { 0 };

	if (!dialog_ask("Show rows with: ", &answer, browser_draw, browser))
		return;
	if (!browser->view.search)
		browser->row_before_search = window_row(window);
	if (!answer.size) {
		leave_search(browser);
		return;
	}
	browser->search.size = 0;
	out_name(&browser->search, outbuf_string(&answer));
	browser->view.search = outbuf_string(&browser->search);
	rebuild_in_sight(browser, 0);

	const struct table_options *table = &window->listing->table->options;

	if (!window->cursor.item && header_has_stacks(browser->session->header) &&
	    sort_keys_have_frames(table->keys) && table->order == ORDER_CALLEE &&
	    !table->has_children)
		browser->message = "No stack ends in that; f gives callers rows too";
}

void zoom_out(struct browser *browser, int key)
{
	struct view *view = &browser->view;

	if (view->search) {
		leave_search(browser);
	} else if (view->zooms.count) {
		view_undo(view, vec_last(&view->zooms).kind);
		rebuild_in_sight(browser, 0);
	} else if (view->weighing->grouping) {
		regroup(browser, NULL);
	} else {
		browser->message = "There is nothing to zoom out of; q quits";
	}
}
