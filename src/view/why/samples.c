#include "view/why/samples.h"

#include "model/frame_name.h"
#include "view/why/parts.h"

enum {
	MOST_FUNCTIONS = 8
};

struct why_samples samples_of(const struct tally *tally, struct why_marks *marks,
			      struct arena *arena)
{
	struct why_function *items = arena_alloc(arena, MOST_FUNCTIONS * sizeof(*items));
	scoped(outbuf_free) struct outbuf name = { 0 };
	why_part_list parts = { 0 };

	if (!tally)
		return (struct why_samples){ 0 };
	vec_each(each, &tally->entries) {
		const struct profile_entry *entry = *each;
		uint64_t key = hash_pointer(hash_pointer(0, entry->comm), entry->frame->module);

		name.size = 0;
		out_distinct_frame_name(&name, entry->frame);
		key = hash_mix(key, hash_bytes(name.data, name.size));
		vec_push(&parts, (struct why_part){ entry, entry->amount.weight, .key = key });
	}

	struct why_samples samples = { tally->event->name, tally->total.weight, items };
	why_group_list groups = group_divide(group_of(parts.items, parts.count));

	for (; samples.count < MIN(groups.count, MOST_FUNCTIONS); samples.count++) {
		const struct why_group *group = &groups.items[samples.count];

		name.size = 0;
		out_distinct_frame_name(&name, group->items->entry->frame);
		items[samples.count] =
			(struct why_function){ arena_string(arena, name.data, name.size),
					       group->items->entry->comm, group->time,
					       group_mark(*group, marks) };
	}
	vec_free(&groups);
	vec_free(&parts);
	return samples;
}
