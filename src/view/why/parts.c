#include "view/why/parts.h"

#include "analysis/chains/chain_spans.h"
#include "analysis/profile/profile_texts.h"
#include "model/arguments.h"

struct profile_options parts_profile_options(void)
{
	struct profile_options options = { .dimensions = KEEP_COMM | KEEP_THREAD | KEEP_STACK,
					   .labels = ALL_LABELS & ~(1U << CHAIN_STATE),
					   .states_idle_time = true };

	vec_push(&options.texts, ARGUMENTS_TEXT);
	return options;
}

/* The frames from `start` up to the next hand-over. */
static struct frame_run stack_run_at(const struct stack *stack, uint32_t start)
{
	uint32_t end = start;

	while (end < stack->depth && !stack->frames[end]->is_hand_over)
		end++;
	return (struct frame_run){ stack->frames + start, end - start };
}

static struct frame_run stack_first_run(const struct stack *stack)
{
	uint32_t start = stack->depth;

	while (start && !stack->frames[start - 1]->is_hand_over)
		start--;
	return stack_run_at(stack, start);
}

static enum time_cause cause_named(const char *name)
{
	for (enum time_cause cause = 0; name && cause < CAUSE_COUNT; cause++)
		if (!strcmp(name, cause_name(cause)))
			return cause;
	return CAUSE_UNKNOWN;
}

static const char *telling_object(const char *object)
{
	return object && strcmp(object, "[epoll]") ? object : NULL;
}

/* A session that hides arguments gives no such label, but they still tell processes apart. */
static const char *waker_arguments(const union label_value *labels)
{
	const struct thread *waker = labels[CHAIN_WAKER_THREAD].thread;

	return labels[CHAIN_WAKER_ARGUMENTS].text
		       ?: labels[CHAIN_WAKER].text == waker->last_comm
			  ? thread_last_arguments(waker)
			  : NULL;
}

static struct why_part part_of(const struct profile_entry *entry, bool has_wakers)
{
	const union label_value *labels = entry->labels;
	enum time_cause cause = cause_named(labels[CHAIN_CAUSE].text);
	const struct thread *waker = has_wakers ? labels[CHAIN_WAKER_THREAD].thread : NULL;

	return (struct why_part){
		.entry = entry,
		.time = entry->amount.weight,
		.cause = cause,
		.thread = waker ?: entry->thread,
		.comm = (waker ? labels[CHAIN_WAKER].text : entry->comm) ?: "[unknown]",
		.arguments = waker ? waker_arguments(labels) : entry->texts[0].text,
		.syscall = labels[CHAIN_SYSCALL].text,
		.waited_on =
			cause == CAUSE_TIMER ? NULL : telling_object(labels[CHAIN_WAITED_ON].text),
		.first_waited_on =
			has_wakers ? telling_object(labels[CHAIN_FIRST_WAITED_ON].text) : NULL,
		.run = stack_run_at(entry->stack, 0),
		.is_handed_over = waker,
	};
}

why_part_list parts_of_tally(const struct tally *tally)
{
	why_part_list parts = { 0 };

	vec_each(entry, &tally->entries)
		if ((*entry)->amount.weight)
			vec_push(&parts, part_of(*entry, tally->weight->label_count > CHAIN_WAKER));
	return parts;
}

struct why_part part_first_wait(const struct why_part *part)
{
	const struct profile_entry *entry = part->entry;

	return (struct why_part){ entry,
				  part->time,
				  .thread = entry->thread,
				  .comm = entry->comm ?: "[unknown]",
				  .arguments = entry->texts[0].text,
				  .waited_on = part->first_waited_on,
				  .run = stack_first_run(entry->stack),
				  .is_hop = true };
}

const char *part_dead_end(const struct why_part *part)
{
	static const char *const names[] = { WAKER_UNOBSERVED_NAME, NOT_WOKEN_NAME, UNOBSERVED_NAME,
					     EXITING_NAME };
	const struct frame *leaf = part->run.count ? part->run.frames[0] : NULL;

	for (size_t i = 0; leaf && !leaf->binary && leaf->function && i < ARRAY_SIZE(names); i++)
		if (!strcmp(leaf->function, names[i]))
			return names[i];
	return NULL;
}

struct why_group group_of(struct why_part *parts, size_t count)
{
	struct why_group group = { parts, count, .first_entry = UINT32_MAX };

	vec_each(part, &group) {
		group.time += part->time;
		group.first_entry = MIN(group.first_entry, (uint32_t)part->entry->index);
	}
	return group;
}

uint32_t marks_take(struct why_marks *marks)
{
	return marks && marks->count < 31 ? 1U << marks->count++ : 0;
}

uint32_t group_add_mark(struct why_group group, struct why_marks *marks, uint32_t mark)
{
	for (size_t i = 0; mark && i < group.count; i++) {
		size_t index = group.items[i].entry->index;

		vec_extend(&marks->by_entry, index + 1);
		marks->by_entry.items[index] |= mark;
	}
	return mark;
}

static int compare_parts(const void *left, const void *right)
{
	const struct why_part *a = left, *b = right;

	return ORDER(a->key, b->key);
}

static int compare_groups(const void *left, const void *right)
{
	const struct why_group *a = left, *b = right;

	return ORDER(b->time, a->time) ?: ORDER(a->first_entry, b->first_entry);
}

void groups_sort(why_group_list *groups)
{
	vec_sort(groups, compare_groups);
}

why_group_list group_divide(struct why_group group)
{
	why_group_list groups = { 0 };

	if (group.count > 1)
		qsort(group.items, group.count, sizeof(*group.items), compare_parts);
	for (size_t start = 0, end = 0; start < group.count; start = end) {
		while (end < group.count && group.items[end].key == group.items[start].key)
			end++;
		vec_push(&groups, group_of(group.items + start, end - start));
	}
	groups_sort(&groups);
	return groups;
}
