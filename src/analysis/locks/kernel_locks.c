#include "analysis/locks/kernel_locks.h"

#include "analysis/locks/kernel_lock_sites.h"
#include "base/text.h"
#include "format/losses.h"
#include "format/pause_record.h"

/* The flags of contention_begin. */
enum {
	FLAG_SPIN = 1 << 0,
	FLAG_READ = 1 << 1,
	FLAG_WRITE = 1 << 2,
	FLAG_RT = 1 << 3,
	FLAG_PERCPU = 1 << 4,
	FLAG_MUTEX = 1 << 5,
	FLAG_COMBINATIONS = 1 << 6,
};

enum {
	MOST_NESTED = 16, /* past this, the outermost has surely lost its end */
	MOST_CPUS = 1 << 16,
};

static const char *const type_names[FLAG_COMBINATIONS] = {
	[0] = "semaphore",
	[FLAG_SPIN] = "spinlock",
	[FLAG_SPIN | FLAG_READ] = "rwlock:R",
	[FLAG_SPIN | FLAG_WRITE] = "rwlock:W",
	[FLAG_READ] = "rwsem:R",
	[FLAG_WRITE] = "rwsem:W",
	[FLAG_RT] = "rt-mutex",
	[FLAG_RT | FLAG_READ] = "rwlock-rt:R",
	[FLAG_RT | FLAG_WRITE] = "rwlock-rt:W",
	[FLAG_PERCPU | FLAG_READ] = "pcpu-sem:R",
	[FLAG_PERCPU | FLAG_WRITE] = "pcpu-sem:W",
	[FLAG_MUTEX] = "mutex",
	[FLAG_MUTEX | FLAG_SPIN] = "mutex",
};

struct contention_events {
	const struct event *begin, *end;
	const struct tp_field *begin_address, *end_address, *flags;
};

struct open_contention {
	uint64_t address, start, nested;
	uint64_t gaps_before;
	const struct kernel_lock_site *site;
	const struct stack *stack;
	int32_t cpu;
	uint8_t flags;
	bool lacks_start;
};

typedef VEC(struct open_contention) contention_stack;

struct contending_cpu {
	contention_stack nameless; /* of the idle task, and of tasks that have no tid to show */
	uint64_t last_time;
};

struct contention_pairing {
	struct consumer consumer;
	struct session *session;
	struct lock_sink *sink;
	struct contention_events events;
	const char *types[FLAG_COMBINATIONS]; /* interned */
	struct kernel_lock_sites sites;
	struct lock_wait wait; /* reused, as clearing one for each wait shows in a profile */

	VEC(contention_stack) threads;
	VEC(struct contending_cpu) cpus;
	uint64_t gaps; /* losses and pauses so far */
	struct pause_state pause;
	uint64_t malformed;
};

bool is_kernel_lock_type(const char *name)
{
	for (size_t i = 0; i < FLAG_COMBINATIONS; i++) {
		const char *rest = type_names[i] ? after_prefix(type_names[i], name) : NULL;

		if (rest && (!*rest || *rest == ':'))
			return true;
	}
	return false;
}

static struct contention_events events_of(const struct header *header)
{
	struct contention_events events = { header_tracepoint(header, CONTENTION_BEGIN),
					    header_tracepoint(header, CONTENTION_END) };

	if (events.begin && events.end) {
		events.begin_address = event_field(events.begin, "lock_addr");
		events.end_address = event_field(events.end, "lock_addr");
		events.flags = event_field(events.begin, "flags");
	}
	return events;
}

const char *kernel_locks_lack(const struct header *header)
{
	const uint64_t needed = PERF_SAMPLE_TIME | PERF_SAMPLE_RAW | PERF_SAMPLE_TID;
	struct contention_events events = events_of(header);

	if (!events.begin && !events.end)
		return NULL;
	if (!events.begin || !events.end)
		return "holds only one end of the waits for the kernel's locks";
	if (event_skips_occurrences(events.begin) || event_skips_occurrences(events.end))
		return "holds only a sample of the waits for locks (-c or -F), which cannot be "
		       "paired";
	if (!events.begin_address || !events.end_address || !events.flags ||
	    !event_has(events.begin, needed) || !event_has(events.end, needed))
		return "lacks the times, threads or fields of its waits for locks";
	return NULL;
}

static bool is_recorded(const struct header *header)
{
	return header_tracepoint(header, CONTENTION_BEGIN) && !kernel_locks_lack(header);
}

static inline bool only_spins(unsigned flags)
{
	return (flags & (FLAG_SPIN | FLAG_MUTEX)) == FLAG_SPIN;
}

