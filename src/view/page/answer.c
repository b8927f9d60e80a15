#include "view/page/answer.h"

#include "view/page/document.h"

struct error *answer_start(struct page_answer *answer, struct session *session,
			   const struct filter_options *filter, struct why_question question)
{
	/* These narrow a total, which the answer would take for the length of the run. */
	if (filter_calls(session->filter) || (filter && filter->cpus))
		return NULL;
	/* It would hide waits inside the calls. */
	question.ignores_calls |= session->idle == IDLE_HIDDEN;
	return inquiry_open(session, &question, &answer->why, &answer->inquiry);
}

void answer_add_needs(const struct page_answer *answer, const char *weight,
		      struct profile_options *kept)
{
	if (!answer->inquiry)
		return;
	inquiry_add_needs(answer->inquiry, weight, kept);
	/* The links lead into timed calls, where even a wait that looks idle is a cause. */
	if (answer->why.kind == WHY_CALLS && !strcmp(weight, "wait-chain"))
		kept->states_idle_time = false;
}

void answer_conclude(struct page_answer *answer, const struct session *session,
		     const tally_candidates *tallies)
{
	const struct tally *best = opening_choose(&(struct opening){ 0 }, session->header, tallies);
	struct why_loan loan = { 0 };

	vec_each(tally, tallies) {
		if (!strcmp((*tally)->weight_name, "critical-path"))
			loan.path = *tally;
		else if (!strcmp((*tally)->weight_name, "wait-chain"))
			loan.chains = *tally;
	}
	/* The functions that hit a tracepoint most often explain no time. */
	if (best && best->event && best->event->attr.type != PERF_TYPE_TRACEPOINT)
		loan.samples = best;
	answer->is_told = answer->inquiry && inquiry_conclude(answer->inquiry, loan);
	if (session->hides_arguments && answer->why.path.step_count)
		why_add_note(&answer->why,
			     "to see what each step worked on, write the page with --arguments");
}

void answer_free(struct page_answer *answer)
{
	inquiry_free(answer->inquiry);
	why_answer_free(&answer->why);
}

const struct why_marks *answer_marks(const struct page_answer *answer, const struct tally *tally)
{
	const struct why_marks *marks = &answer->why.marks;

	/* The weight that counts samples has the same entries. */
	return marks->tally && marks->tally->entries.items == tally->entries.items ? marks : NULL;
}

static void out_time_member(struct outbuf *out, const char *key, uint64_t time)
{
	out_key(out, key);
	out_printf(out, "\"%" PRIu64 "\"", time);
}

static void out_target(struct outbuf *out, const struct why_answer *why,
		       const struct why_link *link)
{
	const char *in_calls = why->calls.has_switches ? "wait-chain" : "call-time";

	if (link->mark) {
		const struct tally *tally = why->marks.tally;

		out_label_member(out, "weight", tally->weight_name);
		out_label_member(out, "event", tally->event ? tally->event->name : "");
		out_number_member(out, "mark", link->mark);
	} else if (link->tid) {
		out_label_member(out, "weight", link->weight ?: in_calls);
		out_number_member(out, "tid", (uint32_t)link->tid);
		out_time_member(out, "start", link->start);
		out_time_member(out, "end", link->end);
	} else if (link->weight) {
		out_label_member(out, "weight", link->weight);
	} else if (link->cause && why->kind == WHY_CALLS) {
		out_label_member(out, "weight", in_calls);
		out_label_member(out, "cause", link->cause);
		out_label_member(out, "function", why->calls.function);
	}
}

static void out_piece(struct outbuf *out, const struct why_answer *why, const struct outbuf *text,
		      const struct why_link *piece)
{
	if (piece->text_start == piece->text_end)
		return;

	autofree char *words = xasprintf("%.*s", (int)(piece->text_end - piece->text_start),
					 text->data + piece->text_start);

	out_comma(out);
	out_char(out, '{');
	out_key(out, "text");
	out_json_text(out, words);
	out_target(out, why, piece);
	out_char(out, '}');
}

void out_answer(struct outbuf *out, const struct page_answer *answer)
{
	scoped(outbuf_free) struct outbuf text = { 0 };
	why_link_list links = { 0 };
	struct why_link plain = { 0 };

	if (!answer->is_told)
		return;
	why_print_linked(&answer->why, &text, &links);
	out_text(out, ",\"answer\":[");
	vec_each(link, &links) {
		plain.text_end = link->text_start;
		out_piece(out, &answer->why, &text, &plain);
		out_piece(out, &answer->why, &text, link);
		plain.text_start = link->text_end;
	}
	plain.text_end = text.size;
	out_piece(out, &answer->why, &text, &plain);
	out_char(out, ']');
	vec_free(&links);
}
