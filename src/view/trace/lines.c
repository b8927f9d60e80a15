#include "view/trace/lines.h"

#include <stdio.h>

#include "analysis/profile/profile.h"
#include "analysis/syscalls/syscall_events.h"
#include "model/frame_texts.h"
#include "view/trace/arguments.h"

enum {
	TIME_WIDTH = 10,
	DURATION_WIDTH = 6,
	RESULT_COLUMN = 70, /* from the call's name */
	STACK_INDENT = 39,
	EVENT_WIDTH = 22,
};

/* What is worked out once for a thread, and again if it is renamed. */
struct thread_label {
	const char *comm;
	struct outbuf text; /* "comm/tid " */
};

struct typed_plan {
	const struct syscall_type *type;
	struct outbuf name; /* "read(" */
	struct call_plan plan;
};

/* A tracepoint's fields are printed by its format, or else as the arguments of a call. */
struct tracepoint_plan {
	struct tp_printer *fields;
	struct syscall_event entry;
	struct syscall_type type;
	struct call_plan arguments;
};

struct line_printer {
	enum arch arch;
	struct line_options options;
	VEC(struct thread_label) threads;
	VEC(struct typed_plan *) plans[2]; /* by is_32_bit and type */
	struct frame_texts frames;
	VEC(struct outbuf) results; /* as text, by errno */
	VEC(struct tracepoint_plan *) events;
	uint64_t millisecond;	/* that `time` shows */
	struct short_text time; /* as far as the point */
};

struct line_printer *line_printer_new(const struct line_options *options,
				      const struct header *header)
{
	struct line_printer *printer = xcalloc(1, sizeof(*printer));

	printer->arch = header->arch;
	printer->options = *options;
	vec_extend(&printer->events, header->events.count);
	return printer;
}

void line_printer_free(struct line_printer *printer)
{
	vec_each(thread, &printer->threads)
		outbuf_free(&thread->text);
	for (size_t i = 0; i < ARRAY_SIZE(printer->plans); i++) {
		vec_each(plan, &printer->plans[i]) {
			if (*plan)
				outbuf_free(&(*plan)->name);
			free(*plan);
		}
		vec_free(&printer->plans[i]);
	}
	vec_each(text, &printer->results)
		outbuf_free(text);
	vec_each(event, &printer->events) {
		if (*event)
			tp_printer_free((*event)->fields);
		free(*event);
	}
	vec_free(&printer->threads);
	frame_texts_free(&printer->frames);
	vec_free(&printer->results);
	vec_free(&printer->events);
	free(printer);
}

/* What "%*.3f" prints as far as the point. */
ALWAYS_INLINE char *put_whole(char *to, uint64_t whole, unsigned width)
{
	unsigned spaces = width - 5;

	for (uint64_t limit = 10; spaces && whole >= limit; limit *= 10)
		spaces--;
	memcpy(to, "        ", 8);
	to = put_unsigned(to + spaces, whole);
	*to = '.';
	return to + 1;
}

static inline uint64_t nearest_microsecond(uint64_t nanoseconds)
{
	return nanoseconds / NS_PER_US + (nanoseconds % NS_PER_US > NS_PER_US / 2);
}

/* Which way a half goes depends on the nearest double. */
static inline bool is_halfway(uint64_t nanoseconds)
{
	return nanoseconds % NS_PER_US == NS_PER_US / 2;
}

/* As "%*.3f" prints milliseconds. */
ALWAYS_INLINE char *put_milliseconds(char *to, uint64_t nanoseconds, unsigned width)
{
	if (unlikely(is_halfway(nanoseconds)))
		return to + sprintf(to, "%*.3f", (int)width, (double)nanoseconds / NS_PER_MS);

	uint64_t micro = nearest_microsecond(nanoseconds);

	return put_triple(put_whole(to, micro / 1000, width), (uint32_t)(micro % 1000));
}

#define PUT_LITERAL(to, text) ((char *)mempcpy(to, text, sizeof(text) - 1))

static NEVER_INLINE char *put_new_time(struct line_printer *printer, char *to, uint64_t time)
{
	char *end = put_milliseconds(to, time, TIME_WIDTH);

	if (!is_halfway(time)) {
		printer->millisecond = nearest_microsecond(time) / 1000;
		printer->time = short_text_of(to, (size_t)(end - to) - strlen("000"));
	}
	return end;
}

ALWAYS_INLINE char *put_time(struct line_printer *printer, char *to, uint64_t time,
			     uint64_t first_time)
{
	if (!printer->options.absolute_times)
		time -= MIN(time, first_time);

	uint64_t micro = nearest_microsecond(time) - printer->millisecond * 1000;

	if (unlikely(micro >= 1000 || is_halfway(time) || !printer->time.length))
		return put_new_time(printer, to, time);
	return put_triple(put_short_text(to, &printer->time), (uint32_t)micro);
}

/* The text was given COPY_BLOCK of slack. */
static inline void out_cached(struct outbuf *out, const struct outbuf *text)
{
	out_blocks(out, text->data, text->size);
}

