#include "view/why/hang_text.h"

#include <string.h>

#include "base/text.h"
#include "model/frame_name.h"
#include "model/own_frame.h"
#include "model/runtime_names.h"
#include "view/why/hang_words.h"
#include "view/why/words.h"

enum {
	MOST_ROWS = 8, /* of two or three lines */
	MOST_TIDS = 3,
	TIME_COLUMNS = 9,
	INDENT = TIME_COLUMNS + 2,
	NAME_COLUMNS = 40,
};

/* Threads that wait at one place, for one holder. */
struct blocked_row {
	VEC(const struct blocked_thread *) waits;
};

typedef VEC(struct blocked_row) blocked_rows;

struct hang_printer {
	struct outbuf *out;
	struct resolver *resolver;
	why_link_list *links;
	size_t rows, threads_left_out;
	bool lacks_holders;
};

static void out_mutex(struct outbuf *out, const struct blocked_thread *wait)
{
	const char *name = wait->reason.object;

	out_text(out, "mutex ");
	if (wait->awaited.kind && (!name || *name == '['))
		out_printf(out, "0x%" PRIx64, wait->awaited.address);
	else
		out_name_end(out, name ?: "[unknown]", NAME_COLUMNS);
}

static void out_holder(struct outbuf *out, const struct blocked_thread *wait)
{
	const struct awaited *awaited = &wait->awaited;

	if (awaited->flags & AWAITED_HOLDER_IS_OUTSIDE)
		out_printf(out, ", which %" PRIu32 " held at a fork", awaited->holder);
	else if (awaited->flags & AWAITED_HOLDER_IS_GONE && awaited->holder)
		out_printf(out, ", held by %" PRIu32 ", which has exited", awaited->holder);
	else if (awaited->flags & AWAITED_HOLDER_IS_GONE)
		out_text(out, ", whose holder has exited");
	else if (wait->holder == wait->thread)
		out_text(out, ", which it holds itself");
	else if (awaited->holder)
		out_printf(out, ", held by %" PRIu32, awaited->holder);
}

static bool are_on_one_object(const struct blocked_row *row)
{
	vec_each(wait, &row->waits)
		if ((*wait)->reason.object != row->waits.items[0]->reason.object)
			return false;
	return true;
}

/* The runtime's function that the program's own code called; or NULL. */
static const char *library_call(const struct stack *stack)
{
	const struct frame *own = stack ? stack_own_frame(stack) : NULL;

	for (uint32_t i = 1; own && frame_origin(own) == ORIGIN_OWN && i < stack->depth; i++)
		if (frame_is_telling(stack->frames[i], RANK_NATIVE) || stack->frames[i] == own)
			return frame_origin(stack->frames[i - 1]) == ORIGIN_RUNTIME
				       ? stack->frames[i - 1]->function
				       : NULL;
	return NULL;
}

static void out_what(struct hang_printer *self, const struct blocked_row *row)
{
	const struct blocked_thread *wait = row->waits.items[0];
	const struct wait_reason *reason = &wait->reason;
	const char *object = are_on_one_object(row) ? reason->object : NULL;
	struct outbuf *out = self->out;

	out_text(out, row->waits.count == 1 ? " waits" : " wait");
	if (wait->awaited.kind == AWAITED_THREAD) {
		out_printf(out, " for thread %" PRIu32 " to end", wait->awaited.holder);
	} else if (reason->futex_kind == FUTEX_KIND_JOIN) {
		out_text(out, " for a thread to end");
	} else if (wait->awaited.kind) {
		out_text(out, " for ");
		out_mutex(out, wait);
		out_holder(out, wait);
	} else if (reason->futex_kind) {
		object = object && *object != '[' ? object : NULL;
		out_printf(out, " on %s%s%s", object ? "" : "a ", blocked_kind(wait),
			   object ? " " : "");
		out_name_end(out, object ?: "", NAME_COLUMNS);
		self->lacks_holders |= reason->futex_kind == FUTEX_KIND_MUTEX;
	} else {
		const char *call = reason->syscall ?: library_call(wait->stack);

		out_text(out, call ? " in " : "");
		out_name_end(out, call ?: "", NAME_COLUMNS);
		out_text(out, object ? " on " : "");
		out_name_end(out, object ?: "", NAME_COLUMNS);
		if (reason->cause)
			out_printf(out, " (%s)", cause_name(reason->cause));
	}
	if (wait->awaited.flags & AWAITED_WITH_TIME_LIMIT || reason->has_time_limit)
		out_text(out, ", with a time limit");
}

