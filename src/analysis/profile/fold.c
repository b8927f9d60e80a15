#include "analysis/profile/fold.h"

#include "analysis/profile/places.h"
#include "analysis/profile/profile_texts.h"
#include "base/radix.h"
#include "model/arguments.h"

enum {
	/* A worker hands its entries over at this many, so that no worker holds a copy of all. */
	MOST_OWN_ENTRIES = 1 << 14,
	POSITION_BITS_PER_BATCH = 24,
};

/* What tells entries apart. */
struct entry_key {
	const struct event *event;
	const char *comm;
	const struct thread *thread;
	const struct frame *frame;
	const struct stack *stack;
	int32_t cpu;
	uint32_t value_count;
	const union label_value *values; /* texts, facts, then labels; zero where not kept */
};

/* An entry of a fold that workers share, whose spans come in no order. */
struct unordered_entry {
	uint64_t first_time, first_position;
	struct profile_entry entry;
};

static inline struct unordered_entry *unordered(const struct profile_entry *entry)
{
	return container_of(entry, struct unordered_entry, entry);
}

static inline bool is_unordered(const struct fold *fold)
{
	return fold->whole.sink.for_batch;
}

/* A tally's entries. */
struct entry_index {
	struct hashset all;
	struct profile_entry *latest; /* which the next span often has too */
};

static void empty_tables(struct fold_tables *tables)
{
	for (size_t i = 0; i < tables->fold->tally_count; i++) {
		struct tally *tally = &tables->tallies[i];

		vec_free(&tally->entries);
		tally->total = tally->unobserved = (struct amount){ 0 };
		hashset_free(&tables->indexes[i].all);
		tables->indexes[i].latest = NULL;
	}
	tables->entry_count = 0;
	arena_free(&tables->arena);
}

static void free_tables(struct fold_tables *tables)
{
	empty_tables(tables);
	if (tables->texts)
		profile_texts_free(tables->texts);
	error_free(tables->sink.lack);
	free(tables->values);
	free(tables->tallies);
	free(tables->indexes);
	vec_free(&tables->maps);
}

const struct map *const *fold_copy_maps(struct arena *arena, const struct map *const *maps)
{
	size_t count = 0;

	while (maps && maps[count])
		count++;
	return count ? arena_copy(arena, maps, (count + 1) * sizeof(*maps)) : NULL;
}

/* An unwound frame keeps only its place in a file. A search visits every map, so it guesses first.
 */
static const struct map *map_of_frame(struct fold_tables *tables, const struct sample *sample,
				      const struct frame *frame)
{
	uint64_t hash = hash_pointer(hash_mix(0, (uint64_t)sample->record.pid), frame->binary);
	uint64_t *guess = &tables->map_starts[hash % ARRAY_SIZE(tables->map_starts)];
	const struct map *map = maps_find(sample->user_maps, *guess);

	if (map && map_holds_frame(map, frame))
		return map;
	map = maps_find_below(sample->user_maps, UINT64_MAX);
	while (map && !map_holds_frame(map, frame))
		map = map->start ? maps_find_below(sample->user_maps, map->start - 1) : NULL;
	if (map)
		*guess = map->start;
	return map;
}

static void add_unwound_maps(struct fold_tables *tables, const struct sample *sample,
			     const struct stack *stack)
{
	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct frame *frame = stack->frames[i];
		bool is_known = frame->function || !frame->binary || frame->level != '.';

		vec_each(known, &tables->maps)
			is_known |= map_holds_frame(*known, frame);

		const struct map *map = is_known ? NULL : map_of_frame(tables, sample, frame);

		if (map)
			vec_push(&tables->maps, map);
	}
}

/* Each once, in the order in which the chain enters them. */
static const struct map *const *
maps_of_chain(struct fold_tables *tables, const struct sample *sample, const struct stack *stack)
{
	struct words chain = sample->record.callchain;

	tables->maps.count = 0;
	for (size_t i = 0; i < chain.count; i++) {
		uint64_t address = words_at(chain, i);
		const struct map *map = NULL;

		vec_each(known, &tables->maps)
			if (address >= (*known)->start && address < (*known)->end)
				map = *known;
		if (!map && (map = maps_find(sample->user_maps, address)))
			vec_push(&tables->maps, map);
	}
	if (event_has(sample->record.event, PERF_SAMPLE_STACK_USER))
		add_unwound_maps(tables, sample, stack);
	vec_push(&tables->maps, NULL);
	return fold_copy_maps(&tables->arena, tables->maps.items);
}

