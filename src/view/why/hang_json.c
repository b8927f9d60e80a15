/* docs/why.md is its contract. */
#include "base/json_members.h"
#include "model/frame_name.h"
#include "model/own_frame.h"
#include "view/why/hang_text.h"
#include "view/why/hang_words.h"

/* Null for 0. */
static void out_id(struct outbuf *out, const char *key, uint32_t id)
{
	out_key(out, key);
	if (id)
		out_unsigned(out, id);
	else
		out_text(out, "null");
}

static void out_stack(struct outbuf *out, const char *key, struct resolver *resolver,
		      const struct stack *stack)
{
	enum script_rank rank = stack ? leading_rank(stack->frames, stack->depth) : RANK_NATIVE;

	open_member(out, key, '[');
	for (uint32_t i = 0; stack && i < stack->depth; i++) {
		const struct frame *frame = stack->frames[i];
		enum frame_origin origin = frame_origin(frame);
		/* Lines of the C library and the kernel would take their debug files. */
		struct source_site site = origin == ORIGIN_OWN ? site_of_frame(resolver, frame)
							       : (struct source_site){ 0 };

		if (origin == ORIGIN_MARKER)
			continue;
		open_element(out);
		out_flag_member(out, "own", origin == ORIGIN_OWN && frame_rank(frame) == rank);
		out_text_member(out, "function", frame_distinct_name(frame_brief(frame)));
		out_text_member(out, "module", frame->module);
		out_text_member(out, "file", site.file);
		out_id(out, "line", site.line);
		out_char(out, '}');
	}
	out_char(out, ']');
}

static void out_thread(struct outbuf *out, struct resolver *resolver,
		       const struct blocked_thread *wait)
{
	uint16_t flags = wait->awaited.flags;

	open_element(out);
	out_signed_member(out, "pid", wait->thread->pid);
	out_signed_member(out, "tid", wait->thread->tid);
	out_text_member(out, "comm", wait->comm);
	out_unsigned_member(out, "time_ns", wait->end - wait->start);
	out_flag_member(out, "began_earlier", wait->start_unobserved);
	out_text_member(out, "cause", cause_name(wait->reason.cause));
	out_text_member(out, "blocked_on", blocked_kind(wait));
	out_text_member(out, "syscall", wait->reason.syscall);
	out_text_member(out, "waited_on", wait->reason.object);
	out_id(out, "holder", wait->awaited.holder);
	out_flag_member(out, "holder_is_gone",
			flags & (AWAITED_HOLDER_IS_GONE | AWAITED_HOLDER_IS_OUTSIDE));
	out_flag_member(out, "behind_deadlock", wait->is_behind_deadlock);
	out_stack(out, "stack", resolver, wait->stack);
	out_stack(out, "holder_stack", resolver,
		  wait->blocker ? wait->blocker->stack : wait->holder_stack);
	out_char(out, '}');
}

void out_hang_json(struct outbuf *out, struct session *session, const struct hang *hang)
{
	static const char *const verdicts[] = {
		[HANG_HELD] = "held", [HANG_STILL] = "still", [HANG_DEADLOCK] = "deadlock"
	};

	if (!hang->verdict) {
		out_text(out, "null");
		return;
	}
	out_char(out, '{');
	out_text_member(out, "verdict", verdicts[hang->verdict]);
	out_unsigned_member(out, "time_ns", hang->length);
	out_unsigned_member(out, "other_threads", hang->other_threads);
	open_member(out, "deadlocks", '[');
	vec_each(first, &hang->deadlocks) {
		out_comma(out);
		out_char(out, '[');
		for (const struct blocked_thread *wait = *first; wait;
		     wait = deadlock_next(*first, wait)) {
			out_comma(out);
			out_json_signed(out, wait->thread->tid);
		}
		out_char(out, ']');
	}
	out_char(out, ']');
	open_member(out, "threads", '[');
	vec_each(wait, &hang->blocked)
		if (wait->is_shown)
			out_thread(out, session->resolver, wait);
	out_text(out, "]}");
}
