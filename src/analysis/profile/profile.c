#include "analysis/profile/profile.h"

#include "analysis/profile/places.h"
#include "analysis/profile/profile_texts.h"
#include "format/core_events.h"

/* What tells entries apart. */
struct key {
	const struct event *event;
	const char *comm;
	const struct thread *thread;
	const struct frame *frame;
	const struct stack *stack;
	int32_t cpu;
	uint32_t string_count;
	const char **strings; /* the texts, then the labels that are kept */
};

struct keyed_entry {
	struct key key;
	struct profile_entry entry;
};

/* One weight's share of the profile. */
struct fold {
	struct span_sink sink;
	struct profile *profile;
	const struct weight *weight;
	struct consumer *consumer;
	const struct filter *filter;
	struct span_observer *observer;
	unsigned dimensions, labels;
	uint32_t text_count, string_count;
	const char **strings; /* of the span at hand */
	bool overflowed;
	const uint32_t *tally_of_event;
	size_t tally_count;
	struct tally *tallies;
	struct hashset *entries; /* of each tally */
};

struct profile {
	struct session *session;
	struct profile_options options;
	struct profile_texts *texts;
	bool has_unwinding;
	VEC(struct fold *) folds;
	VEC(const struct frame *) frames; /* scratch */
	struct arena arena;
};

struct profile *profile_new(struct session *session, const struct profile_options *options)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));

	profile->session = session;
	profile->options = *options;
	profile->options.texts = (string_list){ 0 };
	vec_each(name, &options->texts)
		vec_push(&profile->options.texts, *name);
	profile->texts = profile_texts_new(session, &options->texts);
	vec_each(event, &session->header->events)
		profile->has_unwinding |= event_has(*event, PERF_SAMPLE_STACK_USER);
	return profile;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	vec_each(fold, &profile->folds) {
		consumer_free((*fold)->consumer);
		for (size_t i = 0; i < (*fold)->tally_count; i++) {
			vec_free(&(*fold)->tallies[i].entries);
			hashset_free(&(*fold)->entries[i]);
		}
	}
	profile_texts_free(profile->texts);
	vec_free(&profile->options.texts);
	vec_free(&profile->folds);
	vec_free(&profile->frames);
	arena_free(&profile->arena);
	free(profile);
}

/* A recorded call chain never claims to be whole, so --max-stack leaves no mark on one. */
static const struct stack *mark_if_cut(struct profile *profile, const struct stack *stack,
				       struct resolver *resolver)
{
	if (!stack || stack->end == STACK_WHOLE ||
	    (stack->end == STACK_CUT_DEPTH && !profile->has_unwinding))
		return stack;
	profile->frames.count = 0;
	for (uint32_t i = 0; i < stack->depth; i++)
		vec_push(&profile->frames, stack->frames[i]);
	vec_push(&profile->frames, resolver_marker(resolver, CUT_STACK_NAME));
	return resolver_stack(resolver, profile->frames.items, profile->frames.count, stack->end);
}

static void remember_chain(struct arena *arena, struct profile_entry *entry,
			   const struct sample *sample)
{
	const struct stack *stack = entry->stack;
	struct words chain = sample->record.callchain;
	bool has_nameless = false;

	entry->first_maps = sample->user_maps;
	/* A chain opens with a mark that is no address. */
	entry->lacks_stack = stack->depth == 1 && chain.count <= 1 &&
			     !event_has(sample->record.event, PERF_SAMPLE_STACK_USER);
	for (uint32_t i = 0; i < stack->depth; i++)
		has_nameless |= !stack->frames[i]->function;
	if (has_nameless) {
		chain.data = arena_copy(arena, chain.data, chain.count * sizeof(uint64_t));
		entry->first_chain = chain;
	}
}

