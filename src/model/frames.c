#include "model/frames.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/arena.h"
#include "base/hash.h"
#include "base/vec.h"
#include "model/frame_name.h"
#include "model/namesakes.h"

struct expansion {
	_Atomic(const struct source_sites *) sites; /* NULL until lines are asked for */
	_Atomic bool is_in_stacks;		    /* and so among the namesakes */
	size_t count;
	const struct frame *frames[];
};

struct interned_frame {
	struct frame frame;
	struct frames *owner;
	_Atomic(struct expansion *) expansion;			  /* NULL until it is asked for */
	_Atomic(struct interned_frame *) twins[FRAME_TWIN_COUNT]; /* likewise */
	_Atomic(const struct declaration *) declaration;	  /* likewise */
};

typedef VEC(const struct frame *) frame_queue;

struct frames {
	struct strpool *strings;
	struct source_lines *lines;
	const char *unknown;

	pthread_mutex_t lock; /* never held while a file is read */
	struct hashset places, stacks;
	uint32_t frame_count, stack_count;
	struct arena arena;
	frame_queue unsorted; /* not yet among the namesakes */

	pthread_mutex_t namesakes_lock; /* taken before the other */
	struct namesakes namesakes;
};

struct frames *frames_new(struct strpool *strings, struct source_lines *lines)
{
	struct frames *frames = xmalloc(sizeof(*frames));

	*frames = (struct frames){ strings, lines, strpool_add(strings, "[unknown]") };
	/* It is held for less time than it takes to sleep and wake. */
	frames->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
	pthread_mutex_init(&frames->namesakes_lock, NULL);
	return frames;
}

void frames_free(struct frames *frames)
{
	if (!frames)
		return;
	pthread_mutex_destroy(&frames->lock);
	pthread_mutex_destroy(&frames->namesakes_lock);
	namesakes_free(&frames->namesakes);
	vec_free(&frames->unsorted);
	hashset_free(&frames->places);
	hashset_free(&frames->stacks);
	arena_free(&frames->arena);
	free(frames);
}

static bool is_place(const void *item, const void *key)
{
	const struct frame *a = item, *b = key;

	return a->binary == b->binary && a->address == b->address && a->symbol == b->symbol &&
	       a->level == b->level && (a->symbol || a->function == b->function) &&
	       (!b->module || a->module == b->module);
}

static struct interned_frame *new_place(struct frames *frames, const struct frame *frame)
{
	struct interned_frame *place = arena_alloc(&frames->arena, sizeof(*place));

	place->owner = frames;
	place->frame = *frame;
	place->frame.origin = place->frame.pattern_matches = 0;
	place->frame.index = frames->frame_count++;
	return place;
}

static void name_binary(struct frames *frames, struct frame *frame)
{
	const struct binary *binary = frame->binary;

	frame->path = frame->module =
		binary ? strpool_add(frames->strings, binary->short_name) : frames->unknown;
	/* perf calls a module "[loop]" unless the recording has its build id. */
	if (binary && (binary->identity.kind != BINARY_MODULE || binary->identity.build_id.size))
		frame->path = strpool_add(frames->strings, binary->identity.path);
}

static const struct frame *intern_frame(struct frames *frames, struct frame key)
{
	uint64_t hash = hash_mix(
		hash_pointer(hash_pointer(0, key.binary), key.symbol ?: (const void *)key.function),
		key.address);

	pthread_mutex_lock(&frames->lock);
	struct interned_frame *place = hashset_find(&frames->places, hash, is_place, &key);

	if (!place) {
		if (!key.module)
			name_binary(frames, &key);
		if (key.symbol)
			key.function = strpool_add(frames->strings, key.symbol->name);
		place = new_place(frames, &key);
		hashset_add(&frames->places, hash, place);
		if (may_have_namesakes(&key))
			vec_push(&frames->unsorted, &place->frame);
	}
	pthread_mutex_unlock(&frames->lock);
	return &place->frame;
}

