/* An answer on one screen. */
#include "base/text.h"
#include "view/why/calls_text.h"
#include "view/why/finding_text.h"
#include "view/why/phrases.h"

enum {
	MOST_SUBJECT_COLUMNS = 52,
	LEAST_SHOWN_CHAIN_PERCENT = 5,
	LEAST_CONTENTION_PERCENT = 25,
	LEAST_PERCENT_OF_ONE_CAUSE = 80, /* of contention, for its chains to say enough */
	LEAST_CHIEF_PERCENT = 10,
	SCREEN_LINES = 23, /* and a prompt */
};

static void out_subject(struct outbuf *out, const struct why_answer *answer)
{
	out_name_start(out, answer->subject ?: "All that was watched", MOST_SUBJECT_COLUMNS);
}

static void out_steps(struct outbuf *out, const struct why_path *path, why_link_list *links)
{
	scoped(outbuf_free) struct outbuf step = { 0 };

	if (path->step_count < path->all_step_count)
		out_printf(out, "The longest of its %zu steps, in order:", path->all_step_count);
	else
		out_text(out, "Its steps, in order:");
	for (size_t i = 0; i < path->step_count; i++) {
		step.size = 0;
		out_name_start(&step, path->steps[i].name, MOST_OBJECT_COLUMNS);
		out_text(&step, " (");
		out_short_time(&step, path->steps[i].time);
		out_text(&step, i + 1 < path->step_count ? ")," : ").");
		out_phrase(out, " ", &step, 2);
		link_text(links, out, out->size - step.size,
			  (struct why_link){ path->steps[i].mark });
	}
	end_line(out);
}

static void out_chief_beside(struct outbuf *out, const struct why_path *path)
{
	scoped(outbuf_free) struct outbuf phrase = { 0 };

	out_printf(&phrase, "%.0f%% of it in ",
		   percent_of(path->chief_time_beside, path->time_beside));
	out_actor(&phrase, &path->chief_beside);
	if (path->function_beside) {
		out_text(&phrase, " under ");
		out_function(&phrase, path->function_beside, MOST_OBJECT_COLUMNS);
	}
	out_text(&phrase, ".");
	out_phrase(out, ", ", &phrase, 2);
}

static void out_path(struct outbuf *out, const struct why_answer *answer, why_link_list *links)
{
	const struct why_path *path = &answer->path;
	size_t start = out->size;

	out_subject(out, answer);
	out_text(out, " took ");
	out_short_time(out, answer->elapsed);
	if (!path->findings.time) {
		out_text(out, answer->is_filtered ? ". The filters leave none of it.\n" : ".\n");
		return;
	}
	if (path->findings.time != answer->elapsed) {
		out_text(out, ". The filters leave ");
		out_short_time(out, path->findings.time);
		out_text(out, " of that:\n");
	} else {
		out_text(out, ". What it was waiting for:\n");
	}
	link_text(links, out, start, (struct why_link){ .weight = "critical-path" });
	out_findings(out, &path->findings, NULL, links);
	if (path->step_count)
		out_steps(out, path, links);
	if (percent_of(path->time_beside, answer->elapsed) >= 1) {
		out_text(out, "Beside that path: ");
		out_short_time(out, path->time_beside);
		out_text(out, " of work in ");
		out_count(out, path->processes_beside, path->threads_beside);
		if (percent_of(path->chief_time_beside, answer->elapsed) >= LEAST_CHIEF_PERCENT)
			out_chief_beside(out, path);
		else
			out_char(out, '.');
		end_line(out);
	}
}

/* Only where it is spread over several findings, so that none of their chains shows its size. */
static void out_contention(struct outbuf *out, const struct why_work *work, why_link_list *links)
{
	const struct why_contention *contention = &work->contention;
	double percent = percent_of(contention->time, work->findings.time);
	size_t start = out->size;

	if (percent < LEAST_CONTENTION_PERCENT || !contention->code.count)
		return;
	for (size_t i = 0; i < work->findings.count; i++)
		if (percent_of(work->findings.items[i].waiters_time, contention->time) >=
		    LEAST_PERCENT_OF_ONE_CAUSE)
			return;
	out_text(out, "In all, threads waited for each other for ");
	out_short_time(out, contention->time);
	out_printf(out, " (%.0f%%), mostly", percent);
	out_wait_place(out, &contention->code, 2);
	link_text(links, out, start, (struct why_link){ contention->mark });
}

