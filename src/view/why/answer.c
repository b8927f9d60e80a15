/* One pass gives both weights. Which of them answers the question shows only at its end. */
#include "analysis/chains/critical_path.h"
#include "analysis/recording_scope.h"
#include "base/shell_words.h"
#include "base/text.h"
#include "model/arguments.h"
#include "pipeline/pipeline.h"
#include "view/report/opening.h"
#include "view/why/call_commands.h"
#include "view/why/excess.h"
#include "view/why/hang_text.h"
#include "view/why/hops.h"
#include "view/why/inquiry.h"
#include "view/why/notes.h"
#include "view/why/path.h"
#include "view/why/samples.h"
#include "view/why/serving.h"

enum {
	MOST_PATH_FINDINGS = 7,
	MOST_WORK_FINDINGS = 5,
	MOST_CALL_FINDINGS = 4,
	MOST_FINDINGS_AFTER_HANG = 4,
	LEAST_PERCENT_STILL = 90, /* of a recording, for the time before a hang to be left out */
};

struct inquiry {
	struct session *session;
	struct why_answer *answer;
	struct profile *profile; /* its own; or NULL */
	struct tallies in_calls;
	struct consumer *consumers[HANG_CONSUMERS + 3]; /* in order; any may be NULL */
	struct call_limit recorded_limit;
	bool has_switches;
	struct hang_finder *hang_finder;
	struct history_sink history_sink;
	struct consumer *history_consumer;
	struct call_divider divider;

	/* Set by the pass: */
	const struct thread *command; /* or NULL */
	const struct thread *watched; /* a main thread, if they all have one name */
	bool only_waits;	      /* the command's main thread, while others work */
	uint64_t start, end;
};

static const struct thread *find_watched(const struct histories *histories)
{
	const struct thread *first = NULL;

	vec_each(history, &histories->threads) {
		const struct thread *thread = history->thread;

		if (!history->end || history->was_forked || thread->tid != thread->pid ||
		    !thread->last_comm)
			continue;
		if (first && first->last_comm != thread->last_comm)
			return NULL;
		first = first ?: thread;
	}
	return first;
}

static void look_at_histories(struct history_sink *sink, const struct histories *histories,
			      struct error *lack)
{
	struct inquiry *self = container_of(sink, struct inquiry, history_sink);
	const struct thread_history *command = lack ? NULL : histories_command(histories);

	error_free(lack); /* The weights tell of it. */
	self->command = command ? command->thread : NULL;
	self->only_waits = command && command_only_waits(histories, command);
	self->watched = find_watched(histories);
	self->start = MIN(histories->start, histories->end);
	self->end = histories->end;
}

struct last_consumer {
	struct consumer consumer;
	struct session *session;
};

/* The pipeline goes on to tell of gaps at length, which notes.c does in a line each. */
static struct error *end_warnings(struct consumer *last)
{
	static const struct reporter deaf;
	struct session *session = container_of(last, struct last_consumer, consumer)->session;

	filter_tell_misses(session->filter, session->reporter);
	session->reporter = &deaf;
	return NULL;
}

static const char *keep(struct inquiry *self, const struct outbuf *text)
{
	return arena_string(&self->answer->arena, text->size ? text->data : "", text->size);
}

/* As it was typed, which is not what its process shows if it is a script or goes on to exec. */
static const char *name_command(struct inquiry *self)
{
	const string_list *words = header_shown_command_line(self->session->header);
	scoped(outbuf_free) struct outbuf text = { 0 };
	bool has_begun = false;

	vec_each(word, words) {
		if (has_begun)
			out_shell_text(&text, text.size ? *word : basename(*word));
		has_begun |= !strcmp(*word, "--");
	}
	return text.size ? keep(self, &text) : self->command->last_comm;
}

/* With -a, a command that only waits is there to say for how long. */
static bool is_of_machine(const struct inquiry *self)
{
	return (!self->command || self->only_waits) &&
	       !scope_leaves_out_tasks(self->session->header);
}

static const char *name_subject(struct inquiry *self, const struct why_cast *cast)
{
	const struct thread *watched = self->watched;

	if (is_of_machine(self))
		return NULL;
	if (self->command)
		return name_command(self);
	return watched ? cast_program_name(cast, watched->last_comm, thread_last_arguments(watched))
		       : NULL;
}

static size_t count_threads(struct why_group all)
{
	vec_each(part, &all)
		part->key = part->entry->thread->index;

	why_group_list threads = group_divide(all);
	size_t count = threads.count;

	vec_free(&threads);
	return count;
}