static NEVER_INLINE void remember_first(struct fold_tables *tables, struct profile_entry *entry,
					const struct span *span)
{
	const struct stack *stack = entry->stack;
	const struct sample *sample = span->sample;
	bool has_nameless = false;

	if (is_unordered(tables->fold)) {
		unordered(entry)->first_time = span->end;
		unordered(entry)->first_position = tables->position;
	}
	entry->first_thread = span->thread;
	if (!sample || !stack)
		return;
	/* A chain opens with a mark that is no address. */
	entry->lacks_stack = stack->depth == 1 && stack->end == STACK_WHOLE &&
			     sample->record.callchain.count <= 1 &&
			     !event_has(sample->record.event, PERF_SAMPLE_STACK_USER);
	for (uint32_t i = 0; i < stack->depth; i++)
		has_nameless |= !stack->frames[i]->function;
	if (has_nameless)
		entry->first_maps = maps_of_chain(tables, sample, stack);
}

static struct profile_entry *add_entry(struct fold_tables *tables, size_t tally, uint64_t hash,
				       const struct profile_entry *model)
{
	struct profile_entry *entry =
		is_unordered(tables->fold)
			? &((struct unordered_entry *)arena_alloc(&tables->arena,
								  sizeof(struct unordered_entry)))
				   ->entry
			: arena_alloc(&tables->arena, sizeof(*entry));
	size_t value_count = tables->fold->value_count;

	*entry = *model;
	if (value_count) {
		entry->texts = arena_copy(&tables->arena, model->texts,
					  value_count * sizeof(*model->texts));
		entry->labels = entry->texts + tables->fold->first_label;
	}
	entry->longest = NULL;
	entry->index = (uint32_t)tables->tallies[tally].entries.count;
	hashset_add(&tables->indexes[tally].all, hash, entry);
	vec_push(&tables->tallies[tally].entries, entry);
	tables->entry_count++;
	return entry;
}

static NEVER_INLINE struct profile_entry *new_entry(struct fold_tables *tables, size_t tally,
						    uint64_t hash, const struct entry_key *key,
						    const struct span *span)
{
	struct profile_entry *entry = add_entry(tables, tally, hash,
						&(struct profile_entry){ .event = key->event,
									 .comm = key->comm,
									 .thread = key->thread,
									 .frame = key->frame,
									 .stack = key->stack,
									 .cpu = key->cpu,
									 .texts = key->values });

	remember_first(tables, entry, span);
	return entry;
}

static inline bool has_key(const void *item, const void *wanted)
{
	const struct profile_entry *a = item;
	const struct entry_key *b = wanted;

	if (a->comm != b->comm || a->thread != b->thread || a->frame != b->frame ||
	    a->stack != b->stack || a->cpu != b->cpu || a->event != b->event)
		return false;
	for (uint32_t i = 0; i < b->value_count; i++)
		if (a->texts[i].bits != b->values[i].bits)
			return false;
	return true;
}

static inline uint64_t hash_key(const struct entry_key *key)
{
	/* Two short chains of multiplications run side by side. */
	uint64_t who = hash_pointer(hash_pointer((uint32_t)key->cpu, key->thread), key->comm);
	uint64_t what = hash_pointer(hash_pointer(0, key->frame), key->stack);

	for (uint32_t i = 0; i < key->value_count; i++)
		what = hash_mix(what, key->values[i].bits);
	return who + what;
}

static void gather_values(struct fold_tables *tables, const struct span *span,
			  struct resolver *resolver)
{
	const struct fold *fold = tables->fold;
	union label_value *next = tables->values;

	for (uint32_t i = 0; i < fold->text_count; i++, next++)
		if (i == fold->arguments_at)
			next->text = thread_arguments_during(span->thread, span->start, span->end);
		else if (span->sample)
			next->text = profile_text(tables->texts, i, span->sample, resolver);
	for (unsigned left = fold->facts; left; left &= left - 1)
		*next++ = fact_read(fold->fact_reader, __builtin_ctz(left), span->sample);
	for (unsigned left = fold->labels; left; left &= left - 1)
		next[__builtin_ctz(left)] = span->labels[__builtin_ctz(left)];
}

