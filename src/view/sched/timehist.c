/* sched timehist: a line for each turn on a CPU, and on request for wake-ups and migrations. */
#include "base/text.h"
#include "model/choices.h"
#include "pipeline/pipeline.h"
#include "view/sched/run_summary.h"
#include "view/sched/sched.h"
#include "view/sched/spelling.h"

enum {
	MOST_CPUS_DRAWN = 8192,
	TIME_COLUMN = 11,
	BLANK_TIMES = 3 * TIME_COLUMN + 1,
	PRIORITY_COLUMN = 10,
};

/* A piece of `texts`; its size is 0 until it is made. */
struct kept_text {
	size_t start, size;
};

struct task_cell {
	const char *comm; /* that it was made with */
	struct kept_text text;
};

struct timehist {
	struct turn_sink sink;
	const struct session *session;
	const struct timehist_options *options;
	const struct sink *output;
	struct outbuf out, texts;
	VEC(struct task_cell) tasks;  /* by thread */
	VEC(struct kept_text) stacks; /* by stack */
	VEC(uint64_t) moves;	      /* by thread: when it last went to another CPU's queue */
	struct choices priorities;
	int cpu_columns;
	bool has_summary;
	struct run_summary summary;
};

static struct timehist *timehist_of(struct turn_sink *sink)
{
	return container_of(sink, struct timehist, sink);
}

static struct kept_text keep_since(struct outbuf *texts, size_t start)
{
	out_reserve(texts, COPY_BLOCK);
	return (struct kept_text){ start, texts->size - start };
}

static void print_task(struct timehist *self, const struct thread *thread, const char *comm)
{
	vec_extend(&self->tasks, (size_t)thread->index + 1);

	struct task_cell *cell = &self->tasks.items[thread->index];

	if (unlikely(cell->comm != comm)) {
		size_t start = self->texts.size;

		out_char(&self->texts, ' ');
		out_task(&self->texts, comm, thread->tid, thread->pid);
		out_pad(&self->texts, start, -(TASK_WIDTH + 1));
		out_char(&self->texts, ' ');
		*cell = (struct task_cell){ comm, keep_since(&self->texts, start) };
	}
	out_blocks(&self->out, self->texts.data + cell->text.start, cell->text.size);
}

/* Every switch is made in these. */
static bool is_switching(const struct frame *frame)
{
	const char *name = frame->level == 'k' ? frame->function : NULL;

	return name && (!strcmp(name, "schedule") || !strcmp(name, "__schedule") ||
			!strcmp(name, "preempt_schedule") || ends_with(name, "_sched_switch"));
}

static void print_stack(struct timehist *self, const struct stack *stack)
{
	vec_extend(&self->stacks, (size_t)stack->index + 1);

	struct kept_text *text = &self->stacks.items[stack->index];

	if (unlikely(!text->size)) {
		size_t start = self->texts.size, shown = 0;

		out_text(&self->texts, "  ");
		for (size_t i = 0; i < stack->depth && shown < self->options->most_frames; i++) {
			if (is_switching(stack->frames[i]))
				continue;
			out_text(&self->texts, shown++ ? " <- " : " ");
			out_name(&self->texts, stack->frames[i]->function ?: "[unknown]");
		}
		*text = keep_since(&self->texts, start);
	}
	out_blocks(&self->out, self->texts.data + text->start, text->size);
}

/* `mark` is for the CPU's column. */
static void begin_line(struct timehist *self, uint64_t time, int32_t cpu, char mark)
{
	struct outbuf *out = &self->out;

	out_moment(out, time, 15);
	if (likely((uint32_t)cpu < 10000)) {
		char *to = mempcpy(out_reserve(out, FIELD_ROOM), " [", 2);

		out_commit(out, mempcpy(put_digits(to, (uint32_t)cpu, 4), "] ", 2));
	} else {
		out_printf(out, " [%04d] ", cpu);
	}
	if (!self->cpu_columns)
		return;
	out_repeat(out, ' ', self->cpu_columns + 2);
	if (cpu >= 0 && cpu < self->cpu_columns)
		out->data[out->size - 1 - (size_t)(self->cpu_columns - cpu)] = mark;
}

static inline char *put_if_known(char *to, uint64_t length, bool is_unknown)
{
	return is_unknown ? mempcpy(to, "         ? ", 11) : put_length(to, length, 6);
}

static void print_next(struct outbuf *out, const struct named_task *next)
{
	size_t start = out->size;

	out_text(out, " next: ");
	if (next->pid < 0) {
		out_char(out, '?');
	} else {
		out_name(out, next->comm);
		out_char(out, '[');
		out_signed(out, next->pid);
		out_char(out, ']');
	}
	out_pad(out, start, -(TASK_WIDTH + 1));
}

static void print_priority(struct outbuf *out, const struct switch_details *details)
{
	if (details->has_priority)
		out_printf(out, " %-*d ", PRIORITY_COLUMN - 2, details->priority);
	else
		out_printf(out, " %-*s ", PRIORITY_COLUMN - 2, "?");
}

