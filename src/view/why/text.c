/* An answer on one screen. */
#include "base/text.h"
#include "analysis/chains/chain_spans.h"
#include "view/why/answer.h"
#include "view/why/words.h"

enum {
	TIME_COLUMNS = 9,
	HOP_INDENT = 16,
	MOST_SUBJECT_COLUMNS = 52,
	MOST_NAME_COLUMNS = 24,
	MOST_OBJECT_COLUMNS = 32,
	MOST_FUNCTION_COLUMNS = 40,
	MOST_ROW_FUNCTIONS = 4,
	MOST_SHOWN_HOPS = 4,
	LEAST_SHOWN_CHAIN_PERCENT = 5,
	LEAST_CONTENTION_PERCENT = 25,
	LEAST_CHIEF_PERCENT = 10,
	SCREEN_LINES = 23, /* and a prompt */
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

static void out_count(struct outbuf *out, size_t processes, size_t threads)
{
	if (processes > 1)
		out_printf(out, "%zu processes", processes);
	else
		out_printf(out, "%zu thread%s", threads, plural(threads));
}

static void out_actor(struct outbuf *out, const struct why_actor *actor)
{
	if (actor->name)
		out_name_start(out, actor->name, MOST_NAME_COLUMNS);
	if (actor->is_ambiguous) {
		out_printf(out, " (tid %" PRId32 ")", actor->tids[0]);
	} else if (actor->thread_count > 1 || !actor->name) {
		out_text(out, actor->name ? " (" : "");
		out_count(out, actor->process_count, actor->thread_count);
		out_text(out, actor->name ? ")" : "");
	}
}

/* `preposition` may be empty. */
static void out_finding_actor(struct outbuf *out, const char *preposition,
			      const struct why_finding *finding)
{
	if (finding->chief_time &&
	    percent_of(finding->chief_time, finding->time) < NEARLY_ALL_PERCENT)
		out_text(out, "mostly ");
	out_text(out, preposition);
	out_actor(out, finding->chief_time ? &finding->chief : &finding->actor);
}

/* The first function, and its line. */
static void out_place(struct outbuf *out, const struct why_code *code)
{
	out_function(out, code->functions[0], MOST_FUNCTION_COLUMNS);
	if (code->file) {
		out_text(out, " (");
		out_name_end(out, code->file, MOST_NAME_COLUMNS);
		out_printf(out, ":%" PRIu32 ")", code->line);
	}
}

/* Without the function that a thread is named by. */
static struct why_code code_within(const struct why_code *code, const struct why_actor *actor)
{
	struct why_code within = *code;

