#include "view/sched/count_tables.h"

#include <inttypes.h>
#include <math.h>

enum {
	RULE_WIDTH = 100,
	LABEL_WIDTH = 65,
	COUNT_WIDTH = 11,
	PERCENT_WIDTH = 8,
};

static const struct cpu_counter {
	const char *name, *meaning;
	int share_of; /* another's index; 0 for none */
} cpu_counters[CPU_COUNTERS] = {
	{ "yld_count", "calls of sched_yield()" },
	{ "array_exp", "unused" },
	{ "sched_count", "times that the scheduler chose a task" },
	{ "sched_goidle", "times that it found none, and the CPU went idle", 2 },
	{ "ttwu_count", "wake-ups made by this CPU" },
	{ "ttwu_local", "those that put the task on this CPU", 4 },
	{ "rq_cpu_time", "nanoseconds that tasks ran" },
	{ "run_delay", "nanoseconds that tasks waited for the CPU", 6 },
	{ "pcount", "turns that tasks had" },
};

enum balance_field {
	ATTEMPTS,
	BALANCED,
	FAILED,
	PULLED = 8
};

static const struct balance_counter {
	const char *name, *meaning;
	int unnamed_index, named_index; /* before NAMED_COUNTS_VERSION and since; -1 if absent */
	bool has_interval;
} balance_fields[] = {
	[ATTEMPTS] = { "count", "attempts to balance the load", 0, 0, true },
	[BALANCED] = { "balanced", "attempts that found nothing to even out", 1, 1, true },
	[FAILED] = { "failed", "attempts that could move no task", 2, 2, true },
	{ "imbalance", "sum of the imbalances found", 3, -1 },
	{ "imbalance_load", "sum of the imbalances of load", -1, 3 },
	{ "imbalance_util", "sum of the imbalances of utilization", -1, 4 },
	{ "imbalance_task", "sum of the imbalances in the number of tasks", -1, 5 },
	{ "imbalance_misfit", "sum of the imbalances of tasks too big for their CPU", -1, 6 },
	[PULLED] = { "gained", "tasks pulled to this CPU", 4, 7 },
	{ "hot_gained", "tasks pulled although their cache was warm", 5, 8 },
	{ "nobusyq", "attempts that found no busier CPU", 6, 9, true },
	{ "nobusyg", "attempts that found no busier group of CPUs", 7, 10, true },
};

/* In the order of BUSY_FIRST_COUNTS_VERSION. */
static const char *const balance_kinds[BALANCE_KINDS] = { "busy", "idle", "newidle" };

static const struct other_counter {
	const char *name, *meaning, *heading;
} other_counters[OTHER_DOMAIN_COUNTERS] = {
	{ "alb_count", "attempts to push a running task away", "Category active_load_balance()" },
	{ "alb_failed", "attempts that moved none" },
	{ "alb_pushed", "attempts that moved one" },
	{ "sbe_count", "unused", "Category sched_balance_exec()" },
	{ "sbe_balanced", "unused" },
	{ "sbe_pushed", "unused" },
	{ "sbf_count", "unused", "Category sched_balance_fork()" },
	{ "sbf_balanced", "unused" },
	{ "sbf_pushed", "unused" },
	{ "ttwu_wake_remote", "wake-ups of a task on another CPU of the domain", "Wakeup Info" },
	{ "ttwu_move_affine", "wake-ups that moved the task towards its waker" },
	{ "ttwu_move_balance", "wake-ups that moved it to even out the load" },
};

/* How much the counters of `members` lines like `line` rose, in sum. */
struct counter_rises {
	const struct counts_line *line;
	unsigned version, members;
	double jiffies, sums[MOST_COUNTERS];
};

typedef VEC(struct counter_rises) rise_list;

/* One table: of one recording, or of two side by side. */
struct count_table {
	struct outbuf *out;
	bool explains;
	size_t width;
	const struct counter_rises *sides[2];
};

/* Turns a kind's place in a version into its place in `balance_kinds`, and back. */
static size_t reorder_kind(size_t kind, unsigned version)
{
	return version < BUSY_FIRST_COUNTS_VERSION && kind < 2 ? 1 - kind : kind;
}

