#include "view/report/blocks.h"

#include "analysis/details/branch_weights.h"
#include "view/report/layout.h"
#include "view/report/reading.h"

enum {
	FIGURE_COLUMNS = 4
};

static const struct heading columns[] = {
	{ "Sampled Cycles%", 15 }, { "Sampled Cycles", 14 },	    { "Avg Cycles%", 11 },
	{ "Avg Cycles", 10 },	   { "[Program Block Range]", 70 }, { "Shared Object", 20 },
};

static int compare_blocks(const void *a, const void *b)
{
	const struct profile_entry *x = *(struct profile_entry *const *)a;
	const struct profile_entry *y = *(struct profile_entry *const *)b;

	return ORDER(y->amount.weight, x->amount.weight) ?: ORDER(x->index, y->index);
}

static double mean_cycles(const struct profile_entry *block)
{
	return (double)block->amount.weight / (double)block->amount.count;
}

static void print_block(struct outbuf *out, const struct profile_entry *block,
			const struct tally *tally, double all_means, const char *separator)
{
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		out_cell_gap(out, !i, separator);

		size_t start = out->size;

		if (i == 0)
			out_printf(out, "%.2f%%",
				   percent_of(block->amount.weight, tally->total.weight));
		else if (i == 1)
			out_unsigned(out, block->amount.weight);
		else if (i == 2)
			out_printf(out, "%.2f%%", 100 * mean_cycles(block) / all_means);
		else if (i == 3)
			out_printf(out, "%.1f", mean_cycles(block));
		else
			out_name(out, block->labels[i - FIGURE_COLUMNS].text);
		if (i >= FIGURE_COLUMNS)
			hide_separator(out, start, separator);
		if (!separator)
			out_pad(out, start, columns[i].width);
	}
	out_char(out, '\n');
}

static void print_table(struct outbuf *out, const struct tally *tally,
			const struct report_options *options)
{
	VEC(const struct profile_entry *) blocks = { 0 };
	heading_list headings = { 0 };
	double all_means = 0;

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		vec_push(&headings, columns[i]);
	if (!options->omits_comments) {
		out_printf(out, "# Blocks: %" PRIu64 " of event '", tally->total.count);
		out_name(out, tally->event->name);
		out_printf(out, "'\n# Total cycles: %" PRIu64 "\n#\n", tally->total.weight);
		out_headings(out, &headings, options->separator);
	}
	vec_each(block, &tally->entries) {
		vec_push(&blocks, *block);
		all_means += mean_cycles(*block);
	}
	vec_sort(&blocks, compare_blocks);
	vec_each(block, &blocks)
		if (percent_of((*block)->amount.weight, tally->total.weight) >=
		    options->percent_limit)
			print_block(out, *block, tally, all_means, options->separator);
	out_char(out, '\n');
	vec_free(&blocks);
	vec_free(&headings);
}

struct error *report_blocks(struct session *session, const struct report_options *options,
			    const struct sink *sink)
{
	const struct sink cells = sink_of_cells(*sink, options->separator);
	scoped(reading_free) struct reading reading = { 0 };
	scoped(outbuf_free) struct outbuf out = { 0 };
	bool has_cycles = false;

	if (options->sort)
		return error_new("--total-cycles has its own columns; for others, sort by "
				 "--weight block-cycles");
	TRY(reading_start(&reading, session, options));
	TRY(reading_run(
		&reading, options,
		(struct profile_options){ .labels = 1 << LABEL_BLOCK | 1 << LABEL_BLOCK_FILE }));
	vec_each(tally, &reading.tallies) {
		has_cycles |= (*tally)->total.count > 0;
		if ((*tally)->total.count)
			print_table(&out, *tally, options);
	}
	if (!has_cycles && !session->filter)
		return error_new(
			"no branch in %s has a count of cycles, which only some processors "
			"keep; -b counts the branches",
			session->header->name);
	return sink_flush(&cells, &out);
}
