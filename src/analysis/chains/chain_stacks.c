#include "analysis/chains/chain_stacks.h"

enum {
	MOST_SHOWN_HAND_OVERS = 32,
	MOST_SHOWN_REPEATS = 2,
};

/* What has been worked out of a chain and the activity that comes next. */
struct known_step {
	const struct chain_link *link;
	const struct activity *activity;
	const struct chain_link *extended; /* or NULL */
	const struct stack *ended;	   /* or NULL */
};

static inline bool is_step(const void *item, const void *key)
{
	const struct known_step *a = item, *b = key;

	return a->link == b->link && a->activity == b->activity;
}

static struct known_step *step_of(struct chain_stacks *self, const struct chain_link *link,
				  const struct activity *activity)
{
	const struct known_step key = { link, activity };

	if (unlikely(!self->latest))
		self->latest = xcalloc(self->spans->histories->activities.count, sizeof(void *));

	struct known_step **step = &self->latest[activity->index];

	if (*step && (*step)->link == link)
		return *step;

	uint64_t hash = hash_pointer(hash_pointer(0, link), activity);

	*step = hashset_find(&self->known, hash, is_step, &key);
	if (!*step) {
		*step = arena_copy(&self->arena, &key, sizeof(key));
		hashset_add(&self->known, hash, *step);
	}
	return *step;
}

static void push_stack(struct chain_stacks *self, const struct stack *stack)
{
	for (uint32_t i = 0; stack && i < stack->depth; i++)
		vec_push(&self->frames, stack->frames[i]);
}

static void push_hand_over(struct chain_stacks *self, const char *verb, const char *name)
{
	autofree char *text = xasprintf("[%s by %s]", verb, name ?: "?");

	vec_push(&self->frames, resolver_hand_over(self->spans->resolver, text));
}

/* The frames so far are the innermost, and `own` (or NULL) the last of them. */
static const struct stack *under(struct chain_stacks *self, const struct stack *own,
				 const struct chain_link *link)
{
	struct resolver *resolver = self->spans->resolver;
	enum stack_end end = link ? link->stack->end : own ? own->end : STACK_WHOLE;

	/* The first thread's is marked with the profile's other stacks. */
	if (link && own && own->end != STACK_WHOLE && own->end != STACK_CUT_DEPTH)
		vec_push(&self->frames, resolver_marker(resolver, CUT_STACK_NAME));
	if (link)
		push_stack(self, link->stack);

	const struct stack *stack =
		resolver_stack(resolver, self->frames.items, self->frames.count, end);

	self->frames.count = 0;
	return stack;
}

static bool is_too_much(const struct chain_link *link)
{
	unsigned repeats = 0;

	for (const struct chain_link *earlier = link->before; earlier; earlier = earlier->before)
		repeats +=
			earlier->waiter == link->waiter && earlier->waker_name == link->waker_name;
	return repeats == MOST_SHOWN_REPEATS || link->depth > MOST_SHOWN_HAND_OVERS;
}

static inline bool is_link(const void *item, const void *key)
{
	const struct chain_link *a = item, *b = key;

	return a->before == b->before && a->waiter == b->waiter && a->waker_name == b->waker_name;
}

/* Waits that differ only in what no frame shows, such as the waker's id, share a link. */
static const struct chain_link *link_of(struct chain_stacks *self, const struct chain_link *before,
					const struct activity *wait)
{
	struct chain_link key = { before, NULL, wait->stack, wait->waker_name,
				  before ? before->depth + 1 : 1 };

	if (is_too_much(&key))
		key = (struct chain_link){ before, .is_elided = true };

	uint64_t hash =
		hash_pointer(hash_pointer(hash_pointer(0, before), key.waiter), key.waker_name);
	struct chain_link *link = hashset_find(&self->links, hash, is_link, &key);

	if (link)
		return link;
	if (key.is_elided)
		vec_push(&self->frames,
			 resolver_hand_over(self->spans->resolver, MORE_HAND_OVERS_NAME));
	else
		push_hand_over(self, wait->kind == ACTIVITY_UNBORN ? "started" : "woken",
			       wait->waker_name);
	push_stack(self, key.waiter);
	key.stack = under(self, key.waiter, before);
	link = arena_copy(&self->arena, &key, sizeof(key));
	hashset_add(&self->links, hash, link);
	return link;
}

const struct chain_link *chain_extend(struct chain_stacks *self, const struct chain_link *before,
				      const struct activity *wait)
{
	struct known_step *step = step_of(self, before, wait);

	if (!step->extended)
		step->extended = link_of(self, before, wait);
	return step->extended;
}

const struct stack *chain_end(struct chain_stacks *self, const struct chain_link *link,
			      const struct activity *last)
{
	const struct stack *leaf = chain_spans_leaf(self->spans, last);

	if (!link || self->spans->sink->need != NEED_STACK)
		return leaf;

	struct known_step *step = step_of(self, link, last);

	if (!step->ended) {
		push_stack(self, leaf);
		if (link->is_elided)
			push_hand_over(self, "woken", last->comm);
		step->ended = under(self, link->is_elided ? NULL : leaf, link);
	}
	return step->ended;
}

void chain_stacks_free(struct chain_stacks *self)
{
	hashset_free(&self->known);
	hashset_free(&self->links);
	free(self->latest);
	vec_free(&self->frames);
	arena_free(&self->arena);
}
