#include "view/report/counts_by_thread.h"

#include "format/schedstat_record.h"

struct counts_of_thread {
	const struct thread *thread;
	uint64_t values[]; /* by event */
};

struct counts_by_thread {
	struct consumer consumer;
	const struct session *session;
	VEC(struct counts_of_thread *) threads; /* in order of their first count */
	struct intmap by_thread;
	bool *is_counted; /* by event */
	struct arena arena;
};

static struct counts_by_thread *counts_of(struct consumer *consumer)
{
	return container_of(consumer, struct counts_by_thread, consumer);
}

static struct counts_of_thread *count_of(struct counts_by_thread *counts,
					 const struct thread *thread)
{
	struct counts_of_thread *count = intmap_get(&counts->by_thread, thread->index);

	if (!count) {
		count = arena_alloc(&counts->arena,
				    sizeof(*count) + counts->session->header->events.count *
							     sizeof(*count->values));
		count->thread = thread;
		intmap_put(&counts->by_thread, thread->index, count);
		vec_push(&counts->threads, count);
	}
	return count;
}

static void add_count(struct counts_by_thread *counts, const struct thread *thread,
		      const struct event *event, uint64_t value)
{
	count_of(counts, thread)->values[event->index] += value;
	counts->is_counted[event->index] = true;
}

/* A thread has a record for each CPU. A group's has each member's count, and perhaps its id. */
static void add_record(struct counts_by_thread *counts, const struct sample *side)
{
	const uint64_t times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	const struct event *event = side->record.event;
	uint64_t format = event->attr.read_format;
	struct cursor body = record_body(&side->record);

	cursor_take(&body, 2 * sizeof(uint32_t)); /* the pid and the tid */

	uint64_t first = cursor_u64(&body);

	if (!(format & PERF_FORMAT_GROUP)) {
		add_count(counts, side->thread, event, first);
		return;
	}
	cursor_take(&body, sizeof(uint64_t) * (size_t)__builtin_popcountll(format & times));
	for (; first && cursor_left(&body) && !body.overrun; first--) {
		uint64_t value = cursor_u64(&body);
		const struct event *member =
			format & PERF_FORMAT_ID
				? header_event_by_id(counts->session->header, cursor_u64(&body))
				: NULL;

		cursor_take(&body, format & PERF_FORMAT_LOST ? sizeof(uint64_t) : 0);
		if (member)
			add_count(counts, side->thread, member, value);
	}
}

static struct error *consume(struct consumer *consumer, const struct batch *batch,
			     struct outbuf *out)
{
	struct counts_by_thread *counts = counts_of(consumer);

	/* Every READ record of dwell's own has the bit of MISC_SCHEDSTAT. */
	batch_each(side, batch)
		if (side->record.type == PERF_RECORD_READ && side->thread &&
		    !(side->record.misc & MISC_SCHEDSTAT) &&
		    filter_admits_thread(counts->session->filter, side->thread, side->comm))
			add_record(counts, side);
	return NULL;
}

static bool wants_record(struct consumer *consumer, uint32_t type)
{
	return type == PERF_RECORD_READ;
}

static void free_counts(struct consumer *consumer)
{
	struct counts_by_thread *counts = counts_of(consumer);

	vec_free(&counts->threads);
	intmap_free(&counts->by_thread);
	arena_free(&counts->arena);
	free(counts);
}

struct consumer *counts_by_thread_open(const struct session *session)
{
	struct counts_by_thread *counts = xcalloc(1, sizeof(*counts));

	counts->consumer = (struct consumer){ needs_no_samples, wants_record, .consume = consume,
					      .free = free_counts };
	counts->session = session;
	counts->is_counted = arena_alloc(&counts->arena, session->header->events.count + 1);
	return &counts->consumer;
}

struct count_widths {
	int pid, tid, name, value;
};

/* Of one event or, with NULL, of all. */
static struct count_widths measure_counts(const struct counts_by_thread *counts,
					  const struct event *only)
{
	struct count_widths widths = { strlen("PID"), strlen("TID"), only ? 0 : strlen("Name"),
				       only ? 0 : strlen("Count") };

	vec_each(event, &counts->session->header->events) {
		if (!counts->is_counted[(*event)->index] || (only && *event != only))
			continue;
		widths.name = MAX(widths.name, (int)strlen((*event)->name));
		vec_each(count, &counts->threads) {
			widths.pid =
				MAX(widths.pid, decimal_length((uint32_t)(*count)->thread->pid));
			widths.tid =
				MAX(widths.tid, decimal_length((uint32_t)(*count)->thread->tid));
			widths.value = MAX(widths.value,
					   decimal_length((*count)->values[(*event)->index]));
		}
	}
	return widths;
}

static void print_name(struct outbuf *out, const struct event *event, int width)
{
	out_text(out, "  ");

	size_t start = out->size;

	out_name(out, event->name);
	out_pad(out, start, width);
}

static void print_ids(struct outbuf *out, const struct thread *thread, struct count_widths widths)
{
	out_printf(out, "  %*d  %*d", widths.pid, thread->pid, widths.tid, thread->tid);
}

static void print_by_thread(const struct counts_by_thread *counts, struct count_widths all,
			    struct outbuf *out)
{
	const struct header *header = counts->session->header;
	autofree int *widths = xcalloc(header->events.count, sizeof(*widths));

	vec_each(event, &header->events) {
		if (!counts->is_counted[(*event)->index])
			continue;

		struct count_widths own = measure_counts(counts, *event);

		print_name(out, *event, widths[(*event)->index] = MAX(own.name, own.value));
	}
	out_char(out, '\n');
	vec_each(count, &counts->threads) {
		print_ids(out, (*count)->thread, all);
		for (size_t i = 0; i < header->events.count; i++)
			if (counts->is_counted[i])
				out_printf(out, "  %*" PRIu64, widths[i], (*count)->values[i]);
		out_char(out, '\n');
	}
}

static void print_by_count(const struct counts_by_thread *counts, struct count_widths all,
			   struct outbuf *out)
{
	out_printf(out, "  %*s  Raw  %*s\n", all.name, "Name", all.value, "Count");
	vec_each(count, &counts->threads)
		vec_each(event, &counts->session->header->events) {
			size_t index = (*event)->index;

			if (!counts->is_counted[index])
				continue;
			print_ids(out, (*count)->thread, all);
			print_name(out, *event, all.name);
			out_printf(out, "  %3zx  %*" PRIu64 "\n", index, all.value,
				   (*count)->values[index]);
		}
}

void counts_by_thread_print(struct consumer *consumer, bool is_raw, struct outbuf *out)
{
	const struct counts_by_thread *counts = counts_of(consumer);
	struct count_widths all = measure_counts(counts, NULL);

	if (!counts->threads.count) {
		report_warning(counts->session->reporter,
			       "%s has no counts by thread; 'record -s' keeps them, of each thread "
			       "that starts and ends while it records",
			       counts->session->header->name);
		return;
	}
	out_printf(out, "# %*s  %*s", all.pid, "PID", all.tid, "TID");
	(is_raw ? print_by_count : print_by_thread)(counts, all, out);
}
