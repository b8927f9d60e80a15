#include "view/why/findings.h"

#include "base/text.h"
#include "view/why/code.h"
#include "view/why/hops.h"

enum {
	LEAST_PERCENT_APART = 10, /* of the whole, for a piece to be set apart from its like */
};

struct grouping {
	const struct finding_options *options;
	uint64_t whole;
	uint64_t unqueued; /* of the whole: a busy machine must not make a step look short */
	why_group_list groups;
};

static uint64_t key_of(const struct grouping *self, const struct why_part *part,
		       enum why_division by)
{
	/* Which thread went without a CPU says nothing of why. */
	if (part->cause == CAUSE_RUN_QUEUE)
		return 0;
	switch (by) {
	case BY_CAUSE_AND_NAME:
		return hash_pointer(part->cause, part->comm);
	case BY_ARGUMENTS:
		/* The processes of a server may each describe themselves there. */
		return self->options->has_chains && part->cause != CAUSE_CPU
			       ? 0
			       : (uintptr_t)part->arguments;
	case BY_ROLE:
		return part->cause == CAUSE_CPU ? cast_role(self->options->cast, part->thread) : 0;
	case BY_WAITING_FUNCTION:
		/* An interpreter's start and end are not the script's time. */
		return part->cause == CAUSE_CPU ? run_rank(part->run) == RANK_PROGRAM
						: run_own_key(part->run, 1);
	case BY_CALLER:
		return part->cause == CAUSE_CPU ? 0 : run_own_key(part->run, 2);
	case BY_SYSCALL:
		return (uintptr_t)part->syscall;
	case BY_WAITED_ON:
		return (uintptr_t)part->waited_on;
	default:
		return part->thread->index;
	}
}

static bool stands_out(const struct grouping *self, struct why_group piece, struct why_group group,
		       size_t piece_count, enum why_division by)
{
	double share = percent_of(piece.time, group.time) / 100;

	if (by == BY_CAUSE_AND_NAME)
		return true;
	/* One call that is slow from two callers, or on two files, is still one cause. */
	if (by == BY_CALLER || by == BY_WAITED_ON)
		return share >= 2.0 / 3;
	if (by == BY_THREAD)
		return 100 * share >= NEARLY_ALL_PERCENT;
	if (by != BY_ARGUMENTS)
		return percent_of(piece.time, self->whole) >= LEAST_FINDING_PERCENT;
	return percent_of(piece.time, self->unqueued) >= LEAST_PERCENT_APART &&
	       (share > 0.4 || share * (double)piece_count >= 2);
}

/* It recurses once for each division. */
static void divide(struct grouping *self, struct why_group group, enum why_division by)
{
	if (by == DIVISION_COUNT || percent_of(group.time, self->whole) < LEAST_FINDING_PERCENT) {
		vec_push(&self->groups, group);
		return;
	}
	vec_each(part, &group)
		part->key = key_of(self, part, by);

	why_group_list pieces = group_divide(group);
	uint64_t rank = 0;

	/* Those that do not stand out stay together. */
	vec_each(piece, &pieces) {
		uint64_t key = stands_out(self, *piece, group, pieces.count, by) ? ++rank : 0;

		vec_each(part, piece)
			part->key = key;
	}
	vec_free(&pieces);
	pieces = group_divide(group);
	vec_each(piece, &pieces) {
		piece->divisions = group.divisions | (pieces.count > 1 ? 1U << by : 0);
		divide(self, *piece, by + 1);
	}
	vec_free(&pieces);
}

static const char *dead_end_of(struct why_group group)
{
	vec_each(part, &group)
		part->key = (uintptr_t)part_dead_end(part);

	why_group_list pieces = group_divide(group);
	const char *name =
		is_most(pieces.items->time, group.time) ? part_dead_end(pieces.items->items) : NULL;

	vec_free(&pieces);
	return name;
}

static void find_chief(struct why_finding *finding, struct why_group group,
		       const struct why_cast *cast)
{
	vec_each(part, &group)
		part->key = part->thread->index;

	why_group_list threads = group_divide(group);

	if (is_most(threads.items->time, group.time)) {
		finding->chief = cast_actor(cast, *threads.items);
		finding->chief_time = threads.items->time;
	}
	vec_free(&threads);
}