/* With the keys that tell the answer's figures apart. */
static void set_browse(struct inquiry *self, const char *reading)
{
	static const struct {
		unsigned divisions;
		const char *path, *work;
	} keys[] = {
		{ 1U << BY_ROLE | 1U << BY_THREAD, "tid", "tid,waker_thread" },
		{ 1U << BY_SYSCALL, "syscall", "syscall" },
		{ 1U << BY_WAITED_ON, "waited_on", "waited_on" },
		{ 1U << BY_WAITING_FUNCTION, "own_sym", "own_sym" },
		{ 1U << BY_ARGUMENTS, "arguments", "arguments,waker_arguments" },
	};
	struct why_answer *answer = self->answer;
	scoped(outbuf_free) struct outbuf text = { 0 };
	bool is_path = answer->kind == WHY_PATH;
	unsigned divisions = answer->work.findings.divisions;

	if (is_path)
		divisions = answer->path.findings.divisions |
			    (answer->path.step_count ? 1U << BY_ARGUMENTS : 0);
	out_printf(&text, "dwell report %s ", reading);
	if (answer->kind == WHY_SAMPLES)
		out_text(&text, "--no-children --sort comm,sym");
	else if (answer->kind == WHY_HANG)
		out_text(&text, "--weight off-cpu --sort tid,cause,waited_on,own_sym");
	else if (is_path)
		out_text(&text, "--weight critical-path --sort cause,comm");
	else
		out_text(&text, "--weight wait-chain --sort cause,comm,waker");
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (divisions & keys[i].divisions)
			out_printf(&text, ",%s", is_path ? keys[i].path : keys[i].work);
	answer->browse = keep(self, &text);
}

/* Returns whether that is the whole answer. */
static bool tell_of_hang(struct inquiry *self)
{
	const struct hang *hang = hang_find(self->hang_finder);
	scoped(outbuf_free) struct outbuf text = { 0 };

	/* A server that has no calls to answer is still. */
	if (!hang->verdict || (hang->verdict == HANG_STILL && self->answer->kind == WHY_CALLS &&
			       !self->answer->calls.unfinished))
		return false;
	out_hang_text(&text, self->session, hang, &self->answer->hang_links);
	self->answer->hang_text = keep(self, &text);
	text.size = 0;
	out_hang_json(&text, self->session, hang);
	self->answer->hang_json = keep(self, &text);
	return hang->verdict == HANG_DEADLOCK ||
	       (hang->verdict == HANG_STILL &&
		percent_of(hang->length, self->end - self->start) >= LEAST_PERCENT_STILL);
}

static void weigh_time(struct inquiry *self, const struct tally *path_tally,
		       const struct tally *chain_tally)
{
	struct why_answer *answer = self->answer;
	why_part_list path_parts = parts_of_tally(path_tally),
		      all_parts = parts_of_tally(chain_tally);
	struct why_group path = group_of(path_parts.items, path_parts.count);
	struct why_group all = group_of(all_parts.items, all_parts.count);
	scoped(cast_free) struct why_cast cast = { &answer->arena, self->session->hides_arguments };
	struct finding_options options = { &cast, self->session->resolver,
					   .marks = &answer->marks };
	const struct filter *filter = self->session->filter;
	bool has_ended = self->command && self->command->exit_time != NO_TIME;

	cast_add(&cast, all);
	cast_add(&cast, path);
	answer->subject = name_subject(self, &cast);
	answer->elapsed = self->end - self->start;
	if (tell_of_hang(self)) {
		answer->kind = WHY_HANG;
		notes_add(answer, self->session, (struct why_group){ 0 });
	} else if (has_ended && !self->only_waits) {
		options.most = answer->hang_text ? MOST_FINDINGS_AFTER_HANG : MOST_PATH_FINDINGS;
		answer->kind = WHY_PATH;
		answer->marks.tally = path_tally;
		if (!filter_has_window(filter))
			answer->elapsed = path_tally->total.weight;
		answer->path = path_of(path, all, &options);
		notes_add(answer, self->session, path);
	} else {
		options.most = answer->hang_text ? MOST_FINDINGS_AFTER_HANG : MOST_WORK_FINDINGS;
		options.has_chains = true;
		answer->kind = WHY_WORK;
		answer->marks.tally = chain_tally;
		if (filter_has_window(filter))
			answer->elapsed = filter_overlap(filter, self->start, self->end);
		answer->work =
			(struct why_work){ findings_of(all, &options), contention_of(all, &options),
					   chain_tally->idle.time, count_threads(all),
					   has_ended && !is_of_machine(self) };
		notes_add(answer, self->session, all);
	}
	vec_free(&path_parts);
	vec_free(&all_parts);
}

