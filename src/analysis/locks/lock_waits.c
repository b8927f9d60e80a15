#include "analysis/locks/lock_waits.h"

#include "analysis/locks/kernel_locks.h"

enum {
	HELD_WAITS = 1 << 13,
	FETCHED_AHEAD = 8,
};

struct interval {
	uint64_t start, end;
};

typedef VEC(struct interval) interval_list;

/* Stands between the sources and the sink. */
struct lock_relay {
	struct consumer consumer;
	struct lock_sink input, *output;
	struct session *session;
	struct consumer *sources[LOCK_SPACE_COUNT + 1];

	/* A ring of the latest, for lock_waits_doubt(). One that is taken back has no thread. */
	struct lock_wait *held;
	uint64_t count;

	/* A source knows only what nests among its own waits, and not which of them are admitted.
	 */
	bool finds_nesting;
	VEC(interval_list) outermost; /* by thread */
};

/* Replaces the thread's waits that lie within this one by it, and returns their time. */
static uint64_t enclose(interval_list *earlier, const struct lock_wait *wait)
{
	size_t kept = earlier->count;
	uint64_t nested = 0;

	while (kept && earlier->items[kept - 1].end > wait->start)
		kept--;
	for (size_t i = kept; i < earlier->count; i++) {
		struct interval each = earlier->items[i];

		if (each.start >= wait->start && each.end <= wait->end)
			nested += each.end - each.start;
		else
			earlier->items[kept++] = each;
	}
	earlier->count = kept;
	vec_push(earlier, (struct interval){ wait->start, wait->end });
	/* Another source may be ahead, and the list is in order of ends. */
	for (; kept && earlier->items[kept - 1].end > wait->end; kept--) {
		earlier->items[kept] = earlier->items[kept - 1];
		earlier->items[kept - 1] = (struct interval){ wait->start, wait->end };
	}
	return nested;
}

static void release(struct lock_relay *relay, struct lock_wait *wait, struct resolver *resolver)
{
	struct lock_sink *output = relay->output;

	if (!wait->thread || (output->admits && !output->admits(output, wait)))
		return;
	if (relay->finds_nesting) {
		/* The idle tasks share a thread, so each CPU has a list too. */
		bool is_idle = wait->thread->tid <= 0 && wait->space == LOCK_IN_KERNEL;
		size_t index =
			is_idle ? 2 * (size_t)wait->cpu + 1 : 2 * (size_t)wait->thread->index;

		vec_extend(&relay->outermost, index + 1);

		uint64_t nested = enclose(&relay->outermost.items[index], wait);

		if (wait->space == LOCK_IN_PROGRAM)
			nested += wait->nested;
		wait->nested = MIN(nested, wait->end - wait->start);
	}
	output->add(output, wait, resolver);
}

static void hold(struct lock_sink *sink, const struct lock_wait *wait, struct resolver *resolver)
{
	struct lock_relay *relay = container_of(sink, struct lock_relay, input);
	struct lock_wait *slot = &relay->held[relay->count % HELD_WAITS];

	/* The ring is larger than a core's cache. */
	const struct lock_wait *ahead = &relay->held[(relay->count + FETCHED_AHEAD) % HELD_WAITS];

	for (size_t at = 0; at < sizeof(*ahead); at += CACHE_LINE)
		__builtin_prefetch((const char *)ahead + at, true);
	if (relay->count++ >= HELD_WAITS)
		release(relay, slot, resolver);
	*slot = *wait;
}

static uint64_t oldest_held(const struct lock_relay *relay)
{
	return relay->count - MIN(relay->count, (uint64_t)HELD_WAITS);
}

void lock_waits_doubt(struct lock_sink *sink, uint64_t since)
{
	struct lock_relay *relay = container_of(sink, struct lock_relay, input);

	for (uint64_t i = relay->count; i > oldest_held(relay); i--) {
		struct lock_wait *wait = &relay->held[(i - 1) % HELD_WAITS];

		if (wait->space != LOCK_IN_KERNEL)
			continue;
		if (wait->end <= since)
			break;
		if (wait->thread && !wait->stays_on_cpu) {
			wait->thread = NULL;
			sink->unpaired[WAIT_ACROSS_LOSS]++;
		}
	}
}