static void out_work(struct outbuf *out, const struct why_answer *answer,
		     const size_t *chain_counts, why_link_list *links)
{
	const struct why_work *work = &answer->work;
	size_t start = out->size;

	out_subject(out, answer);
	out_text(out, ": in ");
	out_short_time(out, answer->elapsed);
	if (work->findings.time) {
		out_printf(out, ", %zu thread%s spent ", work->thread_count,
			   plural(work->thread_count));
		out_short_time(out, work->findings.time);
		out_text(out, " on work:\n");
		link_text(links, out, start, (struct why_link){ .weight = "wait-chain" });
		out_findings(out, &work->findings, chain_counts, links);
		out_contention(out, work, links);
	} else {
		out_text(out, answer->is_filtered ? ", no thread did work that the filters leave.\n"
						  : ", no thread did any work.\n");
	}
	if (work->idle_time) {
		out_text(out, "Left out: ");
		out_short_time(out, work->idle_time);
		out_text(out, " in which threads only waited for work.\n");
	}
	if (work->is_of_command)
		out_text(out, "Its main thread only waited, so it is taken for a server.\n");
}

static void out_samples(struct outbuf *out, const struct why_samples *samples, why_link_list *links)
{
	if (!samples->count) {
		out_text(out, "The recording has no samples.\n");
		return;
	}
	out_text(out, "The hottest functions, by ");
	out_name_start(out, samples->event, MOST_SUBJECT_COLUMNS);
	out_text(out, ":\n");
	for (const struct why_function *item = samples->items;
	     item < samples->items + samples->count; item++) {
		size_t line = out->size;

		out_printf(out, "  %5.1f%%  ", percent_of(item->weight, samples->weight));

		size_t start = out->size;

		out_name_start(out, item->comm ?: "", MOST_NAME_COLUMNS);
		out_repeat(out, ' ', MAX(17 - columns_since(out, start), 1));
		out_function(out, item->name, WHY_COLUMNS - line_columns(out));
		end_line(out);
		link_text(links, out, line, (struct why_link){ item->mark });
	}
}

/* `chain_counts` says how many of each finding's chains to show. */
static void out_answer(struct outbuf *out, const struct why_answer *answer,
		       const size_t *chain_counts, why_link_list *links)
{
	out_text(out, answer->hang_text ?: "");
	for (size_t i = 0; links && i < answer->hang_links.count; i++)
		vec_push(links, answer->hang_links.items[i]);
	if (answer->kind == WHY_PATH)
		out_path(out, answer, links);
	else if (answer->kind == WHY_WORK)
		out_work(out, answer, chain_counts, links);
	else if (answer->kind == WHY_SAMPLES)
		out_samples(out, &answer->samples, links);
	else if (answer->kind == WHY_CALLS)
		out_calls(out, answer, chain_counts, links);
	vec_each(note, &answer->notes) {
		out_text(out, "Note: ");
		out_wrapped(out, *note, (int)strlen("Note: "));
		out_text(out, ".\n");
	}
	if (links)
		return;
	out_text(out, "Browse: ");
	out_name(out, answer->browse);
	out_char(out, '\n');
	if (answer->calls.browse_typical)
		out_text(out, "  and for the other calls, with --faster-than in place of "
			      "--slower-than.\n");
}

static bool fits_screen(const struct why_answer *answer, const size_t *chain_counts)
{
	scoped(outbuf_free) struct outbuf text = { 0 };
	int lines = 0;

	out_answer(&text, answer, chain_counts, NULL);
	for (size_t at = 0; at < text.size; at++)
		lines += text.data[at] == '\n';
	return lines <= SCREEN_LINES;
}

/* Chains fill the screen: each finding's first before any second, and the very first regardless. */
void why_print_linked(const struct why_answer *answer, struct outbuf *out, why_link_list *links)
{
	const struct why_findings *findings = why_findings_of(answer);
	autofree size_t *counts = xcalloc(findings->count + 1, sizeof(*counts));
	struct why_answer shown = *answer;

	for (size_t i = 0; i < shown.calls.worst_count; i++)
		shown.calls.worst[i].finding_count = 0;
	for (size_t rank = 0; rank < MOST_CHAINS; rank++) {
		for (size_t i = 0; i < findings->count; i++) {
			const struct why_finding *finding = &findings->items[i];

			if (counts[i] < rank || rank >= finding->chain_count ||
			    (i + rank && percent_of(finding->chains[rank].time, findings->time) <
						 LEAST_SHOWN_CHAIN_PERCENT))
				continue;
			counts[i]++;
			if (i + rank && !fits_screen(&shown, counts))
				counts[i]--;
		}
	}

	shown = *answer;

	/* The worst calls give up their causes first, from the last, and then their lines. */
	for (size_t i = shown.calls.worst_count; i--;)
		while (shown.calls.worst[i].finding_count && !fits_screen(&shown, counts))
			shown.calls.worst[i].finding_count--;
	while (shown.calls.worst_count > 1 && !fits_screen(&shown, counts))
		shown.calls.worst_count--;
	out_answer(out, &shown, counts, links);
}

void why_print_text(const struct why_answer *answer, struct outbuf *out)
{
	why_print_linked(answer, out, NULL);
}
