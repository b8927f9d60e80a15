#include "view/why/hops.h"

#include "view/why/code.h"

enum {

	TELLING_DEPTH = 5,	  /* waits that agree in this many own functions are one */
	LEAST_CHAIN_PERCENT = 10, /* of its finding */
};

/* Stands for the object of waits that have several. */
static const char various[] = "";

/* A thread's wait within a chain. */
struct stack_hop {
	struct frame_run run;
	const char *marker; /* the hand-over to it; NULL for the first */
	uint64_t key;
};

typedef VEC(struct stack_hop) stack_hops;

static uint64_t hash_run(struct frame_run run)
{
	uint64_t hash = 0;

	for (uint32_t i = 0; i < run.count; i++)
		if (run.frames[i]->binary)
			hash = hash_pointer(hash, run.frames[i]);
	return hash;
}

struct intmap objects_of_waits(struct why_group whole)
{
	struct intmap objects = { 0 };

	vec_each(part, &whole) {
		const char *object = part->first_waited_on;

		if (!part->is_handed_over || !object)
			continue;

		uint64_t key = hash_run(part_first_wait(part).run);
		const char *known = intmap_get(&objects, key);

		intmap_put(&objects, key, (void *)(!known || known == object ? object : various));
	}
	return objects;
}

/* From "[woken by NAME]". */
static struct bytes name_in_marker(const char *marker)
{
	const char *by = strstr(marker, " by ");
	const char *name = by ? by + strlen(" by ") : "?]";

	return (struct bytes){ (const uint8_t *)name, strlen(name) - 1 };
}

static bool has_hop(const stack_hops *hops, uint64_t key)
{
	vec_each(hop, hops)
		if (hop->key == key)
			return true;
	return false;
}

/* The waits of a part's chain from the first on, each once. Returns whether any came again. */
static bool list_hops(const struct why_part *part, stack_hops *hops)
{
	const struct stack *stack = part->entry->stack;
	const char *marker = NULL;
	bool has_queue = false;

	hops->count = 0;
	for (uint32_t end = stack->depth, at = end; at--;) {
		if (!stack->frames[at]->is_hand_over)
			continue;

		struct frame_run run = { stack->frames + at + 1, end - at - 1 };
		const char *comm = part->entry->comm ?: "";
		struct bytes name = marker ? name_in_marker(marker)
					   : (struct bytes){ (const uint8_t *)comm, strlen(comm) };
		uint64_t key =
			hash_mix(hash_bytes(name.data, name.size), run_own_key(run, TELLING_DEPTH));

		/* A birth, and the frame for hand-overs that are left out, have no wait to show. */
		if (has_hop(hops, key))
			has_queue = true;
		else if (run.count || !marker)
			vec_push(hops, (struct stack_hop){ run, marker, key });
		marker = stack->frames[at]->function;
		end = at;
	}
	return has_queue;
}

/* The parts whose chains start with one wait, and the hops that most of them go on through. */
struct chain_candidate {
	struct why_group group;
	stack_hops hops;
	bool has_queue;
};

static struct chain_candidate candidate_of(struct why_group group)
{
	struct chain_candidate candidate = { group };
	uint64_t queued = 0;

	vec_each(part, &group) {
		queued += list_hops(part, &candidate.hops) ? part->time : 0;
		part->key = 0;
		vec_each(hop, &candidate.hops)
			part->key = hash_mix(part->key, hop->key);
	}

	why_group_list ways = group_divide(group);
	const struct why_part *heaviest = ways.items->items;

	vec_each(part, ways.items)
		if ((ORDER(part->time, heaviest->time)
			     ?: ORDER(heaviest->entry->index, part->entry->index)) > 0)
			heaviest = part;
	list_hops(heaviest, &candidate.hops);
	candidate.has_queue = queued > group.time / 4;
	vec_free(&ways);
	return candidate;
}