const struct frame *frames_at(struct frames *frames, struct binary *binary, uint64_t address,
			      char level, uint64_t time)
{
	const struct symbol *symbol = binary ? binary_symbol(binary, address, time) : NULL;

	return intern_frame(frames,
			    (struct frame){ binary, symbol, .address = address, .level = level });
}

const struct frame *frame_beside(const struct frame *frame, uint64_t address)
{
	const struct symbol *symbol = frame->symbol;

	/* What lies at a JIT address goes by a time, which a frame does not keep. */
	if (frame->binary->identity.kind != BINARY_JIT)
		symbol = binary_symbol(frame->binary, address, 0);
	else if (symbol && (address < symbol->start || address >= symbol->end))
		symbol = NULL;
	return intern_frame(
		container_of(frame, struct interned_frame, frame)->owner,
		(struct frame){ frame->binary, symbol, .address = address, .level = frame->level });
}

const struct frame *frame_twin(const struct frame *frame, enum frame_twin which,
			       char *(*spell)(const struct frame *frame))
{
	struct interned_frame *place = container_of(frame, struct interned_frame, frame);
	struct interned_frame *twin = atomic_load(&place->twins[which]);
	struct frames *frames = place->owner;

	if (twin)
		return &twin->frame;

	autofree char *name = spell(frame);

	pthread_mutex_lock(&frames->lock);
	if (!(twin = atomic_load(&place->twins[which]))) {
		twin = new_place(frames, frame);
		twin->frame.function = strpool_add(frames->strings, name);
		atomic_store(&place->twins[which], twin);
	}
	pthread_mutex_unlock(&frames->lock);
	return &twin->frame;
}

const struct declaration *frame_declaration(const struct frame *frame)
{
	static const struct declaration none;
	struct interned_frame *place = container_of(frame, struct interned_frame, frame);
	const struct declaration *known = atomic_load(&place->declaration);

	if (!known) {
		known = source_lines_declaration(place->owner->lines, frame->binary, frame->address,
						 frame->is_inlined ? frame->site : OUTERMOST_SITE);
		atomic_store(&place->declaration, known = known ?: &none);
	}
	return known == &none ? NULL : known;
}

const char *frame_distinct_name(const struct frame *frame)
{
	if (!may_have_namesakes(frame))
		return frame->function;

	struct frames *frames = container_of(frame, struct interned_frame, frame)->owner;

	pthread_mutex_lock(&frames->namesakes_lock);
	pthread_mutex_lock(&frames->lock);
	frame_queue fresh = frames->unsorted;

	frames->unsorted = (frame_queue){ 0 };
	pthread_mutex_unlock(&frames->lock);
	vec_each(added, &fresh)
		namesakes_add(&frames->namesakes, *added);
	vec_free(&fresh);

	const char *name = namesakes_name(&frames->namesakes, frame);

	pthread_mutex_unlock(&frames->namesakes_lock);
	return name;
}

const struct frame *frames_marker(struct frames *frames, const char *name)
{
	return intern_frame(frames, (struct frame){ .function = strpool_add(frames->strings, name),
						    .level = '.' });
}

const struct frame *frames_hand_over(struct frames *frames, const char *name)
{
	return intern_frame(frames, (struct frame){ .function = strpool_add(frames->strings, name),
						    .level = '.',
						    .is_hand_over = true });
}

const struct frame *frames_kernel_function(struct frames *frames, const char *function,
					   const char *module)
{
	struct frame frame = { .function = strpool_add(frames->strings, function), .level = 'k' };

	frame.path = frame.module = strpool_add(frames->strings, module);
	return intern_frame(frames, frame);
}

static struct expansion *new_expansion(struct frames *frames, const struct frame *frame,
				       struct source_sites sites)
{
	/* With no symbol there is no function for the others to have been inlined into. */
	size_t count = frame->symbol && sites.count ? MIN(sites.count, UINT16_MAX) : 1;
	struct expansion *expansion =
		arena_alloc(&frames->arena, sizeof(*expansion) + count * sizeof(void *));

