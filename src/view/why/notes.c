#include "view/why/notes.h"

#include <stdarg.h>
#include <stdio.h>

#include "analysis/chains/chain_spans.h"
#include "analysis/recording_scope.h"
#include "base/text.h"
#include "capture/runtime_support.h"
#include "view/why/event_loops.h"

enum {
	NOTABLE_PERCENT = 25,
	LEAST_WELL_SAMPLED_MS = 10,
	LEAST_PERCENT_INTERPRETED = 5,
};

/* Each is known by the start of the name of a function that runs its programs' code. */
static const struct interpreter {
	const char *functions[2], *language;
	enum runtime_kind runtime;
} interpreters[] = {
	{ { "_PyEval_EvalFrame" }, "Python", RUNTIME_PYTHON },
	{ { "JavaCalls::call", "JVM_" }, "Java", RUNTIME_JAVA },
	{ { "Builtins_InterpreterEntry", "Builtins_JSEntry" }, "JavaScript", RUNTIME_NODE },
};

void why_add_note(struct why_answer *answer, const char *format, ...)
{
	va_list values;
	char *text;

	va_start(values, format);
	if (vasprintf(&text, format, values) < 0)
		out_of_memory();
	va_end(values);
	vec_push(&answer->notes, arena_string(&answer->arena, text, strlen(text)));
	free(text);
}

static void note_losses(struct why_answer *answer, const struct quality *quality)
{
	uint64_t lost = quality->lost + quality->lost_side_records;

	if (lost)
		why_add_note(answer,
			     "%" PRIu64 " event%s lost (%.2g%%); a larger buffer (-m) "
			     "would keep them",
			     lost, lost == 1 ? " was" : "s were",
			     percent_of(lost, lost + quality->samples));
}

static void note_wakers(struct why_answer *answer, const struct header *header,
			struct why_group shown)
{
	uint64_t unobserved = 0;

	vec_each(part, &shown)
		if (!strcmp(part_dead_end(part) ?: "", WAKER_UNOBSERVED_NAME))
			unobserved += part->time;

	double percent = percent_of(unobserved, shown.time);

	if (percent < NOTABLE_PERCENT || (answer->knows_lacks && !schedule_has_wakeups(header)))
		return;
	if (!schedule_has_wakeups(header))
		why_add_note(answer,
			     "%.0f%% is waits whose wakers were not recorded; 'dwell why' as root "
			     "records them",
			     percent);
	else if (scope_leaves_out_tasks(header))
		why_add_note(answer,
			     "%.0f%% is waits that were ended from outside; 'dwell why -a' follows "
			     "other processes too",
			     percent);
}

static bool lacks_names(const struct why_answer *answer)
{
	const struct why_findings *findings = why_findings_of(answer);

	return answer->kind == WHY_SAMPLES ||
	       (findings->count && !findings->items->code.count && !findings->items->syscall &&
		findings->items->cause != CAUSE_RUN_QUEUE);
}

static void note_names(struct why_answer *answer, const struct quality *quality)
{
	double unnamed = percent_of(quality->unnamed_frames, quality->frames);
	double cut = percent_of(quality_cut_stacks(quality), quality_unwound_stacks(quality));

	if (MAX(unnamed, cut) >= NOTABLE_PERCENT && lacks_names(answer))
		why_add_note(answer,
			     "%.0f%% of %s; the report's warnings say why, and give the cure",
			     MAX(unnamed, cut),
			     unnamed >= cut ? "frames have no name" : "stacks are cut short");
}

static bool is_of_interpreter(const struct interpreter *interpreter, const char *function)
{
	for (size_t i = 0; function && i < ARRAY_SIZE(interpreter->functions); i++)
		if (interpreter->functions[i] && starts_with(function, interpreter->functions[i]))
			return true;
	return false;
}

/* Whether the frames pass through the interpreter, and no perf map has named any of them. */
static bool hides_program(const struct interpreter *interpreter, struct frame_run run)
{
	bool is_interpreted = false;

	for (uint32_t i = 0; i < run.count; i++) {
		const struct frame *frame = run.frames[i];

		if (is_of_interpreter(interpreter, frame->function))
			is_interpreted = true;
		else if (frame->function && frame->binary &&
			 frame->binary->identity.kind == BINARY_JIT)
			return false;
	}
	return is_interpreted;
}

static void note_interpreter(struct why_answer *answer, struct why_group shown)
{
	const struct interpreter *chief = NULL;
	uint64_t most = 0;

	for (size_t i = 0; i < ARRAY_SIZE(interpreters); i++) {
		uint64_t time = 0;

		vec_each(part, &shown)
			time += hides_program(&interpreters[i], part->run) ? part->time : 0;
		if (time > most) {
			most = time;
			chief = &interpreters[i];
		}
	}
	if (chief && percent_of(most, shown.time) >= LEAST_PERCENT_INTERPRETED)
		why_add_note(answer, "%s functions get their names with %s", chief->language,
			     runtime_command(chief->runtime));
}

static void note_calls(struct why_answer *answer)
{
	const struct why_calls *calls = &answer->calls;
	const struct why_finding *first = calls->findings.items;

	if (!calls->has_switches)
		why_add_note(answer, "this recording does not show where the time of calls went; "
				     "'dwell why --calls' records that");
	else if (calls->slow_changed_threads)
		why_add_note(answer,
			     "%" PRIu64
			     " of the slow calls ended on another thread, as a goroutine "
			     "may; where their time went is not known, and it is in the rest",
			     calls->slow_changed_threads);
	if (calls->findings.count && (first->cause == CAUSE_CPU || first->is_in_kernel) &&
	    first->time * calls->slow_count < LEAST_WELL_SAMPLED_MS * NS_PER_MS)
		why_add_note(answer, "few samples fell in the slow calls, so what they ran is "
				     "uncertain; a longer recording would tell");
}

void notes_add(struct why_answer *answer, const struct session *session, struct why_group shown)
{
	if (answer->kind == WHY_SAMPLES)
		why_add_note(answer,
			     "this recording shows no waits; 'dwell why COMMAND' records them");
	if (answer->kind == WHY_CALLS)
		note_calls(answer);
	note_losses(answer, &session->quality);
	note_wakers(answer, session->header, shown);
	note_names(answer, &session->quality);
	note_interpreter(answer, shown);
	note_event_loop(answer, shown);
}
