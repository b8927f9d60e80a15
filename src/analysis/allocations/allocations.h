/*
 * Pairs the kernel's allocations of slab objects and of pages with their frees, and yields each
 * allocation once its fate is known. It keeps only those that are still live. Every
 * allocation is yielded exactly once, or in parts whose bytes add up to it.
 */
#pragma once

#include "model/consumer.h"

enum allocator {
	ALLOCATOR_SLAB,
	ALLOCATOR_PAGE,
	ALLOCATOR_COUNT,
};

enum {
	LARGEST_PAGE_ORDER = 31 /* an event with a larger one is damaged */
};

/* Only ALLOCATION_LIVE may be shown as memory that is still held. */
enum allocation_fate {
	ALLOCATION_FREED,
	ALLOCATION_LIVE,    /* no free was seen by the end, and no sign that one was missed */
	ALLOCATION_REUSED,  /* its free was missed: the address was allocated again, at `end` */
	ALLOCATION_UNKNOWN, /* its free may have been lost, not recorded or not traced */
	ALLOCATION_FAILED,  /* the allocator returned nothing, so `bytes` is 0 */
	ALLOCATION_FATE_COUNT,
};

/* The code that called an allocator. Lives as long as the analysis. */
struct allocation_site {
	uint64_t address;		     /* at run time */
	uint32_t index;			     /* from 0, in order of appearance, for tables */
	uint64_t seen_frees, untraced_frees; /* so far; the second shown by reuse, with no loss */
	/* For the two functions below, which fill in the last two when first asked: */
	const struct maps *kernel_maps;
	const struct frame *frame;
	const char *name;
};

/* These two wait for the kernel's symbols, so a sink that can should leave them to its end. */
const struct frame *allocation_site_frame(struct allocation_site *site, struct resolver *resolver);
/* "alloc_pipe_info+0xd7", or the bare address; interned and unescaped. */
const char *allocation_site_name(struct allocation_site *site, struct resolver *resolver,
				 struct strpool *strings);

/* Valid during the callback. Threads, stacks and interned strings last as long as the session. */
struct allocation {
	enum allocator allocator;
	enum allocation_fate fate;
	const struct thread *thread;
	const char *comm;
	uint64_t time, end;    /* `end` is NO_TIME unless it was FREED or REUSED */
	int32_t cpu, free_cpu; /* `free_cpu` is -1 unless it was FREED */

	uint64_t pointer; /* of pages, the first's frame number (before Linux 4.1, its struct page)
			   */
	uint64_t requested, bytes;
	uint64_t gfp_flags;
	int32_t node;		     /* that was asked for, or -1 */
	uint8_t order, migrate_type; /* of pages; the type in the recorded kernel's numbering */
	bool backs_recorded_objects; /* pages for the slab allocator, whose objects come as well */
	/* A block of pages that is freed in parts comes in parts. Set in all but the first. */
	bool is_remainder;

	struct allocation_site *site; /* never NULL; for pages, the first outside the allocator */
	const char *cache;	      /* interned; NULL unless it or its free named one */
	/* From the site outwards, or the site alone if none was recorded; NULL if not wanted. */
	const struct stack *stack;
};

/* Its fate as the window of --time ends: what is freed only later is live. */
static inline enum allocation_fate allocation_fate_within(const struct allocation *allocation,
							  const struct filter *filter)
{
	if (likely(!filter) || allocation->end == NO_TIME ||
	    !filter_ends_before(filter, allocation->end))
		return allocation->fate;
	return allocation->fate == ALLOCATION_FREED ? ALLOCATION_LIVE : ALLOCATION_UNKNOWN;
}

/* The free of something whose allocation was not seen. */
struct stray_free {
	enum allocator allocator;
	uint64_t time;
	uint64_t bytes; /* 0 for a slab object, whose free does not say */
};

/* A member of a larger struct. Only `add` is required. It is not filtered. */
struct allocation_sink {
	bool wants_stacks;
	/* What it can do without, which saves time: */
	bool ignores[ALLOCATOR_COUNT], ignores_caches, names_no_sites;

	/*
	 * One at a time, in the same order for any number of jobs: as they end, and then those that
	 * never did, by time. `resolver` is the caller's.
	 */
	void (*add)(struct allocation_sink *self, const struct allocation *allocation,
		    struct resolver *resolver);
	void (*add_stray_free)(struct allocation_sink *self, const struct stray_free *stray);
	/* After the last allocation. */
	struct error *(*finish)(struct allocation_sink *self);
	/* With the consumer. */
	void (*free)(struct allocation_sink *self);

	struct allocation_sink *next; /* the analysis's own */
};

/* NULL if the recording holds allocations; else an error with the command to record them. */
struct error *allocations_check(const struct header *header);
bool allocations_are_recorded(const struct header *header, enum allocator allocator);
/* Whether the frees of any of them were recorded too. */
bool allocations_have_frees(const struct header *header);
/* Whether only some tasks or CPUs were recorded, so that others may have freed what is LIVE. */
bool allocations_are_partial(const struct header *header);
#define PARTIAL_RECORDING_WARNING                                                                  \
	"what is shown as live may have been freed: only some tasks or CPUs were recorded, which " \
	"misses the frees at a process's exit and those of other tasks; 'dwell kmem record' "      \
	"without --per-process sees them"
/* Once allocations_check() has passed. The consumer is shared: see analysis/shared.h. */
struct consumer *allocations_open(struct session *session, struct allocation_sink *sink);
