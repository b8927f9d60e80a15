#include "view/page/code.h"

#include "analysis/annotation/functions.h"
#include "base/compare.h"
#include "view/page/document.h"

/* The time goes into decoding a function and into walking the stacks that pass through it. */
struct code_budget {
	size_t functions;
	size_t machine_bytes; /* to decode */
	size_t entries;	      /* to walk, beyond as many as the profiles have */
	size_t page_bytes;
	size_t whole_rows;  /* a longer function is cut to its hot parts */
	double least_share; /* of any one profile */
	bool has_nameless;  /* to tell such functions apart, their files must be read */
};

/* This one adds about a tenth to the time that a page takes. */
static const struct code_budget USUAL_BUDGET = { 24, 20000, 2000, 150000, 250, 0.005 };
static const struct code_budget SOURCE_BUDGET = {
	400, 2000000, 4000000, 1500000, 2000, 0.0005, true
};

/* What a function's callees take counts for this much less than what it takes itself. */
static const double CALLEES_DISCOUNT = 20;

struct wanted_function {
	const struct profiled_function *function;
	double claim; /* to a place on the page; 1 for the hottest of a profile */
};

typedef VEC(struct wanted_function) wanted_functions;

void code_add_profile(struct page_code *code, const struct tally *tally, bool counts_spans)
{
	size_t column = 0;

	while (column < code->columns.count &&
	       code->columns.items[column]->entries.items != tally->entries.items)
		column++;
	if (column == code->columns.count)
		vec_push(&code->columns, tally);
	vec_push(&code->profiles, (struct code_profile){ tally, column, counts_spans });
}

static double weight_of_entries(const struct tally *tally)
{
	double weight = 0;

	vec_each(entry, &tally->entries)
		weight += (double)(*entry)->amount.weight;
	return weight;
}

static double worth_in(const struct profiled_function *function, size_t column)
{
	const struct function_part *part = &function->parts[column];

	return MAX((double)part->heat, part->weight / CALLEES_DISCOUNT);
}

static int compare_claims(const void *first, const void *second)
{
	const struct wanted_function *a = first, *b = second;

	return ORDER(b->claim, a->claim) ?: ORDER(a->function, b->function);
}

/* Each is measured against the best of a profile, so that a flat profile is not crowded out. */
static wanted_functions want(const struct page_code *code, const profiled_functions *functions,
			     double least_share)
{
	wanted_functions wanted = { 0 };
	autofree double *worths = xcalloc(functions->count, sizeof(*worths));
	autofree double *claims = xcalloc(functions->count, sizeof(*claims));

	for (size_t column = 0; column < code->columns.count; column++) {
		double least = least_share * weight_of_entries(code->columns.items[column]);
		double best = 0;

		for (size_t i = 0; i < functions->count; i++) {
			worths[i] = worth_in(&functions->items[i], column);
			best = MAX(best, worths[i]);
		}
		for (size_t i = 0; i < functions->count; i++)
			if (worths[i] > 0 && worths[i] >= MIN(least, best))
				claims[i] = MAX(claims[i], worths[i] / best);
	}
	for (size_t i = 0; i < functions->count; i++)
		if (claims[i] > 0)
			vec_push(&wanted,
				 (struct wanted_function){ &functions->items[i], claims[i] });
	vec_sort(&wanted, compare_claims);
	return wanted;
}

static void note_unread(struct page_code *code, const struct frame *frame, struct error *error)
{
	vec_each(unread, &code->unread) {
		if (unread->frame->binary == frame->binary) {
			error_free(error);
			return;
		}
	}
	vec_push(&code->unread, (struct unread_binary){ frame, error });
}

static void out_heats(struct page_code *code, const struct profiled_function *function)
{
	open_member(&code->text, "heats", '[');
	vec_each(profile, &code->profiles) {
		out_comma(&code->text);
		out_unsigned(&code->text, function->parts[profile->column].heat);
	}
	out_char(&code->text, ']');
}

static size_t entry_count(const struct profiled_function *function, size_t column_count)
{
	size_t entries = 0;

	for (size_t i = 0; i < column_count; i++)
		entries += function->parts[i].entry_count;
	return entries;
}

