#include "view/browser/dialogs.h"

#include <limits.h>

#include "base/arena.h"
#include "view/browser/screen.h"

enum {
	BARS = 2, /* the first line and the last */
	MARGIN = 1,
	ERASE_LINE = 'U' & 0x1f,
};

struct text_dialog {
	string_list lines;
	struct arena arena;
};

static void page_free(struct text_dialog *page)
{
	vec_free(&page->lines);
	arena_free(&page->arena);
}

int distance_of_key(int key, int page)
{
	switch (key) {
	case PRESS_UP:
		return -1;
	case PRESS_DOWN:
		return 1;
	case PRESS_PAGE_UP:
		return -page;
	case PRESS_PAGE_DOWN:
	case ' ':
		return page;
	case PRESS_HOME:
		return -INT_MAX;
	case PRESS_END:
		return INT_MAX;
	default:
		return 0;
	}
}

bool asks_for_help(int key)
{
	return key == '?' || key == 'h' || key == PRESS_F1;
}

/* Breaks after a space where there is one. */
static void add_wrapped(struct text_dialog *page, const char *line, int width)
{
	do {
		size_t length = screen_fit(line, width);
		const char *space = line[length] ? memrchr(line, ' ', length) : NULL;

		if (space && space > line + strspn(line, " "))
			length = (size_t)(space + 1 - line);
		vec_push(&page->lines, arena_string(&page->arena, line, length));
		line += length;
	} while (*line);
}

static struct text_dialog lay_out(const char *text, int width)
{
	struct text_dialog page = { 0 };

	for (const char *end; (end = strchr(text, '\n')); text = end + 1)
		add_wrapped(&page, arena_string(&page.arena, text, (size_t)(end - text)), width);
	return page;
}

int page_height(void)
{
	return MAX(screen_height() - BARS, 1);
}

void draw_title(const char *title)
{
	screen_fill(0, STYLE_BAR);
	screen_put(0, 0, title, STYLE_BAR);
}

void draw_status(const char *status, const char *hint)
{
	int y = screen_height() - 1;

	screen_fill(y, STYLE_BAR);

	int end = screen_put(y, 0, status, STYLE_BAR);

	screen_put(y, MAX(end, screen_width() - screen_measure(hint)), hint, STYLE_BAR);
}

static void draw_page(const struct text_dialog *page, int top, int chosen, const char *title,
		      const char *hint)
{
	screen_erase();
	for (int at = top; at < (int)page->lines.count && at < top + page_height(); at++) {
		enum style style = at == chosen ? STYLE_SELECTED : STYLE_PLAIN;

		screen_fill(at - top + 1, style);
		screen_put(at - top + 1, MARGIN, page->lines.items[at], style);
	}
	draw_title(title);
	draw_status(hint, top + page_height() < (int)page->lines.count ? "  more below" : "");
}

static int moved(int at, int key, int last)
{
	int64_t wanted = (int64_t)at + distance_of_key(key, page_height());

	return (int)MAX(MIN(wanted, last), 0);
}

static bool leaves(int key)
{
	return key == 'q' || key == PRESS_ESCAPE || key == PRESS_HANGUP;
}

void dialog_show(const char *title, const char *text)
{
	for (int top = 0, key = PRESS_NOTHING; !leaves(key) && key != PRESS_ENTER;
	     key = screen_read_key()) {
		/* Any one character must fit. */
		scoped(page_free) struct text_dialog page =
			lay_out(text, MAX(screen_width() - MARGIN, 2));

		top = moved(top, key, (int)page.lines.count - page_height());
		draw_page(&page, top, -1, title, "Arrows scroll, q goes back");
	}
}

int dialog_choose(const char *title, const char *text)
{
	scoped(page_free) struct text_dialog page = lay_out(text, INT_MAX);
	int chosen = 0;

	for (int top = 0, key = PRESS_NOTHING; key != PRESS_ENTER; key = screen_read_key()) {
		if (leaves(key))
			return -1;
		chosen = moved(chosen, key, (int)page.lines.count - 1);
		top = MAX(MIN(top, chosen), chosen - page_height() + 1);
		draw_page(&page, top, chosen, title, "Enter chooses, q goes back");
	}
	return chosen;
}

static void erase_character(struct outbuf *text)
{
	while (text->size && (text->data[--text->size] & 0xc0) == 0x80)
		;
}

static void draw_question(const char *question, const char *answer)
{
	int y = screen_height() - 1;
	int spare = screen_width() - screen_measure(question) - screen_measure(answer) - 1;

	screen_fill(y, STYLE_PLAIN);

	int x = screen_put(y, MIN(spare, 0), question, STYLE_HEADING);

	screen_put(y, screen_put(y, x, answer, STYLE_PLAIN), " ", STYLE_SELECTED);
}

bool dialog_ask(const char *question, struct outbuf *answer, void (*draw)(void *self), void *self)
{
	for (int key = PRESS_NOTHING; key != PRESS_ENTER; key = screen_read_key()) {
		if (key == PRESS_ESCAPE || key == PRESS_HANGUP)
			return false;
		if (key == PRESS_BACKSPACE)
			erase_character(answer);
		else if (key == ERASE_LINE)
			answer->size = 0;
		else if (key >= ' ' && key <= UINT8_MAX)
			out_char(answer, (char)key);
		draw(self);
		draw_question(question, outbuf_string(answer));
	}
	return true;
}