static void weigh_calls(struct inquiry *self, const struct tally *tally)
{
	struct why_answer *answer = self->answer;
	why_part_list parts = parts_of_tally(tally);
	struct why_group all = group_of(parts.items, parts.count);
	scoped(cast_free) struct why_cast cast = { &answer->arena, self->session->hides_arguments };

	cast_add(&cast, all);
	answer->subject = name_subject(self, &cast);
	answer->elapsed = filter_overlap(self->session->filter, self->start, self->end);
	tell_of_hang(self);
	if (answer->calls.worst_count)
		excess_find(&self->divider, all,
			    &(struct finding_options){ &cast, self->session->resolver,
						       MOST_CALL_FINDINGS, true });
	notes_add(answer, self->session,
		  group_of(parts.items, answer->calls.slow_count ? parts.count : 0));
	vec_free(&parts);
}

static uint64_t time_sampled(const struct quality *quality)
{
	return quality->last_time - MIN(quality->first_time, quality->last_time);
}

/* A flight recorder's file was written for the calls over its limit, which may be far under 1%. */
static bool find_recorded_limit(const struct header *header, struct call_limit *limit)
{
	static const char option[] = "--slower-than";
	const string_list *words = &header->command_line;

	for (size_t i = 0; i + 1 < words->count && strcmp(words->items[i], "--"); i++) {
		if (!starts_with(words->items[i], option))
			continue;

		const char *equals = strchr(words->items[i], '=');
		struct error *error =
			call_limit_parse(option, equals ? equals + 1 : words->items[i + 1], limit);
		bool is_valid = !error;

		error_free(error);
		return is_valid;
	}
	return false;
}

/* Sets the function whose calls the question is about, if it is about any. */
static struct error *choose_function(struct session *session, const struct why_question *question,
				     struct why_answer *answer)
{
	bool is_asked = question->function || question->limit;
	struct error *none = timed_calls_check(session->header);

	if (none && is_asked)
		return none;
	if (none || question->ignores_calls) {
		error_free(none);
		return NULL;
	}

	string_list functions = timed_functions(session);
	scoped(outbuf_free) struct outbuf names = { 0 };

	vec_each(name, &functions) {
		if (question->function ? !strcmp(*name, question->function) : functions.count == 1)
			answer->calls.function = *name;
		out_printf(&names, "%s%s", names.size ? ", " : "", *name);
	}
	vec_free(&functions);
	if (answer->calls.function)
		return NULL;
	if (is_asked)
		return error_new(
			"--calls must name one of the functions that the recording times: %s",
			outbuf_string(&names));
	why_add_note(answer, "--calls tells of the slow calls of one of %s", outbuf_string(&names));
	return NULL;
}

static struct error *open_calls(struct inquiry *self, const struct call_limit *limit)
{
	struct session *session = self->session;

	if (!limit && find_recorded_limit(session->header, &self->recorded_limit))
		limit = &self->recorded_limit;
	self->answer->kind = WHY_CALLS;
	self->answer->calls.has_switches = self->has_switches;
	call_divider_open(&self->divider, session, limit, &self->answer->calls);
	self->consumers[0] = self->divider.consumer;
	if (!self->has_switches)
		return NULL;

	struct profile_options options = parts_profile_options();

	/* Inside a call, no wait is one for work. So no other view's profile will do. */
	options.states_idle_time = false;
	options.observer = &self->divider.observer;
	self->profile = profile_new(session, &options);
	vec_free(&options.texts);
	return profile_add_weight(self->profile, "wait-chain", &self->in_calls,
				  &self->consumers[1]);
}

struct error *inquiry_open(struct session *session, const struct why_question *question,
			   struct why_answer *answer, struct inquiry **inquiry)
{
	struct inquiry *self = *inquiry = xmalloc(sizeof(*self));

	*self = (struct inquiry){ session, answer, .history_sink = { look_at_histories },
				  .has_switches = schedule_has_switches(session->header) };
	answer->is_filtered = session->filter;
	TRY(choose_function(session, question, answer));
	if (answer->calls.function)
		TRY(open_calls(self, question->limit));
	else if (!self->has_switches)
		answer->kind = WHY_SAMPLES;
	if (self->has_switches) {
		self->consumers[2] = self->history_consumer =
			histories_open(session, &self->history_sink);
		self->hang_finder = hang_finder_open(session, self->consumers + 3);
	}
	return NULL;
}

void inquiry_free(struct inquiry *self)
{
	if (!self)
		return;
	profile_free(self->profile);
	if (self->history_consumer)
		consumer_free(self->history_consumer);
	call_divider_free(&self->divider);
	hang_finder_free(self->hang_finder);
	free(self);
}

static bool asks_of_time(const struct inquiry *self)
{
	return self->has_switches && self->answer->kind != WHY_CALLS;
}

