#include "analysis/profile/history.h"

#include "analysis/profile/fading.h"
#include "analysis/profile/fold.h"

enum {
	/* Frames and names that no entry has build up too, and only a new start sheds them. */
	MOST_PASSES = 60,
	SPARE_ENTRIES = 4096,
};

struct kept_entry {
	struct profile_entry entry;
	uint32_t tally;
	uint32_t listed_in; /* the latest pass in whose tally it is */
};

/* What one entry got in one step. */
struct step_amount {
	uint64_t step_end;
	struct amount amount;
	const struct profile_entry *entry; /* the pass's own, until that is over */
	size_t tally;
};

typedef VEC(size_t) position_list;

struct fold_history {
	struct span_observer observer;
	unsigned holders;
	uint32_t passes;
	VEC(struct step_amount) log; /* oldest first */
	struct hashset entries;
	size_t entry_count, live_count;
	struct intmap threads; /* the latest with each tid */
	uint32_t thread_count;
	struct arena arena;

	/* Of the pass at hand: */
	struct fading fading;
	uint64_t read_from;
	size_t first_new; /* in the log */
	size_t tally_count;
	position_list *latest; /* by tally and entry: its last place in the log, plus one */
	VEC(struct thread *) thread_copies; /* by index */
};

static void observe(struct span_observer *observer, size_t tally, const struct profile_entry *entry,
		    const struct span *span, uint64_t weight)
{
	struct fold_history *history = container_of(observer, struct fold_history, observer);
	const struct fading *fading = &history->fading;
	uint64_t step_end = fading->end - fading_age(fading, span->end) * fading->step;

	vec_extend(&history->latest[tally], (size_t)entry->index + 1);

	size_t *latest = &history->latest[tally].items[entry->index];

	if (!*latest || history->log.items[*latest - 1].step_end != step_end) {
		vec_push(&history->log, (struct step_amount){ step_end, { 0 }, entry, tally });
		*latest = history->log.count;
	}
	amount_add(&history->log.items[*latest - 1].amount, (struct amount){ weight, 1 });
}

struct fold_history *history_new(void)
{
	return xmemdup(&(struct fold_history){ { observe }, 1 }, sizeof(struct fold_history));
}

static void end_pass(struct fold_history *history)
{
	for (size_t i = 0; history->latest && i < history->tally_count; i++)
		vec_free(&history->latest[i]);
	free(history->latest);
	history->latest = NULL;
	vec_free(&history->thread_copies);
}

void history_release(struct fold_history *history)
{
	if (!history || --history->holders)
		return;
	end_pass(history);
	vec_free(&history->log);
	hashset_free(&history->entries);
	intmap_free(&history->threads);
	arena_free(&history->arena);
	free(history);
}

void history_advance(struct fold_history *history, uint64_t start, uint64_t read_from)
{
	history->first_new = 0;
	vec_each(item, &history->log)
		if (item->step_end > start)
			history->log.items[history->first_new++] = *item;
	history->log.count = history->first_new;
	history->read_from = read_from;
}

bool history_can_go_on(const struct fold_history *history)
{
	return history->passes && !history->latest && history->passes < MOST_PASSES &&
	       history->entry_count <= 2 * history->live_count + SPARE_ENTRIES;
}

struct span_observer *history_observe(struct fading fading, size_t tally_count)
{
	struct fold_history *history = fading.history;

	history->holders++;
	history->fading = fading;
	history->tally_count = tally_count;
	history->latest = xcalloc(tally_count, sizeof(*history->latest));
	return &history->observer;
}

static const struct thread *keep_thread(struct fold_history *history, const struct thread *thread)
{
	if (!thread)
		return NULL;
	vec_extend(&history->thread_copies, (size_t)thread->index + 1);

	struct thread **copy = &history->thread_copies.items[thread->index];

	if (*copy)
		return *copy;
	*copy = intmap_get(&history->threads, (uint32_t)thread->tid);
	if (!*copy || (*copy)->pid != thread->pid ||
	    (thread->fork_time != NO_TIME && thread->fork_time >= history->read_from)) {
		*copy = arena_alloc(&history->arena, sizeof(**copy));
		**copy = (struct thread){ thread->pid, thread->tid, history->thread_count++,
					  .fork_time = thread->fork_time };
		intmap_put(&history->threads, (uint32_t)thread->tid, *copy);
	}
	(*copy)->last_comm = thread->last_comm;
	(*copy)->exit_time = thread->exit_time;
	return *copy;
}

static const struct map *const *keep_maps(struct arena *arena, const struct map *const *maps)
{
	const struct map **copies = (const struct map **)fold_copy_maps(arena, maps);

	for (const struct map **map = copies; map && *map; map++)
		*map = arena_copy(arena, *map, sizeof(**map));
	return copies;
}

static bool is_same_entry(const void *item, const void *key)
{
	const struct kept_entry *a = item, *b = key;

	return a->entry.stack == b->entry.stack && a->entry.frame == b->entry.frame &&
	       a->entry.thread == b->entry.thread && a->entry.comm == b->entry.comm &&
	       a->entry.cpu == b->entry.cpu && a->tally == b->tally;
}

static struct kept_entry *keep_entry(struct fold_history *history, const struct step_amount *item)
{
	struct kept_entry key = { *item->entry, (uint32_t)item->tally };
	struct profile_entry *entry = &key.entry;

	entry->thread = keep_thread(history, entry->thread);
	entry->first_thread = keep_thread(history, entry->first_thread);

	uint64_t who = hash_pointer(hash_pointer((uint32_t)entry->cpu, entry->thread), entry->comm);
	uint64_t hash = hash_pointer(hash_pointer(who, entry->frame), entry->stack);
	struct kept_entry *kept = hashset_find(&history->entries, hash, is_same_entry, &key);

	if (kept)
		return kept;
	entry->first_maps = keep_maps(&history->arena, entry->first_maps);
	kept = arena_copy(&history->arena, &key, sizeof(key));
	hashset_add(&history->entries, hash, kept);
	history->entry_count++;
	return kept;
}

void history_apply(struct fold_history *history, struct tally *tallies)
{
	struct span_observer *fader = fader_new(history->fading, history->tally_count);

	for (size_t i = history->first_new; i < history->log.count; i++)
		history->log.items[i].entry = &keep_entry(history, &history->log.items[i])->entry;
	for (size_t i = 0; i < history->tally_count; i++)
		tallies[i].entries.count = 0;
	history->passes++;
	history->live_count = 0;
	vec_each(item, &history->log) {
		struct kept_entry *kept = container_of(item->entry, struct kept_entry, entry);
		struct tally *tally = &tallies[item->tally];

		if (kept->listed_in != history->passes) {
			kept->listed_in = history->passes;
			kept->entry.index = (uint32_t)tally->entries.count;
			vec_push(&tally->entries, &kept->entry);
			history->live_count++;
		}
		fader_add(fader, item->tally, item->entry, item->step_end, item->amount);
	}
	fader_apply(fader, tallies);
	fader_free(fader);
	end_pass(history);
}
