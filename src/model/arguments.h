/*
 * What each process was started with, over time. A history is a list that only grows at its head,
 * and a forked process shares its parent's. So any thread may ask about a time that the reader has
 * passed, and gets the same answer however far ahead the reader is.
 */
#pragma once

#include "base/arena.h"
#include "base/strpool.h"
#include "format/record.h"
#include "model/thread.h"

/* All zeros is an empty one. */
struct argument_history {
	const struct argument_change *_Atomic latest;
};

/* After an exec, or what may have hidden one. */
void arguments_forget(struct argument_history *history, uint64_t time, struct arena *arena);
/* Passes over a record that holds no arguments. `comm` stands in for those that were missed. */
void arguments_apply(struct argument_history *history, const struct record *record,
		     const char *comm, struct strpool *strings, struct arena *arena);

/* As a shell would take them; interned and unescaped. NULL if the recording does not tell. */
const char *thread_arguments(const struct thread *thread, uint64_t time);

/* Of a time with a length. One that begins at an exec is the new program's, told 1 ns later. */
static inline const char *thread_arguments_during(const struct thread *thread, uint64_t start,
						  uint64_t end)
{
	return thread_arguments(thread, start < end ? start + MIN(end - start, 2) : start);
}

/* After the last batch. */
static inline const char *thread_last_arguments(const struct thread *thread)
{
	return thread_arguments(thread, thread->exit_time);
}