	within.count -= code->count > 1 && code->functions[code->count - 1] == actor->name;
	return within;
}

/* Those from `first` up to `end`, as far as the line has room. Returns where it stopped. */
static size_t out_callers(struct outbuf *out, const struct why_code *code, size_t first, size_t end)
{
	for (; first < MIN(end, code->count); first++) {
		size_t start = out->size;

		out_text(out, " < ");
		out_function(out, code->functions[first], MOST_FUNCTION_COLUMNS);
		if (line_columns(out) > WHY_COLUMNS) {
			out->size = start;
			break;
		}
	}
	return first;
}

static void end_line(struct outbuf *out)
{
	while (out->size && out->data[out->size - 1] == ' ')
		out->size--;
	out_char(out, '\n');
}

/* In place of `joint`. */
static void break_line(struct outbuf *out, const char *joint, int indent)
{
	out_text(out, *joint == ',' && line_columns(out) < WHY_COLUMNS ? "," : "");
	end_line(out);
	out_repeat(out, ' ', indent);
}

/* Writes a phrase after `joint`, or else at the start of a further line. */
static void out_phrase(struct outbuf *out, const char *joint, const struct outbuf *phrase,
		       int indent)
{
	int columns = columns_since(phrase, 0);

	if (line_columns(out) + (int)strlen(joint) + columns > WHY_COLUMNS)
		break_line(out, joint, MIN(indent, WHY_COLUMNS - columns));
	else
		out_text(out, joint);
	out_bytes(out, phrase->data, phrase->size);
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
	out_place(&place, code);

	const char *joint = action.size ? ", " : "";

	/* A helper's name, or a wait's with no line, says little without its callers. */
	if (code->is_inlined || (!code->file && finding->cause != CAUSE_CPU))
		callers = 2;
	if (has_room(out, joint, &place, code, callers))
		out_text(out, joint);
	else
		break_line(out, joint, MIN(indent, WHY_COLUMNS - columns_since(&place, 0)));
	out_bytes(out, place.data, place.size);
	out_callers(out, code, 1, MOST_ROW_FUNCTIONS);
}

static void out_amount(struct outbuf *out, uint64_t time, uint64_t whole)
{
	size_t start = out->size;

	out_short_time(out, time);
	out_pad(out, start, TIME_COLUMNS);
	out_printf(out, " %3.0f%%  ", percent_of(time, whole));
}

/* Ends the line, and takes another at `indent` if need be. */
static void out_wait_place(struct outbuf *out, const struct why_code *code, int indent)
{
	scoped(outbuf_free) struct outbuf place = { 0 };

	if (code->count) {
		out_text(&place, "in ");
		out_place(&place, code);
		out_phrase(out, " ", &place, indent);

		size_t next = out_callers(out, code, 1, MOST_NAMED_FUNCTIONS);

		/* With no line to go by, it takes more callers to know a wait. */
		if (!code->file && next < code->count) {
			break_line(out, "", indent - 1);
			out_callers(out, code, next, MOST_NAMED_FUNCTIONS);
		}
	}
	end_line(out);
}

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

static const char *doing_words(enum time_cause cause)
{
	static const char *const words[CAUSE_COUNT] = {
		[CAUSE_CPU] = "was running",
		[CAUSE_RUN_QUEUE] = "had no free CPU",
		[CAUSE_TIMER] = "was asleep",
		[CAUSE_DISK] = "waited for the disk",
		[CAUSE_NETWORK] = "waited for the network",
		[CAUSE_PAGE_FAULT] = "waited for a page",
	};

	return words[cause] ?: "was waiting";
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

/* `before` is the chain that was shown last, or NULL. */
static void out_chain(struct outbuf *out, const struct why_chain *chain,
		      const struct why_chain *before, const struct why_finding *finding)
{
	out_chain_time(out, chain);
	if (before && have_same_hops(chain, before))
		out_text(out, "the same waits, ");
	else
		out_hops(out, chain);
	out_text(out, chain->has_queue ? "in a queue, " : "");
	out_finding_actor(out, "for ", finding);
	out_printf(out, ", which %s\n", doing_words(finding->cause));
}

static void out_findings(struct outbuf *out, const struct why_findings *findings,
			 const size_t *chain_counts)
{
	scoped(outbuf_free) struct outbuf actor = { 0 };
	const struct why_finding *end = findings->items + findings->count;
	const struct why_chain *before = NULL;
	uint64_t rest = findings->rest - findings->recording_cost;
	int cause_columns = 0, actor_columns = 0;

	for (const struct why_finding *finding = findings->items; finding < end; finding++) {
		actor.size = 0;
		out_finding_actor(&actor, "", finding);
		actor_columns = MAX(actor_columns, columns_since(&actor, 0));
		cause_columns = MAX(cause_columns, (int)strlen(cause_word(finding)));
	}
	for (const struct why_finding *finding = findings->items; finding < end; finding++) {
		out_amount(out, finding->time, findings->time);
		out_printf(out, "%-*s  ", cause_columns, cause_word(finding));

		int indent = line_columns(out);

		out_finding_actor(out, "", finding);
		out_repeat(out, ' ', indent + actor_columns + 2 - line_columns(out));
		out_details(out, finding, indent + 2, finding == findings->items ? 2 : 0);
		end_line(out);
		for (size_t i = 0; chain_counts && i < chain_counts[finding - findings->items];
		     i++) {
			out_chain(out, &finding->chains[i], before, finding);
			before = &finding->chains[i];
		}
	}
	if (findings->recording_cost) {
		out_amount(out, findings->recording_cost, findings->time);
		out_text(out, "the cost of being recorded, as it makes so many system calls or "
			      "switches\n");
	}
	if (percent_of(rest, findings->time) >= 0.5) {
		out_amount(out, rest, findings->time);
		out_text(out, "the rest\n");
	}
}

static void out_subject(struct outbuf *out, const struct why_answer *answer)
{
	out_name_start(out, answer->subject ?: "All that was watched", MOST_SUBJECT_COLUMNS);
}

static void out_steps(struct outbuf *out, const struct why_path *path)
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

static void out_path(struct outbuf *out, const struct why_answer *answer)
{
	const struct why_path *path = &answer->path;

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
	out_findings(out, &path->findings, NULL);
	if (path->step_count)
		out_steps(out, path);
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
static void out_contention(struct outbuf *out, const struct why_work *work)
{
	const struct why_contention *contention = &work->contention;
	const struct why_finding *first = work->findings.items;
	double percent = percent_of(contention->time, work->findings.time);

	if (percent < LEAST_CONTENTION_PERCENT || !contention->code.count ||
	    !work->findings.count || first->time >= contention->time)
		return;
	out_text(out, "In all, threads waited for each other for ");
	out_short_time(out, contention->time);
	out_printf(out, " (%.0f%%), mostly", percent);
	out_wait_place(out, &contention->code, 2);
}

static void out_work(struct outbuf *out, const struct why_answer *answer,
		     const size_t *chain_counts)
{
	const struct why_work *work = &answer->work;

	out_subject(out, answer);
	out_text(out, ": in ");
	out_short_time(out, answer->elapsed);
	if (work->findings.time) {
		out_printf(out, ", %zu thread%s spent ", work->thread_count,
			   plural(work->thread_count));
		out_short_time(out, work->findings.time);
		out_text(out, " on work:\n");
		out_findings(out, &work->findings, chain_counts);
		out_contention(out, work);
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

static void out_samples(struct outbuf *out, const struct why_samples *samples)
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
		out_printf(out, "  %5.1f%%  ", percent_of(item->weight, samples->weight));

		size_t start = out->size;

		out_name_start(out, item->comm ?: "", MOST_NAME_COLUMNS);
		out_repeat(out, ' ', MAX(17 - columns_since(out, start), 1));
		out_function(out, item->name, WHY_COLUMNS - line_columns(out));
		end_line(out);
	}
}

/* `chain_counts` says how many of each finding's chains to show. */
static void out_answer(struct outbuf *out, const struct why_answer *answer,
		       const size_t *chain_counts)
{
	out_text(out, answer->hang_text ?: "");
	if (answer->kind == WHY_PATH)
		out_path(out, answer);
	else if (answer->kind == WHY_WORK)
		out_work(out, answer, chain_counts);
	else if (answer->kind == WHY_SAMPLES)
		out_samples(out, &answer->samples);
	vec_each(note, &answer->notes) {
		out_text(out, "Note: ");
		out_wrapped(out, *note, (int)strlen("Note: "));
		out_text(out, ".\n");
	}
	out_text(out, "Browse: ");
	out_name(out, answer->browse);
	out_char(out, '\n');
}

static bool fits_screen(const struct why_answer *answer, const size_t *chain_counts)
{
	scoped(outbuf_free) struct outbuf text = { 0 };
	int lines = 0;

	out_answer(&text, answer, chain_counts);
	for (size_t at = 0; at < text.size; at++)
		lines += text.data[at] == '\n';
	return lines <= SCREEN_LINES;
}

/* Chains fill the screen: each finding's first before any second, and the very first regardless. */
void why_print_text(const struct why_answer *answer, struct outbuf *out)
{
	const struct why_findings *findings = &answer->work.findings;
	autofree size_t *counts = xcalloc(findings->count + 1, sizeof(*counts));

	for (size_t rank = 0; rank < MOST_CHAINS; rank++) {
		for (size_t i = 0; i < findings->count; i++) {
			const struct why_finding *finding = &findings->items[i];

			if (counts[i] < rank || rank >= finding->chain_count ||
			    (i + rank && percent_of(finding->chains[rank].time, findings->time) <
						 LEAST_SHOWN_CHAIN_PERCENT))
				continue;
			counts[i]++;
			if (i + rank && !fits_screen(answer, counts))
				counts[i]--;
		}
	}
	out_answer(out, answer, counts);
}
