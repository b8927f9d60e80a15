#include "view/browser/function_list.h"

#include "analysis/annotation/functions.h"
#include "base/text.h"
#include "view/browser/code_weight.h"
#include "view/browser/controls.h"
#include "view/browser/dialogs.h"

enum {
	LIST_TOP = 2, /* under the title and the headings */
	SHARE_WIDTH = 8,
	MODULE_WIDTH = 22,
};

static const char help[] =
	"Up Down        move; so do PgUp, PgDn, Space, Home and End\n"
	"Enter Right a  annotate this function\n"
	"w W e          next weight, previous weight, next event\n"
	"/              show only the functions that hold a text; Esc undoes it\n"
	"!              warnings: what was lost, cut or unnamed\n"
	"? h F1         this page\n"
	"q              quit\n";

struct function_list {
	struct code_weight weight;
	const struct notices *notices;
	const char *symbol; /* or NULL */
	double limit;	    /* a percentage */
	struct outbuf search;
	profiled_functions functions;
	unsigned version; /* of the weight, when they were found */
	int cursor, top;
	const char *message;
};

static void function_list_free(struct function_list *list)
{
	code_weight_free(&list->weight);
	outbuf_free(&list->search);
	vec_free(&list->functions);
}

static double share_of(const struct function_list *list, uint64_t weight)
{
	uint64_t whole = 0;

	vec_each(tally, &list->weight.tallies)
		whole += (*tally)->total.weight;
	return percent_of(weight, whole);
}

static bool is_wanted(struct function_list *list, const struct profiled_function *function)
{
	const char *search = outbuf_string(&list->search);
	/* A function has no stack or labels to be matched by. */
	const struct code_filter filter = { list->weight.tallies.items[0]->code_filter.filter };

	return code_filter_admits(&filter, (struct code){ function->frame }) &&
	       (list->symbol || share_of(list, function->heat) >= list->limit) &&
	       (strstr(function->name, search) || strstr(function->frame->module, search));
}

/* A cursor that has left the top stays on its function, if the list still has that. */
static struct error *find_functions(struct function_list *list)
{
	const struct code_weight *weight = &list->weight;
	struct session *session = weight->host->session;
	struct profiled_function before = { 0 };
	scoped(profiled_functions_free) profiled_functions all = { 0 };

	if (list->cursor)
		before = list->functions.items[list->cursor];
	list->version = weight->version;
	list->functions.count = list->cursor = list->top = 0;
	if (list->symbol)
		TRY(functions_choose(session, weight->tallies.items, weight->tallies.count,
				     list->symbol, &all));
	else
		all = functions_rank(session, weight->tallies.items, weight->tallies.count);
	vec_each(function, &all) {
		if (!is_wanted(list, function))
			continue;
		if (before.frame && before.frame->binary == function->frame->binary &&
		    before.start == function->start)
			list->cursor = (int)list->functions.count;
		vec_push(&list->functions, *function);
	}
	return NULL;
}

static int put_share(int y, int x, double share, bool is_selected)
{
	autofree char *text = xasprintf("%*.2f%%", SHARE_WIDTH - 1, share);

	return screen_put(y, x, text, is_selected ? STYLE_SELECTED : style_of_share(share));
}

static void draw_function(const struct function_list *list, int at)
{
	const struct profiled_function *function = &list->functions.items[at];
	scoped(outbuf_free) struct outbuf text = { 0 };
	bool is_selected = at == list->cursor;
	enum style style = is_selected ? STYLE_SELECTED : STYLE_PLAIN;
	int y = LIST_TOP + at - list->top;

	screen_fill(y, style);

	int x = put_share(y, 0, share_of(list, function->heat), is_selected);

	x = put_share(y, x, share_of(list, function->cost.total.weight), is_selected) + 2;
	out_name(&text, function->frame->module);
	text.size = screen_fit(outbuf_string(&text), MODULE_WIDTH - 2);
	screen_put(y, x, outbuf_string(&text), style);
	text.size = 0;
	out_name(&text, function->name);
	screen_put(y, x + MODULE_WIDTH, outbuf_string(&text), style);
}