static struct error *finish(struct consumer *consumer)
{
	static const char *const reasons[UNPAIRED_WAIT_COUNT] = {
		[WAIT_WITHOUT_START] = "whose start was not seen",
		[WAIT_WITHOUT_END] = "whose end was not seen",
		[WAIT_ACROSS_LOSS] = "during which events were lost or off",
	};
	struct lock_relay *relay = container_of(consumer, struct lock_relay, consumer);
	scoped(outbuf_free) struct outbuf text = { 0 };

	for (uint64_t i = oldest_held(relay); i < relay->count; i++)
		release(relay, &relay->held[i % HELD_WAITS], relay->session->resolver);
	for (size_t i = 0; i < UNPAIRED_WAIT_COUNT; i++) {
		uint64_t count = relay->input.unpaired[i];

		relay->output->unpaired[i] = count;
		if (count)
			out_printf(&text, "%s%" PRIu64 " %s", text.size ? ", " : "", count,
				   reasons[i]);
	}
	if (text.size)
		report_warning(relay->session->reporter,
			       "waits for locks that are left out, as their length is unknown: %s",
			       outbuf_string(&text));
	return NULL;
}

static void free_relay(struct consumer *consumer)
{
	struct lock_relay *relay = container_of(consumer, struct lock_relay, consumer);

	for (struct consumer **source = relay->sources; *source; source++)
		consumer_free(*source);
	if (relay->output->free)
		relay->output->free(relay->output);
	vec_each(list, &relay->outermost)
		vec_free(list);
	vec_free(&relay->outermost);
	free(relay->held);
	free(relay);
}

static const struct lock_source *recorded_source(const struct header *header, enum lock_space space)
{
	registry_each(row, dwell_lock_sources)
		if ((*row)->space == space && (*row)->is_recorded(header))
			return *row;
	return NULL;
}

bool lock_waits_are_recorded(const struct header *header, enum lock_space space)
{
	return recorded_source(header, space);
}

struct error *lock_waits_check(const struct header *header)
{
	for (enum lock_space space = 0; space < LOCK_SPACE_COUNT; space++)
		if (lock_waits_are_recorded(header, space))
			return NULL;
	return error_new("%s %s; record them with 'dwell lock record --per-process -- COMMAND'",
			 header->name, kernel_locks_lack(header) ?: "holds no waits for locks");
}

struct consumer *lock_waits_open(struct session *session, struct lock_sink *sink)
{
	struct lock_relay *relay = xcalloc(1, sizeof(*relay));
	size_t count = 0;

	relay->consumer = (struct consumer){ .needs = needs_no_samples,
					     .finish = finish,
					     .free = free_relay,
					     .sources = relay->sources };
	relay->input = *sink;
	relay->input.add = hold;
	relay->input.admits = NULL;
	relay->input.free = NULL;
	relay->output = sink;
	relay->session = session;
	relay->held = xcalloc(HELD_WAITS, sizeof(*relay->held));
	/* The kernel's come first in each batch, as they lie within a program's. */
	for (enum lock_space space = 0; space < LOCK_SPACE_COUNT; space++) {
		const struct lock_source *source = recorded_source(session->header, space);

		if (source && !sink->ignores[space])
			relay->sources[count++] = source->open(session, &relay->input);
	}
	relay->finds_nesting = count > 1 || sink->admits;
	return &relay->consumer;
}

const char *lock_call_name(struct strpool *strings, struct call call)
{
	const struct frame *frame = call.frame;
	uint64_t offset = frame && frame->symbol ? frame->address - frame->symbol->start : 0;
	autofree char *name = !frame || !frame->function ? xasprintf("0x%" PRIx64, call.ip)
			      : offset ? xasprintf("%s+0x%" PRIx64, frame->function, offset)
				       : xstrdup(frame->function);

	return strpool_add(strings, name);
}
