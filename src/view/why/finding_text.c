#include "view/why/finding_text.h"

#include "analysis/chains/chain_spans.h"
#include "base/text.h"
#include "view/why/chain_text.h"
#include "view/why/phrases.h"

enum {
	TIME_COLUMNS = 9,
	MOST_ROW_FUNCTIONS = 4,
};

static const char *cause_word(const struct why_finding *finding)
{
	if (finding->cause == CAUSE_CPU)
		return "running";
	if (finding->cause == CAUSE_RUN_QUEUE)
		return "no free CPU";
	if (!strcmp(finding->dead_end ?: "", EXITING_NAME))
		return "exiting";
	if (finding->cause == CAUSE_UNKNOWN)
		return strcmp(finding->dead_end ?: "", UNOBSERVED_NAME) ? "waiting" : "unknown";
	return cause_name(finding->cause);
}

static const char *objects_word(enum time_cause cause)
{
	static const char *const words[CAUSE_COUNT] = {
		[CAUSE_LOCK] = "locks",
		[CAUSE_NETWORK] = "sockets",
		[CAUSE_PIPE] = "pipes",
		[CAUSE_CHILD] = "children",
	};

	return words[cause] ?: "files";
}

static void out_action(struct outbuf *out, const struct why_finding *finding, int room)
{
	const char *dead_end = finding->dead_end ?: "";
	const char *ending = !strcmp(dead_end, WAKER_UNOBSERVED_NAME) ? "waker not seen"
			     : !strcmp(dead_end, NOT_WOKEN_NAME)      ? "never woken"
			     : finding->is_in_kernel		      ? "in the kernel"
								      : "";

	/* A lock's address tells only which threads share it, and no other is shown here. */
	const char *object = finding->waited_on && !starts_with(finding->waited_on, "[futex ")
				     ? finding->waited_on
				     : NULL;

	if (finding->syscall)
		out_name_start(out, finding->syscall, MOST_NAME_COLUMNS);
	if (object || finding->waited_on_count > 1)
		out_text(out, out->size ? " " : "");
	room -= columns_since(out, 0) + (*ending ? (int)strlen(", ") + (int)strlen(ending) : 0);
	if (object)
		out_name_end(out, object, MAX(room, MOST_OBJECT_COLUMNS));
	else if (finding->waited_on_count > 1)
		out_printf(out, "on %zu %s", finding->waited_on_count,
			   objects_word(finding->cause));
	out_text(out, out->size && *ending ? ", " : "");
	out_text(out, ending);
}

/* Whether the function and this many of its callers fit on the line after `joint`. */
static bool has_room(struct outbuf *out, const char *joint, const struct outbuf *place,
		     const struct why_code *code, size_t callers)
{
	size_t start = out->size, end = MIN(1 + callers, code->count);

	out_text(out, joint);
	out_bytes(out, place->data, place->size);

	bool fits = line_columns(out) <= WHY_COLUMNS && out_callers(out, code, 1, end) == end;

	out->size = start;
	return fits;
}

/* A further line, which starts at `indent`, is worth it for this many callers. */
static void out_details(struct outbuf *out, const struct why_finding *finding, int indent,
			size_t callers)
{
	scoped(outbuf_free) struct outbuf action = { 0 }, place = { 0 };
	const struct why_code within = code_within(&finding->code, &finding->actor),
			      *code = &within;
	double percent = percent_of(code->time, finding->time);
	bool is_whole = percent >= NEARLY_ALL_PERCENT;

	out_action(&action, finding, WHY_COLUMNS - line_columns(out) - 1);
	if (action.size)
		out_phrase(out, "", &action, indent);
	/* Where a thread happened to lose its CPU says little. */
	if (!code->count ||
	    (finding->cause == CAUSE_RUN_QUEUE && !(is_whole && finding->chief_time)))
		return;
	if (!is_whole)
		out_printf(&place, "%.0f%% ", percent);
	out_text(&place, "under ");
	out_code_place(&place, code);

	const char *joint = action.size ? ", " : "";

	/* A helper's name, or a wait's with no line, says little without its callers. */
	if (code->is_inlined || (!code->line && finding->cause != CAUSE_CPU))
		callers = 2;
	if (has_room(out, joint, &place, code, callers))
		out_text(out, joint);
	else
		break_line(out, joint, MIN(indent, WHY_COLUMNS - columns_since(&place, 0)));
	out_bytes(out, place.data, place.size);
	out_callers(out, code, 1, MOST_ROW_FUNCTIONS);
}

static void out_row_actor(struct outbuf *out, const struct why_finding *finding)
{
	out_finding_actor(out, finding->is_of_waker ? "via " : "", finding);
}

void out_finding_in_brief(struct outbuf *out, const struct why_finding *finding, int indent)
{
	out_text(out, cause_word(finding));
	if (finding->is_of_waker) {
		out_text(out, "  ");
		out_row_actor(out, finding);
	}
	out_text(out, "  ");
	out_details(out, finding, indent, 0);
}

static void out_amount(struct outbuf *out, uint64_t time, uint64_t whole)
{
	size_t start = out->size;

	out_short_time(out, time);
	out_pad(out, start, TIME_COLUMNS);
	out_printf(out, " %3.0f%%  ", percent_of(time, whole));
}

void out_findings(struct outbuf *out, const struct why_findings *findings,
		  const size_t *chain_counts, why_link_list *links)
{
	scoped(outbuf_free) struct outbuf actor = { 0 };
	const struct why_finding *end = findings->items + findings->count;
	const struct why_chain *before = NULL;
	uint64_t rest = findings->rest - findings->recording_cost;
	int cause_columns = 0, actor_columns = 0;

	for (const struct why_finding *finding = findings->items; finding < end; finding++) {
		actor.size = 0;
		out_row_actor(&actor, finding);
		actor_columns = MAX(actor_columns, columns_since(&actor, 0));
		cause_columns = MAX(cause_columns, (int)strlen(cause_word(finding)));
	}
	for (const struct why_finding *finding = findings->items; finding < end; finding++) {
		const struct why_link link = {
			finding->mark,
			.cause = cause_name(finding->is_in_kernel ? CAUSE_CPU : finding->cause)
		};
		size_t start = out->size;

		out_amount(out, finding->time, findings->time);
		out_printf(out, "%-*s  ", cause_columns, cause_word(finding));

		int indent = line_columns(out);

		out_row_actor(out, finding);
		out_repeat(out, ' ', indent + actor_columns + 2 - line_columns(out));
		out_details(out, finding, indent + 2, finding == findings->items ? 2 : 0);
		end_line(out);
		link_text(links, out, start, link);
		for (size_t i = 0; chain_counts && i < chain_counts[finding - findings->items];
		     i++) {
			start = out->size;
			out_chain(out, &finding->chains[i], before, finding);
			link_text(
				links, out, start,
				(struct why_link){ finding->chains[i].mark, .cause = link.cause });
			before = &finding->chains[i];
		}
	}
	if (findings->recording_cost) {
		size_t start = out->size;

		out_amount(out, findings->recording_cost, findings->time);
		out_text(out, "the cost of being recorded, as it makes so many system calls or "
			      "switches\n");
		link_text(links, out, start, (struct why_link){ findings->recording_cost_mark });
	}
	if (percent_of(rest, findings->time) >= 0.5) {
		size_t start = out->size;

		out_amount(out, rest, findings->time);
		out_text(out, "the rest\n");
		link_text(links, out, start, (struct why_link){ findings->rest_mark });
	}
}
