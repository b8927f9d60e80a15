/* The steps from a row of the table to its spans: the longest, by file, and by duration. */
#include "analysis/calls/call_time.h"
#include "model/frame_name.h"
#include "view/browser/card.h"
#include "view/browser/follow_words.h"
#include "view/kept_labels.h"
#include "view/report/call_summary.h"
#include "view/report/words.h"

enum {
	MOMENT_COLUMN = 12,
};

typedef VEC(const struct profile_entry *) entry_list;

/* Entries of one weight, which a step is about. */
struct entry_range {
	const struct weight *weight;
	const char *title; /* escaped */
	const struct profile_entry *const *items;
	size_t count;
};

/* The longest spans */

static void out_span_facts(struct outbuf *out, const struct follower *follower,
			   const struct weighed_span *kept)
{
	const struct kept_span *span = &kept->span;
	const struct trail_wait wait = wait_around(follower, span);

	if (wait.end - wait.start > span->end - span->start) {
		out_text(out, "of a wait of ");
		out_duration(out, wait.end - wait.start, 0);
		if (wait.activity->waker && wait.activity->waker_name) {
			out_text(out, " for ");
			out_name(out, wait.activity->waker_name);
		}
		return;
	}
	if (wait.thread) {
		out_activity_and_waker(out, wait.activity);
		return;
	}
	for (unsigned i = 0; i < MIN(kept->weight->label_count, KEPT_LABELS); i++) {
		if (kept->weight->labels[i].type == LABEL_TEXT && span->labels[i].text) {
			out_name(out, span->labels[i].text);
			out_text(out, "  ");
		}
	}
}

static void add_spans(struct card *card, const struct weight *weight,
		      const struct longest_spans *longest)
{
	struct outbuf *out = &card->text;
	int thread_width = 0;

	vec_each(span, longest) {
		out_named_thread(out, span->thread, span->comm);
		thread_width = MAX(thread_width, (int)out->size);
		out->size = 0;
	}
	out_printf(out, "%*s %*s  Thread", DURATION_COLUMN, "Longest", MOMENT_COLUMN, "From");
	card_add_heading(card);
	vec_each(span, longest) {
		const struct weighed_span kept = { weight, *span };
		const struct thread_time time = { span->thread, span->start, span->end };

		out_duration(out, span->end - span->start, DURATION_COLUMN);
		out_char(out, ' ');

		size_t start = out->size;

		if (has_place_in_time(time))
			out_moment(out, card->follower, span->start);
		out_pad(out, start, MOMENT_COLUMN);
		out_text(out, "  ");
		start = out->size;
		out_named_thread(out, span->thread, span->comm);
		out_pad(out, start, -(thread_width + 2));
		out_span_facts(out, card->follower, &kept);
		card_add(card,
			 (struct card_line){ follow_span, card_keep(card, &kept), .time = time });
	}
}

static struct amount amount_of(const struct entry_range *range)
{
	struct amount sum = { 0 };

	for (size_t i = 0; i < range->count; i++)
		amount_add(&sum, range->items[i]->amount);
	return sum;
}

static void write_title(struct card *card, const struct entry_range *range)
{
	out_duration(&card->title, amount_of(range).weight, 0);
	out_printf(&card->title, " of %s: %s", range->weight->name, range->title);
}

static struct kept_span span_of_entry(const struct weight *weight,
				      const struct profile_entry *entry, struct entry_span when)
{
	struct kept_span span = { entry->thread,      entry->comm, entry->stack,
				  when.start,	      when.end,	   when.start_unobserved,
				  when.end_unobserved };

	for (unsigned i = 0; i < MIN(weight->label_count, KEPT_LABELS); i++)
		if (labels_worth_keeping(weight) & 1U << i)
			span.labels[i] = entry->labels[i];
	return span;
}

/* A weight that follows wakers cuts a wait into slivers, which would each lead to the same place.
 */
static void keep_whole(const struct follower *follower, struct longest_spans *longest,
		       struct kept_span span)
{
	const struct trail_wait wait = wait_around(follower, &span);

	if (wait.thread) {
		span.start = wait.start;
		span.end = wait.end;
	}
	vec_each(known, longest)
		if (known->thread == span.thread && !kept_span_compare(known, &span))
			return;
	longest_spans_keep(longest, MOST_ENTRY_SPANS, &span);
}

static void add_longest(struct card *card, const struct entry_range *range)
{
	struct longest_spans longest = { 0 };

	for (size_t i = 0; i < range->count; i++) {
		const struct profile_entry *entry = range->items[i];

		for (uint32_t j = 0; entry->longest && j < entry->longest->count; j++) {
			const struct kept_span span =
				span_of_entry(range->weight, entry, entry->longest->items[j]);

			if (range->weight->looks_back)
				keep_whole(card->follower, &longest, span);
			else
				longest_spans_keep(&longest, MOST_ENTRY_SPANS, &span);
		}
	}
	add_spans(card, range->weight, &longest);
	vec_free(&longest);
}