static void out_place(struct hang_printer *self, const struct frame *frame)
{
	scoped(outbuf_free) struct outbuf name = { 0 };
	struct source_site site = frame_origin(frame) == ORIGIN_OWN
					  ? site_of_frame(self->resolver, frame)
					  : (struct source_site){ 0 };

	out_distinct_frame_name(&name, frame_brief(frame));
	out_function(self->out, outbuf_string(&name), NAME_COLUMNS);
	if (!site.file)
		return;
	out_text(self->out, " (");
	out_name_end(self->out, basename(site.file), NAME_COLUMNS);
	out_printf(self->out, site.line ? ":%" PRIu32 ")" : ")", site.line);
}

/* The frame that it is known by, and then as many of its own callers as fit. */
static void out_stack(struct hang_printer *self, const char *lead, const struct stack *stack)
{
	const struct frame *first = stack ? stack_own_frame(stack) : NULL;
	struct outbuf *out = self->out;
	uint32_t at = 0;

	if (!first || frame_origin(first) == ORIGIN_MARKER)
		return;
	out_repeat(out, ' ', INDENT);
	out_text(out, lead);
	out_place(self, first);
	while (stack->frames[at++] != first)
		;
	for (; at < stack->depth; at++) {
		const struct frame *frame = stack->frames[at];
		size_t before = out->size;

		if (!frame_is_telling(frame, frame_rank(first)) ||
		    is_start_function(frame->function))
			continue;
		out_text(out, " < ");
		out_place(self, frame);
		if (line_columns(out) + strlen(" < ...") > WHY_COLUMNS) {
			out->size = before;
			out_text(out, " < ...");
			break;
		}
	}
	out_char(out, '\n');
}

static void out_who(struct outbuf *out, const struct blocked_row *row)
{
	size_t count = row->waits.count;

	out_name(out, row->waits.items[0]->comm);
	for (size_t i = 0; i < MIN(count, MOST_TIDS); i++)
		out_printf(out, "%s%" PRId32, i ? "," : " ", row->waits.items[i]->thread->tid);
	if (count > MOST_TIDS)
		out_printf(out, " and %zu more", count - MOST_TIDS);
}

/* Its time is that which all of its threads have waited. */
static void out_row(struct hang_printer *self, const char *heading, const struct blocked_row *row)
{
	const struct blocked_thread *latest = row->waits.items[0];
	struct outbuf *out = self->out;

	if (self->rows++ >= MOST_ROWS) {
		self->threads_left_out += row->waits.count;
		return;
	}
	vec_each(wait, &row->waits)
		if ((*wait)->start > latest->start)
			latest = *wait;
	out_text(out, heading);

	size_t start = out->size;

	out_text(out, latest->start_unobserved ? ">" : "");
	out_short_time(out, latest->end - latest->start);
	out_pad(out, start, TIME_COLUMNS);
	out_text(out, "  ");
	out_who(out, row);
	out_what(self, row);
	out_char(out, '\n');
	out_stack(self, "in ", latest->stack);
	if (!latest->blocker || !latest->blocker->is_shown)
		out_stack(self,
			  latest->awaited.kind == AWAITED_THREAD ? "that thread was last in "
								 : "the holder was last in ",
			  latest->holder_stack);
	link_text(self->links, out, start,
		  (struct why_link){ .weight = "off-cpu",
				     .tid = latest->thread->tid,
				     .start = latest->start,
				     .end = latest->end });
}

enum row_rank {
	RANK_HOLDS,
	RANK_WANTS_MUTEX,
	RANK_OTHER,
};

static bool is_in_row(const struct blocked_row *row, const struct blocked_thread *wait)
{
	const struct blocked_thread *first = row->waits.items[0];

	return first->stack == wait->stack && first->comm == wait->comm &&
	       first->reason.cause == wait->reason.cause &&
	       first->awaited.address == wait->awaited.address &&
	       first->awaited.holder == wait->awaited.holder;
}