static struct why_hop first_hop(struct why_group group, const struct finding_options *options)
{
	autofree struct why_part *waits = xmemdup(group.items, group.count * sizeof(*waits));
	struct why_hop hop = { .waited_on = waits->first_waited_on };

	group.items = waits;
	vec_each(wait, &group) {
		*wait = part_first_wait(wait);
		if (wait->waited_on != hop.waited_on)
			hop.waited_on = NULL;
	}
	hop.actor = cast_actor(options->cast, group);
	hop.code = code_of_group(group, options->resolver);
	return hop;
}

static struct why_hop later_hop(const struct stack_hop *hop, const struct profile_entry *entry,
				const struct intmap *objects, const struct finding_options *options)
{
	struct why_part wait = { entry, 1, .run = hop->run, .is_hop = true };
	struct bytes name = name_in_marker(hop->marker);
	const char *object = intmap_get(objects, hash_run(hop->run));
	char *comm = arena_string(options->cast->arena, (const char *)name.data, name.size);

	return (struct why_hop){ { cast_role_name(options->cast, comm, run_root(hop->run)) ?: comm,
				   comm },
				 object == various ? NULL : object,
				 code_of_group(group_of(&wait, 1), options->resolver) };
}

static struct why_chain chain_of(const struct chain_candidate *candidate,
				 const struct intmap *objects,
				 const struct finding_options *options)
{
	size_t count = candidate->hops.count;
	struct why_hop *hops = arena_alloc(options->cast->arena, count * sizeof(*hops));

	hops[0] = first_hop(candidate->group, options);
	for (size_t i = 1; i < count; i++)
		hops[i] = later_hop(&candidate->hops.items[i], candidate->group.items->entry,
				    objects, options);
	return (struct why_chain){ candidate->group.time, hops, count, candidate->has_queue,
				   group_mark(candidate->group, options->marks) };
}

typedef VEC(struct chain_candidate) chain_candidates;

/* Whether a longer chain of a like weight passes through its first wait, and so tells it all. */
static bool is_within_another(const struct chain_candidate *inner, const chain_candidates *all)
{
	vec_each(outer, all)
		if (outer->hops.count > inner->hops.count &&
		    outer->group.time >= inner->group.time / 2 &&
		    has_hop(&outer->hops, inner->hops.items->key))
			return true;
	return false;
}

void finding_add_chains(struct why_finding *finding, struct why_group group,
			const struct intmap *objects, const struct finding_options *options)
{
	struct why_chain *chains = arena_alloc(options->cast->arena, MOST_CHAINS * sizeof(*chains));
	chain_candidates candidates = { 0 };
	stack_hops hops = { 0 };

	vec_each(part, &group) {
		list_hops(part, &hops);
		part->key = hops.count ? hops.items->key : 0;
	}
	vec_free(&hops);

	why_group_list starts = group_divide(group);

	vec_each(start, &starts)
		if (start->items->key && percent_of(start->time, group.time) >= LEAST_CHAIN_PERCENT)
			vec_push(&candidates, candidate_of(*start));
	finding->chains = chains;
	vec_each(candidate, &candidates)
		if (finding->chain_count < MOST_CHAINS &&
		    !is_within_another(candidate, &candidates))
			chains[finding->chain_count++] = chain_of(candidate, objects, options);
	vec_each(candidate, &candidates)
		vec_free(&candidate->hops);
	vec_free(&candidates);
	vec_free(&starts);
}

struct why_contention contention_of(struct why_group whole, const struct finding_options *options)
{
	struct why_contention contention = { 0 };

	vec_each(part, &whole)
		part->key = part->is_handed_over;

	why_group_list groups = group_divide(whole);

	vec_each(group, &groups)
		if (group->items->is_handed_over)
			contention = (struct why_contention){ group->time,
							      first_hop(*group, options).code,
							      group_mark(*group, options->marks) };
	vec_free(&groups);
	return contention;
}
