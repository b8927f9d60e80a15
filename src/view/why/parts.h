/*
 * An entry of a profile, seen from the thread that its time went to: under wait-chain the last
 * thread of the chain, and otherwise its own. Parts are sorted in place to group them, so no result
 * may depend on their order, which follows addresses.
 */
#pragma once

#include "analysis/profile/profile.h"
#include "view/why/answer.h"

/* One thread's frames of a stack, innermost first. */
struct frame_run {
	const struct frame *const *frames;
	uint32_t count;
};

struct why_part {
	const struct profile_entry *entry;
	uint64_t time;
	enum time_cause cause;
	const struct thread *thread;
	const char *comm, *arguments, *syscall, *waited_on;
	const char *first_waited_on; /* by the first thread of its chain */
	struct frame_run run;
	bool is_handed_over; /* `thread` is not the entry's */
	bool is_hop;	     /* it stands for one of the waits on the way */
	uint64_t key;	     /* what it is being grouped by */
};

typedef VEC(struct why_part) why_part_list;

struct why_group {
	struct why_part *items;
	size_t count;
	uint64_t time;
	uint32_t first_entry; /* the lowest index, which breaks ties */
	unsigned divisions;   /* a bit for each why_division that it came of */
};

typedef VEC(struct why_group) why_group_list;

/* What the tally must keep. */
struct profile_options parts_profile_options(void);
why_part_list parts_of_tally(const struct tally *tally);

struct why_group group_of(struct why_part *parts, size_t count);
/* Divides it by its parts' keys. The heaviest comes first. The caller frees the list. */
why_group_list group_divide(struct why_group group);
void groups_sort(why_group_list *groups);
/* A mark that no entry has yet. It is 0 if `marks` is NULL, or has none left. */
uint32_t marks_take(struct why_marks *marks);
/* Gives the group's entries a mark, and returns that. */
uint32_t group_add_mark(struct why_group group, struct why_marks *marks, uint32_t mark);

static inline uint32_t group_mark(struct why_group group, struct why_marks *marks)
{
	return group_add_mark(group, marks, marks_take(marks));
}

/* The same time, seen from the first thread of its chain. */
struct why_part part_first_wait(const struct why_part *part);
/* The name of the marker that ends a chain short of a cause; or NULL. */
const char *part_dead_end(const struct why_part *part);

static inline bool is_most(uint64_t part, uint64_t whole)
{
	return part > whole / 2;
}
