#include "view/report/plan.h"

#include "analysis/profile/profile_texts.h"
#include "view/report/fields.h"

struct error *plan_keys(struct reading *reading, const struct report_options *options)
{
	const struct header *header = reading->session->header;

	if (options->graph.style != GRAPH_NONE && options->graph.is_asked_for &&
	    !header_has_stacks(header) && !reading->weight->makes_stacks)
		return error_new("-g needs call stacks, and %s has none; record with -g or "
				 "--call-graph dwarf",
				 header->name);

	const char *usual =
		sort_keys_default(header, reading->weight, options->children == CHOICE_YES);

	/* As in perf, `top` adds a function up over all commands. */
	if (options->is_live && !strcmp(usual, "comm,dso,sym"))
		usual = "dso,sym";
	if (options->is_raw_trace && !strcmp(usual, TRACE_TEXT))
		usual = EVERY_FIELD_KEY;
	return fields_choose(reading, options, usual);
}

/* A function's row must hold its callees, though they are not what was asked for. */
bool plan_filters_rows(const struct table_options *table)
{
	return table->has_children && sort_keys_have_frames(table->keys) && !table->is_relative;
}

static bool has_usual_children(const struct reading *reading)
{
	if (fields_have_totals(&reading->layout.shown))
		return true;
	if (reading->layout.has_own_shares)
		return false;
	/* perf shows no children for a pipe, whose events it does not know in time. */
	return reading->weight->is_per_event
		       ? !reading->session->header->is_pipe_format && !reading->weight->default_keys
		       : sort_keys_have_frames(&reading->keys);
}

struct table_options plan_table(const struct reading *reading, const struct report_options *options)
{
	const struct header *header = reading->session->header;
	bool wants_children = options->children == CHOICE_DEFAULT ? has_usual_children(reading)
								  : options->children == CHOICE_YES;
	enum call_order usual_order = options->children == CHOICE_NO ? ORDER_CALLEE : ORDER_CALLER;
	struct table_options table = {
		.keys = &reading->keys,
		.layout = &reading->layout,
		.leading_column = options->leading_event,
		.has_children =
			wants_children && !options->is_hierarchy && header_has_stacks(header),
		.has_trees = options->graph.style != GRAPH_NONE &&
			     (header_has_stacks(header) || reading->weight->makes_stacks),
		.order = options->graph.has_order ? options->graph.order : usual_order,
		.is_relative = options->is_relative,
		.full_paths = options->full_paths,
	};

	table.filters_rows =
		plan_filters_rows(&table) &&
		(reading->session->filter || refinement_chooses_code(&options->refinement));
	return table;
}

bool plan_needs_names(const struct table_options *table, const struct report_options *options)
{
	vec_each(key, table->keys)
		if (key->kind == KEY_TRACE || key->kind == KEY_PARENT || key_is_of_stack(key) ||
		    (key_is_of_frame(key) && key->kind != KEY_DSO))
			return true;
	return table->has_trees || table->has_children || options->filter->symbols ||
	       refinement_is_asked_for(&options->refinement);
}

/* Periods of different events do not add up, but counts do. */
static bool are_all_counts(const struct reading *reading)
{
	vec_each(tally, &reading->tallies)
		if ((*tally)->total.weight != (*tally)->total.count)
			return false;
	return true;
}

static bool has_groups(const struct header *header)
{
	vec_each(event, &header->events)
		if ((*event)->group_size > 1)
			return true;
	return false;
}

/* As in perf, --group makes one group of all the events of a recording that has none. */
static bool share_a_table(bool is_grouped, enum yes_no_default group, const struct tally *a,
			  const struct tally *b)
{
	if (is_grouped)
		return group != CHOICE_NO && a->event->leader == b->event->leader;
	return group == CHOICE_YES;
}

section_list plan_sections(const struct reading *reading, const struct report_options *options)
{
	const struct tally *const *tallies = reading->tallies.items;
	size_t count = reading->tallies.count;
	bool is_merged = options->group != CHOICE_YES &&
			 sort_keys_have(&reading->keys, KEY_EVENT) && are_all_counts(reading);
	bool is_grouped = has_groups(reading->session->header);
	section_list sections = { 0 };

	for (size_t first = 0, end = 0; first < count; first = end) {
		bool is_shown = options->shows_empty;

		do
			is_shown |= tallies[end++]->total.count > 0;
		while (end < count && (is_merged || share_a_table(is_grouped, options->group,
								  tallies[first], tallies[end])));
		if (is_shown)
			vec_push(&sections,
				 (struct section){ tallies + first, end - first, is_merged });
	}
	return sections;
}

struct table_options plan_section(struct table_options table, const struct section *section)
{
	table.tallies = section->tallies;
	table.tally_count = section->count;
	table.is_merged = section->is_merged;
	if (table.is_merged || table.leading_column >= table.tally_count)
		table.leading_column = 0;
	return table;
}

bool plan_shows_row(const struct row_table *table, const struct row *row,
		    const struct report_options *options)
{
	size_t column = table->options.leading_column;
	struct table_field share = { options->prefers_latency ? FIGURE_LATENCY : FIGURE_SHARE,
				     true };

	return row_share(table, row, column, share) >= options->percent_limit &&
	       row->amounts[column].total.count >= options->least_count;
}

bool plan_has_graphs(const struct table_options *table)
{
	const struct event *event = table->tallies[0]->event;

	return table->has_trees && (!event || table->is_merged || event_has_stacks(event) ||
				    table->tallies[0]->weight->makes_stacks);
}
