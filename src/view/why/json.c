/* An answer as one line of JSON. docs/why.md is its contract. */
#include "base/json_members.h"
#include "view/why/answer.h"

enum {
	JSON_VERSION = 1
};

static void add_texts(struct outbuf *out, const char *key, const char *const *texts, size_t count)
{
	open_member(out, key, '[');
	for (size_t i = 0; i < count; i++) {
		out_comma(out);
		out_json_text(out, texts[i]);
	}
	out_char(out, ']');
}

static void add_actor(struct outbuf *out, const struct why_actor *actor)
{
	out_text_member(out, "name", actor->name);
	out_text_member(out, "comm", actor->comm);
	open_member(out, "tids", '[');
	for (size_t i = 0; i < actor->thread_count; i++) {
		out_comma(out);
		out_json_signed(out, actor->tids[i]);
	}
	out_char(out, ']');
}

static void add_code(struct outbuf *out, const struct why_code *code)
{
	add_texts(out, "functions", code->functions, code->count);
	out_text_member(out, "file", code->file);
	if (code->line)
		out_unsigned_member(out, "line", code->line);
	else
		out_text_member(out, "line", NULL);
}

static void add_chain(struct outbuf *out, const struct why_chain *chain)
{
	open_element(out);
	out_unsigned_member(out, "time_ns", chain->time);
	out_flag_member(out, "queue", chain->has_queue);
	open_member(out, "hops", '[');
	for (const struct why_hop *hop = chain->hops; hop < chain->hops + chain->hop_count; hop++) {
		open_element(out);
		add_actor(out, &hop->actor);
		out_text_member(out, "waited_on", hop->waited_on);
		add_code(out, &hop->code);
		out_char(out, '}');
	}
	out_text(out, "]}");
}

static void add_finding(struct outbuf *out, const struct why_finding *finding, bool is_of_calls)
{
	open_element(out);
	out_unsigned_member(out, "time_ns", finding->time);
	if (is_of_calls) {
		out_unsigned_member(out, "typical_ns", finding->typical_time);
		out_flag_member(out, "in_kernel", finding->is_in_kernel);
		out_flag_member(out, "via", finding->is_of_waker);
	}
	out_text_member(out, "cause", cause_name(finding->cause));
	add_actor(out, &finding->actor);
	out_text_member(out, "syscall", finding->syscall);
	out_text_member(out, "waited_on", finding->waited_on);
	add_code(out, &finding->code);
	out_unsigned_member(out, "function_ns", finding->code.time);
	out_text_member(out, "stops_at", finding->dead_end);
	open_member(out, "chains", '[');
	for (size_t i = 0; i < finding->chain_count; i++)
		add_chain(out, &finding->chains[i]);
	out_text(out, "]}");
}

static void add_findings(struct outbuf *out, const struct why_findings *findings, bool is_of_calls)
{
	out_unsigned_member(out, "total_ns", findings->time);
	open_member(out, "findings", '[');
	for (size_t i = 0; i < findings->count; i++)
		add_finding(out, &findings->items[i], is_of_calls);
	out_char(out, ']');
	out_unsigned_member(out, "rest_ns", findings->rest);
	out_unsigned_member(out, "recording_ns", findings->recording_cost);
}

static void add_path(struct outbuf *out, const struct why_path *path)
{
	add_findings(out, &path->findings, false);
	open_member(out, "steps", '[');
	for (size_t i = 0; i < path->step_count; i++) {
		open_element(out);
		out_text_member(out, "name", path->steps[i].name);
		out_unsigned_member(out, "time_ns", path->steps[i].time);
		out_char(out, '}');
	}
	out_char(out, ']');
	out_unsigned_member(out, "beside_ns", path->time_beside);
}

static void add_samples(struct outbuf *out, const struct why_samples *samples)
{
	out_text_member(out, "event", samples->event);
	out_unsigned_member(out, "total_period", samples->weight);
	open_member(out, "functions", '[');
	for (size_t i = 0; i < samples->count; i++) {
		open_element(out);
		out_text_member(out, "comm", samples->items[i].comm);
		out_text_member(out, "function", samples->items[i].name);
		out_unsigned_member(out, "period", samples->items[i].weight);
		out_char(out, '}');
	}
	out_char(out, ']');
}