static NEVER_INLINE void label_thread(const struct line_printer *printer,
				      struct thread_label *label, const struct thread *thread,
				      const char *comm)
{
	label->comm = comm;
	label->text.size = 0;
	if (!printer->options.no_comms) {
		out_name(&label->text, comm);
		out_char(&label->text, '/');
	}
	out_printf(&label->text, "%" PRId32 " ", thread->tid);
	out_reserve(&label->text, COPY_BLOCK);
}

ALWAYS_INLINE void out_thread(struct line_printer *printer, const struct thread *thread,
			      const char *comm, struct outbuf *out)
{
	vec_extend(&printer->threads, (size_t)thread->index + 1);

	struct thread_label *label = &printer->threads.items[thread->index];

	if (unlikely(label->comm != comm))
		label_thread(printer, label, thread, comm);
	out_cached(out, &label->text);
}

static inline struct typed_plan *plan_of(struct line_printer *printer,
					 const struct syscall_type *type)
{
	typeof(printer->plans[0]) *plans = &printer->plans[type->table->is_32_bit];

	vec_extend(plans, (size_t)type->index + 1);

	struct typed_plan **slot = &plans->items[type->index];

	if (unlikely(!*slot)) {
		*slot = xcalloc(1, sizeof(**slot));
		out_printf(&(*slot)->name, "%s(", type->name);
		out_reserve(&(*slot)->name, COPY_BLOCK);
	}
	if (unlikely((*slot)->type != type)) {
		(*slot)->type = type;
		call_plan_compile(&(*slot)->plan, type);
	}
	return *slot;
}

static void spell_frame(struct outbuf *out, const struct frame *frame)
{
	out_repeat(out, ' ', STACK_INDENT);
	if (frame->function)
		out_name(out, frame->function);
	else
		out_printf(out, "[0x%" PRIx64 "]", frame->address);
	out_text(out, " (");
	out_name(out, frame->is_inlined ? "inlined" : frame->path);
	out_text(out, ")\n");
}

static void out_stack(struct line_printer *printer, const struct stack *stack, struct outbuf *out)
{
	uint32_t depth = MIN(stack->depth, printer->options.max_stack ?: UINT32_MAX);

	for (uint32_t i = 0; i < depth; i++)
		out_frame_text(out, &printer->frames, stack->frames[i], spell_frame);
	/* Whoever set --max-stack knows why the frames stop there. */
	if (stack->end != STACK_WHOLE && depth != printer->options.max_stack) {
		out_repeat(out, ' ', STACK_INDENT);
		out_text(out, CUT_STACK_NAME "\n");
	}
}

static NEVER_INLINE char *put_cpu(char *to, int32_t cpu)
{
	return cpu < 0 ? PUT_LITERAL(to, " [  ?]") : to + sprintf(to, " [%03" PRId32 "]", cpu);
}

static inline void out_times(struct line_printer *printer, const struct syscall_call *call,
			     uint64_t first_time, struct outbuf *out)
{
	char *to = out_reserve(out, 5 * NUMBER_ROOM);

	if (call->outcome == SYSCALL_NO_ENTRY)
		to = PUT_LITERAL(to, "         ?");
	else
		to = put_time(printer, to, call->start, first_time);
	if (unlikely(printer->options.shows_cpus))
		to = put_cpu(to, call->cpu);
	if (call->outcome == SYSCALL_PAIRED) {
		to = put_milliseconds(PUT_LITERAL(to, " ("), call->end - call->start,
				      DURATION_WIDTH);
		to = PUT_LITERAL(to, " ms): ");
	} else {
		to = PUT_LITERAL(to, " (         ): ");
	}
	out_commit(out, to);
}

static inline void out_ending(struct line_printer *printer, const struct syscall_call *call,
			      struct outbuf *out)
{
	if (likely(syscall_has_result(call)) && !call->error) {
		out_text(out, "= ");
		out_result(out, call);
	} else if (call->error) {
		vec_extend(&printer->results, (size_t)call->error + 1);

		struct outbuf *text = &printer->results.items[call->error];

		if (unlikely(!text->size)) {
			out_text(text, "= ");
			out_result(text, call);
			out_reserve(text, COPY_BLOCK);
		}
		out_cached(out, text);
	} else if (call->outcome == SYSCALL_BLOCKED) {
		out_text(out, "... blocked when tracing began");
	} else if (call->outcome == SYSCALL_STILL_OPEN) {
		out_text(out, "... still open after ");
		out_commit(out, put_milliseconds(out_reserve(out, 2 * NUMBER_ROOM),
						 call->end - call->start, 5));
		out_text(out, " ms");
	} else {
		out_text(out, call->outcome == SYSCALL_NO_EXIT ? "... exit not recorded" : "= ?");
	}
	out_char(out, '\n');
}

void print_call(struct line_printer *printer, const struct syscall_call *call, uint64_t first_time,
		struct outbuf *out)
{
	struct typed_plan *plan = plan_of(printer, call->type);

	out_times(printer, call, first_time, out);
	out_thread(printer, call->thread, call->exit_comm, out);

