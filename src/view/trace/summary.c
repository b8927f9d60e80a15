#include "view/trace/summary.h"

#include <limits.h>

#include "view/trace/arguments.h"

enum {
	LEAST_NAME_WIDTH = 15
};

static double milliseconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / NS_PER_MS;
}

static void print_headings(int width, struct outbuf *out)
{
	out_printf(out,
		   "   %-*s    calls  errors  total       min       avg       max       p50"
		   "       p99     stderr\n",
		   width, "syscall");
	out_printf(out,
		   "   %-*s                   (msec)    (msec)    (msec)    (msec)    (msec)"
		   "    (msec)        (%%)\n   ",
		   width, "");
	out_repeat(out, '-', width);
	out_text(out, " --------  ------ -------- --------- --------- --------- --------- "
		      "---------     ------\n");
}

static void print_row(const struct syscall_statistics *row, int width, bool shows_errnos,
		      struct outbuf *out)
{
	const struct latency *latency = &row->latency;

	out_printf(out, "   %-*s %8" PRIu64 " %6" PRIu64 " %9.3f %9.3f %9.3f %9.3f %9.3f %9.3f",
		   width, row->name, latency->count, row->errors, milliseconds(latency->total),
		   milliseconds(latency->min),
		   milliseconds(latency->total) / (double)latency->count,
		   milliseconds(latency->max), milliseconds(latency_percentile(latency, 50)),
		   milliseconds(latency_percentile(latency, 99)));
	out_printf(out, " %9.2f%%\n", latency_relative_error(latency));
	if (!shows_errnos)
		return;
	vec_each(error, &row->errnos) {
		out_text(out, "\t\t\t\t");
		out_errno(out, error->error);
		out_printf(out, ": %" PRIu64 "\n", error->count);
	}
}

static void print_unpaired(const struct thread_syscalls *thread, struct outbuf *out)
{
	const char *heading = "\n   Not counted above, as one end is missing:\n";

	vec_each(each, &thread->rows) {
		const struct syscall_statistics *row = *each;

		if (!row->no_entry && !row->no_exit && !row->still_open)
			continue;
		out_printf(out, "%s   %s:", heading, row->name);
		heading = "";
		if (row->no_entry)
			out_printf(out, " %" PRIu64 " with no entry,", row->no_entry);
		if (row->no_exit)
			out_printf(out, " %" PRIu64 " with no exit,", row->no_exit);
		if (row->still_open)
			out_printf(out, " %" PRIu64 " still open after %.3f ms,", row->still_open,
				   milliseconds(row->open_time));
		out->data[out->size - 1] = '\n';
	}
}

static void print_table(const struct thread_syscalls *thread, const struct summary_options *options,
			struct outbuf *out)
{
	int width = LEAST_NAME_WIDTH;
	unsigned shown = 0;

	vec_each(row, &thread->rows)
		width = MAX(width, (int)strlen((*row)->name));
	print_headings(width, out);
	vec_each(row, &thread->rows)
		if ((*row)->latency.count && shown++ < (options->most_rows ?: UINT_MAX))
			print_row(*row, width, options->shows_errnos, out);
	print_unpaired(thread, out);
	out_text(out, "\n\n");
}

static void end_heading(struct thread_activity activity, struct outbuf *out)
{
	if (activity.major_faults)
		out_printf(out, ", %" PRIu64 " majfaults", activity.major_faults);
	if (activity.minor_faults)
		out_printf(out, ", %" PRIu64 " minfaults", activity.minor_faults);
	if (activity.run_time)
		out_printf(out, ", %.3f msec", milliseconds(activity.run_time));
	out_text(out, "\n\n");
}

static void out_thread_name(const struct thread *thread, struct outbuf *out)
{
	out_char(out, ' ');
	out_name(out, thread->last_comm);
	out_printf(out, " (%" PRId32 ")", thread->tid);
}

static void print_total(const struct syscall_summary *summary,
			const struct summary_options *options, const thread_activities *activities,
			struct outbuf *out)
{
	struct thread_activity sum = { 0 };

	vec_each(activity, activities) {
		sum.major_faults += activity->major_faults;
		sum.minor_faults += activity->minor_faults;
		sum.run_time += activity->run_time;
	}
	out_printf(out, " total, %" PRIu64 " events", summary->all.events);
	end_heading(sum, out);
	print_table(&summary->all, options, out);
}

void print_summary(const struct syscall_summary *summary, const struct summary_options *options,
		   const thread_activities *activities, struct outbuf *out)
{
	out_text(out, "\n Summary of events:\n\n");
	if (options->is_total) {
		print_total(summary, options, activities, out);
		return;
	}

	autofree bool *has_table = xcalloc(activities->count + 1, sizeof(bool));

	vec_each(thread, &summary->threads) {
		size_t at = MIN(thread->thread->index, activities->count);

		out_thread_name(thread->thread, out);
		out_printf(out, ", %" PRIu64 " events, %.1f%%", thread->events,
			   100.0 * (double)thread->events / (double)summary->all.events);
		end_heading(at < activities->count ? activities->items[at]
						   : (struct thread_activity){ 0 },
			    out);
		print_table(thread, options, out);
		has_table[at] = true;
	}
	vec_each(activity, activities) {
		if (activity->thread && !has_table[activity->thread->index]) {
			out_thread_name(activity->thread, out);
			end_heading(*activity, out);
		}
	}
}

void print_event_counts(const struct header *header, const uint64_t *counts, struct outbuf *out)
{
	const char *heading = " Tracepoints, in all threads:\n\n";

	vec_each(event, &header->events) {
		if (!counts[(*event)->index] || !(*event)->format)
			continue;
		out_printf(out, "%s %10" PRIu64 "  ", heading, counts[(*event)->index]);
		out_name(out, (*event)->name);
		out_char(out, '\n');
		heading = "";
	}
}
