#include "view/why/excess.h"

#include <ctype.h>
#include <math.h>

#include "model/frame_name.h"
#include "view/why/code.h"
#include "view/why/faults.h"
#include "view/why/hops.h"

/* Most of a shorter run may belong to a sample that came after the call. */
#define LEAST_SAMPLED_TIME (2 * NS_PER_MS)

/* Why running time is set apart from the rest of its thread's. */
enum running_kind {
	RUNNING_AS_USUAL,
	RUNNING_IN_FAULT,
	RUNNING_IN_TRACING,
};

struct comparison {
	const struct call_divider *divider;
	const struct finding_options *options;
	struct fault_finder faults;
	bool parts_tracing;
};

static struct time_in_calls times_of(const struct comparison *self, const struct why_part *part)
{
	size_t index = part->entry->index;

	return index < self->divider->times.count ? self->divider->times.items[index]
						  : (struct time_in_calls){ 0 };
}

static void add_times(const struct comparison *self, struct time_in_calls *sum,
		      const struct why_part *part)
{
	struct time_in_calls times = times_of(self, part);

	sum->slow += times.slow;
	sum->typical += times.typical;
	sum->sampled_later += times.sampled_later;
}

static struct time_in_calls times_of_group(const struct comparison *self, struct why_group group)
{
	struct time_in_calls sum = { 0 };

	vec_each(part, &group)
		add_times(self, &sum, part);
	return sum;
}

/* In a call. It is 0 if the typical calls spent more. */
static uint64_t excess_of(const struct comparison *self, struct time_in_calls times)
{
	const struct why_calls *calls = self->divider->result;
	uint64_t slow = times.slow / MAX(calls->slow_count, 1);

	return slow - MIN(slow, times.typical / MAX(calls->count - calls->slow_count, 1));
}

static enum running_kind running_kind_of(struct comparison *self, const struct why_part *part)
{
	if (self->parts_tracing && part_is_recording_cost(part))
		return RUNNING_IN_TRACING;
	return is_running_in_fault(&self->faults, part) ? RUNNING_IN_FAULT : RUNNING_AS_USUAL;
}

/* The threads of a pool often differ by a number. */
static uint64_t hash_without_digits(uint64_t hash, const char *name)
{
	for (; *name; name++)
		hash = isdigit((unsigned char)*name) ? hash : hash_mix(hash, (uint8_t)*name);
	return hash;
}

/* The threads that make the calls are one, whatever their names. */
static uint64_t cause_key(struct comparison *self, const struct why_part *part)
{
	enum running_kind kind = running_kind_of(self, part);
	uint64_t key = hash_mix(0, (1U + part->cause) << 3 | kind << 1 | part->is_handed_over);

	if (kind == RUNNING_IN_TRACING)
		return 0;
	if (part->cause == CAUSE_RUN_QUEUE)
		return key;
	if (part->is_handed_over)
		key = hash_without_digits(key, part->comm);
	if (part->cause != CAUSE_CPU)
		return hash_pointer(hash_mix(key, run_own_key(part->run, 1)), part->syscall);
	return part->is_handed_over ? hash_mix(key, cast_role(self->options->cast, part->thread))
				    : key;
}

static uint64_t time_sampled_inside(struct time_in_calls times)
{
	return times.slow - times.sampled_later;
}

/* Shares `group.time` among the parts, by how much the time in their functions grew. */
static why_part_list parts_that_grew(const struct comparison *self, struct why_group group)
{
	why_part_list grown = { 0 };
	uint64_t sum = 0;

	vec_each(part, &group)
		part->key = hash_mix(hash_mix(1, run_own_key(part->run, UINT_MAX)),
				     run_own_key(part_first_wait(part).run, UINT_MAX));

	why_group_list places = group_divide(group);

	vec_each(place, &places) {
		struct time_in_calls times = times_of_group(self, *place);

		times.slow = time_sampled_inside(times);
		place->time = excess_of(self, times);
		sum += place->time;
	}
	vec_each(place, &places) {
		if (!place->time)
			continue;

		double scale = (double)group.time / (double)sum * (double)place->time /
			       (double)time_sampled_inside(times_of_group(self, *place));

		vec_each(part, place) {
			struct why_part share = *part;

			share.time = (uint64_t)llround(
				scale * (double)time_sampled_inside(times_of(self, part)));
			if (share.time)
				vec_push(&grown, share);
		}
	}
	vec_free(&places);
	return grown;
}

static bool is_under(const struct why_part *part, const char *function)
{
	for (uint32_t i = 0; i < part->run.count; i++)
		if (frame_distinct_name(frame_readable(part->run.frames[i])) == function)
			return true;
	return false;
}

static uint64_t excess_under(const struct comparison *self, struct why_group group,
			     const char *function)
{
	struct time_in_calls sum = { 0 };

	vec_each(part, &group)
		if (is_under(part, function))
			add_times(self, &sum, part);
	return excess_of(self, sum);
}

static void mark_for_calls(struct comparison *self, struct why_group group,
			   struct why_finding *finding)
{
	finding->is_of_waker = group.items->is_handed_over;
	if (running_kind_of(self, group.items) == RUNNING_IN_FAULT) {
		finding->cause = CAUSE_PAGE_FAULT;
		finding->is_in_kernel = true;
	}
}