static NEVER_INLINE struct keyed_entry *
new_entry(struct fold *fold, struct key key, const struct span *span, struct resolver *resolver)
{
	struct arena *arena = &fold->profile->arena;
	struct keyed_entry *keyed = arena_alloc(arena, sizeof(*keyed));

	if (key.string_count)
		key.strings = arena_copy(arena, key.strings, key.string_count * sizeof(char *));
	keyed->key = key;
	keyed->entry = (struct profile_entry){
		.event = key.event,
		.comm = key.comm,
		.thread = key.thread,
		.frame = key.frame,
		.stack = mark_if_cut(fold->profile, key.stack, resolver),
		.cpu = key.cpu,
		.texts = key.strings,
		.first_thread = span->thread,
	};
	if (span->sample && key.stack)
		remember_chain(arena, &keyed->entry, span->sample);
	for (unsigned label = 0; label < LABEL_COUNT; label++)
		if (fold->labels >> label & 1)
			keyed->entry.labels[label] = span->labels[label];
	return keyed;
}

static inline bool has_key(const void *item, const void *wanted)
{
	const struct key *a = item, *b = wanted;

	if (a->comm != b->comm || a->thread != b->thread || a->frame != b->frame ||
	    a->stack != b->stack || a->cpu != b->cpu || a->event != b->event)
		return false;
	for (uint32_t i = 0; i < b->string_count; i++)
		if (a->strings[i] != b->strings[i])
			return false;
	return true;
}

/* Fills the fold's strings, and returns their hash. */
static uint64_t gather_strings(struct fold *fold, const struct span *span,
			       struct resolver *resolver)
{
	const char **next = fold->strings;
	uint64_t hash = 0;

	for (uint32_t i = 0; i < fold->text_count; i++, next++)
		if (span->sample)
			*next = profile_text(fold->profile->texts, i, span->sample, resolver);
	for (unsigned left = fold->labels; left; left &= left - 1)
		*next++ = span->labels[__builtin_ctz(left)];
	for (uint32_t i = 0; i < fold->string_count; i++)
		hash = hash_pointer(hash, fold->strings[i]);
	return hash;
}

ALWAYS_INLINE struct profile_entry *find_entry(struct fold *fold, size_t tally,
					       const struct span *span, struct resolver *resolver)
{
	unsigned kept = fold->dimensions;
	struct key key = {
		.event = kept & KEEP_EVENT ? span->event : NULL,
		.comm = kept & KEEP_COMM ? span->comm : NULL,
		.thread = kept & KEEP_THREAD ? span->thread : NULL,
		.frame = kept & KEEP_FRAME ? span->frame : NULL,
		.stack = kept & KEEP_STACK ? span->stack : NULL,
		.cpu = kept & KEEP_CPU ? span->cpu : 0,
		.string_count = fold->string_count,
		.strings = fold->strings,
	};
	/* Two short chains of multiplications run side by side. */
	uint64_t who = hash_pointer(hash_pointer((uint32_t)key.cpu, key.thread), key.comm);
	uint64_t hash = who + hash_pointer(hash_pointer(0, key.frame), key.stack);

	if (key.string_count)
		hash ^= gather_strings(fold, span, resolver);

	struct keyed_entry *keyed = hashset_find(&fold->entries[tally], hash, has_key, &key);

	if (unlikely(!keyed)) {
		keyed = new_entry(fold, key, span, resolver);
		keyed->entry.index = (uint32_t)fold->tallies[tally].entries.count;
		hashset_add(&fold->entries[tally], hash, keyed);
		vec_push(&fold->tallies[tally].entries, &keyed->entry);
	}
	return &keyed->entry;
}

static bool is_counted(const struct fold *fold, const struct span *span, uint64_t *weight)
{
	return filter_clip(fold->filter, span->start, span->end, weight) &&
	       filter_admits_cpu(fold->filter, span->cpu);
}

static bool is_shown(const struct fold *fold, const struct tally *tally, const struct span *span)
{
	return filter_admits_thread(fold->filter, span->thread, span->comm) &&
	       (fold->profile->options.ignores_frame_filter ||
		code_filter_admits(&tally->code_filter,
				   (struct code){ span->frame, span->stack, span->labels }));
}

bool tally_admits(const struct tally *tally, const struct profile_entry *entry,
		  const struct frame *caller)
{
	struct code code = { caller ?: entry->frame, entry->stack, entry->labels };

	if (tally->code_filter.filter && caller && !caller->function)
		code.address = frame_address_in(caller, entry);
	return code_filter_admits(&tally->code_filter, code);
}