ALWAYS_INLINE struct profile_entry *find_entry(struct fold_tables *tables, size_t tally,
					       const struct span *span, struct resolver *resolver)
{
	const struct fold *fold = tables->fold;
	struct entry_index *index = &tables->indexes[tally];
	unsigned kept = fold->dimensions;
	const struct entry_key key = {
		.event = kept & KEEP_EVENT ? span->event : NULL,
		.comm = kept & KEEP_COMM ? span->comm : NULL,
		.thread = kept & KEEP_THREAD ? span->thread : NULL,
		.frame = kept & KEEP_FRAME ? span->frame : NULL,
		.stack = kept & KEEP_STACK ? span->stack : NULL,
		.cpu = kept & KEEP_CPU ? span->cpu : 0,
		.value_count = fold->value_count,
		.values = fold->value_count ? tables->values : NULL,
	};

	if (key.value_count)
		gather_values(tables, span, resolver);
	if (!index->latest || !has_key(index->latest, &key)) {
		uint64_t hash = hash_key(&key);

		index->latest = hashset_find(&index->all, hash, has_key, &key);
		if (unlikely(!index->latest)) {
			const struct entry_key copy = key; /* so that `key` can stay in registers */

			index->latest = new_entry(tables, tally, hash, &copy, span);
		}
	}
	return index->latest;
}

static inline void add_to_total(struct fold_tables *tables, struct tally *tally,
				struct amount amount)
{
	amount_add(&tally->total, amount);
	if (unlikely(tally->total.weight < amount.weight))
		tables->overflowed = true;
}

/* Returns its tally. */
ALWAYS_INLINE size_t count_span(struct fold_tables *tables, const struct span *span)
{
	const struct fold *fold = tables->fold;
	size_t index = fold->weight->is_per_event ? fold->tally_of_event[span->event->index] : 0;
	struct tally *tally = &tables->tallies[index];
	struct amount amount = { span->weight, 1U + span->repeats };

	tables->position++;
	add_to_total(tables, tally, amount);
	if (unlikely(span->start_unobserved || span->end_unobserved))
		amount_add(&tally->unobserved, amount);
	return index;
}

static inline bool comes_first(const struct profile_entry *entry, uint64_t time, uint64_t position)
{
	const struct unordered_entry *known = unordered(entry);

	return unlikely(time <= known->first_time) &&
	       (time < known->first_time || position < known->first_position);
}

static void add_span(struct span_sink *sink, const struct span *span, struct resolver *resolver)
{
	struct fold_tables *tables = container_of(sink, struct fold_tables, sink);
	const struct fold *fold = tables->fold;
	size_t tally = count_span(tables, span);
	struct profile_entry *entry = find_entry(tables, tally, span, resolver);

	amount_add(&entry->amount, (struct amount){ span->weight, 1U + span->repeats });
	if (tables != &fold->whole && comes_first(entry, span->end, tables->position))
		remember_first(tables, entry, span);
	if (unlikely(fold->longest_spans))
		entry_spans_add(&entry->longest, &tables->arena, span, fold->longest_spans);
	if (unlikely(fold->observer))
		fold->observer->add(fold->observer, tally, entry, span, span->weight);
}

static void set_aside(struct span_sink *sink, const struct span *span, struct resolver *resolver)
{
	struct fold_tables *tables = container_of(sink, struct fold_tables, sink);
	struct span_observer *observer = tables->fold->observer;
	size_t tally = count_span(tables, span);

	if (observer)
		observer->add(observer, tally, NULL, span, span->weight);
}

static void merge_entry(struct fold_tables *whole, size_t tally, const struct profile_entry *own)
{
	const struct entry_key key = { own->event,
				       own->comm,
				       own->thread,
				       own->frame,
				       own->stack,
				       own->cpu,
				       whole->fold->value_count,
				       own->texts };
	uint64_t hash = hash_key(&key);
	struct profile_entry *entry = hashset_find(&whole->indexes[tally].all, hash, has_key, &key);
	bool is_known = entry;

	if (!is_known)
		entry = add_entry(whole, tally, hash, own);
	for (size_t i = 0; own->longest && i < own->longest->count; i++)
		entry_spans_keep(&entry->longest, &whole->arena, own->longest->items[i]);
	if (is_known) {
		amount_add(&entry->amount, own->amount);
		if (!comes_first(entry, unordered(own)->first_time, unordered(own)->first_position))
			return;
		entry->first_thread = own->first_thread;
		entry->lacks_stack = own->lacks_stack;
	}
	unordered(entry)->first_time = unordered(own)->first_time;
	unordered(entry)->first_position = unordered(own)->first_position;
	entry->first_maps = fold_copy_maps(&whole->arena, own->first_maps);
}

