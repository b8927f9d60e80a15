/*
 * --weight critical-path: what the run's length depends on. The walk goes back from the end. At a
 * wait that a thread ended it goes over to that thread, and stays; at a birth, to the creator.
 */
#include "analysis/chains/critical_path.h"

#include "analysis/chains/chain_spans.h"
#include "analysis/chains/stays.h"
#include "model/time_ranges.h"

/* As the user gave it. */
struct chosen_end {
	const char *thread; /* a tid or a name, of `length` bytes; NULL for the command's end */
	size_t length;
	uint64_t time; /* NO_TIME for the thread's own end */
};

struct critical_path {
	struct history_sink histories;
	struct span_sink *spans;
	struct chosen_end end;
};

const struct thread_history *histories_command(const struct histories *histories)
{
	const struct thread_history *command = NULL;

	vec_each(history, &histories->threads)
		if (history->first_exec && history->end && !history->was_forked &&
		    (!command || history->first_exec < command->first_exec))
			command = history;
	return command;
}

static uint64_t last_ran(const struct histories *histories, const struct thread_history *history)
{
	for (size_t i = history->stretches.count - 1; i--;) {
		const struct activity *activity =
			activity_of(histories, &history->stretches.items[i]);

		if (activity->kind == ACTIVITY_OBSERVED && activity->state == STATE_RUNNING)
			return history->stretches.items[i + 1].start;
	}
	return 0;
}

static bool is_chosen(const struct chosen_end *end, const struct thread_history *history)
{
	const char *name = history->thread->last_comm ?: "";
	char *after;

	if (end->time != NO_TIME && end->time <= history->start)
		return false;
	return (strtol(end->thread, &after, 10) == history->thread->tid &&
		after == end->thread + end->length) ||
	       (strlen(name) == end->length && !memcmp(name, end->thread, end->length));
}

/* Of the threads in question, the one that lasts longest, and then that runs last; or NULL. */
static const struct thread_history *last_thread(const struct histories *histories,
						const struct chosen_end *end)
{
	const struct thread_history *command = histories_command(histories), *last = NULL;

	vec_each(history, &histories->threads) {
		if (!history->end ||
		    (end->thread ? !is_chosen(end, history)
				 : command && history->thread->process_index !=
						      command->thread->process_index))
			continue;
		if (!last ||
		    (ORDER(history->end, last->end)
			     ?: ORDER(last_ran(histories, history), last_ran(histories, last))) > 0)
			last = history;
	}
	return last;
}

/* A wait that the walk went over from. */
struct way_back {
	const struct thread *thread;
	uint64_t wait_start;
};

/*
 * In a recording with no wake-ups, any thread may have ended such a sleep. Staying would give the
 * whole path to an idle worker that was joined at the end.
 */
static bool loses_the_trail(const struct activity *activity)
{
	return activity->waker_name && !activity->waker && !needs_no_waker(activity);
}

