/* What each key does in an annotation. */
#include "view/browser/code_browser.h"

#include "analysis/profile/tally_unit.h"
#include "view/annotate/words.h"
#include "view/browser/code_drawing.h"
#include "view/browser/controls.h"
#include "view/browser/dialogs.h"
#include "view/report/words.h"

static const char help[] = "Up Down        move; so do PgUp, PgDn, Space, Home and End\n"
			   "Enter Right    follow a jump, or a call into its function\n"
			   "Left q Esc     come back; Q goes all the way\n"
			   "H              the hottest instruction\n"
			   "Tab Shift-Tab  the next cooler, hotter instruction\n"
			   "L              choose among all the hot source lines\n"
			   "/ ?            search forwards, backwards; n goes on, and N back\n"
			   "< >            scroll sideways\n"
			   "w W e          next weight, previous weight, next event\n"
			   "t              shares, amounts or numbers of samples\n"
			   "p              shares of this function, or of the whole\n"
			   "s S            show or hide the source, the hottest lines\n"
			   "k l            show or hide line numbers, whole paths\n"
			   "o              offsets or addresses\n"
			   "r              show or hide the instructions' bytes\n"
			   "j              draw all jumps, those of this line, or none\n"
			   "J              count the jumps to each instruction\n"
			   "M              AT&T's syntax or Intel's\n"
			   "!              notes: what is missing or in doubt\n"
			   "h F1           this page\n"
			   "\n"
			   "Self is what ended at an instruction. Under is what ran or waited "
			   "below it, as in a call.\n";

/* It outlasts an annotation, so that the next one looks the same. There is one screen. */
static struct code_display display;
static struct annotation_options given_options;

struct hot_row {
	uint64_t self, total; /* `self` is 0 where the annotation ranks by the total */
	uint32_t row;
};

/* A function that was opened, and not yet come back from. */
struct code_visit {
	const struct frame *frame;
	struct code_window window;
	unsigned version; /* of the weight, when it was annotated */
	VEC(struct hot_row) hot_rows;
	size_t hot_rank;
	VEC(struct code_position) jumps; /* from which one was followed */
};

struct code_browser {
	struct code_weight *weight;
	VEC(struct code_visit) visits;
	struct outbuf search;
	bool searches_backwards;
	const char *message; /* in place of the status, until the next key */
};

static struct code_visit *current(const struct code_browser *browser)
{
	return &vec_last(&browser->visits);
}

static const struct annotation_row *selected_row(const struct code_window *window)
{
	return code_window_row(window, window->cursor);
}

/* Visits */

static int compare_hot_rows(const void *left, const void *right)
{
	const struct hot_row *a = left, *b = right;

	return ORDER(b->self, a->self) ?: ORDER(b->total, a->total) ?: ORDER(a->row, b->row);
}

static void rank_rows(struct code_visit *visit)
{
	const struct annotation *annotation = visit->window.annotation;

	visit->hot_rows.count = visit->hot_rank = 0;
	for (uint32_t i = 0; i < annotation->rows.count; i++) {
		const struct annotation_row *row = &annotation->rows.items[i];
		struct hot_row hot = { annotation->ranks_by_total ? 0 : row->costs->self.weight,
				       row->costs->total.weight, i };

		if (row->kind == ROW_INSTRUCTION && hot.total)
			vec_push(&visit->hot_rows, hot);
	}
	vec_sort(&visit->hot_rows, compare_hot_rows);
}

static struct error *annotate(const struct code_weight *weight, struct code_visit *visit)
{
	struct annotation_options options = given_options;
	struct annotation *annotation;

	options.is_intel ^= display.flips_syntax;
	options.omits_source = false; /* a key may show it */
	TRY(annotation_new(weight->host->session, &options, weight->tallies.items,
			   weight->tallies.count, visit->frame, &annotation));
	code_window_show(&visit->window, annotation);
	visit->version = weight->version;
	rank_rows(visit);
	return NULL;
}

/* The calls that lead to an instruction are the nearest rows above it of each lesser depth. */
static bool is_inlined_from(const struct annotation_row *rows, uint32_t row, const char *function)
{
	for (uint32_t depth = rows[row].depth; depth && row--;) {
		if (rows[row].kind != ROW_INLINED || rows[row].depth >= depth)
			continue;
		if (!strcmp(rows[row].site.function, function))
			return true;
		depth = rows[row].depth;
	}
	return false;
}

