#include "view/lock/user_locks.h"

#include "base/text.h"
#include "model/frame_name.h"
#include "model/own_frame.h"
#include "model/runtime_names.h"
#include "view/why/words.h"

/* How much is shown without -E, -v and --max-stack. */
enum {
	USUAL_LOCKS = 10,
	USUAL_STACKS = 3,
	USUAL_FRAMES = 8,
	NAME_COLUMNS = 80,
};

enum lock_side {
	SIDE_WAITER,
	SIDE_RELEASER,
	SIDE_COUNT,
};

/* Code that waited for one lock, or released it. */
struct lock_stack {
	const struct user_lock *lock;
	enum lock_side side;
	const struct stack *stack; /* or NULL */
	const char *caller;	   /* or why there is none; or NULL */
	const char *comm;	   /* of the first thread */
	uint64_t total, count;
	struct intmap threads;
	size_t order;
	uint64_t code;
};

struct user_lock {
	struct lock_wait first;
	uint64_t figures[CONTENTION_FIGURE_COUNT];
	uint64_t attempt_length; /* what counts of the parts so far of the latest wait */
	VEC(struct lock_stack *) stacks[SIDE_COUNT];
	size_t order;
};

static bool is_lock_of(const void *lock, const void *key)
{
	const struct lock_wait *a = &((const struct user_lock *)lock)->first, *b = key;

	return a->identity == b->identity && a->name == b->name && a->type == b->type;
}

static bool is_same_stack(const void *item, const void *key)
{
	const struct lock_stack *a = item, *b = key;

	return a->lock == b->lock && a->side == b->side && a->code == b->code &&
	       a->caller == b->caller;
}

/* The same for stacks that are spelled the same. */
static uint64_t code_of(struct user_locks *locks, const struct stack *stack)
{
	uintptr_t code = stack ? (uintptr_t)intmap_get(&locks->codes, stack->index) : 1;

	if (unlikely(!code)) {
		for (uint32_t i = 0; i < stack->depth; i++)
			code = hash_pointer(code,
					    stack->frames[i]->function ?: stack->frames[i]->module);
		code |= 1;
		intmap_put(&locks->codes, stack->index, (void *)code);
	}
	return code;
}

static void add_stack(struct user_locks *locks, struct user_lock *lock, struct lock_stack key,
		      const struct thread *thread)
{
	key.code = code_of(locks, key.stack);

	uint64_t hash = hash_pointer(hash_pointer(key.code + key.side, lock), key.caller);
	struct lock_stack *known = hashset_find(&locks->by_stack, hash, is_same_stack, &key);

	if (unlikely(!known)) {
		key.order = lock->stacks[key.side].count;
		known = arena_copy(&locks->arena, &key, sizeof(key));
		hashset_add(&locks->by_stack, hash, known);
		vec_push(&lock->stacks[key.side], known);
	} else {
		known->total += key.total;
		known->count += key.count;
		known->comm = known->comm ?: key.comm;
	}
	if (thread)
		intmap_put(&known->threads, thread->index, (void *)thread);
}

void user_locks_add(struct user_locks *locks, const struct lock_wait *wait, uint64_t length)
{
	struct user_lock *lock =
		hashset_find(&locks->by_identity, wait->identity, is_lock_of, wait);

	if (unlikely(!lock)) {
		lock = arena_alloc(&locks->arena, sizeof(*lock));
		*lock = (struct user_lock){ *wait, .figures[FIGURE_WAIT_MIN] = UINT64_MAX,
					    .order = locks->all.count };
		hashset_add(&locks->by_identity, wait->identity, lock);
		vec_push(&locks->all, lock);
	}

	uint64_t *figures = lock->figures;
	bool is_new = !wait->is_later_part || !figures[FIGURE_CONTENDED];

	lock->attempt_length = length + (is_new ? 0 : lock->attempt_length);
	figures[FIGURE_CONTENDED] += is_new;
	figures[FIGURE_WAIT_TOTAL] += length;
	figures[FIGURE_WAIT_MAX] = MAX(figures[FIGURE_WAIT_MAX], lock->attempt_length);
	figures[FIGURE_WAIT_MIN] = MIN(figures[FIGURE_WAIT_MIN], wait->whole_length ?: length);
	add_stack(locks, lock,
		  (struct lock_stack){ lock, SIDE_WAITER, wait->stack, wait->caller_name,
				       wait->comm, length, is_new },
		  wait->thread);
	add_stack(locks, lock,
		  (struct lock_stack){ lock, SIDE_RELEASER, wait->releaser_stack,
				       wait->releaser_caller_name, wait->releaser_comm, length, 1 },
		  wait->releaser);
}

static bool may_be_no_lock(const struct user_lock *lock)
{
	return !strcmp(lock->first.type, UNKNOWN_FUTEX_TYPE);
}

static int compare_locks(const void *left, const void *right, void *context)
{
	const struct user_lock *a = *(struct user_lock *const *)left;
	const struct user_lock *b = *(struct user_lock *const *)right;
	enum contention_figure key = *(const enum contention_figure *)context;

	return ORDER(may_be_no_lock(a), may_be_no_lock(b))
		       ?: ORDER(b->figures[key], a->figures[key]) ?: ORDER(a->order, b->order);
}

static int compare_stacks(const void *left, const void *right)
{
	const struct lock_stack *a = *(struct lock_stack *const *)left;
	const struct lock_stack *b = *(struct lock_stack *const *)right;

	return ORDER(b->total, a->total) ?: ORDER(a->order, b->order);
}

/* The lock's function that the program called, past the library's inner ones. */
static uint32_t first_shown(const struct stack *stack)
{
	uint32_t first = 0;

	while (first + 1 < stack->depth && frame_origin(stack->frames[first + 1]) == ORIGIN_RUNTIME)
		first++;
	return first;
}