/* False if the kernel built the domain anew, which starts its counters again. */
static bool subtract(struct counter_rises *rises, const struct counts_line *before)
{
	const struct counts_line *after = rises->line;

	for (size_t i = 0; i < counts_line_length(after, rises->version); i++) {
		uint64_t rise = after->counters[i] - before->counters[i];

		rises->sums[i] = (double)(counter_is_wide(after, i) ? rise : (uint32_t)rise);
	}
	for (size_t kind = 0; after->domain != WHOLE_CPU && kind < BALANCE_KINDS; kind++) {
		size_t at = kind * balance_counters(rises->version) + ATTEMPTS;

		if (after->counters[at] < before->counters[at] && rises->sums[at] > INT32_MAX)
			return false;
	}
	return true;
}

static bool is_chosen(const struct counts_line *line, const struct count_table_options *options)
{
	return !options->cpus->count || cpus_contain(options->cpus, (int)line->cpu);
}

static struct error *list_rises(const struct scheduler_counts *counts,
				const struct count_table_options *options, rise_list *list)
{
	uint64_t jiffies = counts->after.jiffies - counts->before.jiffies;
	bool has_gaps = false;

	if (counts->after.jiffies < counts->before.jiffies) /* A 32-bit kernel's wrap. */
		jiffies = (uint32_t)jiffies;
	vec_each(line, &counts->before.lines)
		has_gaps |= is_chosen(line, options) &&
			    !counts_find(&counts->after, line->cpu, line->domain);
	vec_each(line, &counts->after.lines) {
		const struct counts_line *before =
			counts_find(&counts->before, line->cpu, line->domain);
		struct counter_rises rises = { line, counts->version, 1, (double)jiffies };

		if (!is_chosen(line, options))
			continue;
		if (before && subtract(&rises, before))
			vec_push(list, rises);
		else
			has_gaps = true;
	}
	if (has_gaps)
		report_warning(options->reporter, "CPUs or domains that came, went or were rebuilt "
						  "between the readings are left out");
	return list->count ? NULL : error_new("none of these CPUs is in both readings");
}

/* Where CPUs differ, one level holds different kinds of domain, so a name counts for more. */
static struct counter_rises *find_alike(const rise_list *list, const struct counts_line *line)
{
	vec_each(rises, list)
		if (line->name && rises->line->name ? !strcmp(line->name, rises->line->name)
						    : line->domain == rises->line->domain)
			return rises;
	return NULL;
}

static void summarize(const rise_list *list, rise_list *summary)
{
	vec_each(rises, list) {
		struct counter_rises *total = find_alike(summary, rises->line);

		if (!total) {
			vec_push(summary, *rises);
			continue;
		}
		total->members++;
		for (size_t i = 0; i < MOST_COUNTERS; i++)
			total->sums[i] += rises->sums[i];
	}
}

static double mean(const struct counter_rises *rises, size_t index)
{
	return rises->sums[index] / rises->members;
}

static double ratio(double part, double whole)
{
	return whole ? part / whole : NAN;
}

static void out_rule(struct outbuf *out, const char *heading)
{
	autofree char *middle = heading ? xasprintf(" <%s> ", heading) : xstrdup("");
	ptrdiff_t dashes = RULE_WIDTH - (ptrdiff_t)strlen(middle);

	out_repeat(out, '-', dashes / 2);
	out_text(out, middle);
	out_repeat(out, '-', dashes - dashes / 2);
	out_char(out, '\n');
}

static void out_figure(struct outbuf *out, double value, int width, int decimals, const char *unit)
{
	if (isnan(value))
		out_printf(out, "%*s", width + (int)strlen(unit), "-");
	else
		out_printf(out, "%*.*f%s", width, decimals, decimals ? value : floor(value), unit);
}

/* Each array has a figure for each side. */
struct count_row {
	const char *name, *meaning;
	int decimals;
	double values[2];
	const double *shares, *intervals; /* or NULL */
};