static void add_to_rows(struct hang_printer *self, blocked_rows *rows,
			const struct blocked_thread *wait)
{
	vec_each(row, rows) {
		if (is_in_row(row, wait)) {
			vec_push(&row->waits, wait);
			return;
		}
	}
	if (rows->count == MOST_ROWS) {
		self->threads_left_out++;
		return;
	}
	vec_push(rows, (struct blocked_row){ 0 });
	vec_push(&vec_last(rows).waits, wait);
}

/* A holder of a mutex comes first, and then those that want one. */
static void out_rows(struct hang_printer *self, const struct hang *hang, bool are_behind,
		     const char *heading)
{
	autofree bool *holds = xcalloc(hang->blocked.count, sizeof(*holds));
	blocked_rows rows = { 0 };

	vec_each(wait, &hang->blocked)
		if (wait->blocker && wait->awaited.kind != AWAITED_THREAD)
			holds[wait->blocker - hang->blocked.items] = true;
	for (enum row_rank rank = RANK_HOLDS; rank <= RANK_OTHER; rank++) {
		vec_each(wait, &hang->blocked) {
			enum row_rank own = holds[wait - hang->blocked.items] ? RANK_HOLDS
					    : wait->reason.futex_kind == FUTEX_KIND_MUTEX
						    ? RANK_WANTS_MUTEX
						    : RANK_OTHER;

			if (own == rank && wait->is_shown && !wait->deadlock &&
			    wait->is_behind_deadlock == are_behind)
				add_to_rows(self, &rows, wait);
		}
	}
	vec_each(row, &rows) {
		out_row(self, row == rows.items ? heading : "", row);
		vec_free(&row->waits);
	}
	vec_free(&rows);
}

static void out_length(struct outbuf *out, const struct hang *hang)
{
	out_text(out, hang->start_unobserved ? "at least " : "");
	out_short_time(out, hang->length);
}

static void out_deadlock_title(struct outbuf *out, const struct hang *hang)
{
	const struct blocked_thread *first = hang->deadlocks.items[0];
	size_t count = 1;

	for (const struct blocked_thread *wait = first; (wait = deadlock_next(first, wait));)
		count++;
	if (count > 1)
		out_printf(out, "Deadlock: %zu threads have waited ", count);
	else
		out_text(out, "Deadlock: a thread has waited ");
	out_length(out, hang);
	out_text(out, count > 1	       ? " for each other, in a cycle.\n"
		      : first->blocker ? " for a mutex that it holds itself.\n"
				       : " for a mutex whose holder is gone.\n");
}

static void out_deadlocks(struct hang_printer *self, const struct hang *hang)
{
	out_deadlock_title(self->out, hang);
	vec_each(first, &hang->deadlocks) {
		for (const struct blocked_thread *wait = *first; wait;
		     wait = deadlock_next(*first, wait))
			out_row(self,
				wait == *first && first != hang->deadlocks.items
					? "Another deadlock:\n"
					: "",
				&(struct blocked_row){ { &wait, 1 } });
	}
	out_rows(self, hang, true, "Stuck behind that:\n");
	out_rows(self, hang, false, "Also waiting:\n");
}

void out_hang_text(struct outbuf *out, struct session *session, const struct hang *hang,
		   why_link_list *links)
{
	struct hang_printer self = { out, session->resolver, links };
	size_t others = hang->other_threads;

	if (!hang->verdict)
		return;
	if (hang->verdict == HANG_DEADLOCK) {
		out_deadlocks(&self, hang);
	} else if (hang->verdict == HANG_HELD) {
		out_text(out, "Held up: a thread has waited ");
		out_length(out, hang);
		out_text(out, " for a mutex, up to the end, while others worked.\n");
		out_rows(&self, hang, false, "");
	} else {
		out_text(out, "Hung or idle: no work was done for ");
		out_length(out, hang);
		out_text(out, ", up to the end. No deadlock was seen.\n");
		out_rows(&self, hang, false, "");
	}
	if (self.threads_left_out)
		out_printf(out,
			   "--json also has the %zu other blocked thread%s, and whole stacks.\n",
			   self.threads_left_out, plural(self.threads_left_out));
	if (others && hang->verdict != HANG_HELD)
		out_printf(out, "%zu other thread%s %s.\n", others, plural(others),
			   hang->verdict == HANG_DEADLOCK ? "went on" : "woke only for timers");
	if (self.lacks_holders)
		out_text(out, "Some holders were not read: that takes glibc, the right to ptrace, "
			      "no -a, and a longer wait.\n");
}
