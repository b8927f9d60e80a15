#include "view/browser/card.h"

#include "view/browser/code_weight.h"
#include "view/browser/controls.h"
#include "view/browser/dialogs.h"

enum {
	MARGIN = 2, /* for the mark of a line that leads on */
	SHIFT_STEP = 16,
};

static const char help[] = "Up Down        move; so do PgUp, PgDn, Space, Home and End\n"
			   "Left Right     scroll sideways\n"
			   "Enter >        follow a line that starts with >\n"
			   "Tab Shift-Tab  the next, previous such line\n"
			   "a              annotate this line's function\n"
			   "T              mark this wait or call on the timeline\n"
			   "q Esc          go back one step\n"
			   "Q              go back to the table\n";

struct card_window {
	struct card *card;
	int top, cursor, shift;
	const char *message; /* in place of the keys, until the next one */
};

void card_add(struct card *card, struct card_line line)
{
	line.text = arena_string(&card->arena, outbuf_string(&card->text), card->text.size);
	card->text.size = 0;
	vec_push(&card->lines, line);
}

void card_add_plain(struct card *card)
{
	card_add(card, (struct card_line){ 0 });
}

void card_add_heading(struct card *card)
{
	if (card->lines.count)
		vec_push(&card->lines, (struct card_line){ .text = "" });
	card_add(card, (struct card_line){ .style = STYLE_HEADING });
}

void card_free(struct card *card)
{
	outbuf_free(&card->title);
	outbuf_free(&card->text);
	vec_free(&card->lines);
	arena_free(&card->arena);
}

bool follower_goes_back(struct follower *follower, int key)
{
	follower->is_leaving |= key == 'Q' || key == PRESS_HANGUP;
	return follower->is_leaving || key == 'q' || key == PRESS_ESCAPE;
}

static void draw_text(const char *line, int y, int shift, enum style style)
{
	scoped(outbuf_free) struct outbuf text = { 0 };
	const char *gap = strstr(line, "  /");

	out_text(&text, line);
	if (gap && !shift)
		fit_path(&text, (size_t)(strchr(gap, '/') - line), MARGIN);
	screen_put(y, MARGIN - shift, outbuf_string(&text), style);
}

static void draw(struct card_window *window)
{
	struct card *card = window->card;
	int count = (int)card->lines.count, height = page_height();

	window->top = MAX(MIN(window->top, window->cursor), window->cursor - height + 1);
	screen_erase();
	for (int at = window->top; at < MIN(count, window->top + height); at++) {
		const struct card_line *line = &card->lines.items[at];
		enum style style = at == window->cursor ? STYLE_SELECTED : line->style;
		int y = at - window->top + 1;

		screen_fill(y, style);
		draw_text(line->text, y, window->shift, style);
		screen_put(y, 0, line->open ? "> " : "  ", style);
	}
	draw_title(outbuf_string(&card->title));
	draw_status(window->message ?: "Enter follow  a annotate  T timeline  q back  Q table",
		    window->top + height < count ? "  more below  ? help" : "  ? help");
}

/* The next line that leads on, going round; or `from`. */
static int next_link(const struct card *card, int from, bool is_backwards)
{
	size_t at = (size_t)from;

	do
		at = next_in_ring(at, card->lines.count, is_backwards);
	while (at != (size_t)from && !card->lines.items[at].open);
	return (int)at;
}

static void annotate(const struct follower *follower, const struct frame *frame)
{
	/* The frame may lie outside what the table is zoomed into, as a waker's does. */
	const struct view *table = follower->host.view;
	const struct view view = { table->weighing, table->section, .idle = table->idle };
	struct code_host host = follower->host;

	host.view = &view;

	scoped(code_weight_free) struct code_weight weight = code_weight_new(&host);

	code_browse(&weight, frame);
}

/* Returns NULL, or a message. */
static const char *answer_key(struct card_window *window, int key)
{
	struct card *card = window->card;
	const struct card_line *line = &card->lines.items[window->cursor];
	int64_t distance = distance_of_key(key, page_height());

	if (key == PRESS_ENTER || key == '>') {
		if (!line->open)
			return "Only a line that starts with > leads on; q goes back";
		line->open(card->follower, line->target);
	} else if (key == 'a') {
		if (!line->frame)
			return "Select a function first; q goes back";
		annotate(card->follower, line->frame);
	} else if (key == 'T') {
		return follow_timeline(card->follower, card->time.thread ? card->time : line->time);
	} else if (key == PRESS_TAB || key == PRESS_BACK_TAB) {
		window->cursor = next_link(card, window->cursor, key == PRESS_BACK_TAB);
	} else if (key == PRESS_LEFT || key == PRESS_RIGHT) {
		window->shift =
			MAX(window->shift + (key == PRESS_LEFT ? -SHIFT_STEP : SHIFT_STEP), 0);
	} else if (asks_for_help(key)) {
		dialog_show("Keys for following a cause", help);
	} else if (distance) {
		window->cursor =
			(int)MAX(MIN(window->cursor + distance, (int64_t)card->lines.count - 1), 0);
	} else if (key != PRESS_NOTHING) {
		return "That key does nothing here; q goes back";
	}
	return NULL;
}

void card_show(struct card *card)
{
	struct card_window window = { card };

	if (!card->lines.count)
		card_add_plain(card);
	if (!card->lines.items->open)
		window.cursor = next_link(card, 0, false);
	if (window.cursor >= page_height())
		window.cursor = 0;
	while (!card->follower->is_leaving) {
		draw(&window);

		int key = screen_read_key();

		if (follower_goes_back(card->follower, key))
			break;
		window.message = answer_key(&window, key);
	}
}
