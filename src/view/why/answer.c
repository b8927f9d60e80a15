/* One pass gives both weights. Which of them answers the question shows only at its end. */
#include "analysis/chains/critical_path.h"
#include "analysis/recording_scope.h"
#include "base/shell_words.h"
#include "base/text.h"
#include "model/arguments.h"
#include "pipeline/pipeline.h"
#include "view/why/call_commands.h"
#include "view/why/excess.h"
#include "view/why/hang_text.h"
#include "view/why/hops.h"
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
	struct profile *profile;
	struct hang_finder *hang_finder;
	struct history_sink history_sink;
	struct consumer *history_consumer;
	struct call_divider divider;
	struct consumer last; /* of the pass to finish */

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

/* The pipeline goes on to tell of gaps at length, which notes.c does in a line each. */
static struct error *end_warnings(struct consumer *last)
{
	static const struct reporter deaf;
	struct session *session = container_of(last, struct inquiry, last)->session;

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
	const string_list *words = &self->session->header->command_line;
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
	out_hang_text(&text, self->session, hang);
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
	scoped(cast_free) struct why_cast cast = { &answer->arena };
	struct finding_options options = { &cast, self->session->resolver };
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
		if (!filter_has_window(filter))
			answer->elapsed = path_tally->total.weight;
		answer->path = path_of(path, all, &options);
		notes_add(answer, self->session, path);
	} else {
		options.most = answer->hang_text ? MOST_FINDINGS_AFTER_HANG : MOST_WORK_FINDINGS;
		options.has_chains = true;
		answer->kind = WHY_WORK;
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

static struct error *ask_of_time(struct inquiry *self)
{
	struct profile_options options = parts_profile_options();
	struct consumer *consumers[HANG_CONSUMERS + 4] = { [HANG_CONSUMERS + 3] = &self->last };
	struct tallies path, chains;

	self->profile = profile_new(self->session, &options);
	vec_free(&options.texts);
	TRY(profile_add_weight(self->profile, "critical-path", &path, &consumers[0]));
	TRY(profile_add_weight(self->profile, "wait-chain", &chains, &consumers[1]));
	consumers[2] = self->history_consumer = histories_open(self->session, &self->history_sink);
	self->hang_finder = hang_finder_open(self->session, consumers + 3);
	TRY(pipeline_run(self->session, consumers, ARRAY_SIZE(consumers)));
	TRY(profile_check(self->profile));
	weigh_time(self, path.items, chains.items);
	return NULL;
}

static void weigh_calls(struct inquiry *self, const struct tally *tally)
{
	struct why_answer *answer = self->answer;
	why_part_list parts = parts_of_tally(tally);
	struct why_group all = group_of(parts.items, parts.count);
	scoped(cast_free) struct why_cast cast = { &answer->arena };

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

static struct error *ask_of_calls(struct inquiry *self)
{
	struct profile_options options = parts_profile_options();
	struct consumer *consumers[HANG_CONSUMERS + 4] = { self->divider.consumer,
							   [HANG_CONSUMERS + 3] = &self->last };
	struct tallies chains;

	/* Inside a call, no wait is one for work. */
	self->session->idle = IDLE_SHOWN;
	options.observer = &self->divider.observer;
	self->profile = profile_new(self->session, &options);
	vec_free(&options.texts);
	TRY(profile_add_weight(self->profile, "wait-chain", &chains, &consumers[1]));
	consumers[2] = self->history_consumer = histories_open(self->session, &self->history_sink);
	self->hang_finder = hang_finder_open(self->session, consumers + 3);
	TRY(pipeline_run(self->session, consumers, ARRAY_SIZE(consumers)));
	TRY(profile_check(self->profile));
	weigh_calls(self, chains.items);
	return NULL;
}

static uint64_t time_sampled(const struct quality *quality)
{
	return quality->last_time - MIN(quality->first_time, quality->last_time);
}

static struct error *ask_of_durations(struct inquiry *self)
{
	struct consumer *consumers[] = { self->divider.consumer, &self->last };

	TRY(pipeline_run(self->session, consumers, ARRAY_SIZE(consumers)));
	self->answer->elapsed = time_sampled(&self->session->quality);
	notes_add(self->answer, self->session, (struct why_group){ 0 });
	return NULL;
}

static struct error *ask_of_samples(struct inquiry *self)
{
	struct why_answer *answer = self->answer;
	struct consumer *consumers[2] = { [1] = &self->last };
	struct tallies tallies;

	self->profile = profile_new(
		self->session, &(struct profile_options){ .dimensions = KEEP_COMM | KEEP_FRAME });
	TRY(profile_add_weight(self->profile, DEFAULT_WEIGHT, &tallies, &consumers[0]));
	TRY(pipeline_run(self->session, consumers, ARRAY_SIZE(consumers)));
	TRY(profile_check(self->profile));
	answer->kind = WHY_SAMPLES;
	answer->elapsed = time_sampled(&self->session->quality);
	answer->samples = samples_of(tallies, self->session->header, &answer->arena);
	notes_add(answer, self->session, (struct why_group){ 0 });
	return NULL;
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

struct error *why_ask(struct session *session, const struct why_question *question,
		      const char *reading, struct why_answer *answer)
{
	TRY(choose_function(session, question, answer));

	const struct reporter *reporter = session->reporter;
	struct inquiry self = {
		session, answer, .history_sink = { look_at_histories },
		.last = { .needs = needs_no_samples, .finish = end_warnings, .order = ORDER_NONE }
	};
	struct error *no_switches = schedule_check_switches(session->header, NULL);
	struct call_limit recorded;
	const struct call_limit *limit = question->limit
						 ?: find_recorded_limit(session->header, &recorded)
						    ? &recorded
						    : NULL;
	struct error *error;

	if (answer->calls.function) {
		answer->kind = WHY_CALLS;
		answer->calls.has_switches = !no_switches;
		call_divider_open(&self.divider, session, limit, &answer->calls);
		error = no_switches ? ask_of_durations(&self) : ask_of_calls(&self);
		set_call_commands(answer, reading);
	} else {
		error = no_switches ? ask_of_samples(&self) : ask_of_time(&self);
		set_browse(&self, reading);
	}
	answer->is_filtered = session->filter;
	session->reporter = reporter;
	error_free(no_switches);
	profile_free(self.profile);
	if (self.history_consumer)
		consumer_free(self.history_consumer);
	call_divider_free(&self.divider);
	hang_finder_free(self.hang_finder);
	return error;
}

void why_answer_free(struct why_answer *answer)
{
	vec_free(&answer->notes);
	arena_free(&answer->arena);
}
