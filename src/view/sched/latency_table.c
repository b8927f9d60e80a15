/* sched latency: how long each task waited for a CPU once it was ready to run. */
#include "analysis/schedule/turns.h"
#include "analysis/syscalls/latency.h"
#include "pipeline/pipeline.h"
#include "view/sched/sched.h"
#include "view/sched/spelling.h"

enum delay_key {
	BY_AVERAGE,
	BY_MAX,
	BY_COUNT,
	BY_RUNTIME,
	BY_TID,
	BY_P50,
	BY_P99,
	KEY_COUNT,
};

static const char *const key_names[KEY_COUNT] = { "avg", "max", "switch", "runtime",
						  "pid", "p50", "p99" };

struct delay_row {
	const struct thread *thread; /* NULL if it had no turn */
	const char *comm;
	unsigned threads;
	uint64_t ran, charged;
	struct latency delays;
	uint64_t longest_end;
	uint64_t keys[KEY_COUNT];
};

struct delay_table {
	struct turn_sink sink;
	const struct filter *filter;
	const struct latency_options *options;
	const struct sink *output;
	VEC(enum delay_key) order;
	VEC(struct delay_row) rows; /* by thread, until the end */
};

static void add_turn(struct turn_sink *sink, const struct turn *turn)
{
	struct delay_table *self = container_of(sink, struct delay_table, sink);
	const struct cpu_switch *stay = &turn->stay;
	uint64_t ran = stay->time - stay->since, charged = stay->charged;
	bool has_delay = !turn->wait.is_delay_unknown;

	if (!stay->thread)
		return;
	if (unlikely(self->filter)) {
		if (!filter_admits_cpu(self->filter, stay->cpu) ||
		    !filter_admits_thread(self->filter, stay->thread, stay->comm) ||
		    !filter_clip(self->filter, stay->since, stay->time, &ran))
			return;
		filter_clip(self->filter, stay->since, stay->time, &charged);
		has_delay &= filter_admits_time(self->filter, stay->since);
	}
	vec_extend(&self->rows, (size_t)stay->thread->index + 1);

	struct delay_row *row = &self->rows.items[stay->thread->index];

	row->thread = stay->thread;
	row->comm = stay->comm;
	row->ran += ran;
	row->charged += charged;
	if (!has_delay)
		return;
	if (turn->wait.delay > row->delays.max || !row->delays.count)
		row->longest_end = stay->since;
	latency_add(&row->delays, turn->wait.delay);
}

static int compare_names(const void *a, const void *b)
{
	const struct delay_row *left = a, *right = b;

	return strcmp(left->comm, right->comm) ?: ORDER(left->thread->index, right->thread->index);
}

static int compare_keys(const void *a, const void *b, void *table)
{
	const struct delay_row *left = a, *right = b;

	vec_each(key, &((const struct delay_table *)table)->order)
		if (left->keys[*key] != right->keys[*key])
			return ORDER(right->keys[*key], left->keys[*key]);
	return compare_names(a, b);
}

static void absorb(struct delay_row *row, struct delay_row *other)
{
	row->threads++;
	row->ran += other->ran;
	if (other->delays.count && (other->delays.max > row->delays.max || !row->delays.count))
		row->longest_end = other->longest_end;
	latency_merge(&row->delays, &other->delays);
	latency_free(&other->delays);
}

static void settle_rows(struct delay_table *self)
{
	struct delay_row *rows = self->rows.items;
	size_t count = 0;

	vec_each(row, &self->rows) {
		row->threads = 1;
		/* The kernel's own count leaves out interrupts, but not every policy keeps one. */
		row->ran = row->charged ?: row->ran;
		if (row->thread)
			rows[count++] = *row;
	}
	self->rows.count = count;
	vec_sort(&self->rows, compare_names);
	count = 0;
	vec_each(row, &self->rows) {
		if (count && !self->options->by_thread && rows[count - 1].comm == row->comm)
			absorb(&rows[count - 1], row);
		else
			rows[count++] = *row;
	}
	self->rows.count = count;
	vec_each(row, &self->rows) {
		row->keys[BY_AVERAGE] = row->delays.total / MAX(row->delays.count, 1);
		row->keys[BY_MAX] = row->delays.max;
		row->keys[BY_COUNT] = row->delays.count;
		row->keys[BY_RUNTIME] = row->ran;
		row->keys[BY_TID] = (uint32_t)row->thread->tid;
		row->keys[BY_P50] = latency_percentile(&row->delays, 50);
		row->keys[BY_P99] = latency_percentile(&row->delays, 99);
	}
	vec_sort_with(&self->rows, compare_keys, self);
}