static void hand_over(struct fold_tables *own)
{
	struct fold *fold = own->fold;

	pthread_mutex_lock(&fold->lock);
	fold->whole.overflowed |= own->overflowed;
	for (size_t i = 0; i < fold->tally_count; i++) {
		add_to_total(&fold->whole, &fold->whole.tallies[i], own->tallies[i].total);
		amount_add(&fold->whole.tallies[i].unobserved, own->tallies[i].unobserved);
		vec_each(entry, &own->tallies[i].entries)
			merge_entry(&fold->whole, i, *entry);
	}
	pthread_mutex_unlock(&fold->lock);
	empty_tables(own);
}

static void init_tables(struct fold_tables *tables, struct fold *fold, enum need need)
{
	*tables = (struct fold_tables){
		{ need, add_span, .set_aside = set_aside },
		fold,
		fold->text_count ? profile_texts_new(fold->session, fold->text_names) : NULL,
		xcalloc(fold->value_count, sizeof(union label_value)),
		.tallies = xcalloc(fold->tally_count, sizeof(struct tally)),
		.indexes = xcalloc(fold->tally_count, sizeof(struct entry_index)),
	};
}

static struct span_sink *for_batch(struct span_sink *sink, const struct batch *batch)
{
	struct fold *fold = container_of(sink, struct fold, whole.sink);
	struct fold_tables *own = fold->by_worker[batch->worker];

	if (unlikely(!own)) {
		own = fold->by_worker[batch->worker] = xmalloc(sizeof(*own));
		init_tables(own, fold, sink->need);
		own->sink.selection = sink->selection;
	} else if (own->entry_count >= MOST_OWN_ENTRIES) {
		hand_over(own);
	}
	own->position = batch->number << POSITION_BITS_PER_BATCH;
	return &own->sink;
}

static void sort_by_first(struct tally *tally)
{
	size_t count = tally->entries.count;
	autofree struct profile_entry **entries =
		xmemdup(tally->entries.items, count * sizeof(void *));
	autofree uint64_t *keys = xreallocarray(NULL, count, sizeof(*keys));
	autofree uint32_t *order = xreallocarray(NULL, count, sizeof(*order));

	for (size_t i = 0; i < count; i++) {
		keys[i] = unordered(entries[i])->first_position;
		order[i] = (uint32_t)i;
	}
	radix_sort(keys, order, count);
	for (size_t i = 0; i < count; i++)
		keys[i] = unordered(entries[order[i]])->first_time;
	radix_sort(keys, order, count);
	for (size_t i = 0; i < count; i++) {
		tally->entries.items[i] = entries[order[i]];
		tally->entries.items[i]->index = (uint32_t)i;
	}
}

void fold_gather(struct fold *fold)
{
	const struct session *session = fold->session;
	bool was_shared = false;

	for (unsigned i = 0; i < session->workers; i++) {
		if (fold->by_worker[i])
			hand_over(fold->by_worker[i]);
		was_shared |= fold->by_worker[i] != NULL;
	}
	for (size_t i = 0; i < fold->tally_count; i++) {
		struct tally *tally = &fold->whole.tallies[i];

		hashset_free(&fold->whole.indexes[i].all);
		if (was_shared && tally->entries.count > 1)
			sort_by_first(tally);
	}
}

void fold_start(struct fold *fold, enum need need)
{
	fold->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	fold->by_worker = xcalloc(fold->session->workers, sizeof(struct fold_tables *));
	fold->arguments_at = fold->text_count;
	fold->value_count = fold->first_label =
		fold->text_count + (uint32_t)__builtin_popcount(fold->facts);
	for (uint32_t i = 0; i < fold->text_count; i++)
		if (!strcmp(fold->text_names->items[i], ARGUMENTS_TEXT))
			fold->arguments_at = i;
	for (unsigned left = fold->labels; left; left >>= 1)
		fold->value_count++;
	init_tables(&fold->whole, fold, need);
	fold->whole.sink.ignored_labels = ~fold->labels;
	fold->whole.sink.for_batch =
		fold->observer || facts_need_order(fold->facts) ? NULL : for_batch;
	fold->whole.sink.takes_sums =
		!fold->observer && !fold->longest_spans && !fold->first_label && need < NEED_STACK;
	/* What an analysis adds as it finishes comes last. */
	fold->whole.position = UINT64_MAX / 2;
}

void fold_free(struct fold *fold)
{
	free_tables(&fold->whole);
	for (unsigned i = 0; i < fold->session->workers; i++) {
		if (fold->by_worker[i])
			free_tables(fold->by_worker[i]);
		free(fold->by_worker[i]);
	}
	free(fold->by_worker);
}