/* NULL if the record does not say. */
static inline struct contending_cpu *cpu_of(struct contention_pairing *pairing,
					    const struct record *record)
{
	if (unlikely((uint32_t)record->cpu >= MOST_CPUS))
		return NULL;
	vec_extend(&pairing->cpus, (size_t)record->cpu + 1);
	return &pairing->cpus.items[record->cpu];
}

static inline struct open_contention *find_open(contention_stack *open, uint64_t address)
{
	for (size_t i = open->count; i--;)
		if (open->items[i].address == address)
			return &open->items[i];
	return NULL;
}

/* Its own time stays with the wait around it, and that of the waits within it does not. */
static void drop_innermost(struct contention_pairing *pairing, contention_stack *open,
			   enum unpaired_wait reason)
{
	const struct open_contention *wait = &open->items[--open->count];

	pairing->sink->unpaired[wait->gaps_before == pairing->gaps ? reason : WAIT_ACROSS_LOSS]++;
	if (open->count)
		vec_last(open).nested += wait->nested;
}

static inline void drop_from(struct contention_pairing *pairing, contention_stack *open,
			     size_t depth)
{
	while (unlikely(open->count > depth))
		drop_innermost(pairing, open, WAIT_WITHOUT_END);
}

static inline void on_begin(struct contention_pairing *pairing, contention_stack *open,
			    const struct sample *sample, struct resolver *resolver)
{
	const struct record *record = &sample->record;
	uint64_t address = tp_field_integer(pairing->events.begin_address, record->raw);
	uint8_t flags = tp_field_integer(pairing->events.flags, record->raw) % FLAG_COMBINATIONS;
	const struct open_contention *same = find_open(open, address);

	if (same) {
		/* Only after a sleep does a mutex spin again. */
		bool goes_on =
			flags & same->flags & FLAG_MUTEX && !(flags & same->flags & FLAG_SPIN);

		drop_from(pairing, open, (size_t)(same - open->items) + goes_on);
		if (goes_on) {
			vec_last(open).flags = flags;
			return;
		}
	}
	if (unlikely(open->count == MOST_NESTED))
		drop_from(pairing, open, 0);

	const struct kernel_lock_site *site = kernel_lock_site(&pairing->sites, sample, resolver);

	vec_push(open, (struct open_contention){
			       .address = address,
			       .start = record->time,
			       .gaps_before = pairing->gaps - pairing->pause.is_paused,
			       .site = site,
			       .stack = pairing->sink->wants_stacks
						? kernel_lock_stack(&pairing->sites, site,
								    sample->stack, resolver)
						: NULL,
			       .cpu = record->cpu,
			       .flags = flags,
			       /* A mutex spins first. Tasks that share a tid are told apart only
				* while they keep their CPU. */
			       .lacks_start = flags == FLAG_MUTEX ||
					      (record->tid <= 0 && !only_spins(flags)),
		       });
}

static inline void on_end(struct contention_pairing *pairing, contention_stack *open,
			  const struct sample *sample, struct resolver *resolver)
{
	struct lock_sink *sink = pairing->sink;
	uint64_t address = tp_field_integer(pairing->events.end_address, sample->record.raw);
	const struct open_contention *begun = find_open(open, address);

	if (unlikely(!begun)) {
		sink->unpaired[WAIT_WITHOUT_START]++;
		return;
	}
	drop_from(pairing, open, (size_t)(begun - open->items) + 1);
	if (unlikely(begun->lacks_start || begun->gaps_before != pairing->gaps ||
		     sample->record.time < begun->start)) {
		drop_innermost(pairing, open, WAIT_WITHOUT_START);
		return;
	}

	uint64_t length = sample->record.time - begun->start;
	struct lock_wait *wait = &pairing->wait;

	wait->address = address;
	if (!sink->ignores_names)
		wait->name = kernel_lock_name(&pairing->sites, sample, address);
	wait->type = pairing->types[begun->flags];
	wait->thread = sample->thread;
	wait->comm = sample->comm;
	wait->cpu = begun->cpu;
	wait->start = begun->start;
	wait->end = sample->record.time;
	wait->nested = MIN(begun->nested, length);
	wait->stays_on_cpu = only_spins(begun->flags);
	wait->stack = begun->stack;
	wait->caller = begun->site->caller;
	wait->caller_name = begun->site->caller_name;
	wait->path = begun->site->path;
	if (--open->count)
		vec_last(open).nested += length;
	sink->add(sink, wait, resolver);
}

static inline bool holds(const struct record *record, const struct tp_field *field)
{
	return record->raw.size >= (size_t)field->offset + field->size;
}

