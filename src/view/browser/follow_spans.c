/* The steps that show one wait, one call, or some of a thread's time. */
#include "base/bisect.h"
#include "model/choices.h"
#include "model/frame_name.h"
#include "model/own_frame.h"
#include "view/browser/card.h"
#include "view/browser/follow_words.h"
#include "view/wait_words.h"
#include "view/why/hang_words.h"

enum {
	MOST_UNFOLDED_KERNEL_FRAMES = 2,
	LISTED_PARTS = 5, /* of each list of where time went */
	FACT_WIDTH = 13,
};

/* Stacks */

static void out_source_or_module(struct outbuf *out, const struct follower *follower,
				 const struct frame *frame)
{
	struct source_site site = { 0 };

	/* The lines of the kernel and the C library are slow to load, and seldom the answer. */
	if (frame_origin(frame) == ORIGIN_OWN)
		site = site_of_frame(follower->host.session->resolver, frame);
	out_text(out, site.file ? "  at " : "  in ");
	out_name(out, site.file ? basename(site.file) : frame->module);
	if (site.file)
		out_printf(out, ":%u", (unsigned)site.line);
}

static void add_frames(struct card *card, const struct stack *stack, uint32_t first)
{
	for (uint32_t i = first; i < stack->depth; i++) {
		const struct frame *frame = stack->frames[i];
		scoped(outbuf_free) struct outbuf name = { 0 };

		out_distinct_frame_name(&name, frame);
		out_name(&card->text, outbuf_string(&name));
		if (frame->is_inlined)
			out_text(&card->text, INLINED_MARK);
		if (frame->binary && frame->function)
			out_source_or_module(&card->text, card->follower, frame);
		card_add(card, (struct card_line){ .frame = frame });
	}
	if (stack->end != STACK_WHOLE) {
		out_text(&card->text, CUT_STACK_NAME);
		card_add_plain(card);
	}
}

static void follow_stack(struct follower *follower, const void *stack)
{
	scoped(card_free) struct card card = { follower };

	out_text(&card.title, "The whole stack, innermost call first");
	add_frames(&card, stack, 0);
	card_show(&card);
}

/* The kernel's frames are one line, or they would push the program's off the screen. */
static void add_stack(struct card *card, const struct stack *stack)
{
	uint32_t in_kernel = 0;

	if (!stack || !stack->depth) {
		out_text(&card->text, "None was recorded.");
		card_add_plain(card);
		return;
	}
	while (in_kernel < stack->depth && stack->frames[in_kernel]->level == 'k')
		in_kernel++;
	if (in_kernel <= MOST_UNFOLDED_KERNEL_FRAMES || in_kernel == stack->depth) {
		add_frames(card, stack, 0);
		return;
	}
	out_printf(&card->text, "%" PRIu32 " frames in the kernel", in_kernel);
	card_add(card, (struct card_line){ follow_stack, stack });
	add_frames(card, stack, in_kernel);
}

/* Where a thread's time went */

struct time_part_sum {
	const void *example;
	uint64_t amount;
};

typedef VEC(struct time_part_sum) part_sums;

static int compare_sums(const void *left, const void *right)
{
	const struct time_part_sum *a = left, *b = right;

	return ORDER(b->amount, a->amount);
}

/* `places` holds one more than the place of each key's sum. */
static void add_to_sum(part_sums *sums, struct intmap *places, uint64_t key,
		       struct time_part_sum more)
{
	uintptr_t place = (uintptr_t)intmap_get(places, key);

	if (place) {
		sums->items[place - 1].amount += more.amount;
		return;
	}
	vec_push(sums, more);
	intmap_put(places, key, (void *)(uintptr_t)sums->count);
}

static void add_wait_link(struct card *card, const struct trail_wait *wait, uint64_t length)
{
	out_duration(&card->text, length, DURATION_COLUMN);
	out_text(&card->text, "  ");
	out_activity_and_waker(&card->text, wait->activity);
	card_add(card, (struct card_line){ follow_wait, card_keep(card, wait) });
}

static void add_states(struct card *card, part_sums *states, uint64_t whole)
{
	vec_sort(states, compare_sums);
	vec_each(sum, states) {
		out_duration(&card->text, sum->amount, DURATION_COLUMN);
		out_printf(&card->text, " %6.2f%%  ", percent_of(sum->amount, whole));
		out_state(&card->text, sum->example);
		card_add_plain(card);
	}
}

/* Sums by the program's own function, which the first of its stacks stands for. */
struct function_sums {
	part_sums sums;
	struct intmap places;
	struct outbuf name;
};

static void function_sums_free(struct function_sums *functions)
{
	vec_free(&functions->sums);
	intmap_free(&functions->places);
	outbuf_free(&functions->name);
}

static const char *spell_function(struct function_sums *functions, const struct stack *stack)
{
	functions->name.size = 0;
	out_distinct_frame_name(&functions->name, stack_own_frame(stack));
	return outbuf_string(&functions->name);
}

