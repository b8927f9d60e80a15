/*
 * Sums each thread's history up by the places that it sleeps at. A place is a stack outside the
 * kernel and a kind of sleep. Only sleeps that could bring work have one: never those for a mutex,
 * the disk or a page, or to write. It is one pass over the stretches; the rest goes by activities.
 */
#pragma once

#include "analysis/chains/histories.h"

enum place_kind {
	PLACE_NONE,
	PLACE_FUTEX, /* a condition variable, a semaphore, or the like */
	PLACE_READ,
	PLACE_POLL,
	PLACE_ACCEPT,
	PLACE_SIGNAL,
	PLACE_TIMER,  /* also a futex that only ever timed out */
	PLACE_KERNEL, /* of a kernel thread, which sleeps uninterruptibly within a job */
	PLACE_JOIN,   /* for a thread or a child */
};

struct wait_place {
	enum place_kind kind;
	const struct activity *example;
	uint64_t code;	/* the same for every thread that sleeps there */
	uint32_t depth; /* in frames of the program's own */
	uint64_t start, end, time;
	/* Its waits. Those that a thread ended, or something outside, brought it something. */
	size_t count, by_threads, by_outside, timed_out;
	uint64_t first_fed, last_fed; /* when */
	size_t by_rivals;	      /* ended by a thread that waits on that futex too */
	size_t by_siblings;	      /* ended by one that runs the same code */
	struct place_thread *feeder;  /* which ended most, if one ended more than half */
	size_t feeder_lead;
	bool was_found;	    /* the thread was there when the recording began */
	bool is_last;	    /* of the thread's last sleep */
	bool calls_service; /* it reads from a port that servers listen on */
	bool is_idle;	    /* for whoever judges */
};

/* All of one thread's stretches that have one activity. */
struct place_visit {
	const struct activity *activity;
	size_t count;
	uint64_t start, first_end, end, time;
	uint32_t place;	   /* among the thread's, from 1; or 0 */
	bool is_cut_short; /* it is one last sleep, which the process's end woke */
};

struct place_thread {
	const struct thread_history *history; /* NULL if nothing is known of it */
	struct place_thread *parent;	      /* its creator, or else its process's main thread */
	VEC(struct wait_place) places;	      /* in order of first use */
	VEC(struct place_visit) visits;
	const struct kept_stretch *last_sleep; /* or NULL */
	bool is_main;
	bool was_attached; /* it ran its program before the recording began */
	bool outlives;	   /* it did not come to an end of its own */
};

struct wait_places {
	const struct histories *histories;
	struct place_thread *threads; /* as the histories' */
	size_t count, process_count;
	struct intmap pairs;
};

void wait_places_find(struct wait_places *self, const struct histories *histories);
void wait_places_free(struct wait_places *self);

/* Whether `waker` ever ended a sleep of the other's at that place; or, for NULL, at any. */
bool wait_places_has_fed(const struct wait_places *self, const struct place_thread *waker,
			 const struct place_thread *sleeper, const struct wait_place *place);
/* What a sleep in this call could be, where that goes by its name alone. */
enum place_kind place_kind_of_call(const char *syscall);

/* `thread` is declared here and points at each that has a history. */
#define place_thread_each(thread, places)                                                          \
	for (struct place_thread *thread = (places)->threads;                                      \
	     thread < (places)->threads + (places)->count; thread++)                               \
		if (thread->history)
