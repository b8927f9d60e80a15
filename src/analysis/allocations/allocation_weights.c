/* --weight alloc-bytes and live-bytes: each allocation weighs its size, at the stack that made it.
 */
#include "analysis/allocations/allocations.h"
#include "analysis/weight.h"

enum {
	LABEL_CALL_SITE,
	LABEL_CACHE,
};

static const struct label labels[] = {
	[LABEL_CALL_SITE] = { "call_site", "Call Site", LABEL_TEXT, "the code that asked",
			      .names_function = true },
	[LABEL_CACHE] = { "cache", "Cache", LABEL_TEXT, "the slab cache, if the kernel names it" },
};

struct allocation_weight {
	struct allocation_sink allocations;
	struct session *session;
	struct span_sink *spans;
	bool only_live;
	uint64_t counts[ALLOCATION_FATE_COUNT], bytes[ALLOCATION_FATE_COUNT];
};

static void add_allocation(struct allocation_sink *sink, const struct allocation *allocation,
			   struct resolver *resolver)
{
	struct allocation_weight *self = container_of(sink, struct allocation_weight, allocations);
	const struct filter *filter = self->session->filter;
	enum allocation_fate fate = allocation_fate_within(allocation, filter);

	if (allocation->backs_recorded_objects ||
	    (unlikely(filter) && !filter_admits_time(filter, allocation->time)))
		return;
	self->counts[fate]++;
	self->bytes[fate] += allocation->bytes;
	if (self->only_live ? fate != ALLOCATION_LIVE : fate == ALLOCATION_FAILED)
		return;

	struct span span = {
		.thread = allocation->thread,
		.comm = allocation->comm,
		.frame = allocation_site_frame(allocation->site, resolver),
		.stack = self->allocations.wants_stacks ? allocation->stack : NULL,
		.start = allocation->time,
		.end = allocation->time,
		.weight = allocation->bytes,
		.cpu = allocation->cpu,
		.labels[LABEL_CALL_SITE].text =
			allocation_site_name(allocation->site, resolver, self->session->strings),
		.labels[LABEL_CACHE].text = allocation->cache,
	};

	span_send(self->spans, &span, resolver);
}

static void disclose(const struct allocation_weight *self, enum allocation_fate fate,
		     const char *reason)
{
	if (self->counts[fate])
		report_warning(self->session->reporter,
			       "not counted as live, as %s: %" PRIu64
			       " of the allocations (%" PRIu64 " bytes)",
			       reason, self->counts[fate], self->bytes[fate]);
}

static struct error *disclose_missed_frees(struct allocation_sink *sink)
{
	const struct allocation_weight *self =
		container_of(sink, struct allocation_weight, allocations);

	disclose(self, ALLOCATION_REUSED, "their address was allocated again with no free seen");
	disclose(self, ALLOCATION_UNKNOWN, "their free may have been lost or not recorded");
	if (self->counts[ALLOCATION_LIVE] && allocations_are_partial(self->session->header))
		report_warning(self->session->reporter, PARTIAL_RECORDING_WARNING);
	return NULL;
}

static void free_sink(struct allocation_sink *sink)
{
	free(container_of(sink, struct allocation_weight, allocations));
}

static struct consumer *open_weight(struct session *session, struct span_sink *spans,
				    bool only_live)
{
	struct allocation_weight *self = xcalloc(1, sizeof(*self));

	self->allocations = (struct allocation_sink){
		.wants_stacks = spans->need == NEED_STACK,
		.add = add_allocation,
		.finish = only_live ? disclose_missed_frees : NULL,
		.free = free_sink,
	};
	self->session = session;
	self->spans = spans;
	self->only_live = only_live;
	return allocations_open(session, &self->allocations);
}

static struct consumer *open_allocated(struct session *session, const char *argument,
				       struct span_sink *spans)
{
	return open_weight(session, spans, false);
}

static struct consumer *open_live(struct session *session, const char *argument,
				  struct span_sink *spans)
{
	return open_weight(session, spans, true);
}

static struct error *check_allocated(const struct header *header, const char *argument)
{
	return allocations_check(header);
}

static struct error *check_live(const struct header *header, const char *argument)
{
	TRY(allocations_check(header));
	if (!allocations_have_frees(header))
		return error_new(
			"%s holds the kernel's allocations but not their frees; record both "
			"with 'dwell kmem record -g -- COMMAND'",
			header->name);
	return NULL;
}

static const struct weight alloc_bytes = {
	.name = "alloc-bytes",
	.help = "bytes that the kernel allocated, at the stack that asked",
	.unit = UNIT_BYTES,
	WEIGHT_LABELS(labels),
	.has_own_views = true,
	.check = check_allocated,
	.open = open_allocated,
};
static const struct weight live_bytes = {
	.name = "live-bytes",
	.help = "those of them that were not freed by the end",
	.unit = UNIT_BYTES,
	WEIGHT_LABELS(labels),
	.has_own_views = true,
	.check = check_live,
	.open = open_live,
};
REGISTER(dwell_weights, alloc_bytes);
REGISTER(dwell_weights, live_bytes);