static void out_row(const struct count_table *table, const struct count_row *row)
{
	const double *values = row->values, *extras = row->shares ?: row->intervals;
	struct outbuf *out = table->out;

	out_printf(out, "%-*s: ", LABEL_WIDTH, table->explains ? row->meaning : row->name);
	out_figure(out, values[0], COUNT_WIDTH, row->decimals, "");
	if (table->width > 1) {
		double change = values[1] - values[0];

		out_char(out, ',');
		out_figure(out, values[1], COUNT_WIDTH, row->decimals, "");
		out_text(out, "  | ");
		out_figure(out, change ? 100 * ratio(change, values[0]) : 0, PERCENT_WIDTH, 2, "%");
		out_text(out, " |");
	}
	for (size_t side = 0; extras && side < table->width; side++) {
		if (row->shares) {
			out_text(out, side ? ",  " : "  ( ");
			out_figure(out, 100 * extras[side], PERCENT_WIDTH, 2, "%");
		} else {
			out_text(out, side ? ", " : "  $ ");
			out_figure(out, extras[side], COUNT_WIDTH, 2, "");
		}
	}
	out_text(out, !extras ? "\n" : row->shares ? " )\n" : " $\n");
}

static void out_cpu_rows(const struct count_table *table)
{
	out_printf(table->out, "%-*s %s\n", LABEL_WIDTH, "DESC",
		   table->width > 1
			   ? "      COUNT1      COUNT2   PCT_CHANGE    PCT_CHANGE1 PCT_CHANGE2"
			   : "       COUNT   PCT_CHANGE");
	out_rule(table->out, NULL);
	for (size_t i = 0; i < CPU_COUNTERS; i++) {
		const struct cpu_counter *counter = &cpu_counters[i];
		double shares[2] = { 0 };
		struct count_row row = { counter->name, counter->meaning,
					 .shares = counter->share_of ? shares : NULL };

		for (size_t side = 0; side < table->width; side++) {
			const struct counter_rises *rises = table->sides[side];

			row.values[side] = mean(rises, i);
			shares[side] = ratio(rises->sums[i], rises->sums[counter->share_of]);
		}
		out_row(table, &row);
	}
}

/* In sum over the members; NAN if this version lacks it. */
static double balance_sum(const struct counter_rises *rises, size_t kind, size_t field)
{
	int index = rises->version < NAMED_COUNTS_VERSION ? balance_fields[field].unnamed_index
							  : balance_fields[field].named_index;
	size_t start = reorder_kind(kind, rises->version) * balance_counters(rises->version);

	return index < 0 ? NAN : rises->sums[start + (size_t)index];
}

static void out_successes(const struct count_table *table, size_t kind)
{
	autofree char *count_name = xasprintf("*%s_lb_success_count", balance_kinds[kind]);
	autofree char *pulled_name = xasprintf("*%s_lb_avg_pulled", balance_kinds[kind]);
	struct count_row count = { count_name, "*attempts that succeeded" };
	struct count_row pulled = { pulled_name, "*tasks pulled by each of those", 2 };

	for (size_t side = 0; side < table->width; side++) {
		const struct counter_rises *rises = table->sides[side];
		double successes = balance_sum(rises, kind, ATTEMPTS) -
				   balance_sum(rises, kind, BALANCED) -
				   balance_sum(rises, kind, FAILED);

		/* A reading can fall between an attempt's start and its outcome. */
		successes = MAX(successes, 0);
		count.values[side] = successes / rises->members;
		pulled.values[side] = ratio(balance_sum(rises, kind, PULLED), successes);
	}
	out_row(table, &count);
	out_row(table, &pulled);
}

static void out_balance_rows(const struct count_table *table, size_t kind)
{
	autofree char *heading = xasprintf("Category %s", balance_kinds[kind]);

	out_rule(table->out, heading);
	for (size_t i = 0; i < ARRAY_SIZE(balance_fields); i++) {
		const struct balance_counter *field = &balance_fields[i];
		autofree char *name = xasprintf("%s_lb_%s", balance_kinds[kind], field->name);
		double intervals[2] = { 0 };
		struct count_row row = { name, field->meaning,
					 .intervals = field->has_interval ? intervals : NULL };
		bool exists = false;

		for (size_t side = 0; side < table->width; side++) {
			const struct counter_rises *rises = table->sides[side];

			row.values[side] = balance_sum(rises, kind, i) / rises->members;
			intervals[side] = ratio(rises->jiffies, row.values[side]);
			exists |= !isnan(row.values[side]);
		}
		if (exists)
			out_row(table, &row);
	}
	out_successes(table, kind);
}

