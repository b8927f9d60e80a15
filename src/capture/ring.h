/* The kernel's ring buffers: one for each CPU of a target, which all of a list's events share. */
#pragma once

#include "capture/events.h"
#include "capture/target.h"

struct ring {
	struct perf_event_mmap_page *control; /* NULL if no event counts on its CPU */
	const uint8_t *data;
	size_t size;
	int cpu;
	VEC(int) fds;	    /* of the events that write here; the list owns them */
	size_t live_fd;	    /* the first of those whose thread has not been seen to exit */
	uint64_t lost_told; /* for the reader: what the ring's LOST records have added up to */
	uint64_t last_time; /* likewise: of its latest sample */
	bool has_filled;    /* likewise: it may have, at some time */
};

typedef VEC(struct ring) ring_list;

/*
 * `size` is a power of two, and at least a page. The error's code is EPERM or ENOMEM if smaller
 * rings might do.
 */
struct error *rings_map(ring_list *rings, const struct event_list *list,
			const struct target *target, size_t size);
void rings_unmap(ring_list *rings);

/* Makes another event on the ring's CPU write to it. */
struct error *ring_share(const struct ring *ring, int fd);

/* What to poll for the ring to be ready; -1 once all its threads have exited. */
int ring_fd(const struct ring *ring);
/* Call it when that descriptor hangs up. */
void ring_next_fd(struct ring *ring);

/* Where the kernel has written up to, and where the oldest record that is not released starts. */
uint64_t ring_head(const struct ring *ring);
uint64_t ring_tail(const struct ring *ring);
/* Whether a record of `size` bytes may have found no room, since the tail was at `tail`. */
bool ring_may_have_filled(const struct ring *ring, uint64_t tail, size_t size);
/*
 * Whole records before `head`, from the oldest that is not released; empty if there are none. They
 * lie in the ring, or, for the one that wraps round its end, in `spare`, of UINT16_MAX bytes.
 * The last may be incomplete, but never the first.
 */
struct bytes ring_peek(const struct ring *ring, uint64_t head, uint8_t *spare);
/* Lets the kernel write over the oldest `size` bytes. */
void ring_release(struct ring *ring, size_t size);

/* The records that the kernel could not write for an event; 0 before Linux 6.0. */
uint64_t handle_lost(const struct live_event *event, const struct event_handle *handle);
/* Their sum over the target's threads, on the CPU of that index. */
uint64_t event_lost_on_cpu(const struct live_event *event, const struct target *target, size_t cpu);
/*
 * For those kernels: what a ring that `has_filled`, and is now idle and empty, has lost since its
 * last LOST record. `event` is one of the ring's. It is 0 if dwell may not run on the ring's CPU.
 */
uint64_t ring_untold_losses(struct ring *ring, const struct live_event *event);