void inquiry_add_needs(const struct inquiry *self, const char *weight, struct profile_options *kept)
{
	if (self->answer->kind == WHY_SAMPLES && !strcmp(weight, DEFAULT_WEIGHT))
		kept->dimensions |= KEEP_COMM | KEEP_FRAME;
	if (!asks_of_time(self) ||
	    (strcmp(weight, "critical-path") && strcmp(weight, "wait-chain")))
		return;

	struct profile_options needed = parts_profile_options();

	kept->dimensions |= needed.dimensions;
	kept->labels |= needed.labels;
	kept->texts = needed.texts;
	kept->states_idle_time = needed.states_idle_time;
}

void inquiry_add_consumers(const struct inquiry *self, consumer_list *consumers)
{
	for (size_t i = 0; i < ARRAY_SIZE(self->consumers); i++)
		if (self->consumers[i])
			vec_push(consumers, self->consumers[i]);
}

static struct error *conclude(struct inquiry *self, struct why_loan loan)
{
	struct why_answer *answer = self->answer;

	if (asks_of_time(self)) {
		weigh_time(self, loan.path, loan.chains);
		return NULL;
	}
	if (self->has_switches) {
		TRY(profile_check(self->profile));
		weigh_calls(self, self->in_calls.items);
		return NULL;
	}
	if (answer->kind == WHY_SAMPLES) {
		answer->marks.tally = loan.samples;
		answer->samples = samples_of(loan.samples, &answer->marks, &answer->arena);
	}
	answer->elapsed = time_sampled(&self->session->quality);
	notes_add(answer, self->session, (struct why_group){ 0 });
	return NULL;
}

static void set_commands(struct inquiry *self, const char *reading)
{
	if (self->answer->kind == WHY_CALLS)
		set_call_commands(self->answer, reading);
	else
		set_browse(self, reading);
}

bool inquiry_conclude(struct inquiry *self, struct why_loan loan)
{
	if (asks_of_time(self) ? !loan.path || !loan.chains
			       : self->answer->kind == WHY_SAMPLES && !loan.samples)
		return false;

	struct error *lack = conclude(self, loan);
	bool has_answer = !lack;

	if (has_answer)
		set_commands(self, "");
	error_free(lack); /* The lender's own wait-chain lacks the same, and tells of it. */
	return has_answer;
}

/* With no view to borrow from. The tallies are filled by the pass. */
static struct error *open_own_profile(struct inquiry *self, consumer_list *consumers,
				      struct tallies tallies[2])
{
	const char *const weights[] = { self->has_switches ? "critical-path" : DEFAULT_WEIGHT,
					self->has_switches ? "wait-chain" : NULL };
	struct profile_options options = { 0 };

	inquiry_add_needs(self, weights[0], &options);
	self->profile = profile_new(self->session, &options);
	vec_free(&options.texts);
	for (size_t i = 0; i < ARRAY_SIZE(weights) && weights[i]; i++) {
		vec_push(consumers, NULL);
		TRY(profile_add_weight(self->profile, weights[i], &tallies[i],
				       &vec_last(consumers)));
	}
	return NULL;
}

static const struct tally *choose_samples(const struct header *header, struct tallies tallies)
{
	tally_candidates all = { 0 };

	for (size_t i = 0; i < tallies.count; i++)
		vec_push(&all, &tallies.items[i]);

	const struct tally *chosen = opening_event(header, &all);

	vec_free(&all);
	return chosen;
}

static struct error *run_own_pass(struct inquiry *self, consumer_list *consumers)
{
	struct last_consumer last = {
		{ .needs = needs_no_samples, .finish = end_warnings, .order = ORDER_NONE },
		self->session
	};
	struct tallies tallies[2] = { 0 };
	struct why_loan loan = { 0 };

	if (self->answer->kind != WHY_CALLS)
		TRY(open_own_profile(self, consumers, tallies));
	inquiry_add_consumers(self, consumers);
	vec_push(consumers, &last.consumer);
	TRY(pipeline_run(self->session, consumers->items, consumers->count));
	if (self->answer->kind != WHY_CALLS)
		TRY(profile_check(self->profile));
	if (asks_of_time(self))
		loan = (struct why_loan){ tallies[0].items, tallies[1].items };
	else
		loan.samples = choose_samples(self->session->header, tallies[0]);
	return conclude(self, loan);
}

struct error *why_ask(struct session *session, const struct why_question *question,
		      const char *reading, struct why_answer *answer)
{
	const struct reporter *reporter = session->reporter;
	consumer_list consumers = { 0 };
	struct inquiry *self;
	struct error *error = inquiry_open(session, question, answer, &self);

	error = error ?: run_own_pass(self, &consumers);
	set_commands(self, reading);
	session->reporter = reporter;
	answer->marks.tally = NULL; /* It goes with the inquiry. */
	vec_free(&consumers);
	inquiry_free(self);
	return error;
}

void why_answer_free(struct why_answer *answer)
{
	vec_free(&answer->notes);
	vec_free(&answer->hang_links);
	vec_free(&answer->marks.by_entry);
	arena_free(&answer->arena);
}
