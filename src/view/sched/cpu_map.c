/* sched map: a line for each switch, with a column for each CPU that shows who runs there. */
#include "base/arena.h"
#include "pipeline/pipeline.h"
#include "view/sched/sched.h"
#include "view/sched/spelling.h"

enum {
	MOST_MAPPED_CPUS = 8192
};

/* "A0" to "Z0", then "A1", and on. */
struct task_mark {
	char text[NUMBER_ROOM];
	const char *comm; /* that it was last explained with; interned */
};

struct cpu_map {
	struct consumer consumer;
	const struct session *session;
	const struct cpu_map_options *options;
	const struct sink *output;
	const struct event *switches;
	const struct tp_field *next_pid, *next_comm;
	struct intmap marks; /* by the kernel's number for the task */
	struct arena arena;
	unsigned mark_count;
	VEC(const char *) cpus; /* the mark of who runs there; NULL before the first switch */
};

static struct task_mark *mark_of(struct cpu_map *self, uint32_t pid)
{
	enum {
		LETTERS = 26
	};
	struct task_mark *mark = intmap_get(&self->marks, pid);

	if (mark)
		return mark;
	mark = arena_alloc(&self->arena, sizeof(*mark));
	intmap_put(&self->marks, pid, mark);
	if (pid) {
		mark->text[0] = (char)('A' + self->mark_count % LETTERS);
		*put_unsigned(mark->text + 1, self->mark_count++ / LETTERS) = '\0';
	} else {
		mark->text[0] = '.';
	}
	return mark;
}

static void print_switch(struct cpu_map *self, const struct record *record, struct outbuf *out)
{
	uint32_t pid = (uint32_t)tp_field_integer(self->next_pid, record->raw);
	struct bytes name = tp_field_string(self->next_comm, record->raw);
	autofree char *comm = xstrndup(name.size ? (const char *)name.data : "", name.size);
	struct task_mark *mark = mark_of(self, pid);

	vec_extend(&self->cpus, (size_t)record->cpu + 1);
	self->cpus.items[record->cpu] = mark->text;
	if (!filter_admits_time(self->session->filter, record->time))
		return;
	out_text(out, "  ");
	for (int32_t cpu = 0; cpu < (int32_t)self->cpus.count; cpu++)
		if (self->cpus.items[cpu] ||
		    (!self->options->is_compact && filter_admits_cpu(self->session->filter, cpu)))
			out_printf(out, "%c%-2s ", cpu == record->cpu ? '*' : ' ',
				   self->cpus.items[cpu] ?: "");
	out_text(out, "  ");
	out_moment(out, record->time, 12);
	out_text(out, " secs ");
	if (pid && (!mark->comm || strcmp(mark->comm, comm) != 0)) {
		mark->comm = strpool_add(self->session->strings, comm);
		out_printf(out, "%s => ", mark->text);
		out_name(out, comm);
		out_printf(out, ":%" PRIu32, pid);
	}
	out_char(out, '\n');
}

static struct error *consume(struct consumer *consumer, const struct batch *batch,
			     struct outbuf *out)
{
	struct cpu_map *self = container_of(consumer, struct cpu_map, consumer);

	batch_each(sample, batch)
		if ((uint32_t)sample->record.cpu < MOST_MAPPED_CPUS &&
		    filter_admits_cpu(self->session->filter, sample->record.cpu))
			print_switch(self, &sample->record, out);
	return sink_flush(self->output, out);
}

static enum need needs(struct consumer *consumer, const struct event *event)
{
	return event == container_of(consumer, struct cpu_map, consumer)->switches ? NEED_RECORD
										   : NEED_NOTHING;
}

/* Returns what the switches lack, or NULL. */
static const char *find_fields(struct cpu_map *self)
{
	if (!event_has(self->switches, PERF_SAMPLE_CPU))
		return "the CPU of each sched:sched_switch";
	if (!(self->next_pid = event_field(self->switches, "next_pid")))
		return "the field next_pid of sched:sched_switch";
	if (!(self->next_comm = event_field(self->switches, "next_comm")))
		return "the field next_comm of sched:sched_switch";
	return NULL;
}

struct error *sched_map(struct session *session, const struct cpu_map_options *options,
			const struct sink *output)
{
	const struct header *header = session->header;
	struct cpu_map self = { { needs, .consume = consume },
				session,
				options,
				output,
				header_tracepoint(header, "sched:sched_switch") };
	const char *lack = !self.switches ? "sched:sched_switch" : find_fields(&self);

	if (lack)
		return error_new("%s lacks %s; record that with 'dwell sched record -- COMMAND'",
				 header->name, lack);
	vec_extend(&self.cpus, MIN(header->cpus_available, MOST_MAPPED_CPUS));

	struct error *error = pipeline_run(session, &(struct consumer *){ &self.consumer }, 1);

	intmap_free(&self.marks);
	arena_free(&self.arena);
	vec_free(&self.cpus);
	return error;
}