/* The part of the delay that was spent on other CPUs' queues. */
static uint64_t wait_before_move(const struct timehist *self, const struct turn *turn)
{
	const struct cpu_switch *stay = &turn->stay;
	uint64_t ready = stay->since - turn->wait.delay;
	uint64_t moved = stay->thread && stay->thread->index < self->moves.count
				 ? self->moves.items[stay->thread->index]
				 : 0;

	return moved > ready && moved <= stay->since ? moved - ready : 0;
}

static void print_turn(struct timehist *self, const struct turn *turn, uint64_t ran, uint64_t end)
{
	static const char idle[] = " <idle>                         ";
	const struct timehist_options *options = self->options;
	const struct cpu_switch *stay = &turn->stay;
	const struct turn_wait *wait = &turn->wait;
	struct outbuf *out = &self->out;

	begin_line(self, end, stay->cpu, stay->thread ? 's' : 'i');
	if (stay->thread)
		print_task(self, stay->thread, stay->comm);
	else
		out_text(out, idle);
	if (options->shows_priorities)
		print_priority(out, &stay->details);

	char *to = out_reserve(out, (size_t)5 * FIELD_ROOM);

	/* A wait is from one turn to the next, so a new thread has had only a delay. */
	to = put_if_known(to, stay->is_first ? 0 : wait->length, wait->is_length_unknown);
	to = put_if_known(to, wait->delay, stay->thread && wait->is_delay_unknown);
	to = put_if_known(to, ran, stay->since_unobserved);
	if (options->pre_migrations)
		to = put_if_known(to, wait_before_move(self, turn),
				  stay->thread && wait->is_delay_unknown);
	if (options->state) {
		to = mempcpy(to, "     I ", 7);
		if (stay->thread)
			to[-2] = stay->details.state;
	}
	out_commit(out, to);
	if (options->next)
		print_next(out, &stay->details.next);
	else if (options->wakeups)
		out_repeat(out, ' ', TASK_WIDTH + 2);
	if (stay->details.stack && stay->thread)
		print_stack(self, stay->details.stack);
	out_char(out, '\n');
}

/* Cuts the turn's run to --time. */
static bool admits_turn(const struct filter *filter, const struct cpu_switch *stay, uint64_t *ran,
			uint64_t *end)
{
	static const struct thread idle;

	if (!filter_admits_cpu(filter, stay->cpu) ||
	    !filter_admits_thread(filter, stay->thread ?: &idle, stay->comm ?: "swapper") ||
	    !filter_clip(filter, stay->since, stay->time, ran))
		return false;
	for (struct time_part part = { 0 };
	     filter_next_part(filter, stay->since, stay->time, &part);)
		*end = part.end;
	return true;
}

static bool is_chosen(const struct timehist *self, const struct cpu_switch *stay)
{
	const struct switch_details *details = &stay->details;

	if (self->options->only_idle && stay->thread && details->next.pid)
		return false;
	return !self->options->priorities ||
	       (details->has_priority &&
		choices_match_number(&self->priorities, (uint32_t)details->priority));
}

static void add_turn(struct turn_sink *sink, const struct turn *turn)
{
	struct timehist *self = timehist_of(sink);
	const struct filter *filter = self->session->filter;
	uint64_t end = turn->stay.time, ran = end - turn->stay.since;

	if (turn->stay.kind == SWITCH_NOT_SEEN || !is_chosen(self, &turn->stay) ||
	    (unlikely(filter) && !admits_turn(filter, &turn->stay, &ran, &end)))
		return;
	if (self->has_summary)
		run_summary_add(&self->summary, turn, ran, end);
	if (!self->options->only_summary)
		print_turn(self, turn, ran, end);
}

static void print_notice(struct timehist *self, const struct schedule_notice *notice)
{
	const struct named_task *subject = &notice->subject;
	bool is_move = notice->kind == NOTICE_MOVE;
	struct outbuf *out = &self->out;

	begin_line(self, notice->time, notice->cpu, is_move ? 'm' : ' ');
	print_task(self, notice->thread, notice->comm);
	out_repeat(out, ' ',
		   BLANK_TIMES + self->options->shows_priorities * PRIORITY_COLUMN +
			   self->options->pre_migrations * TIME_COLUMN);
	out_text(out, is_move ? "migrated: " : "awakened: ");
	out_task(out, subject->comm, subject->thread ? subject->thread->tid : subject->pid,
		 subject->thread ? subject->thread->pid : subject->pid);
	if (is_move)
		out_printf(out, " cpu %d => %d", notice->from_cpu, notice->to_cpu);
	out_char(out, '\n');
}

