#include "view/why/chain_text.h"

#include "view/why/phrases.h"

enum {
	HOP_INDENT = 16,
	MOST_SHOWN_HOPS = 4,
};

static void out_hop(struct outbuf *out, const struct why_hop *hop)
{
	const struct why_code code = code_within(&hop->code, &hop->actor);
	scoped(outbuf_free) struct outbuf object = { 0 };

	out_text(out, " waited");
	if (hop->waited_on) {
		out_text(&object, "on ");
		out_name_end(&object, hop->waited_on, MOST_OBJECT_COLUMNS);
		out_phrase(out, " ", &object, HOP_INDENT + 4);
	}
	out_wait_place(out, &code, HOP_INDENT + 4);
}

static const char *doing_words(const struct why_finding *finding)
{
	bool are_many = !finding->chief_time && finding->actor.thread_count > 1;
	const char *const words[CAUSE_COUNT] = {
		[CAUSE_CPU] = are_many ? "were running" : "was running",
		[CAUSE_RUN_QUEUE] = "had no free CPU",
		[CAUSE_TIMER] = are_many ? "were asleep" : "was asleep",
		[CAUSE_DISK] = "waited for the disk",
		[CAUSE_NETWORK] = "waited for the network",
		[CAUSE_PAGE_FAULT] =
			finding->is_in_kernel ? "took page faults" : "waited for a page",
	};

	return words[finding->cause] ?: are_many ? "were waiting" : "was waiting";
}

static bool have_same_hops(const struct why_chain *a, const struct why_chain *b)
{
	for (size_t i = 0; i < a->hop_count && i < b->hop_count; i++) {
		const struct why_hop *x = &a->hops[i], *y = &b->hops[i];

		if (x->waited_on != y->waited_on || strcmp(x->actor.comm, y->actor.comm) ||
		    x->code.line != y->code.line ||
		    memcmp(x->code.functions, y->code.functions, sizeof(x->code.functions)))
			return false;
	}
	return a->hop_count == b->hop_count;
}

static void out_chain_time(struct outbuf *out, const struct why_chain *chain)
{
	size_t start = out->size;

	out_short_time(out, chain->time);
	out_text(out, ": ");
	out_pad(out, start, HOP_INDENT);
}

/* The line has begun. */
static void out_hops(struct outbuf *out, const struct why_chain *chain)
{
	for (size_t i = 0; i < chain->hop_count; i++) {
		size_t left = chain->hop_count - i - 1;

		if (i + 2 == MOST_SHOWN_HOPS && left > 1) {
			out_printf(out, "through %zu more waits\n", left);
			i += left - 1;
		} else {
			out_text(out, i ? "for " : "");
			out_actor(out, &chain->hops[i].actor);
			out_text(out, i ? ", which" : "");
			out_hop(out, &chain->hops[i]);
		}
		out_repeat(out, ' ', HOP_INDENT);
	}
}

void out_chain(struct outbuf *out, const struct why_chain *chain, const struct why_chain *before,
	       const struct why_finding *finding)
{
	scoped(outbuf_free) struct outbuf ending = { 0 };

	out_text(&ending, chain->has_queue ? "in a queue, " : "");
	out_finding_actor(&ending, "for ", finding);
	out_printf(&ending, ", which %s", doing_words(finding));
	out_chain_time(out, chain);
	if (before && have_same_hops(chain, before)) {
		out_text(out, "the same waits");
		out_phrase(out, ", ", &ending, HOP_INDENT);
	} else {
		out_hops(out, chain);
		/* The longest of endings needs a little of the indent. */
		out->size -= MAX(HOP_INDENT + columns_since(&ending, 0) - WHY_COLUMNS, 0);
		out_bytes(out, ending.data, ending.size);
	}
	end_line(out);
}