static void follow_entries(struct follower *follower, const void *range)
{
	scoped(card_free) struct card card = { follower };

	write_title(&card, range);
	add_longest(&card, range);
	card_show(&card);
}

/* Files */

struct file_total {
	struct amount amount;
	struct entry_range entries;
};

/* The place of the weight's label for the file of a system call; or -1. */
static int file_label_of(const struct weight *weight)
{
	for (unsigned i = 0; i < weight->label_count; i++)
		if (!strcmp(weight->labels[i].name, "file"))
			return (int)i;
	return -1;
}

static const char *file_of(const struct profile_entry *entry, int label)
{
	return entry->labels[label].text ?: "-";
}

static int compare_files(const void *left, const void *right, void *label)
{
	return strcmp(file_of(*(const struct profile_entry *const *)left, *(int *)label),
		      file_of(*(const struct profile_entry *const *)right, *(int *)label));
}

static int compare_totals(const void *left, const void *right)
{
	const struct file_total *a = left, *b = right;

	return ORDER(b->amount.weight, a->amount.weight)
		       ?: strcmp(a->entries.title, b->entries.title);
}

/* The entries must outlive the card. */
static void add_files(struct card *card, const struct weight *weight, entry_list *entries)
{
	int label = file_label_of(weight);
	struct outbuf *out = &card->text;
	VEC(struct file_total) files = { 0 };

	vec_sort_with(entries, compare_files, &label);
	vec_each(entry, entries) {
		if (!files.count || compare_files(entry, entry - 1, &label)) {
			out_name(out, file_of(*entry, label));

			const char *name =
				arena_string(&card->arena, outbuf_string(out), out->size);

			out->size = 0;
			vec_push(&files, (struct file_total){ .entries = { weight, name, entry } });
		}
		vec_last(&files).entries.count++;
		amount_add(&vec_last(&files).amount, (*entry)->amount);
	}
	vec_sort(&files, compare_totals);
	if (files.count == 1 && !entries->items[0]->labels[label].text)
		files.count = 0;
	if (files.count) {
		out_printf(out, "%*s %*s  File, of all rows like this one", DURATION_COLUMN,
			   "Total", MOMENT_COLUMN, "Calls");
		card_add_heading(card);
	}
	vec_each(file, &files) {
		out_duration(out, file->amount.weight, DURATION_COLUMN);
		out_printf(out, " %*" PRIu64 "  %s", MOMENT_COLUMN, file->amount.count,
			   file->entries.title);
		card_add(card,
			 (struct card_line){ follow_entries, card_keep(card, &file->entries) });
	}
	vec_free(&files);
}

/* Timed calls */

/* The calls of one function among some entries. */
struct call_choice {
	const struct intmap *entries;
	const char *function;
	unsigned power; /* of a bar of the histogram */
};

static bool is_chosen(const struct call_choice *choice, const struct followed_call *call)
{
	return call->function == choice->function &&
	       intmap_get(choice->entries, (uintptr_t)call->entry);
}

static void follow_bar(struct follower *follower, const void *target)
{
	const struct call_choice *choice = target;
	scoped(card_free) struct card card = { follower };
	struct longest_spans longest = { 0 };

	vec_each(call, &follower->data->calls) {
		uint64_t duration = MAX(call->end - call->start, 1);

		if (call->outcome != CALL_RETURNED || duration >> choice->power != 1 ||
		    !is_chosen(choice, call))
			continue;

		const struct kept_span span = span_of_entry(
			&call_time, call->entry, (struct entry_span){ call->start, call->end });

		longest_spans_keep(&longest, MOST_ENTRY_SPANS, &span);
	}
	out_name(&card.title, choice->function);
	out_text(&card.title, ": calls from ");
	out_duration(&card.title, UINT64_C(1) << choice->power, 0);
	out_text(&card.title, " to ");
	out_duration(&card.title, (UINT64_C(2) << choice->power) ?: UINT64_MAX, 0);
	add_spans(&card, &call_time, &longest);
	vec_free(&longest);
	card_show(&card);
}

static void add_histogram(struct card *card, struct call_choice choice)
{
	scoped(call_distribution_free) struct call_distribution calls = { 0 };

	vec_each(call, &card->follower->data->calls)
		if (is_chosen(&choice, call))
			call_distribution_add(&calls, call->outcome, call->end - call->start);
	if (!calls.returned.count)
		return;

	const struct call_histogram histogram = call_histogram_of(&calls);

	out_call_figures(&card->text, choice.function, &calls);
	card_add_heading(card);
	for (choice.power = histogram.first; choice.power <= histogram.last; choice.power++) {
		out_histogram_bar(&card->text, &histogram, choice.power);
		card_add(card,
			 (struct card_line){ histogram.counts[choice.power] ? follow_bar : NULL,
					     card_keep(card, &choice) });
	}
}

