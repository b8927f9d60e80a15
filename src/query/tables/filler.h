/* What the makers of rows share while one recording is read. One thread at a time. */
#pragma once

#include "model/consumer.h"
#include "query/tables/schema.h"

struct known_thread {
	const struct text *id, *comm;
	const char *interned_comm;
};

struct known_frame {
	uint64_t function_hash, path_hash;    /* 0 until a stack's id needs them */
	const struct text *plain_name, *name; /* the second sets it apart from its namesakes */
};

struct identified_stack {
	const struct stack *stack;
	struct text *id;
};

struct filler {
	struct sql_tables *tables;
	struct session *session;
	const struct text *recording; /* empty if no id is wanted */
	bool lists_stacks; /* the table of stacks or of frames is wanted, so all must be seen */

	struct intmap names; /* texts, by the address of a lasting string */
	VEC(struct known_thread) threads;
	VEC(const struct text *) stacks;
	VEC(struct identified_stack) undescribed;
	VEC(struct known_frame) frames;
	VEC(struct span_rows *) span_rows;
	struct outbuf scratch;
};

static inline struct sql_table *filler_table(const struct filler *filler, size_t index)
{
	return filler->tables->list.items[index];
}

const struct text *filler_add_name(struct filler *filler, const char *name);

/* For a string that lasts as long as the session, or NULL. */
static inline const struct text *filler_name(struct filler *filler, const char *name)
{
	if (!name)
		return NULL;
	return intmap_get(&filler->names, (uintptr_t)name) ?: filler_add_name(filler, name);
}

static inline void row_set_name(struct filler *filler, struct sql_table *table, size_t column,
				const char *name)
{
	if (row_wants(table, column))
		row_set_text(table, column, filler_name(filler, name));
}

/* `column` is a table's source_file, which its line follows. */
static inline bool filler_wants_lines(const struct filler *filler, const struct sql_table *table,
				      size_t column)
{
	return !filler->tables->omits_source_lines &&
	       (row_wants(table, column) || row_wants(table, column + 1));
}

/* Likewise, if they are wanted. Takes NULL. */
static inline void row_set_site(struct filler *filler, struct sql_table *table, size_t column,
				const struct source_site *site)
{
	bool is_known = site && site->file && site->line;

	row_set_name(filler, table, column, is_known ? site->file : NULL);
	row_set_if(table, column + 1, is_known, is_known ? site->line : 0);
}

/* For a number that is -1 if it is unknown. */
static inline void row_set_natural(struct sql_table *table, size_t column, int64_t number)
{
	row_set_if(table, column, number >= 0, (uint64_t)number);
}

static inline void row_set_time(struct sql_table *table, size_t column, uint64_t time)
{
	row_set_if(table, column, time < OFF_CPU_TOTALS_TIME, time);
}

const struct known_thread *filler_add_thread(struct filler *filler, const struct thread *thread,
					     const char *comm);

static inline const struct known_thread *
filler_thread(struct filler *filler, const struct thread *thread, const char *comm)
{
	if (likely(thread->index < filler->threads.count &&
		   filler->threads.items[thread->index].interned_comm == comm))
		return &filler->threads.items[thread->index];
	return filler_add_thread(filler, thread, comm);
}

/* As the table of threads has it. */
const struct text *filler_thread_id(struct filler *filler, const struct thread *thread);

static inline struct known_frame *filler_frame(struct filler *filler, const struct frame *frame)
{
	vec_extend(&filler->frames, (size_t)frame->index + 1);
	return &filler->frames.items[frame->index];
}

void filler_name_frame(struct filler *filler, const struct frame *frame);

/* After the pass, when all namesakes are known. A frame with no function has no names. */
ALWAYS_INLINE const struct known_frame *filler_named_frame(struct filler *filler,
							   const struct frame *frame)
{
	const struct known_frame *known = filler_frame(filler, frame);

	if (unlikely(!known->name) && frame->function)
		filler_name_frame(filler, frame);
	return known;
}

/* Returns the stack's id. */
const struct text *filler_add_stack(struct filler *filler, const struct stack *stack);
/* Makes the rows of stacks and frames. After the pass, when all namesakes are known. */
void filler_describe_stacks(struct filler *filler);

/* Takes NULL. */
static inline const struct text *filler_stack(struct filler *filler, const struct stack *stack)
{
	if (!stack)
		return NULL;
	if (likely(stack->index < filler->stacks.count && filler->stacks.items[stack->index]))
		return filler->stacks.items[stack->index];
	return filler_add_stack(filler, stack);
}

/* Whether the rows of a table must be given their stacks. */
static inline bool filler_wants_stacks(const struct filler *filler, const struct sql_table *table)
{
	return filler->lists_stacks || row_wants(table, MOMENT_STACK);
}

struct moment {
	const struct thread *thread;
	const char *comm;
	const struct stack *stack; /* or NULL */
	uint64_t time;
	int32_t cpu;
};

static inline void row_set_moment(struct filler *filler, struct sql_table *table,
				  struct moment moment)
{
	const struct known_thread *known = filler_thread(filler, moment.thread, moment.comm);

	row_set(table, COLUMN_RECORDING, filler->recording->id);
	row_set(table, MOMENT_THREAD, known->id->id);
	row_set(table, MOMENT_COMM, known->comm->id);
	row_set_text(table, MOMENT_STACK, filler_stack(filler, moment.stack));
	row_set_time(table, MOMENT_TIME, moment.time);
	row_set_natural(table, MOMENT_CPU, moment.cpu);
	row_set_natural(table, MOMENT_PID, moment.thread->pid);
	row_set_natural(table, MOMENT_TID, moment.thread->tid);
}

void filler_free(struct filler *filler);

/* The makers. Each returns NULL if none of its rows are wanted or recorded. */
struct consumer *fill_threads(struct filler *filler);
struct consumer *fill_samples(struct filler *filler);
struct consumer *fill_syscalls(struct filler *filler);
struct consumer *fill_timed_calls(struct filler *filler);
struct consumer *fill_allocations(struct filler *filler);
struct consumer *fill_counters(struct filler *filler);
/* For a table that has a weight. Once the consumers are freed, call span_rows_close(). */
struct consumer *fill_spans(struct filler *filler, struct sql_table *table);
void span_rows_close(struct filler *filler);