static void print_frames(const struct stack *stack, const struct contention_options *options,
			 struct outbuf *out)
{
	scoped(outbuf_free) struct outbuf name = { 0 };
	uint32_t left = options->path_depth ?: options->verbosity ? UINT32_MAX : USUAL_FRAMES;
	uint32_t first = first_shown(stack);
	bool is_whole = options->verbosity || first + 1 == stack->depth;

	for (uint32_t i = is_whole ? 0 : first; i < stack->depth; i++) {
		const struct frame *frame = stack->frames[i];

		if (!is_whole && frame->function && is_start_function(frame->function))
			continue;
		out_repeat(out, ' ', 20);
		if (!left--) {
			out_text(out, "...\n");
			return;
		}
		name.size = 0;
		out_frame_name(&name, frame);
		out_function(out, outbuf_string(&name),
			     options->verbosity ? INT32_MAX : NAME_COLUMNS);
		out_char(out, '\n');
	}
}

static void print_share(struct outbuf *out, const struct user_lock *lock, uint64_t total)
{
	out_printf(out, "    %5.1f%% ",
		   100.0 * (double)total / (double)MAX(lock->figures[FIGURE_WAIT_TOTAL], 1));

	size_t start = out->size;

	out_short_time(out, total);
	out_pad(out, start, 7);
}

static void print_stack(const struct lock_stack *stack, const struct contention_options *options,
			struct outbuf *out)
{
	size_t threads = stack->threads.count;

	print_share(out, stack->lock, stack->total);
	out_printf(out, "  %" PRIu64 " time%s", stack->count, plural(stack->count));
	if (threads > 1) {
		out_printf(out, ", %zu threads", threads);
	} else if (threads) {
		const struct thread *thread = intmap_next(&stack->threads, NULL)->value;

		out_text(out, ", ");
		out_name(out, stack->comm);
		out_printf(out, " %" PRId32, thread->tid);
	}
	if (!stack->stack) {
		out_text(out, ", ");
		out_name(out, stack->caller ?: "[no stack]");
	}
	out_char(out, '\n');
	if (stack->stack)
		print_frames(stack->stack, options, out);
}

static void print_side(struct user_lock *lock, enum lock_side side,
		       const struct contention_options *options, struct outbuf *out)
{
	size_t count = lock->stacks[side].count;
	size_t shown = options->verbosity || count <= USUAL_STACKS + 1 ? count : USUAL_STACKS;
	uint64_t others = 0;

	vec_sort(&lock->stacks[side], compare_stacks);
	out_text(out, side == SIDE_WAITER ? "  waited in\n" : "  released by\n");
	for (size_t i = 0; i < count; i++) {
		if (i < shown)
			print_stack(lock->stacks[side].items[i], options, out);
		else
			others += lock->stacks[side].items[i]->total;
	}
	if (shown < count) {
		print_share(out, lock, others);
		out_printf(out, "  in %zu more stacks, which -v shows\n", count - shown);
	}
}

static void print_lock(struct user_lock *lock, const struct contention_options *options,
		       struct outbuf *out)
{
	const struct lock_wait *wait = &lock->first;
	uint64_t count = lock->figures[FIGURE_CONTENDED];

	out_char(out, '\n');
	out_name(out, wait->name);
	out_printf(out, " (%s)", wait->type);
	if (*wait->name != '[')
		out_printf(out, " at 0x%" PRIx64, wait->address);
	if (wait->pid && (*wait->name != '[' || !wait->address))
		out_printf(out, " in process %" PRId32, wait->pid);
	out_text(out, ": ");
	out_short_time(out, lock->figures[FIGURE_WAIT_TOTAL]);
	out_printf(out, " in %" PRIu64 " wait%s, the longest ", count, plural(count));
	out_short_time(out, lock->figures[FIGURE_WAIT_MAX]);
	out_char(out, '\n');
	for (enum lock_side side = 0; side < SIDE_COUNT; side++)
		print_side(lock, side, options, out);
}

void user_locks_print(struct user_locks *locks, const struct contention_layout *layout,
		      struct outbuf *out)
{
	const struct contention_options *options = layout->options;
	enum contention_figure key = layout->key;
	size_t count = locks->all.count;
	size_t shown = MIN(count, options->most_rows ?: USUAL_LOCKS);
	uint64_t others = 0;

	if (!count)
		return;
	vec_each(lock, &locks->all)
		(*lock)->figures[FIGURE_AVG_WAIT] =
			(*lock)->figures[FIGURE_WAIT_TOTAL] / (*lock)->figures[FIGURE_CONTENDED];
	vec_sort_with(&locks->all, compare_locks, &key);
	out_printf(out, "%s=== locks in programs ===\n", out->size ? "\n" : "");
	for (size_t i = 0; i < count; i++) {
		if (i < shown)
			print_lock(locks->all.items[i], options, out);
		else
			others += locks->all.items[i]->figures[FIGURE_WAIT_TOTAL];
	}
	if (shown < count) {
		out_printf(out, "\n%zu more, which -E %zu shows: ", count - shown, count);
		out_short_time(out, others);
		out_char(out, '\n');
	}
}

void user_locks_free(struct user_locks *locks)
{
	hashset_each(slot, &locks->by_stack)
		intmap_free(&((struct lock_stack *)slot->value)->threads);
	vec_each(lock, &locks->all)
		for (enum lock_side side = 0; side < SIDE_COUNT; side++)
			vec_free(&(*lock)->stacks[side]);
	vec_free(&locks->all);
	hashset_free(&locks->by_identity);
	hashset_free(&locks->by_stack);
	intmap_free(&locks->codes);
	arena_free(&locks->arena);
}