static void draw(void *self)
{
	struct function_list *list = self;
	scoped(outbuf_free) struct outbuf text = { 0 }, hint = { 0 };
	size_t warnings = list->notices->warnings.count;
	int count = (int)list->functions.count;

	list->top = MAX(MIN(list->top, list->cursor), list->cursor - window_height() + 1);
	screen_erase();
	out_text(&text, "Functions by ");
	out_code_weight(&text, &list->weight);
	draw_title(outbuf_string(&text));
	text.size = 0;
	out_printf(&text, "%*s%*s  %-*sSymbol", SHARE_WIDTH,
		   list->weight.tallies.items[0]->weight->is_per_event ? "Self" : "Own",
		   SHARE_WIDTH, "Total", MODULE_WIDTH, "Shared Object");
	screen_put(1, 0, outbuf_string(&text), STYLE_HEADING);
	if (!count)
		screen_put(LIST_TOP, 2, "No functions", STYLE_PLAIN);
	for (int at = list->top; at < MIN(count, list->top + window_height()); at++)
		draw_function(list, at);
	text.size = 0;
	out_text(&text, "Enter annotates");
	if (list->search.size) {
		out_text(&text, ", /");
		out_name(&text, outbuf_string(&list->search));
	}
	if (warnings)
		out_printf(&hint, "  ! %zu warning%s", warnings, plural(warnings));
	out_text(&hint, "  q quit  h help");
	draw_status(list->message ?: outbuf_string(&text), outbuf_string(&hint));
}

/* A function that has no samples under one weight is no error, but an empty list. */
static void refresh(struct function_list *list)
{
	error_free(find_functions(list));
}

static void search(struct function_list *list, int key)
{
	struct outbuf answer = { 0 };

	if (key == '/' && !dialog_ask("Show functions with: ", &answer, draw, list)) {
		outbuf_free(&answer);
		return;
	}
	outbuf_free(&list->search);
	list->search = answer;
	refresh(list);
}

static void answer_key(struct function_list *list, int key)
{
	int64_t wanted = (int64_t)list->cursor + distance_of_key(key, window_height());

	list->message = NULL;
	if (wanted != list->cursor) {
		list->cursor = (int)MAX(MIN(wanted, (int64_t)list->functions.count - 1), 0);
	} else if (key == PRESS_ENTER || key == PRESS_RIGHT || key == 'a') {
		if (list->functions.count)
			code_browse(&list->weight, list->functions.items[list->cursor].frame);
	} else if (key == '/' || (key == PRESS_ESCAPE && list->search.size)) {
		search(list, key);
	} else if (key == '!') {
		show_paragraphs("Warnings", (const char *const *)list->notices->warnings.items,
				list->notices->warnings.count);
	} else if (asks_for_help(key)) {
		dialog_show("Keys", help);
	} else if (!code_weight_answer(&list->weight, key, &list->message)) {
		list->message = "That key does nothing here; q quits";
	}
	if (list->version != list->weight.version)
		refresh(list);
}

static void run_list(struct function_list *list)
{
	for (int key = PRESS_NOTHING; key != 'q' && key != PRESS_HANGUP; key = screen_read_key()) {
		if (key != PRESS_NOTHING)
			answer_key(list, key);
		draw(list);
	}
}

struct error *browse_functions(struct session *session, const struct annotate_options *options,
			       struct notices *notices, bool colour)
{
	scoped(weighings_free) weighing_list weighings = { 0 };
	struct error *error = NULL;

	TRY(weighings_read(&weighings, session, &options->report, NULL, NULL));

	const struct view view = { weighings.items[0] };
	const struct code_host host = { session, &weighings, &view };
	scoped(function_list_free) struct function_list list = { code_weight_new(&host), notices,
								 options->symbol,
								 options->report.percent_limit };

	TRY(find_functions(&list));
	filter_tell_misses(session->filter, session->reporter);
	code_display_start(options);
	TRY(screen_open(colour));
	notices_hold(notices, true);
	if (options->symbol && list.functions.count == 1)
		error = code_browse_or_fail(&list.weight, list.functions.items->frame);
	else
		run_list(&list);
	screen_close();
	notices_hold(notices, false);
	return error;
}