	size_t start = out->size;

	if (unlikely(call->outcome == SYSCALL_NO_ENTRY)) {
		out_text(out, " ... [continued]: ");
		out_cached(out, &plan->name);
		out_char(out, ')');
	} else {
		out_cached(out, &plan->name);
		out_arguments(out, &plan->plan, call);
	}

	char *to = out_reserve(out, RESULT_COLUMN + 1);

	*to = ')';
	memset(to + 1, ' ', RESULT_COLUMN);
	out->size = MAX(out->size + 2, start + RESULT_COLUMN);
	out_ending(printer, call, out);
	if (call->stack)
		out_stack(printer, call->stack, out);
}

static struct tracepoint_plan *plan_tracepoint(const struct line_printer *printer,
					       const struct tp_format *format)
{
	struct tracepoint_plan *plan = xcalloc(1, sizeof(*plan));
	struct syscall_type *type = &plan->type;

	plan->entry = syscall_event_from_format(format);
	if (plan->entry.side == SYSCALL_ENTRY && plan->entry.source == SOURCE_NAMED &&
	    printer->arch != ARCH_UNKNOWN && !printer->options.prints_formats) {
		type->name = plan->entry.name;
		type->table = arch_syscalls(printer->arch, false);
		type->number = syscall_number(type->table, type->name);
		type->signature = syscall_by_number(type->table, type->number);
	}
	if (type->signature && type->signature->argument_count == plan->entry.argument_count)
		call_plan_compile(&plan->arguments, type);
	else
		plan->fields = tp_printer_compile(format);
	return plan;
}

static void out_tracepoint(struct line_printer *printer, const struct sample *sample,
			   struct resolver *resolver, struct outbuf *out)
{
	const struct record *record = &sample->record;
	struct tracepoint_plan **slot = &printer->events.items[record->event->index];
	struct tracepoint_plan *plan = *slot =
		*slot ?: plan_tracepoint(printer, record->event->format);

	out_name(out, record->event->name);
	out_char(out, '(');
	if (plan->fields) {
		tp_print(plan->fields, record->raw, resolver_kernel_symbols(resolver, sample), out);
	} else {
		struct syscall_call call = { .type = &plan->type, .thread = sample->thread };

		syscall_event_arguments(&plan->entry, record->raw, call.arguments);
		for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
			if (plan->entry.strings[i])
				call.strings[i] =
					tp_field_string(plan->entry.strings[i], record->raw);
		out_arguments(out, &plan->arguments, &call);
	}
	out_text(out, ")\n");
}

/* "minfault [main+0x1c] => /usr/bin/true@0x4010 (d.)"; the address is bare if it is in no map. */
static void out_fault(const struct sample *sample, struct resolver *resolver, struct outbuf *out)
{
	const struct record *record = &sample->record;
	const struct frame *code = resolver_ip(resolver, sample).frame;
	const struct map *data = maps_find(sample->user_maps, record->addr);

	out_text(out, event_is_software(record->event, PERF_COUNT_SW_PAGE_FAULTS_MAJ)
			      ? "majfault ["
			      : "minfault [");
	if (code->symbol) {
		out_name(out, code->function);
		out_printf(out, "+0x%" PRIx64, code->address - code->symbol->start);
	} else {
		out_printf(out, "0x%" PRIx64, code->address);
	}
	out_text(out, "] => ");
	if (data) {
		out_name(out, data->binary->identity.path);
		out_char(out, '@');
	}
	if (event_has(record->event, PERF_SAMPLE_ADDR))
		out_printf(out, "0x%" PRIx64,
			   data ? map_address(data, record->addr) : record->addr);
	else
		out_char(out, '?');
	out_printf(out, " (%c%c)\n", data ? 'd' : '?', code->level);
}

void print_event(struct line_printer *printer, const struct sample *sample, uint64_t first_time,
		 struct resolver *resolver, struct outbuf *out)
{
	const struct event *event = sample->record.event;
	char *to = put_time(printer, out_reserve(out, 3 * NUMBER_ROOM), sample->record.time,
			    first_time);

	out_commit(out, printer->options.shows_cpus ? put_cpu(to, sample->record.cpu) : to);
	out_text(out, event->format && printer->options.has_no_lengths ? " " : " (         ): ");
	out_thread(printer, sample->thread, sample->comm, out);
	if (event->format)
		out_tracepoint(printer, sample, resolver, out);
	else
		out_fault(sample, resolver, out);
	if (sample->stack && event_has_stacks(event))
		out_stack(printer, sample->stack, out);
}

void print_sample_origin(const struct sample *sample, struct outbuf *out)
{
	const struct record *record = &sample->record;
	size_t start = out->size;

	out_name(out, record->event->name);
	out_pad(out, start, EVENT_WIDTH);
	out_printf(out, " %10.3f ", (double)record->time / NS_PER_MS);
	out_name(out, sample->comm);
	out_printf(out, " %" PRId32 "/%" PRId32 " [%" PRId32 "]\n", record->pid, record->tid,
		   record->cpu);
}