static void add_span(struct span_sink *sink, const struct span *span, struct resolver *resolver)
{
	struct fold *fold = container_of(sink, struct fold, sink);
	size_t index = fold->weight->is_per_event ? fold->tally_of_event[span->event->index] : 0;
	struct tally *tally = &fold->tallies[index];
	struct amount amount = { span->weight, 1 };
	struct profile_entry *entry = NULL;

	if (unlikely(fold->filter) && !is_counted(fold, span, &amount.weight))
		return;
	amount_add(&tally->total, amount);
	if (unlikely(tally->total.weight < amount.weight))
		fold->overflowed = true;
	if (unlikely(span->start_unobserved || span->end_unobserved))
		amount_add(&tally->unobserved, amount);
	if (likely(!fold->filter) || is_shown(fold, tally, span)) {
		entry = find_entry(fold, index, span, resolver);
		amount_add(&entry->amount, amount);
	}
	if (unlikely(fold->observer))
		fold->observer->add(fold->observer, index, entry, span, amount.weight);
}

static enum need need_of(const struct profile *profile, const struct code_filter *code)
{
	const struct profile_options *options = &profile->options;

	if (options->dimensions & KEEP_STACK || code->has_user_function)
		return NEED_STACK;
	return options->dimensions & KEEP_FRAME ? NEED_FRAME
						: filter_need(profile->session->filter);
}

static struct fold *new_fold(struct profile *profile, const struct weight *weight, const char *name)
{
	const struct header *header = profile->session->header;
	const struct profile_options *options = &profile->options;
	struct arena *arena = &profile->arena;
	struct fold *fold = arena_alloc(arena, sizeof(*fold));
	struct code_filter code = code_filter_of(profile->session->filter, weight,
						 options->shown_code, options->labels);
	struct joined_events events = events_join_cores(header, options->chosen_event, arena);

	*fold = (struct fold){
		.sink = { need_of(profile, &code), add_span },
		.profile = profile,
		.weight = weight,
		.filter = profile->session->filter,
		.observer = options->observer,
		.dimensions = options->dimensions,
		.labels = options->labels & weight->labels,
		.text_count = (uint32_t)options->texts.count,
		.tally_of_event = events.places,
		.tally_count = weight->is_per_event ? events.count : 1,
	};
	if (options->ignores_frame_filter) {
		fold->labels |= code.labels;
		fold->dimensions |= code.has_user_function ? KEEP_STACK : 0;
	}
	fold->string_count = fold->text_count + (uint32_t)__builtin_popcount(fold->labels);
	fold->strings = arena_alloc(arena, fold->string_count * sizeof(char *));
	fold->tallies = arena_alloc(arena, fold->tally_count * sizeof(*fold->tallies));
	fold->entries = arena_alloc(arena, fold->tally_count * sizeof(*fold->entries));
	for (size_t i = 0; i < fold->tally_count; i++)
		fold->tallies[i] = (struct tally){
			.weight = weight,
			.weight_name = name,
			.code_filter = code,
			.event = weight->is_per_event ? events.items[i] : NULL,
		};
	return fold;
}

struct error *profile_add_weight(struct profile *profile, const char *name, struct tallies *tallies,
				 struct consumer **consumer)
{
	const struct weight *weight;
	const char *argument;

	TRY(weight_find(name, profile->session->header, &weight, &argument));

	struct fold *fold = new_fold(profile, weight, name);

	fold->consumer = weight->open(profile->session, argument, &fold->sink);
	fold->consumer->wants_kernel_symbols |= profile_texts_need_symbols(profile->texts);
	vec_push(&profile->folds, fold);
	*tallies = (struct tallies){ fold->tallies, fold->tally_count };
	*consumer = fold->consumer;
	return NULL;
}

struct error *profile_check(const struct profile *profile)
{
	vec_each(fold, &profile->folds)
		if ((*fold)->overflowed)
			return error_new("the total of %s does not fit in 64 bits; "
					 "--weight samples counts samples instead",
					 (*fold)->tallies->weight_name);
	return NULL;
}