struct why_finding finding_describe(struct why_group group, const struct finding_options *options)
{
	struct why_finding finding = { group.time, .cause = group.items->cause,
				       cast_actor(options->cast, group),
				       .syscall = group.items->syscall };
	struct intmap objects = { 0 };
	uint64_t in_kernel = 0;
	bool has_one_object = true;

	vec_each(part, &group) {
		if (part->syscall != finding.syscall)
			finding.syscall = NULL;
		if (part->waited_on)
			intmap_put(&objects, (uintptr_t)part->waited_on, part);
		finding.waiters_time += part->is_handed_over ? part->time : 0;
		has_one_object &= part->waited_on == group.items->waited_on;
		if (part->cause == CAUSE_CPU && part->run.count &&
		    part->run.frames[0]->level == 'k')
			in_kernel += part->time;
	}
	finding.waited_on = has_one_object ? group.items->waited_on : NULL;
	finding.waited_on_count = objects.count;
	finding.is_in_kernel = is_most(in_kernel, group.time);
	intmap_free(&objects);
	if (finding.cause == CAUSE_RUN_QUEUE)
		find_chief(&finding, group, options->cast);
	finding.dead_end = dead_end_of(group);
	finding.code = code_of_group(group, options->resolver);
	return finding;
}

bool part_is_recording_cost(const struct why_part *part)
{
	for (uint32_t i = 0; part->cause == CAUSE_CPU && i < part->run.count; i++) {
		const struct frame *frame = part->run.frames[i];

		if (frame->level == 'k' && frame->function &&
		    (starts_with(frame->function, "perf_trace_") ||
		     starts_with(frame->function, "perf_syscall_")))
			return true;
	}
	return false;
}

/* What the program would have spent unwatched, or all of it where that is nearly the same. */
static struct why_group without_recording_cost(struct why_group whole)
{
	struct why_group own = { 0 };

	vec_each(part, &whole)
		part->key = part_is_recording_cost(part);

	why_group_list groups = group_divide(whole);

	vec_each(group, &groups)
		if (!group->items->key)
			own = *group;
	vec_free(&groups);
	return percent_of(whole.time - own.time, whole.time) >= LEAST_PERCENT_RECORDING ? own
											: whole;
}

struct why_findings findings_of(struct why_group whole, const struct finding_options *options)
{
	struct grouping self = { options, whole.time };
	struct why_finding *items =
		arena_alloc(options->cast->arena, options->most * sizeof(*items));
	struct why_group own = without_recording_cost(whole);
	struct why_findings findings = { whole.time, whole.time, whole.time - own.time, items };
	struct intmap objects =
		options->has_chains ? objects_of_waits(whole) : (struct intmap){ 0 };

	vec_each(part, &own)
		self.unqueued += part->cause == CAUSE_RUN_QUEUE ? 0 : part->time;
	if (own.count)
		divide(&self, own, BY_CAUSE_AND_NAME);
	groups_sort(&self.groups);
	findings.rest_mark = marks_take(options->marks);
	findings.recording_cost_mark = marks_take(options->marks);
	vec_each(part, &whole)
		if (findings.recording_cost && part_is_recording_cost(part))
			group_add_mark(group_of(part, 1), options->marks,
				       findings.recording_cost_mark);
	vec_each(group, &self.groups) {
		if (findings.count == options->most ||
		    (findings.count &&
		     percent_of(group->time, whole.time) < LEAST_FINDING_PERCENT)) {
			group_add_mark(*group, options->marks, findings.rest_mark);
			continue;
		}

		struct why_finding *finding = &items[findings.count++];

		*finding = finding_describe(*group, options);
		finding->mark = group_mark(*group, options->marks);
		if (options->has_chains)
			finding_add_chains(finding, *group, &objects, options);
		findings.divisions |= group->divisions;
		findings.rest -= group->time;
	}
	intmap_free(&objects);
	vec_free(&self.groups);
	return findings;
}