/* If what is `left` of the budget allows, from which it then takes. */
static void list_function(struct page_code *code, struct session *session,
			  const struct annotation_options *options,
			  const struct wanted_function *wanted, struct code_budget *left)
{
	const struct profiled_function *function = wanted->function;
	size_t entries = entry_count(function, code->columns.count);
	size_t size = function->end - function->start, start = code->text.size;

	/* The hottest of each profile is worth any walk. */
	if (!left->functions || size > left->machine_bytes ||
	    (entries > left->entries && wanted->claim < 1))
		return;

	scoped(arena_free) struct arena arena = { 0 };
	const struct tally *const *tallies =
		function_tallies(function, code->columns.items, code->columns.count, &arena);
	scoped(free_annotation) struct annotation *annotation = NULL;
	struct error *error = annotation_new(session, options, tallies, code->columns.count,
					     function->frame, &annotation);

	if (error) {
		note_unread(code, function->frame, error);
		return;
	}
	left->functions--;
	left->machine_bytes -= size;
	left->entries -= MIN(entries, left->entries);
	out_char(&code->text, '{');
	out_heats(code, function);
	out_code_listing(&code->text, annotation, &code->profiles, left->whole_rows);
	if (code->text.size > left->page_bytes)
		code->text.size = start;
	else
		vec_push(&code->listed,
			 (struct listed_function){ function->frame->binary, function->start,
						   function->end, code->text.size });
}

static void place_frame(struct page_code *code, const struct frame *frame)
{
	vec_each(listed, &code->listed) {
		bool is_inside = frame->symbol ? frame->symbol->start == listed->start
					       : frame->address >= listed->start &&
							 frame->address < listed->end;

		if (frame->binary == listed->binary && is_inside)
			vec_push(&listed->frames, frame);
	}
}

static void place_frames(struct page_code *code)
{
	VEC(bool) is_placed = { 0 };

	vec_each(tally, &code->columns) {
		vec_each(entry, &(*tally)->entries) {
			for (uint32_t i = 0; i < (*entry)->stack->depth; i++) {
				const struct frame *frame = (*entry)->stack->frames[i];

				vec_extend(&is_placed, (size_t)frame->index + 1);
				if (!is_placed.items[frame->index])
					place_frame(code, frame);
				is_placed.items[frame->index] = true;
			}
		}
	}
	vec_free(&is_placed);
}

void code_find(struct page_code *code, struct session *session,
	       const struct annotation_options *options)
{
	struct code_budget left = options->omits_text ? USUAL_BUDGET : SOURCE_BUDGET;
	scoped(arena_free) struct arena arena = { 0 };
	scoped(profiled_functions_free) profiled_functions functions =
		(left.has_nameless ? functions_rank_apart : functions_rank_named)(
			session, code->columns.items, code->columns.count, &arena);
	wanted_functions wanted = want(code, &functions, left.least_share);

	code->has_source = !options->omits_text;
	vec_each(column, &code->columns)
		left.entries += (*column)->entries.count;
	vec_each(each, &wanted)
		list_function(code, session, options, each, &left);
	vec_free(&wanted);
	if (code->listed.count)
		place_frames(code);
}

/* The numbers of the page's functions that open this one: itself, and what was inlined into it. */
static void out_openers(struct outbuf *out, const struct listed_function *listed,
			const struct page_paths *paths)
{
	VEC(uint64_t) numbers = { 0 };

	vec_each(frame, &listed->frames)
		vec_push(&numbers, paths_function_number(paths, *frame));
	vec_sort_distinct(&numbers, compare_u64);
	open_member(out, "functions", '[');
	vec_each(number, &numbers) {
		if (*number) {
			out_comma(out);
			out_unsigned(out, *number);
		}
	}
	out_char(out, ']');
	vec_free(&numbers);
}

void out_code(struct outbuf *out, const struct page_code *code, const struct page_paths *paths)
{
	size_t start = 0;

	open_member(out, "code", '{');
	out_flag_member(out, "hasSource", code->has_source);
	open_member(out, "unread", '[');
	vec_each(unread, &code->unread) {
		open_element(out);
		out_label_member(out, "file", unread->frame->module);
		out_label_member(out, "reason", unread->reason->message);
		out_char(out, '}');
	}
	out_char(out, ']');
	open_member(out, "listings", '[');
	vec_each(listed, &code->listed) {
		out_comma(out);
		out_bytes(out, code->text.data + start, listed->text_end - start);
		start = listed->text_end;
		out_openers(out, listed, paths);
		out_char(out, '}');
	}
	out_text(out, "]}");
}

void code_free(struct page_code *code)
{
	vec_each(listed, &code->listed)
		vec_free(&listed->frames);
	vec_each(unread, &code->unread)
		error_free(unread->reason);
	vec_free(&code->profiles);
	vec_free(&code->columns);
	vec_free(&code->listed);
	vec_free(&code->unread);
	outbuf_free(&code->text);
}