static double in_ms(uint64_t time)
{
	return (double)time / NS_PER_MS;
}

static void print_delay(struct outbuf *out, const struct delay_row *row, enum delay_key key)
{
	if (row->delays.count)
		out_printf(out, " | %s:%8.3f ms", key_names[key], in_ms(row->keys[key]));
	else
		out_printf(out, " | %s:%8s ms", key_names[key], "?");
}

static void print_moment(struct outbuf *out, const struct delay_row *row, const char *name,
			 uint64_t time)
{
	out_printf(out, " | max %s: ", name);
	if (row->delays.count)
		out_moment(out, time, 12);
	else
		out_printf(out, "%12s", "?");
	out_text(out, " s");
}

static void print_row(struct outbuf *out, const struct delay_row *row)
{
	size_t start = out->size;

	out_text(out, "  ");
	out_name(out, row->comm);
	if (row->threads > 1)
		out_printf(out, ":(%u) ", row->threads);
	else
		out_printf(out, ":%d ", row->thread->tid);
	out_pad(out, start, -24);
	out_printf(out, "|%11.3f ms |%9" PRIu64, in_ms(row->ran), row->delays.count);
	print_delay(out, row, BY_AVERAGE);
	print_delay(out, row, BY_MAX);
	print_moment(out, row, "start", row->longest_end - row->delays.max);
	print_moment(out, row, "end", row->longest_end);
	print_delay(out, row, BY_P50);
	print_delay(out, row, BY_P99);
	out_char(out, '\n');
}

static void print_rule(struct outbuf *out, int width)
{
	out_char(out, ' ');
	out_repeat(out, '-', width);
	out_char(out, '\n');
}

static struct error *print_table(struct turn_sink *sink)
{
	struct delay_table *self = container_of(sink, struct delay_table, sink);
	scoped(outbuf_free) struct outbuf out = { 0 };
	uint64_t ran = 0, count = 0;

	settle_rows(self);
	out_char(&out, '\n');
	print_rule(&out, 175);
	out_text(&out, "  Task                  |   Runtime ms  |  Count   | Avg delay ms    |"
		       " Max delay ms    | Max delay start           | Max delay end           |"
		       " p50 delay ms    | p99 delay ms    |\n");
	print_rule(&out, 175);
	vec_each(row, &self->rows) {
		print_row(&out, row);
		ran += row->ran;
		count += row->delays.count;
		TRY(sink_flush_if_full(self->output, &out));
	}
	print_rule(&out, 113);
	out_printf(&out, "  TOTAL:                |%11.3f ms |%9" PRIu64 " |\n", in_ms(ran), count);
	print_rule(&out, 51);
	out_char(&out, '\n');
	return sink_flush(self->output, &out);
}

static struct error *parse_order(struct delay_table *self, const char *text)
{
	autofree char *copy = xstrdup(text);

	for (char *rest, *name = strtok_r(copy, ", ", &rest); name;
	     name = strtok_r(NULL, ", ", &rest)) {
		enum delay_key key = 0;

		while (key < KEY_COUNT && strcmp(name, key_names[key]) != 0)
			key++;
		if (key == KEY_COUNT)
			return error_new(
				"there is no sort key '%s'; choose from avg, max, p50, p99, "
				"switch, runtime and pid",
				name);
		vec_push(&self->order, key);
	}
	return NULL;
}

static void free_table(struct delay_table *self)
{
	vec_each(row, &self->rows)
		latency_free(&row->delays);
	vec_free(&self->rows);
	vec_free(&self->order);
}

struct error *sched_latency(struct session *session, const struct latency_options *options,
			    const struct sink *output)
{
	scoped(free_table) struct delay_table table = {
		{ .add = add_turn, .finish = print_table }, session->filter, options, output
	};

	TRY(parse_order(&table, options->sort ?: "avg,max,switch,runtime"));
	TRY(turns_check(session->header));

	scoped(close_consumer) struct consumer *turns = turns_open(session, &table.sink);

	return pipeline_run(session, &turns, 1);
}