	expansion->count = count;
	expansion->frames[0] = frame;
	for (size_t site = 0; count > 1 && site < count; site++) {
		struct interned_frame *place = new_place(frames, frame);
		const char *function = sites.items[site].function;

		place->frame.site = (uint16_t)site;
		place->frame.is_inlined = site + 1 < count;
		if (place->frame.is_inlined)
			place->frame.function =
				function ? strpool_add(frames->strings, function) : NULL;
		atomic_init(&place->expansion, expansion);
		expansion->frames[site] = &place->frame;
	}
	return expansion;
}

static struct expansion *expansion_of(struct frames *frames, const struct frame *frame)
{
	struct interned_frame *place = container_of(frame, struct interned_frame, frame);
	struct expansion *expansion = atomic_load_explicit(&place->expansion, memory_order_acquire);
	struct source_sites sites = { 0 };

	if (likely(expansion))
		return expansion;
	if (frame->binary)
		sites = source_lines_find_functions(frames->lines, frame->binary, frame->address);
	pthread_mutex_lock(&frames->lock);
	expansion = atomic_load(&place->expansion) ?: new_expansion(frames, frame, sites);
	atomic_store(&place->expansion, expansion);
	pthread_mutex_unlock(&frames->lock);
	return expansion;
}

struct source_sites frames_sources(struct frames *frames, const struct frame *frame)
{
	struct expansion *expansion = expansion_of(frames, frame);
	const struct source_sites *known = atomic_load(&expansion->sites);
	struct source_sites sites = { 0 };

	if (likely(known))
		return *known;
	if (frame->binary && frame->binary->identity.kind == BINARY_JIT)
		sites = source_lines_find_in_jit(frames->lines, frame->binary, frame->symbol,
						 frame->address);
	else if (frame->binary)
		sites = source_lines_find(frames->lines, frame->binary, frame->address);
	pthread_mutex_lock(&frames->lock);
	atomic_store(&expansion->sites, arena_copy(&frames->arena, &sites, sizeof(sites)));
	pthread_mutex_unlock(&frames->lock);
	return sites;
}

struct source_sites frame_sources(const struct frame *frame)
{
	if (!frame->binary)
		return (struct source_sites){ 0 };
	return frames_sources(container_of(frame, struct interned_frame, frame)->owner, frame);
}

const char *frame_source_file(const struct frame *frame)
{
	struct source_sites sites = frame_sources(frame);

	return frame->site < sites.count ? sites.items[frame->site].file : NULL;
}

const struct frame *const *frames_inlined(struct frames *frames, const struct frame *frame,
					  size_t *count)
{
	struct expansion *expansion = expansion_of(frames, frame);

	if (unlikely(!atomic_load(&expansion->is_in_stacks))) {
		pthread_mutex_lock(&frames->lock);
		for (size_t i = 0; i + 1 < expansion->count; i++)
			vec_push(&frames->unsorted, expansion->frames[i]);
		atomic_store(&expansion->is_in_stacks, true);
		pthread_mutex_unlock(&frames->lock);
	}
	*count = expansion->count;
	return expansion->frames;
}

const struct frame *const *frame_inlined(const struct frame *frame, size_t *count)
{
	return frames_inlined(container_of(frame, struct interned_frame, frame)->owner, frame,
			      count);
}

const struct stack *frames_stack(struct frames *frames, const struct stack_key *key, uint64_t hash)
{
	pthread_mutex_lock(&frames->lock);
	struct stack *stack = hashset_find(&frames->stacks, hash, stack_matches, key);

	if (!stack) {
		stack = arena_alloc(&frames->arena, sizeof(*stack) + key->depth * sizeof(void *));
		*stack = (struct stack){ frames->stack_count++, (uint32_t)key->depth, key->end };
		if (key->depth)
			memcpy(stack->frames, key->frames, key->depth * sizeof(void *));
		hashset_add(&frames->stacks, hash, stack);
	}
	pthread_mutex_unlock(&frames->lock);
	return stack;
}

void frames_forget_stacks(struct frames *frames)
{
	hashset_free(&frames->stacks);
}
