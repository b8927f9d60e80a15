#include "view/sched/run_summary.h"

#include "analysis/syscalls/latency.h"
#include "view/sched/spelling.h"

struct thread_runs {
	const struct thread *thread; /* NULL if it had no turn */
	const char *comm;
	int32_t parent_tid;
	uint64_t turns, moves;
	uint64_t ran, asleep, on_io, preempted;
	struct latency lengths; /* of runs or of delays, where they are known */
};

struct idle_runs {
	uint64_t turns, ran;
};

static struct thread_runs *runs_of(struct run_summary *summary, const struct thread *thread)
{
	vec_extend(&summary->threads, (size_t)thread->index + 1);
	return &summary->threads.items[thread->index];
}

static void add_wait(struct thread_runs *runs, const struct turn *turn)
{
	char state = turn->earlier_state;

	if (state && !turn->wait.is_length_unknown)
		*(state == 'R'	 ? &runs->preempted
		  : state == 'D' ? &runs->on_io
				 : &runs->asleep) += turn->wait.length;
	if (!turn->wait.is_delay_unknown)
		latency_add(&runs->lengths, turn->wait.delay);
}

void run_summary_add(struct run_summary *summary, const struct turn *turn, uint64_t ran,
		     uint64_t end)
{
	const struct cpu_switch *stay = &turn->stay;

	if (stay->since_unobserved)
		ran = 0;
	summary->first_time = MIN(summary->first_time ?: end, end - ran);
	summary->last_time = MAX(summary->last_time, end);
	if (!stay->thread) {
		vec_extend(&summary->cpus, (size_t)stay->cpu + 1);
		summary->cpus.items[stay->cpu].turns++;
		summary->cpus.items[stay->cpu].ran += ran;
		return;
	}

	struct thread_runs *runs = runs_of(summary, stay->thread);

	runs->thread = stay->thread;
	runs->comm = stay->comm;
	runs->parent_tid = stay->parent_tid;
	runs->turns++;
	runs->ran += ran;
	if (summary->of_waits) {
		add_wait(runs, turn);
	} else if (!stay->since_unobserved) {
		latency_add(&runs->lengths, ran);
	}
}

void run_summary_add_move(struct run_summary *summary, const struct thread *thread)
{
	runs_of(summary, thread)->moves++;
}

static void print_figure(struct outbuf *out, const struct thread_runs *runs, uint64_t length)
{
	if (runs->lengths.count)
		out_length(out, length, 6);
	else
		out_printf(out, "%10s ", "?");
	out_char(out, ' ');
}

static void print_thread(struct outbuf *out, const struct thread_runs *runs, bool of_waits)
{
	const struct latency *lengths = &runs->lengths;
	const uint64_t waits[] = { runs->asleep, runs->on_io, runs->preempted };
	size_t start = out->size;

	out_task(out, runs->comm, runs->thread->tid, runs->thread->pid);
	out_pad(out, start, TASK_WIDTH);
	out_printf(out, "   %5d  %9" PRIu64 " ", runs->parent_tid, runs->turns);
	out_length(out, runs->ran, 8);
	if (of_waits) {
		for (size_t i = 0; i < ARRAY_SIZE(waits); i++) {
			out_length(out, waits[i], 6);
			out_char(out, ' ');
		}
		print_figure(out, runs, lengths->total);
	} else {
		print_figure(out, runs, lengths->min);
		print_figure(out, runs, lengths->total / MAX(lengths->count, 1));
		print_figure(out, runs, lengths->max);
		out_printf(out, " %5.2f   %5" PRIu64 "       ", latency_relative_error(lengths),
			   runs->moves);
	}
	print_figure(out, runs, latency_percentile(lengths, 50));
	print_figure(out, runs, latency_percentile(lengths, 99));
	out->size -= 2;
	out_char(out, '\n');
}

static void print_heading(struct outbuf *out, bool of_waits)
{
	out_printf(out, "\n%s summary\n%*s  parent   sched-in     run-time%s\n",
		   of_waits ? "Wait-time" : "Runtime", TASK_WIDTH, "comm",
		   of_waits ? "      sleep      iowait     preempt       delay"
			      "   p50-delay   p99-delay"
			    : "    min-run     avg-run     max-run  stderr  migrations"
			      "     p50-run     p99-run");
	out_printf(out, "%*s            (count)       (msec)     (msec)      (msec)      (msec)%s",
		   TASK_WIDTH, "", of_waits ? "      (msec)" : "       %            ");
	out_text(out, "      (msec)      (msec)\n");
	out_repeat(out, '-', of_waits ? 133 : 141);
	out_char(out, '\n');
}

static bool has_exited(const struct thread_runs *runs)
{
	return runs->thread->exit_time != NO_TIME;
}

/* Those that had no turn come last. */
static int compare_threads(const void *a, const void *b)
{
	const struct thread_runs *left = a, *right = b;

	if (!left->thread || !right->thread)
		return ORDER(!left->thread, !right->thread);
	return ORDER(has_exited(left), has_exited(right))
		       ?: ORDER(left->thread->tid, right->thread->tid)
		       ?: ORDER(left->thread->index, right->thread->index);
}

/* Returns how many turns they had. */
static uint64_t print_cpus(struct outbuf *out, const struct run_summary *summary)
{
	uint64_t turns = 0;

	vec_each(cpu, &summary->cpus) {
		if (!cpu->turns)
			continue;
		out_printf(out, "%s    CPU %2td idle for ", turns ? "" : "\nIdle stats:\n",
			   cpu - summary->cpus.items);
		out_length(out, cpu->ran, 6);
		out_printf(out, " msec  (%6.2f%%)\n",
			   percent_of(cpu->ran, summary->last_time - summary->first_time));
		turns += cpu->turns;
	}
	return turns;
}

struct error *run_summary_print(struct run_summary *summary, const struct header *header,
				const struct sink *output)
{
	scoped(outbuf_free) struct outbuf out = { 0 };
	uint64_t tasks = 0, turns = 0, ran = 0;

	vec_sort(&summary->threads, compare_threads);
	print_heading(&out, summary->of_waits);
	vec_each(runs, &summary->threads) {
		if (!runs->thread)
			break;
		if (has_exited(runs) && (!tasks || !has_exited(runs - 1)))
			out_printf(&out, "%s\nTerminated tasks:\n",
				   tasks ? "" : "<no still running tasks>\n");
		print_thread(&out, runs, summary->of_waits);
		tasks++;
		turns += runs->turns;
		ran += runs->ran;
		TRY(sink_flush_if_full(output, &out));
	}
	turns += print_cpus(&out, summary);
	out_printf(&out,
		   "\n    Total number of unique tasks: %" PRIu64
		   "\nTotal number of context switches: %" PRIu64
		   "\n           Total run time (msec): ",
		   tasks, turns);
	out_length(&out, ran, 2);
	out_text(&out, "\n    Total scheduling time (msec): ");
	out_length(&out, summary->last_time - summary->first_time, 2);
	if (header->cpus_online)
		out_printf(&out, " (x %u)", header->cpus_online);
	out_char(&out, '\n');
	return sink_flush(output, &out);
}

void run_summary_free(struct run_summary *summary)
{
	vec_each(runs, &summary->threads)
		latency_free(&runs->lengths);
	vec_free(&summary->threads);
	vec_free(&summary->cpus);
}