static void add_to_function(struct function_sums *functions, const struct stack *stack,
			    uint64_t amount)
{
	if (!stack || !stack->depth)
		return;

	const char *name = spell_function(functions, stack);

	add_to_sum(&functions->sums, &functions->places, hash_bytes(name, strlen(name)),
		   (struct time_part_sum){ stack, amount });
}

static void add_functions(struct card *card, struct function_sums *functions, bool are_times,
			  uint64_t whole)
{
	vec_sort(&functions->sums, compare_sums);
	if (functions->sums.count) {
		out_text(&card->text, are_times ? "What it ran" : "What it ran, in CPU samples");
		card_add_heading(card);
	}
	for (size_t i = 0; i < MIN(functions->sums.count, LISTED_PARTS); i++) {
		const struct stack *stack = functions->sums.items[i].example;
		uint64_t amount = functions->sums.items[i].amount;

		if (are_times)
			out_duration(&card->text, amount, DURATION_COLUMN);
		else
			out_printf(&card->text, "%*" PRIu64, DURATION_COLUMN, amount);
		out_printf(&card->text, " %6.2f%%  ", percent_of(amount, whole));
		out_name(&card->text, spell_function(functions, stack));
		card_add(card, (struct card_line){ follow_stack, stack, stack_own_frame(stack) });
	}
}

static void add_history(struct card *card, const struct thread_history *history)
{
	const struct wait_trails *trails = &card->follower->data->trails;
	const struct thread_time time = card->time;
	scoped(intmap_free) struct intmap places = { 0 };
	scoped(function_sums_free) struct function_sums functions = { 0 };
	struct longest_spans waits = { 0 };
	part_sums states = { 0 };
	uint64_t ran = 0, waited = 0;

	for (const struct kept_stretch *stretch =
		     &history->stretches.items[history_find(history, time.start, 0)];
	     stretch->start < time.end; stretch++) {
		const struct activity *activity = activity_of(trails->histories, stretch);
		const struct span part = { .thread = time.thread,
					   .start = MAX(stretch->start, time.start),
					   .end = MIN(stretch[1].start, time.end) };
		uint64_t state = hash_pointer(hash_mix(activity->kind, 0), activity->state_name);

		add_to_sum(&states, &places, hash_mix(state, activity->reason.cause),
			   (struct time_part_sum){ activity, part.end - part.start });
		if (trail_wait_of(trails, time.thread, stretch).thread) {
			longest_spans_add(&waits, LISTED_PARTS, &part);
			waited += part.end - part.start;
		} else if (activity->kind == ACTIVITY_OBSERVED) {
			add_to_function(&functions, activity->stack, part.end - part.start);
			ran += part.end - part.start;
		}
	}
	add_states(card, &states, time.end - time.start);
	/* The larger part comes first, as among a waker's. */
	if (ran >= waited)
		add_functions(card, &functions, true, time.end - time.start);
	if (waits.count) {
		out_text(&card->text, "Its longest waits, as far as they lie in this time");
		card_add_heading(card);
	}
	vec_each(part, &waits) {
		const struct trail_wait wait = trail_wait_at(trails, time.thread, part->start);

		add_wait_link(card, &wait, part->end - part->start);
	}
	if (ran < waited)
		add_functions(card, &functions, true, time.end - time.start);
	vec_free(&waits);
	vec_free(&states);
}

static void add_samples(struct card *card, const followed_samples *samples)
{
	size_t first = bisect(i, 0, samples->count, samples->items[i].time < card->time.start);
	size_t end = bisect(i, first, samples->count, samples->items[i].time <= card->time.end);
	scoped(function_sums_free) struct function_sums functions = { 0 };

	for (size_t i = first; i < end; i++)
		add_to_function(&functions, samples->items[i].stack, 1);
	add_functions(card, &functions, false, end - first);
}

static void add_time_spent(struct card *card)
{
	const struct follow_data *data = card->follower->data;
	const struct thread *thread = card->time.thread;
	const struct thread_history *history = trail_history_of(&data->trails, thread);

	if (!has_place_in_time(card->time) || card->time.start == card->time.end)
		return;
	out_text(&card->text, "Where the time went");
	card_add_heading(card);
	if (history) {
		add_history(card, history);
	} else {
		out_text(&card->text,
			 "To see when the thread ran and waited, record with --off-cpu.");
		card_add_plain(card);
	}
	if (thread->index < data->samples.count)
		add_samples(card, &data->samples.items[thread->index]);
}

/* "worker 4242: a wait of 3.000 ms at 1.250000 s" */
static void write_title(struct card *card, const char *comm, const char *lead, bool is_partial)
{
	const struct thread_time time = card->time;

	out_named_thread(&card->title, time.thread, comm);
	out_printf(&card->title, ": %s%s", lead, is_partial ? "at least " : "");
	out_duration(&card->title, time.end - time.start, 0);
	if (has_place_in_time(time)) {
		out_text(&card->title, " from ");
		out_moment(&card->title, card->follower, time.start);
	}
}