static void walk_back(struct chain_spans *spans, const struct thread *thread, uint64_t time)
{
	const struct histories *histories = spans->histories;
	const struct kept_stretch *stretch = chain_spans_find(spans, thread, time - 1);
	bool needs_lengths = filter_needs_lengths(spans->sink->selection.filter);
	struct stay run = { 0 };
	uint64_t limit = NO_TIME;
	bool has_wakeups = schedule_has_wakeups(histories->session->header);
	VEC(struct way_back) ways_back = { 0 };

	while (time > histories->start) {
		const struct activity *activity = activity_of(histories, stretch);

		if (chain_goes_on(activity, stretch, limit)) {
			if (activity->kind == ACTIVITY_UNBORN)
				ways_back.count -= ways_back.count > 0;
			else if (!has_wakeups)
				vec_push(&ways_back, (struct way_back){ thread, stretch->start });
			limit = stretch[1].start;
			thread = activity->waker;
			stretch = chain_spans_find(spans, thread, time - 1);
			continue;
		}

		bool turns_back = ways_back.count && loses_the_trail(activity) &&
				  vec_last(&ways_back).wait_start > stretch->start;
		uint64_t start =
			turns_back ? MIN(vec_last(&ways_back).wait_start, time) : stretch->start;
		struct span span = {
			.thread = thread,
			.comm = activity->comm ?: spans->unknown_waker,
			.start = MAX(start, histories->start),
			.end = time,
			.whole_length = MIN(stretch[1].start, histories->end) -
					MAX(stretch->start, histories->start),
			.cpu = stretch->cpu,
			.start_unobserved = activity->start_unobserved,
			.end_unobserved = activity->end_unobserved,
		};

		if (needs_lengths && stretch_is_of_stay(histories, stretch, true))
			span.whole_length = stay_length(&run, histories, stretch);
		span.weight = span.end - span.start;
		chain_spans_describe(spans, &span, activity, chain_spans_leaf(spans, activity));
		if (span.weight)
			span_send(spans->sink, &span, spans->resolver);
		time = span.start;
		if (turns_back) {
			struct way_back way = ways_back.items[--ways_back.count];

			thread = way.thread;
			limit = way.wait_start + 1;
			stretch = chain_spans_find(spans, thread, time - 1);
		} else if (time > histories->start) {
			stretch--;
		}
	}
	vec_free(&ways_back);
}

static void finish(struct history_sink *sink, const struct histories *histories, struct error *lack)
{
	struct critical_path *self = container_of(sink, struct critical_path, histories);
	const struct chosen_end *end = &self->end;
	const struct thread_history *last = lack ? NULL : last_thread(histories, end);
	struct chain_spans spans;

	if (!lack && !last && end->thread)
		lack = error_new("%s has no thread '%.*s'%s; 'dwell report --weight wall --sort "
				 "tid' lists them",
				 histories->session->header->name, (int)end->length, end->thread,
				 end->time == NO_TIME ? "" : " by that time");
	self->spans->lack = lack;
	if (!last)
		return;
	chain_spans_init(&spans, histories, self->spans);
	walk_back(&spans, (last->killer && !end->thread ? last->killer : last)->thread,
		  MIN(last->end, end->time));
	chain_spans_free(&spans);
}

static void free_weight(struct history_sink *sink)
{
	free(container_of(sink, struct critical_path, histories));
}

static bool parse_end(const char *argument, struct chosen_end *end)
{
	const char *at = argument ? strrchr(argument, '@') : NULL;

	*end = (struct chosen_end){ argument,
				    !argument ? 0
				    : at      ? (size_t)(at - argument)
					      : strlen(argument),
				    NO_TIME };
	if (!at)
		return true;
	at++;
	return end->length && take_seconds(&at, &end->time) && !*at && end->time != NO_TIME;
}

static struct error *check(const struct header *header, const char *argument)
{
	struct chosen_end end;

	if (!parse_end(argument, &end))
		return error_new(
			"'%s' is not a thread's id or name, with perhaps @SECONDS after it",
			argument);
	return schedule_check_switches(header, NULL);
}

static struct consumer *open_path(struct session *session, const char *argument,
				  struct span_sink *spans)
{
	struct critical_path *self = xmalloc(sizeof(*self));

	*self = (struct critical_path){ { finish, free_weight }, spans };
	parse_end(argument, &self->end);
	return histories_open(session, &self->histories);
}

#define CRITICAL_PATH(its_name, its_help)                                                          \
	{                                                                                          \
		.name = (its_name), .help = (its_help), .unit = UNIT_NANOSECONDS,                  \
		.labels = chain_labels, .label_count = PATH_LABEL_COUNT,                           \
		.default_keys = "comm,cause,waited_on,own_sym", .looks_back = true,                \
		.check = check, .open = open_path                                                  \
	}

static const struct weight critical_path =
	CRITICAL_PATH("critical-path", "what the length of the run depends on");
REGISTER(dwell_weights, critical_path);

static const struct weight critical_path_to = CRITICAL_PATH(
	"critical-path:", "the same up to a thread: its id or name, and perhaps @SECONDS");
REGISTER(dwell_weights, critical_path_to);