/* An inlined function has no code but its host's, so that opens where the function is hottest. */
static void go_to_inlined(struct code_visit *visit)
{
	const struct annotation_row *rows = visit->window.annotation->rows.items;

	vec_each(hot, &visit->hot_rows) {
		if (is_inlined_from(rows, hot->row, visit->frame->function ?: "")) {
			code_window_go_to(&visit->window, hot->row);
			return;
		}
	}
}

static struct error *enter(struct code_browser *browser, const struct frame *frame)
{
	struct code_visit visit = { frame, { &display, browser->weight } };

	TRY(annotate(browser->weight, &visit));
	if (frame->is_inlined)
		go_to_inlined(&visit);
	vec_push(&browser->visits, visit);
	return NULL;
}

static void leave(struct code_browser *browser)
{
	code_window_free(&current(browser)->window);
	vec_free(&current(browser)->hot_rows);
	vec_free(&current(browser)->jumps);
	browser->visits.count--;
}

static void show_error(struct error *error)
{
	if (error)
		show_paragraphs("No annotation", &(const char *){ error->message }, 1);
	error_free(error);
}

/* Drawing */

static void out_amount(struct outbuf *out, const char *name, struct amount amount,
		       enum weight_unit unit)
{
	if (!amount.weight)
		return;
	out_printf(out, "%s%s ", out->size ? ", " : "", name);
	out_weight(out, amount.weight, unit);
}

static void describe_row(const struct code_browser *browser, struct outbuf *out)
{
	const struct annotation_row *row = selected_row(&current(browser)->window);
	enum weight_unit unit = tally_unit(browser->weight->tallies.items[0]);

	if (row->site.file)
		out_source_place(out, &row->site, display.shows_paths);
	if (row->depth && row->kind != ROW_INLINED && row->site.function) {
		out_text(out, " in inlined ");
		out_name(out, row->site.function);
	}
	out_amount(out, "self", row->costs->self, unit);
	out_amount(out, "under", row->costs->under, unit);
	if (row->is_unknown || row->is_doubtful)
		out_printf(out, "%s%s", out->size ? ", " : "",
			   row->is_unknown ? "unknown instruction" : "may be misread");
	if (display.is_global)
		out_printf(out, "%sshares of the whole", out->size ? ", " : "");
}

static void draw(void *self)
{
	struct code_browser *browser = self;
	scoped(outbuf_free) struct outbuf status = { 0 };

	code_window_draw(&current(browser)->window);
	describe_row(browser, &status);
	draw_status(browser->message ?: outbuf_string(&status), "  q back  h help");
}

/* Keys */

static void come_back(struct code_browser *browser)
{
	struct code_visit *visit = current(browser);

	if (visit->jumps.count)
		code_window_restore(&visit->window, visit->jumps.items[--visit->jumps.count]);
	else
		leave(browser);
}

static void follow(struct code_browser *browser)
{
	struct code_visit *visit = current(browser);
	const struct annotation_row *row = selected_row(&visit->window);

	if (row->kind != ROW_INSTRUCTION || row->flow == FLOW_ONWARD) {
		browser->message = "Select a jump or a call to follow it";
	} else if (row->target_row != NO_ROW) {
		vec_push(&visit->jumps, code_window_position(&visit->window));
		code_window_go_to(&visit->window, row->target_row);
	} else if (row->callee) {
		show_error(enter(browser, row->callee));
	} else if (row->flow == FLOW_RETURNS) {
		leave(browser);
	} else {
		browser->message = "The recording does not show where this goes";
	}
}

static void go_to_hot(struct code_browser *browser, int key)
{
	struct code_visit *visit = current(browser);
	size_t count = visit->hot_rows.count;

	if (!count) {
		browser->message = "Nothing in this function has any of this weight";
		return;
	}
	for (size_t i = 0; i < count; i++)
		if (visit->hot_rows.items[i].row == visit->window.cursor)
			visit->hot_rank = i;
	visit->hot_rank =
		key == 'H' ? 0 : next_in_ring(visit->hot_rank, count, key == PRESS_BACK_TAB);
	code_window_go_to(&visit->window, visit->hot_rows.items[visit->hot_rank].row);
}

static void choose_line(struct code_browser *browser)
{
	struct code_window *window = &current(browser)->window;
	scoped(outbuf_free) struct outbuf text = { 0 };

	if (!window->annotation->lines.count) {
		browser->message = "No source line here has any of this weight";
		return;
	}
	vec_each(line, &window->annotation->lines) {
		out_hot_line(&text, window, line);
		out_char(&text, '\n');
	}

	int chosen = dialog_choose("The hottest lines", outbuf_string(&text));

	if (chosen >= 0)
		code_window_go_to(window, window->annotation->lines.items[chosen].hottest_row);
}

