#include "cli/report_modes.h"

#include "analysis/details/branch_weights.h"
#include "analysis/details/memory_weight.h"
#include "view/browser/code_browser.h"
#include "view/header/header_text.h"
#include "view/report/blocks.h"
#include "view/tasks/tasks.h"

const char *report_modes_text(const struct report_modes *modes)
{
	return modes->dump	     ? "--dump-raw-trace"
	       : modes->mmaps	     ? "--mmaps"
	       : modes->tasks	     ? "--tasks"
	       : modes->total_cycles ? "--total-cycles"
				     : NULL;
}

static bool names_label(const char *keys, const struct weight *weight)
{
	for (size_t length; keys && *(keys += strspn(keys, "+, ")); keys += length) {
		length = strcspn(keys, ", ");
		for (unsigned i = 0; i < weight->label_count; i++)
			if (!strncmp(keys, weight->labels[i].name, length) &&
			    !weight->labels[i].name[length])
				return true;
	}
	return false;
}

/* As in perf, -b only repeats what the other two flags of branches imply. */
static const struct weight *weight_of_mode(const struct report_modes *modes)
{
	return modes->memory	       ? &memory_weight
	       : modes->branch_history ? &branch_history_weight
	       : modes->total_cycles   ? &block_cycles_weight
	       : modes->branches       ? &branches_weight
				       : NULL;
}

struct error *report_modes_settle(const struct report_modes *modes, struct report_options *report)
{
	const struct weight *weight = weight_of_mode(modes);
	bool is_listing = modes->tasks || modes->mmaps;

	if (modes->branch_history + modes->total_cycles + modes->memory + is_listing + modes->dump >
		    1 ||
	    (modes->branches && (modes->memory || is_listing)))
		return error_new("give only one of -D, --tasks or --mmaps, -b, --branch-history, "
				 "--total-cycles and --mem-mode");
	if (report->weight && (weight || is_listing || modes->dump))
		return error_new("--weight does not go with -D, --tasks, --mmaps, -b, "
				 "--branch-history, --total-cycles or --mem-mode");
	if (modes->annotate.by_hits)
		return error_new(
			"the browser shows shares by weight; for a --percent-type of hits, "
			"use 'dwell annotate --stdio' or add --weight samples instead");
	TRY(annotation_options_check(&modes->annotate));
	code_display_start(&modes->annotate);
	if (!weight && !report->weight && names_label(report->sort, &branches_weight))
		weight = &branches_weight;
	if (!weight)
		return NULL;
	report->weight = weight->name;
	if (weight == &branch_history_weight) {
		report->graph.by_line = true;
		report->graph.order = report->graph.has_order ? report->graph.order : ORDER_CALLEE;
		report->graph.has_order = true;
	} else if (weight == &branches_weight && !report->graph.is_asked_for) {
		report->graph.style = GRAPH_NONE;
	}
	return NULL;
}

struct error *report_modes_print(const struct report_modes *modes, struct session *session,
				 const struct report_options *report, const struct sink *sink)
{
	scoped(outbuf_free) struct outbuf out = { 0 };

	if (report->shows_header)
		header_describe(session->header, report->shows_full_header, &out);
	TRY(sink_flush(sink, &out));
	if (modes->dump)
		return dump_records(session, sink);
	if (modes->total_cycles)
		return report_blocks(session, report, sink);
	return tasks_print(session, modes->mmaps, sink);
}