/* `set` gets the entries, and must outlive the card. */
static void add_histograms(struct card *card, const entry_list *entries, struct intmap *set)
{
	scoped(intmap_free) struct intmap functions = { 0 };

	vec_each(entry, entries)
		intmap_put(set, (uintptr_t)*entry, set);
	vec_each(call, &card->follower->data->calls)
		if (intmap_get(set, (uintptr_t)call->entry) &&
		    !intmap_put(&functions, (uintptr_t)call->function, set))
			add_histogram(card, (struct call_choice){ set, call->function });
}

/* The row */

struct row_search {
	const struct row_table *table;
	const struct row *row;
	const struct frame *call; /* that a stack must pass through; or NULL */
	int file_label;
	entry_list own, of_any_file;
};

static bool passes_through(const struct stack *stack, const struct frame *call)
{
	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct frame *frame = stack->frames[i];

		if (call->function
			    ? frame->function == call->function && frame->module == call->module
			    : frame_at_nameless_start(frame) == frame_at_nameless_start(call))
			return true;
	}
	return false;
}

static bool differs_only_in_file(const struct row_search *search, const struct row *row)
{
	const sort_keys *keys = search->table->options.keys;

	for (size_t i = 0; i < keys->count; i++)
		if (!(keys->items[i].kind == KEY_LABEL &&
		      keys->items[i].index == (unsigned)search->file_label) &&
		    cell_compare(&row->cells[i], &search->row->cells[i]))
			return false;
	return true;
}

static void take_entry(void *self, struct row *row, uint32_t at, uint32_t position)
{
	struct row_search *search = self;
	const struct profile_entry *entry = search->table->entries[at];

	if (!differs_only_in_file(search, row) ||
	    (search->call && !passes_through(entry->stack, search->call)))
		return;
	vec_push(&search->of_any_file, entry);
	if (row == search->row)
		vec_push(&search->own, entry);
}

static void describe_row(struct outbuf *out, const struct row_table *table, const struct row *row,
			 const struct code_place *call)
{
	const sort_keys *keys = table->options.keys;

	for (size_t i = 0; i < keys->count; i++) {
		scoped(outbuf_free) struct outbuf cell = { 0 };

		out_cell(&cell, &keys->items[i], &row->cells[i], row->entry);

		const char *text = outbuf_string(&cell) + strspn(outbuf_string(&cell), " ");

		if (strcmp(text, "-") != 0)
			out_printf(out, "%s%s", out->size ? ", " : "", text);
	}
	if (call) {
		out_text(out, ", through ");
		out_call(out, call, row->entry);
	}
}

static bool has_weight_to_follow(const weighing_list *weighings)
{
	vec_each(weighing, weighings)
		if (weight_can_be_followed((*weighing)->reading.weight))
			return true;
	return false;
}

const char *follow_row(struct follower *follower, struct browser_window *window)
{
	const struct item *item = window->cursor.item;
	struct row_table *table = window->listing->table;
	const struct weight *weight = table->options.tallies[0]->weight;

	if (!weight_can_be_followed(weight))
		return has_weight_to_follow(follower->host.weighings)
			       ? "Only waits and calls can be followed; w changes the weight"
			       : "There are no waits or calls to follow; record with --off-cpu";
	if (!item)
		return "There is no row to follow";

	const struct code_place *call =
		item->level ? outline_place(window->outline, window->cursor) : NULL;
	struct row_search search = { table, item->row, call ? call->frame : NULL,
				     file_label_of(weight) };
	scoped(card_free) struct card card = { follower };
	scoped(outbuf_free) struct outbuf title = { 0 };
	scoped(intmap_free) struct intmap timed = { 0 };

	if (search.file_label < 0)
		table_visit(table, item->row->index, 1, take_entry, &search);
	else
		table_visit(table, 0, table->rows.count, take_entry, &search);
	describe_row(&title, table, item->row, call);

	const struct entry_range range = { weight, outbuf_string(&title), search.own.items,
					   search.own.count };

	write_title(&card, &range);
	if (weight == &call_time)
		add_histograms(&card, &search.own, &timed);
	add_longest(&card, &range);
	if (search.file_label >= 0)
		add_files(&card, weight, &search.of_any_file);
	card_show(&card);
	vec_free(&search.own);
	vec_free(&search.of_any_file);
	return NULL;
}