static void out_domain_rows(const struct count_table *table)
{
	out_printf(table->out, "%-*s %s\n", LABEL_WIDTH, "DESC",
		   table->width > 1
			   ? "      COUNT1      COUNT2   PCT_CHANGE     AVG_JIFFIES1 AVG_JIFFIES2"
			   : "       COUNT    AVG_JIFFIES");
	for (size_t place = 0; place < BALANCE_KINDS; place++)
		out_balance_rows(table, reorder_kind(place, table->sides[0]->version));
	for (size_t i = 0; i < OTHER_DOMAIN_COUNTERS; i++) {
		struct count_row row = { other_counters[i].name, other_counters[i].meaning };

		for (size_t side = 0; side < table->width; side++) {
			const struct counter_rises *rises = table->sides[side];

			row.values[side] =
				mean(rises, BALANCE_KINDS * balance_counters(rises->version) + i);
		}
		if (other_counters[i].heading)
			out_rule(table->out, other_counters[i].heading);
		out_row(table, &row);
	}
}

static void out_table(const struct count_table *table, bool is_summary)
{
	const struct counts_line *line = table->sides[0]->line;
	struct outbuf *out = table->out;

	if (line->domain == WHOLE_CPU)
		out_rule(out, NULL);
	if (is_summary)
		out_text(out, "CPU: <ALL CPUS SUMMARY>");
	else
		out_printf(out, "CPU: %" PRIu32, line->cpu);
	if (line->name) {
		out_text(out, " | DOMAIN: ");
		out_name(out, line->name);
	} else if (line->domain != WHOLE_CPU) {
		out_printf(out, " | DOMAIN: %d", line->domain);
	}
	if (line->cpus && !is_summary) {
		out_text(out, " | DOMAIN_CPUS: ");
		out_name(out, line->cpus);
	}
	out_char(out, '\n');
	out_rule(out, NULL);
	if (line->domain == WHOLE_CPU)
		out_cpu_rows(table);
	else
		out_domain_rows(table);
	out_rule(out, NULL);
}

static void out_legend(const struct count_table *table, const rise_list *summaries)
{
	struct outbuf *out = table->out;

	out_text(out, "Description\n");
	out_rule(out, NULL);
	out_text(out, "DESC                          -> the counter; -v says what it counts, and * "
		      "is derived\n"
		      "COUNT                         -> how much it rose; in a summary, on the "
		      "average CPU\n"
		      "PCT_CHANGE                    -> ( its share of the row above ), or | the "
		      "change |\n"
		      "AVG_JIFFIES                   -> the mean time from one to the next, in "
		      "kernel ticks\n");
	out_rule(out, NULL);
	out_printf(out, "\n%-*s:", LABEL_WIDTH, "Time elapsed (in jiffies)");
	for (size_t side = 0; side < table->width; side++)
		out_printf(out, "%c%*.0f", side ? ',' : ' ', COUNT_WIDTH,
			   summaries[side].items[0].jiffies);
	out_char(out, '\n');
}

static void out_summaries(struct count_table *table, const rise_list *summaries,
			  const struct reporter *reporter)
{
	size_t shown = 0;

	out_legend(table, summaries);
	vec_each(rises, &summaries[0]) {
		table->sides[0] = rises;
		table->sides[1] = find_alike(&summaries[1], rises->line);
		if (table->sides[table->width - 1]) {
			out_table(table, true);
			shown++;
		}
	}
	if (shown < MAX(summaries[0].count, summaries[1].count))
		report_warning(reporter,
			       "domains that only one of the recordings has are left out");
}

struct error *sched_count_tables(const struct scheduler_counts *counts,
				 const struct scheduler_counts *other,
				 const struct count_table_options *options,
				 const struct sink *output)
{
	scoped(outbuf_free) struct outbuf out = { 0 };
	struct count_table table = { &out, options->explains, other ? 2 : 1 };
	rise_list lists[2] = { 0 }, summaries[2] = { 0 };
	struct error *error = NULL;

	for (size_t side = 0; side < table.width && !error; side++) {
		error = list_rises(side ? other : counts, options, &lists[side]);
		summarize(&lists[side], &summaries[side]);
	}
	if (!error)
		out_summaries(&table, summaries, options->reporter);
	for (size_t i = 0; !other && i < lists[0].count; i++) {
		table.sides[0] = &lists[0].items[i];
		out_table(&table, false);
	}
	for (size_t side = 0; side < table.width; side++) {
		vec_free(&lists[side]);
		vec_free(&summaries[side]);
	}
	return error ?: sink_flush(output, &out);
}
