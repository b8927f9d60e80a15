#include "view/browser/controls.h"

#include "view/browser/dialogs.h"
#include "view/report/words.h"

enum {
	LEAST_PATH_ROOM = 10
};

size_t weighing_section_of(const struct browser_weight *weighing, const struct event *event)
{
	for (size_t i = 0; event && i < weighing->sections.count; i++) {
		const struct event *other = weighing->sections.items[i].tallies[0]->event;

		if (other && other->index == event->index)
			return i;
	}
	return 0;
}

enum style style_of_share(double share)
{
	return share >= RED_FROM ? STYLE_HOT : share > GREEN_ABOVE ? STYLE_WARM : STYLE_PLAIN;
}

void fit_path(struct outbuf *text, size_t start, int x)
{
	static const char ellipsis[] = "...";
	const char *path = outbuf_string(text) + start;
	int excess = x + screen_measure(outbuf_string(text)) - screen_width();

	if (excess <= 0 || screen_measure(path) - excess < LEAST_PATH_ROOM)
		return;

	autofree char *end = xstrdup(path + screen_fit(path, excess + (int)strlen(ellipsis)));

	text->size = start;
	out_printf(text, "%s%s", ellipsis, end);
}

void show_paragraphs(const char *title, const char *const *texts, size_t count)
{
	scoped(outbuf_free) struct outbuf text = { 0 };

	for (size_t i = 0; i < count; i++) {
		out_escaped_lines(&text, texts[i]);
		out_text(&text, "\n\n");
	}
	dialog_show(title, count ? outbuf_string(&text) : "There are none.\n");
}