/* An empty answer keeps the last text. */
static bool ask_search(struct code_browser *browser, bool is_backwards)
{
	scoped(outbuf_free) struct outbuf answer = { 0 };

	if (!dialog_ask(is_backwards ? "Search backwards for: " : "Search for: ", &answer, draw,
			browser))
		return false;
	if (answer.size)
		browser->search.size = 0;
	out_name(&browser->search, outbuf_string(&answer));
	browser->searches_backwards = is_backwards;
	return browser->search.size;
}

static void search(struct code_browser *browser, int key)
{
	if ((key == '/' || key == '?' || !browser->search.size) && !ask_search(browser, key == '?'))
		return;
	if (!code_window_find(&current(browser)->window, outbuf_string(&browser->search),
			      browser->searches_backwards != (key == 'N')))
		browser->message = "No line holds that text";
}

static bool change_display(int key)
{
	static const struct {
		int key;
		bool *setting;
	} toggles[] = {
		{ 's', &display.hides_source },	      { 'S', &display.hides_summary },
		{ 'k', &display.hides_line_numbers }, { 'l', &display.shows_paths },
		{ 'o', &display.shows_addresses },    { 'J', &display.counts_jumps },
		{ 'p', &display.is_global },	      { 'r', &display.shows_bytes },
	};

	for (size_t i = 0; i < ARRAY_SIZE(toggles); i++) {
		if (toggles[i].key == key) {
			*toggles[i].setting ^= true;
			return true;
		}
	}
	if (key == 't')
		display.value = (display.value + 1) % (GRAPH_COUNT + 1);
	else if (key == 'j')
		display.jumps = (display.jumps + 1) % SHOWN_JUMPS_COUNT;
	return key == 't' || key == 'j';
}

static void answer_key(struct code_browser *browser, int key)
{
	struct code_window *window = &current(browser)->window;

	if (key == PRESS_NOTHING)
		return;
	browser->message = NULL;
	switch (key) {
	case PRESS_ENTER:
	case PRESS_RIGHT:
		follow(browser);
		break;
	case PRESS_LEFT:
	case PRESS_ESCAPE:
	case 'q':
		come_back(browser);
		break;
	case PRESS_HANGUP:
	case 'Q':
		while (browser->visits.count)
			leave(browser);
		break;
	case PRESS_TAB:
	case PRESS_BACK_TAB:
	case 'H':
		go_to_hot(browser, key);
		break;
	case 'L':
		choose_line(browser);
		break;
	case '/':
	case '?':
	case 'n':
	case 'N':
		search(browser, key);
		break;
	case 'M':
		display.flips_syntax ^= true;
		browser->weight->version++;
		break;
	case '!':
		show_paragraphs("Notes", window->annotation->notes.items,
				window->annotation->notes.count);
		break;
	case PRESS_F1:
	case 'h':
		dialog_show("Keys of an annotation", help);
		break;
	default:
		if (!code_weight_answer(browser->weight, key, &browser->message) &&
		    !change_display(key) && !code_window_move(window, key))
			browser->message = "That key does nothing here";
	}
}

struct error *code_browse_or_fail(struct code_weight *weight, const struct frame *frame)
{
	struct code_browser browser = { weight };

	TRY(enter(&browser, frame));
	while (browser.visits.count) {
		struct code_visit *visit = current(&browser);
		struct error *error =
			visit->version == weight->version ? NULL : annotate(weight, visit);

		if (error) {
			leave(&browser);
			show_error(error);
		} else {
			draw(&browser);
			answer_key(&browser, screen_read_key());
		}
	}
	vec_free(&browser.visits);
	outbuf_free(&browser.search);
	return NULL;
}

void code_browse(struct code_weight *weight, const struct frame *frame)
{
	show_error(code_browse_or_fail(weight, frame));
}

void code_display_start(const struct annotate_options *options)
{
	given_options = options->model;
	display.hides_source = options->model.omits_source;
	display.shows_bytes = options->shows_bytes;
	display.shows_paths = options->report.full_paths;
	display.is_global = options->is_global;
	display.value = options->report.shows_periods  ? GRAPH_PERIOD
			: options->report.shows_counts ? GRAPH_COUNT
						       : GRAPH_PERCENT;
}

const char *code_browse_selection(const struct code_host *host, struct browser_window *window)
{
	const struct code_place *place = window_place(window);

	if (!place)
		return "Select a function or a call first";

	scoped(code_weight_free) struct code_weight weight = code_weight_new(host);

	code_browse(&weight, place->frame);
	return NULL;
}