static void add_distribution(struct outbuf *out, const struct why_calls *calls)
{
	out_unsigned_member(out, "count", calls->count);
	out_unsigned_member(out, "nested", calls->nested);
	out_unsigned_member(out, "unfinished", calls->unfinished);
	out_unsigned_member(out, "p50_ns", calls->p50);
	out_unsigned_member(out, "p99_ns", calls->p99);
	out_unsigned_member(out, "max_ns", calls->max);
	open_member(out, "histogram", '[');
	for (size_t power = 0; power < ARRAY_SIZE(calls->histogram); power++) {
		if (!calls->histogram[power])
			continue;
		open_element(out);
		out_unsigned_member(out, "from_ns", UINT64_C(1) << power);
		out_unsigned_member(out, "count", calls->histogram[power]);
		out_char(out, '}');
	}
	out_char(out, ']');
}

static void add_calls(struct outbuf *out, const struct why_calls *calls)
{
	static const char *const verdicts[] = { [TAIL_NO_CALLS] = "no calls",
						[TAIL_NONE_SLOW] = "none slow",
						[TAIL_TOO_FEW_CALLS] = "too few",
						[TAIL_FLAT] = "no tail",
						[TAIL_LONG] = "tail" };

	out_text_member(out, "function", calls->function);
	add_distribution(out, calls);
	out_text_member(out, "verdict", verdicts[calls->verdict]);
	out_unsigned_member(out, "slower_than_ns", calls->limit);
	out_unsigned_member(out, "slow_count", calls->slow_count);
	out_unsigned_member(out, "slow_mean_ns", calls->slow_mean);
	out_unsigned_member(out, "typical_mean_ns", calls->typical_mean);
	add_findings(out, &calls->findings, true);
	open_member(out, "worst", '[');
	for (size_t i = 0; i < calls->worst_count; i++) {
		const struct why_call *call = &calls->worst[i];

		open_element(out);
		out_unsigned_member(out, "time_ns", call->end - call->start);
		out_unsigned_member(out, "start_ns", call->start);
		out_flag_member(out, "unfinished", call->is_open);
		out_signed_member(out, "tid", call->tid);
		open_member(out, "findings", '[');
		for (size_t k = 0; k < call->finding_count; k++)
			add_finding(out, &call->findings[k], false);
		out_char(out, ']');
		out_text_member(out, "browse", call->browse);
		out_char(out, '}');
	}
	out_char(out, ']');
	out_text_member(out, "browse_typical", calls->browse_typical);
}

void why_print_json(const struct why_answer *answer, struct outbuf *out)
{
	static const char *const kinds[] = { [WHY_PATH] = "path",
					     [WHY_WORK] = "work",
					     [WHY_SAMPLES] = "samples",
					     [WHY_CALLS] = "calls",
					     [WHY_HANG] = "hang" };

	out_char(out, '{');
	out_unsigned_member(out, "version", JSON_VERSION);
	out_text_member(out, "kind", kinds[answer->kind]);
	out_text_member(out, "subject", answer->subject);
	out_unsigned_member(out, "elapsed_ns", answer->elapsed);
	if (answer->kind == WHY_PATH) {
		add_path(out, &answer->path);
	} else if (answer->kind == WHY_WORK) {
		add_findings(out, &answer->work.findings, false);
		out_unsigned_member(out, "waiting_ns", answer->work.contention.time);
		out_unsigned_member(out, "idle_ns", answer->work.idle_time);
	} else if (answer->kind == WHY_SAMPLES) {
		add_samples(out, &answer->samples);
	} else if (answer->kind == WHY_CALLS) {
		add_calls(out, &answer->calls);
	}
	out_key(out, "hang");
	out_text(out, answer->hang_json ?: "null");
	add_texts(out, "notes", answer->notes.items, answer->notes.count);
	out_text_member(out, "browse", answer->browse);
	out_text(out, "}\n");
}