/* Titles count from the start of the recording, and --time does not. */
static void show_with_options(struct card *card)
{
	const struct thread_time time = card->time;

	if (has_place_in_time(time) && time.start < time.end) {
		out_text(&card->text, "To see only this in another command");
		card_add_heading(card);
		out_thread_time_options(&card->text, time.thread->tid, time.start, time.end);
		card_add_plain(card);
	}
	card_show(card);
}

void follow_time(struct follower *follower, const void *time)
{
	scoped(card_free) struct card card = { follower, *(const struct thread_time *)time };

	write_title(&card, NULL, "", false);
	add_time_spent(&card);
	show_with_options(&card);
}

/* One wait */

static void add_meanwhile(struct card *card, const struct trail_waker *waker)
{
	const struct thread_time meanwhile = { waker->thread, card->time.start, card->time.end };

	out_text(&card->text, "Meanwhile it ran ");
	out_duration(&card->text, waker->running, 0);
	out_text(&card->text, ", slept ");
	out_duration(&card->text, waker->asleep, 0);
	if (waker->runnable) {
		out_text(&card->text, ", needed a CPU ");
		out_duration(&card->text, waker->runnable, 0);
	}
	card_add(card, (struct card_line){ follow_time, card_keep(card, &meanwhile) });
}

/* The line that accounts for most of the wait comes first, so that Enter keeps to the cause. */
static void add_wakers_time(struct card *card, const struct trail_waker *waker)
{
	bool mostly_slept =
		waker->longest.thread && waker->asleep > waker->running + waker->runnable;

	if (!mostly_slept)
		add_meanwhile(card, waker);
	if (waker->longest.thread) {
		out_text(&card->text, "Longest wait ");
		add_wait_link(card, &waker->longest, waker->longest.end - waker->longest.start);
	}
	if (waker->last.thread && waker->last.stretch != waker->longest.stretch) {
		out_text(&card->text,
			 waker->last.end > card->time.start ? "Last wait    " : "Earlier wait ");
		add_wait_link(card, &waker->last, waker->last.end - waker->last.start);
	}
	if (mostly_slept)
		add_meanwhile(card, waker);
}

static void add_waker(struct card *card, const struct trail_wait *wait)
{
	const struct activity *activity = wait->activity;
	const struct trail_waker waker = trail_waker_of(&card->follower->data->trails, wait);

	if (!waker.thread) {
		if (activity->end_unobserved) {
			out_text(&card->text, "The end of this wait was not recorded");
		} else if (wait_other_ending(activity)) {
			out_text(&card->text, "Woken by ");
			out_name(&card->text, wait_other_ending(activity));
		}
		if (card->text.size)
			card_add_heading(card);
		return;
	}
	out_text(&card->text, "Woken by ");
	out_named_thread(&card->text, waker.thread, activity->waker_name);
	out_text(&card->text, waker.has_exited ? ", which exited" : "");
	card_add_heading(card);
	add_wakers_time(card, &waker);
	if (waker.has_exited && !waker.stack)
		return;
	out_text(&card->text, "The waker's stack at that moment");
	card_add_heading(card);
	add_stack(card, waker.stack);
}

void follow_wait(struct follower *follower, const void *target)
{
	const struct trail_wait *wait = target;
	const struct activity *activity = wait->activity;
	scoped(card_free) struct card card = { follower, { wait->thread, wait->start, wait->end } };

	write_title(&card, activity->comm, "a wait of ",
		    activity->start_unobserved || activity->end_unobserved);
	out_activity(&card.text, activity);
	card_add_plain(&card);
	add_waker(&card, wait);
	out_text(&card.text, "The stack that waited");
	card_add_heading(&card);
	add_stack(&card, activity->stack);
	show_with_options(&card);
}

/* One span of any weight */

struct trail_wait wait_around(const struct follower *follower, const struct kept_span *span)
{
	struct trail_wait wait = trail_wait_at(&follower->data->trails, span->thread, span->start);

	return wait.end >= span->end ? wait : (struct trail_wait){ 0 };
}

void follow_span(struct follower *follower, const void *target)
{
	const struct weight *weight = ((const struct weighed_span *)target)->weight;
	const struct kept_span *span = &((const struct weighed_span *)target)->span;
	const struct trail_wait wait = wait_around(follower, span);
	scoped(card_free) struct card card = { follower, { span->thread, span->start, span->end } };

	if (wait.thread) {
		follow_wait(follower, &wait);
		return;
	}
	write_title(&card, span->comm, "", span->start_unobserved || span->end_unobserved);
	for (unsigned i = 0; i < MIN(weight->label_count, KEPT_LABELS); i++) {
		if (weight->labels[i].type != LABEL_TEXT || !span->labels[i].text)
			continue;
		out_printf(&card.text, "%-*s ", FACT_WIDTH, weight->labels[i].heading);
		out_name(&card.text, span->labels[i].text);
		card_add_plain(&card);
	}
	add_time_spent(&card);
	out_text(&card.text, "Its stack");
	card_add_heading(&card);
	add_stack(&card, span->stack);
	show_with_options(&card);
}