static inline void on_sample(struct contention_pairing *pairing, const struct sample *sample,
			     struct resolver *resolver)
{
	const struct contention_events *events = &pairing->events;
	const struct record *record = &sample->record;
	struct contending_cpu *cpu = cpu_of(pairing, record);
	bool begins = record->event == events->begin;
	contention_stack *open;

	if (cpu)
		cpu->last_time = record->time;
	if (!begins && record->event != events->end)
		return;
	if (unlikely(begins ? !holds(record, events->begin_address) || !holds(record, events->flags)
			    : !holds(record, events->end_address))) {
		pairing->malformed++;
		pairing->gaps++;
		return;
	}
	if (likely(record->tid > 0)) {
		vec_extend(&pairing->threads, sample->thread->index + 1);
		open = &pairing->threads.items[sample->thread->index];
	} else if (cpu) {
		open = &cpu->nameless;
	} else {
		pairing->sink->unpaired[WAIT_WITHOUT_END] += begins;
		return;
	}
	if (begins)
		on_begin(pairing, open, sample, resolver);
	else
		on_end(pairing, open, sample, resolver);
}

static bool is_contention(const void *self, const struct event *event)
{
	const struct contention_pairing *pairing = self;

	return event == pairing->events.begin || event == pairing->events.end;
}

static void on_side_record(struct contention_pairing *pairing, const struct record *record)
{
	if (pause_follow(&pairing->pause, pairing->session->header, record, is_contention,
			 pairing) != PAUSE_NONE)
		pairing->gaps++;
	if (record->type != PERF_RECORD_LOST || loss_spares_samples(record))
		return;

	const struct contending_cpu *cpu = cpu_of(pairing, record);

	pairing->gaps++;
	lock_waits_doubt(pairing->sink, cpu ? cpu->last_time : 0);
}

static struct error *consume(struct consumer *consumer, const struct batch *batch,
			     struct outbuf *out)
{
	struct contention_pairing *pairing =
		container_of(consumer, struct contention_pairing, consumer);

	batch_each(at, batch) {
		if (likely(at->record.type == PERF_RECORD_SAMPLE))
			on_sample(pairing, at, batch->resolver);
		else
			on_side_record(pairing, &at->record);
	}
	return NULL;
}

static enum need needs(struct consumer *consumer, const struct event *event)
{
	const struct contention_pairing *pairing =
		container_of(consumer, struct contention_pairing, consumer);

	if (event == pairing->events.begin && pairing->sink->wants_stacks)
		return NEED_STACK;
	return is_contention(pairing, event) ? NEED_RECORD : NEED_NOTHING;
}

static bool wants_record(struct consumer *consumer, uint32_t type)
{
	return type == PERF_RECORD_LOST || type == PERF_RECORD_READ;
}

static struct error *finish(struct consumer *consumer)
{
	struct contention_pairing *pairing =
		container_of(consumer, struct contention_pairing, consumer);

	vec_each(open, &pairing->threads)
		drop_from(pairing, open, 0);
	vec_each(cpu, &pairing->cpus)
		drop_from(pairing, &cpu->nameless, 0);
	if (pairing->malformed)
		report_warning(pairing->session->reporter,
			       "skipped, as their fields are cut short: %" PRIu64
			       " of the events of locks",
			       pairing->malformed);
	return NULL;
}

static void free_pairing(struct consumer *consumer)
{
	struct contention_pairing *pairing =
		container_of(consumer, struct contention_pairing, consumer);

	vec_each(open, &pairing->threads)
		vec_free(open);
	vec_each(cpu, &pairing->cpus)
		vec_free(&cpu->nameless);
	vec_free(&pairing->threads);
	vec_free(&pairing->cpus);
	kernel_lock_sites_free(&pairing->sites);
	free(pairing);
}

static struct consumer *open_pairing(struct session *session, struct lock_sink *sink)
{
	struct contention_pairing *pairing = xcalloc(1, sizeof(*pairing));

	pairing->consumer = (struct consumer){
		.needs = needs,
		.wants_record = wants_record,
		.consume = consume,
		.finish = finish,
		.free = free_pairing,
		.wants_kernel_symbols = !sink->ignores_callers || !sink->ignores_names,
	};
	pairing->session = session;
	pairing->sink = sink;
	pairing->wait.space = LOCK_IN_KERNEL;
	pairing->events = events_of(session->header);
	pairing->sites.strings = session->strings;
	pairing->sites.wishes = sink;
	for (size_t i = 0; i < FLAG_COMBINATIONS; i++)
		pairing->types[i] = strpool_add(session->strings, type_names[i] ?: "unknown");
	return &pairing->consumer;
}

static const struct lock_source kernel_locks = { LOCK_IN_KERNEL, is_recorded, open_pairing };
REGISTER(dwell_lock_sources, kernel_locks);