static void add_notice(struct turn_sink *sink, const struct schedule_notice *notice)
{
	struct timehist *self = timehist_of(sink);
	const struct filter *filter = self->session->filter;
	const struct named_task *subject = &notice->subject;

	if (self->options->pre_migrations && notice->kind == NOTICE_MOVE && subject->thread) {
		vec_extend(&self->moves, (size_t)subject->thread->index + 1);
		self->moves.items[subject->thread->index] = notice->time;
	}
	if (!filter_admits_time(filter, notice->time) || !filter_admits_cpu(filter, notice->cpu))
		return;
	if (notice->kind == NOTICE_MOVE && subject->thread && self->has_summary)
		run_summary_add_move(&self->summary, subject->thread);
	if (self->options->only_summary ||
	    (notice->kind == NOTICE_MOVE && !self->options->migrations))
		return;
	if (notice->kind != NOTICE_LOSS) {
		if (filter_admits_thread(filter, notice->thread, notice->comm) ||
		    (subject->thread &&
		     filter_admits_thread(filter, subject->thread, subject->comm)))
			print_notice(self, notice);
	} else if (notice->lost) {
		out_moment(&self->out, notice->time, 15);
		out_printf(&self->out, " lost %" PRIu64 " events on cpu %d\n", notice->lost,
			   notice->cpu);
	}
}

static void print_heading(struct timehist *self)
{
	struct outbuf *out = &self->out;
	int columns = self->cpu_columns, visual = columns ? columns + 2 : 0;
	bool state = self->options->state, moves = self->options->pre_migrations;
	bool priority = self->options->shows_priorities;

	out_printf(out, "%15s %6s %s", "time", "cpu", columns ? " " : "");
	for (int cpu = 0; cpu < columns; cpu++)
		out_printf(out, "%x%s", cpu % 16, cpu == columns - 1 ? " " : "");
	out_printf(out, " %-*s%s  wait time  sch delay   run time%s%s\n", TASK_WIDTH, "task name",
		   priority ? "  prio    " : "", moves ? "  pre-mig time" : "",
		   state ? "  state" : "");
	out_printf(out, "%*s %-*s     (msec)     (msec)     (msec)%s\n", 23 + visual, "",
		   TASK_WIDTH + priority * PRIORITY_COLUMN, "[tid/pid]",
		   moves ? "     (msec)" : "");
	out_text(out, "--------------- ------  ");
	out_repeat(out, '-', columns);
	out_text(out, columns ? "  " : "");
	out_repeat(out, '-', TASK_WIDTH);
	out_printf(out, "%s  ---------  ---------  ---------%s%s\n", priority ? "  --------" : "",
		   moves ? "  ---------" : "", state ? "  -----" : "");
}

static struct error *flush(struct turn_sink *sink, bool is_idle)
{
	struct timehist *self = timehist_of(sink);

	return is_idle ? sink_flush(self->output, &self->out)
		       : sink_flush_if_full(self->output, &self->out);
}

static struct error *finish(struct turn_sink *sink)
{
	struct timehist *self = timehist_of(sink);

	TRY(sink_flush(self->output, &self->out));
	if (!self->has_summary)
		return NULL;
	return run_summary_print(&self->summary, self->session->header, self->output);
}

static void free_timehist(struct timehist *self)
{
	outbuf_free(&self->out);
	outbuf_free(&self->texts);
	vec_free(&self->tasks);
	vec_free(&self->stacks);
	vec_free(&self->moves);
	choices_free(&self->priorities);
	run_summary_free(&self->summary);
}

struct error *sched_timehist(struct session *session, const struct timehist_options *options,
			     const struct sink *output)
{
	const struct header *header = session->header;
	bool has_lines = !options->only_summary;
	scoped(free_timehist) struct timehist self = {
		{ .wants_stacks = has_lines && !options->hides_stacks && options->most_frames,
		  .wants_names = has_lines && options->next,
		  .wants_wakeups = has_lines && options->wakeups,
		  .add = add_turn,
		  .noticed = add_notice,
		  .flush = flush,
		  .finish = finish },
		session,
		options,
		output,
		.has_summary = options->only_summary || options->with_summary,
		.summary.of_waits = options->state,
	};

	TRY(turns_check(header));
	if (options->only_idle && self.has_summary)
		return error_new(
			"-I chooses lines, and the summary has each CPU's idle time without it");
	if ((options->only_idle || options->priorities) &&
	    !header_tracepoint(header, "sched:sched_switch"))
		return error_new("-I and --prio need sched:sched_switch, which %s lacks",
				 header->name);
	if (options->pre_migrations && !header_tracepoint(header, "sched:sched_migrate_task"))
		return error_new("-P needs sched:sched_migrate_task, which %s lacks", header->name);
	if (options->priorities)
		TRY(choices_parse_numbers(&self.priorities, "--prio", options->priorities, true));
	/* perf draws one more than there are. */
	if (options->cpu_visual)
		self.cpu_columns = (int)MIN(MAX(header->cpus_online, header->cpus_available) ?: 4,
					    MOST_CPUS_DRAWN) +
				   1;
	if (has_lines)
		print_heading(&self);

	scoped(close_consumer) struct consumer *turns = turns_open(session, &self.sink);

	return pipeline_run(session, &turns, 1);
}
