#include "view/report/title.h"

#include "analysis/profile/tally_unit.h"
#include "view/report/words.h"

/* "346 ", "4K", "12M" */
static void print_rounded(struct outbuf *out, uint64_t count)
{
	const char *unit = " KMG";

	for (; count > 1000 && unit[1]; unit++)
		count /= 1000;
	out_printf(out, "%" PRIu64 "%c", count, *unit);
}

static void print_events(struct outbuf *out, const struct table_options *table)
{
	const struct event *first = table->tallies[0]->event;
	bool is_group = table->tally_count > 1 && !table->is_merged && first->group_size > 1;

	out_printf(out, " of event%s '", table->tally_count > 1 ? "s" : "");
	if (is_group) {
		out_name(out, first->group_name && strcmp(first->group_name, "{anon_group}") != 0
				      ? first->group_name
				      : "anon group");
		out_text(out, " { ");
	}
	for (size_t i = 0; i < table->tally_count; i++) {
		out_text(out, i ? ", " : "");
		out_name(out, table->tallies[i]->event->name);
	}
	out_text(out, is_group ? " }'" : "'");
}

void out_samples_title(struct outbuf *out, const struct table_options *table, uint64_t count)
{
	const struct tally *first = table->tallies[0];

	out_text(out, "Samples: ");
	print_rounded(out, count);
	if (first->event)
		print_events(out, table);
	else
		out_printf(out, " of weight '%s'", first->weight_name);
}

void out_total_label(struct outbuf *out, const struct tally *tally, const char *between)
{
	if (!strcmp(tally->weight_name, DEFAULT_WEIGHT))
		out_printf(out, "%sEvent count (approx.): ", between);
	else
		out_printf(out, "%sTotal %s: ", between, tally->weight_name);
}

void out_title(struct outbuf *out, const struct row_table *table,
	       const struct filter_options *filter, bool is_on_screen)
{
	const char *between = is_on_screen ? ", " : "\n# ";
	const struct tally *first = table->options.tallies[0];
	enum weight_unit unit =
		is_on_screen ? tallies_unit(table->options.tallies, table->options.tally_count)
			     : first->weight->unit;
	struct amount total = { 0 };

	for (size_t i = 0; i < table->column_count; i++)
		amount_add(&total, table->totals[i]);
	out_samples_title(out, &table->options, total.count);
	if (filter->time)
		out_printf(out, " (time slices: %s)", filter->time);
	if (unit == first->weight->unit)
		out_total_label(out, first, between);
	else
		out_printf(out, "%sTime (approx.): ", between);
	out_weight(out, total.weight + (table->options.is_relative ? 0 : first->idle.time), unit);
	if (first->chosen_calls) {
		out_text(out, between);
		out_name(out, first->chosen_calls);
	}
	if (first->idle.time) {
		out_text(out, between);
		out_idle_time(out, first->idle);
		out_printf(out, "%sShares are of the rest: ", between);
		out_weight(out, total.weight, unit);
	}
	if (first->unobserved.count) {
		out_printf(out, "%sWith a start or an end that was not recorded: ", between);
		out_weight(out, first->unobserved.weight, unit);
		out_printf(out, " in %" PRIu64, first->unobserved.count);
	}
}
