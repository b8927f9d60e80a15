#include "rewrite/record/ring_sizes.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
	USUAL_RING = 512 << 10, /* what any user may lock */
	SMALLEST_DEFAULT_RING = USUAL_RING / 2,
	LARGEST_DEFAULT_RING = 16 << 20,
	/* A switch takes 64 KB, and 50,000 a second would fill the one above in 5 ms. */
	LARGEST_UNWOUND_RING = 128 << 20,
	ALL_DEFAULT_RINGS = 256 << 20,
	MEMORY_SHARE = 16, /* the most of a small machine's memory that they take */
	TRACKING_RING = 256 << 10,
	/* The recorder is woken early, which leaves the rest of a ring for its delays. */
	WAKE_SHARE = 4,
	LATEST_WAKE = 1 << 20,
	LATEST_UNWOUND_WAKE = 4 << 20, /* That is 128 samples, and most of it is unfilled room. */
};

static size_t all_default_rings(void)
{
	size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)getpagesize();

	return MIN(ALL_DEFAULT_RINGS, memory / MEMORY_SHARE);
}

/* A trial, which takes no memory, tells whether the limit binds this process. */
static size_t lockable(size_t wanted)
{
	void *trial =
		mmap(NULL, wanted, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
	struct rlimit locked;

	if (trial == MAP_FAILED)
		return getrlimit(RLIMIT_MEMLOCK, &locked) ? 0 : MIN(locked.rlim_cur, wanted);
	munmap(trial, wanted);
	return wanted;
}

/* When to wake is said before the rings are mapped, so it goes by what is sure to be allowed. */
static size_t least_ring_size(const struct event_setup *setup)
{
	if (setup->options->ring_size)
		return setup->options->ring_size;
	if (setup_call_graph(setup, NULL).mode != CALL_GRAPH_UNWIND)
		return USUAL_RING;
	return MAX(USUAL_RING,
		   lockable(all_default_rings()) / 2 / (size_t)sysconf(_SC_NPROCESSORS_ONLN));
}

uint32_t ring_wake_size(const struct event_setup *setup)
{
	bool is_unwound = setup_call_graph(setup, NULL).mode == CALL_GRAPH_UNWIND;

	if (setup->options->no_buffering)
		return 1;
	return (uint32_t)MIN(least_ring_size(setup) / WAKE_SHARE,
			     is_unwound ? LATEST_UNWOUND_WAKE : LATEST_WAKE);
}

/* Tracepoints and copies of stacks fill the usual ring in a millisecond. */
static size_t default_ring_size(const struct recorded_events *events)
{
	size_t size = USUAL_RING, largest = LARGEST_DEFAULT_RING;
	size_t all = all_default_rings();

	vec_each(event, &events->sampling.all)
		if (event->tracepoint && event->call_graph.mode == CALL_GRAPH_UNWIND)
			largest = LARGEST_UNWOUND_RING;
	if (recorded_events_sample(events, PERF_SAMPLE_RAW | PERF_SAMPLE_STACK_USER))
		while (size < largest && 2 * size * events->target.cpus.count <= all)
			size *= 2;
	return size;
}

/* Shrinks the rings whose size the user did not choose until they may all be locked. */
struct error *recorded_rings_map(struct recorded_events *events, size_t chosen)
{
	size_t samples = chosen ?: default_ring_size(events), tracking = TRACKING_RING;

	for (;;) {
		struct error *error = rings_map(&events->tracking_rings, &events->tracking,
						&events->tracked, tracking)
					      ?: rings_map(&events->sample_rings, &events->sampling,
							   &events->target, samples)
					      ?: cpu_paths_map(&events->paths, samples);
		size_t *shrinking =
			chosen || samples <= SMALLEST_DEFAULT_RING ? &tracking : &samples;

		if (!error || (error->code != EPERM && error->code != ENOMEM) ||
		    *shrinking <= (size_t)getpagesize())
			return error;
		error_free(error);
		rings_unmap(&events->tracking_rings);
		rings_unmap(&events->sample_rings);
		rings_unmap(&events->paths.rings);
		*shrinking /= 2;
	}
}
