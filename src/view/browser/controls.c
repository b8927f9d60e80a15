#include "view/browser/controls.h"

#include "view/browser/dialogs.h"
#include "view/report/words.h"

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

void show_paragraphs(const char *title, const char *const *texts, size_t count)
{
	scoped(outbuf_free) struct outbuf text = { 0 };

	for (size_t i = 0; i < count; i++) {
		out_escaped_lines(&text, texts[i]);
		out_text(&text, "\n\n");
	}
	dialog_show(title, count ? outbuf_string(&text) : "There are none.\n");
}
