#include "view/lock/contention.h"

#include "pipeline/pipeline.h"
#include "view/lock/contention_rows.h"
#include "view/lock/lock_choice.h"
#include "view/lock/user_locks.h"

struct contention_table {
	struct lock_sink waits;
	struct contention_layout layout;
	struct lock_choice choice;
	struct hashset by_key;
	VEC(struct contention_row *) rows;
	struct arena arena;
	uint64_t doubtful; /* waits on futexes that may be no locks */
	bool sets_programs_apart;
	struct user_locks user_locks;
};

static bool has_key(const void *item, const void *key)
{
	const struct contention_row *row = item;

	return !memcmp(row->key, key, sizeof(row->key));
}

static inline void find_key(const struct contention_options *options, const struct lock_wait *wait,
			    uint64_t key[2])
{
	if (options->by_thread) {
		key[0] = (uintptr_t)wait->thread;
		key[1] = 0;
	} else if (options->by_lock) {
		key[0] = wait->address;
		key[1] = wait->identity;
	} else {
		key[0] = wait->path	      ? wait->path->identity
			 : options->verbosity ? (uintptr_t)wait->stack
					      : (uintptr_t)wait->caller_name;
		key[1] = (uintptr_t)wait->type;
	}
}

static void add_wait(struct lock_sink *sink, const struct lock_wait *wait,
		     struct resolver *resolver)
{
	struct contention_table *table = container_of(sink, struct contention_table, waits);
	const struct contention_options *options = table->layout.options;
	const struct filter *filter = table->choice.filter;
	uint64_t length = wait->end - wait->start;
	uint64_t own = length;
	uint64_t key[2];

	if (options->by_thread || wait->space == LOCK_IN_PROGRAM)
		own -= wait->nested;
	if (wait->space == LOCK_IN_PROGRAM)
		length = own;
	if (unlikely(filter) && (!filter_clip(filter, wait->start, wait->end, &length) ||
				 !filter_clip(filter, wait->start, wait->end, &own)))
		return;
	if (wait->space == LOCK_IN_PROGRAM && table->sets_programs_apart) {
		user_locks_add(&table->user_locks, wait, own);
		return;
	}
	/* An idle thread's futex would drown the locks. */
	if (wait->space == LOCK_IN_PROGRAM && !options->types && !options->locks &&
	    !strcmp(wait->type, UNKNOWN_FUTEX_TYPE)) {
		table->doubtful += !wait->is_later_part;
		return;
	}
	find_key(options, wait, key);

	uint64_t hash = hash_mix(hash_mix(0, key[0]), key[1]);
	struct contention_row *row = hashset_find(&table->by_key, hash, has_key, key);

	if (unlikely(!row)) {
		row = arena_alloc(&table->arena, sizeof(*row));
		*row = (struct contention_row){ .key = { key[0], key[1] },
						.figures[FIGURE_WAIT_MIN] = UINT64_MAX,
						.order = table->rows.count,
						.first = *wait };
		hashset_add(&table->by_key, hash, row);
		vec_push(&table->rows, row);
	}
	row->figures[FIGURE_CONTENDED] += !wait->is_later_part || !row->figures[FIGURE_CONTENDED];
	row->figures[FIGURE_WAIT_TOTAL] += own;
	row->figures[FIGURE_AVG_WAIT] += length;
	length = wait->whole_length ?: length;
	row->figures[FIGURE_WAIT_MAX] = MAX(row->figures[FIGURE_WAIT_MAX], length);
	row->figures[FIGURE_WAIT_MIN] = MIN(row->figures[FIGURE_WAIT_MIN], length);
}

static bool admits(struct lock_sink *sink, const struct lock_wait *wait)
{
	return lock_choice_admits(&container_of(sink, struct contention_table, waits)->choice,
				  wait);
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct contention_row *a = *(struct contention_row *const *)left;
	const struct contention_row *b = *(struct contention_row *const *)right;
	const struct contention_layout *layout = context;

	return ORDER(b->figures[layout->key], a->figures[layout->key]) ?: ORDER(a->order, b->order);
}

static void print_table(struct contention_table *table, struct strpool *strings, struct outbuf *out)
{
	const struct contention_options *options = table->layout.options;

	vec_each(row, &table->rows)
		(*row)->figures[FIGURE_AVG_WAIT] /= (*row)->figures[FIGURE_CONTENDED];
	vec_sort_with(&table->rows, compare_rows, &table->layout);
	if (!options->omits_heading)
		contention_print_heading(&table->layout, out);
	for (size_t i = 0; i < MIN(table->rows.count, options->most_rows ?: SIZE_MAX); i++)
		contention_print_row(&table->layout, table->rows.items[i], strings, out);
}

static void free_table(struct contention_table *table)
{
	lock_choice_free(&table->choice);
	user_locks_free(&table->user_locks);
	hashset_free(&table->by_key);
	vec_free(&table->rows);
	arena_free(&table->arena);
}

static struct error *parse(struct contention_table *table, const struct contention_options *options)
{
	TRY(contention_layout_parse(&table->layout, options));
	return lock_choice_parse(&table->choice, options);
}

struct error *contention_check(const struct contention_options *options)
{
	scoped(free_table) struct contention_table table = { 0 };

	return parse(&table, options);
}

struct error *contention_report(struct session *session, const struct contention_options *options,
				struct outbuf *out)
{
	scoped(free_table) struct contention_table table = { .choice.filter = session->filter };
	scoped(close_consumer) struct consumer *consumer = NULL;
	bool by_caller = !options->by_thread && !options->by_lock;
	bool wants_stacks = options->functions || (by_caller && options->verbosity) ||
			    filter_needs_stacks(session->filter);
	bool chooses = options->types || options->locks || options->functions || session->filter;

	TRY(parse(&table, options));
	TRY(lock_waits_check(session->header));
	table.sets_programs_apart = by_caller && !options->separator;
	table.waits = (struct lock_sink){
		.wants_stacks = wants_stacks,
		.ignores_names = !options->by_lock && !options->locks,
		.ignores_callers = !by_caller && !wants_stacks,
		.skipped_frames = options->skipped_frames,
		.path_depth = options->path_depth,
		.admits = chooses ? admits : NULL,
		.add = add_wait,
	};
	consumer = lock_waits_open(session, &table.waits);
	TRY(pipeline_run(session, &consumer, 1));
	lock_choice_tell_misses(&table.choice, session->reporter);
	if (table.doubtful)
		report_warning(session->reporter,
			       "waits on futexes that may be no locks are left out: %" PRIu64
			       "; -Y " UNKNOWN_FUTEX_TYPE " shows them",
			       table.doubtful);
	if (by_caller && table.rows.count && !header_has_stacks(session->header))
		report_warning(session->reporter,
			       "%s has no stacks, so its callers are unknown; try -l or -t",
			       session->header->name);
	if (!table.user_locks.all.count || lock_waits_are_recorded(session->header, LOCK_IN_KERNEL))
		print_table(&table, session->strings, out);
	user_locks_print(&table.user_locks, &table.layout, out);
	return NULL;
}