/* The worst calls need not share a cause, and a mean would hide that of one. */
static void describe_worst(struct comparison *self, struct why_group whole, size_t rank)
{
	struct why_call *call = &self->divider->result->worst[rank];
	why_part_list parts = { 0 };

	vec_each(part, &whole) {
		struct why_part inside = *part;

		inside.time = times_of(self, part).worst[rank];
		if (inside.time)
			vec_push(&parts, inside);
	}

	why_group_list groups = group_divide(group_of(parts.items, parts.count));

	vec_each(group, &groups) {
		if (call->finding_count == ARRAY_SIZE(call->findings) ||
		    (call->finding_count && group->time < (call->end - call->start) / 4))
			break;

		struct why_finding finding = finding_describe(*group, self->options);

		mark_for_calls(self, *group, &finding);
		if (finding.cause == CAUSE_CPU && finding.time < LEAST_SAMPLED_TIME)
			finding.code = (struct why_code){ 0 };
		call->findings[call->finding_count++] = finding;
	}
	vec_free(&groups);
	vec_free(&parts);
}

static struct why_finding describe_growth(struct comparison *self, struct why_group group,
					  const struct intmap *objects)
{
	const struct why_calls *calls = self->divider->result;
	struct time_in_calls times = times_of_group(self, group);
	why_part_list parts = parts_that_grew(self, group);
	bool is_sampled = parts.count;

	/* With no sample inside the slow calls, it is still known whose time it was. */
	for (size_t i = 0; !is_sampled && i < group.count; i++)
		if (group.items[i].time)
			vec_push(&parts, group.items[i]);

	struct why_group grown = group_of(parts.items, parts.count);
	struct why_finding finding = finding_describe(grown, self->options);

	if (is_sampled)
		finding_add_chains(&finding, grown, objects, self->options);
	else
		finding = (struct why_finding){ .cause = finding.cause, .actor = finding.actor };
	mark_for_calls(self, group, &finding);
	finding.time = group.time;
	finding.typical_time = times.slow / calls->slow_count - excess_of(self, times);
	if (finding.code.count && finding.cause == group.items->cause)
		finding.code.time = excess_under(self, group, finding.code.whole_name);
	finding.code.time = MIN(finding.code.time, group.time);
	vec_free(&parts);
	return finding;
}

/* What ran after a call's last sample was page faults as often as what ran before it. */
static void share_unsampled_time(struct comparison *self, why_group_list *groups)
{
	struct why_group *own[RUNNING_IN_TRACING + 1] = { 0 };

	vec_each(group, groups)
		if (group->items->cause == CAUSE_CPU && !group->items->is_handed_over)
			own[running_kind_of(self, group->items)] = group;

	struct why_group *usual = own[RUNNING_AS_USUAL], *faulting = own[RUNNING_IN_FAULT];

	if (!usual || !faulting || !faulting->time)
		return;

	struct time_in_calls times = times_of_group(self, *usual);
	uint64_t faults = time_sampled_inside(times_of_group(self, *faulting));
	double share = percent_of(faults, faults + time_sampled_inside(times)) / 100;
	uint64_t moved = MIN(usual->time, (uint64_t)(share * (double)times.sampled_later) /
						  self->divider->result->slow_count);

	usual->time -= moved;
	faulting->time += moved;
}

void excess_find(const struct call_divider *divider, struct why_group whole,
		 const struct finding_options *options)
{
	struct comparison self = { divider, options };
	struct why_calls *calls = divider->result;
	struct why_findings *findings = &calls->findings;
	struct why_finding *items =
		arena_alloc(options->cast->arena, options->most * sizeof(*items));
	struct intmap objects = objects_of_waits(whole);
	uint64_t excess = calls->slow_mean - MIN(calls->typical_mean, calls->slow_mean), shown = 0;
	struct time_in_calls tracing = { 0 };

	vec_each(part, &whole) {
		part->time = times_of(&self, part).slow;
		if (part_is_recording_cost(part))
			add_times(&self, &tracing, part);
	}
	self.faults = fault_finder_of(whole);
	self.parts_tracing =
		percent_of(excess_of(&self, tracing), excess) >= LEAST_PERCENT_RECORDING;
	vec_each(part, &whole)
		part->key = cause_key(&self, part);
	for (size_t i = 0; i < calls->worst_count; i++)
		describe_worst(&self, whole, i);

	why_group_list groups = group_divide(whole);

	vec_each(group, &groups)
		group->time =
			group->items->key ? excess_of(&self, times_of_group(&self, *group)) : 0;
	share_unsampled_time(&self, &groups);
	groups_sort(&groups);
	*findings = (struct why_findings){
		.recording_cost = self.parts_tracing ? excess_of(&self, tracing) : 0, .items = items
	};
	vec_each(group, &groups) {
		if (findings->count == options->most || !group->time ||
		    (findings->count && percent_of(group->time, excess) < LEAST_FINDING_PERCENT))
			break;
		items[findings->count++] = describe_growth(&self, *group, &objects);
		shown += group->time;
	}
	/* They come to more than the whole if something else shrank. */
	findings->time = MAX(excess, shown + findings->recording_cost);
	findings->rest = findings->time - shown;
	vec_free(&groups);
	intmap_free(&objects);
	fault_finder_free(&self.faults);
}
