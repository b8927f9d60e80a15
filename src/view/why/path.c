#include "view/why/path.h"

#include "base/compare.h"
#include "view/why/code.h"

enum {
	MOST_STEPS = 6,
	LEAST_STEPS = 3, /* fewer are plain from the findings */
};

static const double LEAST_STEP_PERCENT = 0.2;

static uint64_t start_of(const struct why_group *step)
{
	uint64_t start = NO_TIME;

	vec_each(part, step)
		start = MIN(start,
			    part->thread->fork_time == NO_TIME ? 0 : part->thread->fork_time);
	return start;
}

/* The path is walked backwards, so of a process's programs the earlier has the later entry. */
static int compare_starts(const void *left, const void *right)
{
	const struct why_group *a = left, *b = right;

	return ORDER(start_of(a), start_of(b)) ?: ORDER(b->first_entry, a->first_entry);
}

static const char *step_name(const struct why_cast *cast, struct why_group step)
{
	if (!cast->hides_arguments)
		return cast_process_name(cast, step.items->arguments);
	vec_each(part, &step)
		part->key = (uintptr_t)part->comm;

	why_group_list comms = group_divide(step);
	const char *heaviest = comms.items->items->comm;

	vec_free(&comms);
	return heaviest;
}

static void add_steps(struct why_path *self, struct why_group path,
		      const struct finding_options *options)
{
	const struct why_cast *cast = options->cast;
	struct why_step *steps = arena_alloc(cast->arena, MOST_STEPS * sizeof(*steps));

	vec_each(part, &path)
		part->key = (uintptr_t)part->arguments;

	why_group_list groups = group_divide(path), longest = { 0 };

	vec_each(group, &groups) {
		if (!group->items->arguments)
			continue;
		self->all_step_count++;
		if (longest.count < MOST_STEPS &&
		    percent_of(group->time, path.time) >= LEAST_STEP_PERCENT)
			vec_push(&longest, *group);
	}
	vec_sort(&longest, compare_starts);
	self->steps = steps;
	for (size_t i = 0; longest.count >= LEAST_STEPS && i < longest.count; i++) {
		struct why_group step = longest.items[i];

		steps[self->step_count++] = (struct why_step){ step_name(cast, step), step.time,
							       group_mark(step, options->marks) };
	}
	vec_free(&groups);
	vec_free(&longest);
}

struct running_beside {
	uint64_t all, on_path;
	int32_t pid;
};

typedef VEC(struct running_beside) running_by_thread;

static bool is_own_running(const struct why_part *part)
{
	return part->cause == CAUSE_CPU && !part->is_handed_over;
}

/* Where wakers are not known, this is the best hint of what the path waited for. */
static void find_chief(struct why_path *self, struct why_group all,
		       const running_by_thread *threads, const struct finding_options *options)
{
	vec_each(part, &all) {
		uint64_t key = hash_pointer(hash_pointer(0, part->comm), part->arguments);

		part->key = is_own_running(part) && !threads->items[part->thread->index].on_path
				    ? hash_mix(key, cast_role(options->cast, part->thread)) | 1
				    : 0;
	}

	why_group_list groups = group_divide(all);

	vec_each(group, &groups) {
		if (group->items->key && is_most(group->time, self->time_beside)) {
			struct why_code code = code_of_group(*group, options->resolver);

			self->chief_beside = cast_actor(options->cast, *group);
			self->chief_time_beside = group->time;
			self->function_beside = code.functions[code.is_inlined && code.count > 1];
		}
	}
	vec_free(&groups);
}

static void add_beside(struct why_path *self, struct why_group path, struct why_group all,
		       const struct finding_options *options)
{
	running_by_thread threads = { 0 };
	VEC(int32_t) pids = { 0 };

	vec_each(part, &all) {
		if (is_own_running(part)) {
			vec_extend(&threads, (size_t)part->thread->index + 1);
			threads.items[part->thread->index].all += part->time;
			threads.items[part->thread->index].pid = part->thread->pid;
		}
	}
	vec_each(part, &path)
		if (part->cause == CAUSE_CPU && part->thread->index < threads.count)
			threads.items[part->thread->index].on_path += part->time;
	vec_each(thread, &threads) {
		if (thread->all > thread->on_path) {
			self->time_beside += thread->all - thread->on_path;
			vec_push(&pids, thread->pid);
		}
	}
	self->threads_beside = pids.count;
	self->processes_beside = vec_sort_distinct(&pids, compare_i32);
	find_chief(self, all, &threads, options);
	vec_free(&threads);
	vec_free(&pids);
}

struct why_path path_of(struct why_group path, struct why_group all,
			const struct finding_options *options)
{
	struct why_path self = { findings_of(path, options) };

	add_steps(&self, path, options);
	add_beside(&self, path, all, options);
	return self;
}
