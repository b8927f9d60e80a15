/* docs/why.md is its contract. */
#include "base/json.h"
#include "model/own_frame.h"
#include "view/why/hang_text.h"
#include "view/why/hang_words.h"

static const char *flag(bool value)
{
	return value ? "true" : "false";
}

static void out_member(struct outbuf *out, const char *key, const char *text)
{
	out_printf(out, ",\"%s\":", key);
	out_json_text(out, text);
}

/* Null for 0. */
static void out_id(struct outbuf *out, const char *key, uint32_t id)
{
	out_printf(out, ",\"%s\":", key);
	if (id)
		out_unsigned(out, id);
	else
		out_text(out, "null");
}

static void out_stack(struct outbuf *out, const char *key, struct resolver *resolver,
		      const struct stack *stack)
{
	enum script_rank rank = stack ? leading_rank(stack->frames, stack->depth) : RANK_NATIVE;
	const char *separator = "";

	out_printf(out, ",\"%s\":[", key);
	for (uint32_t i = 0; stack && i < stack->depth; i++) {
		const struct frame *frame = stack->frames[i];
		enum frame_origin origin = frame_origin(frame);
		/* Lines of the C library and the kernel would take their debug files. */
		struct source_site site = origin == ORIGIN_OWN ? site_of_frame(resolver, frame)
							       : (struct source_site){ 0 };

		if (origin == ORIGIN_MARKER)
			continue;
		out_printf(out, "%s{\"own\":%s", separator,
			   flag(origin == ORIGIN_OWN && frame_rank(frame) == rank));
		out_member(out, "function", frame_brief(frame)->function);
		out_member(out, "module", frame->module);
		out_member(out, "file", site.file);
		out_id(out, "line", site.line);
		out_char(out, '}');
		separator = ",";
	}
	out_char(out, ']');
}

static void out_thread(struct outbuf *out, struct resolver *resolver,
		       const struct blocked_thread *wait)
{
	uint16_t flags = wait->awaited.flags;

	out_printf(out, "{\"pid\":%" PRId32 ",\"tid\":%" PRId32, wait->thread->pid,
		   wait->thread->tid);
	out_member(out, "comm", wait->comm);
	out_text(out, ",\"time_ns\":");
	out_json_unsigned(out, wait->end - wait->start);
	out_printf(out, ",\"began_earlier\":%s", flag(wait->start_unobserved));
	out_member(out, "cause", cause_name(wait->reason.cause));
	out_member(out, "blocked_on", blocked_kind(wait));
	out_member(out, "syscall", wait->reason.syscall);
	out_member(out, "waited_on", wait->reason.object);
	out_id(out, "holder", wait->awaited.holder);
	out_printf(out, ",\"holder_is_gone\":%s,\"behind_deadlock\":%s",
		   flag(flags & (AWAITED_HOLDER_IS_GONE | AWAITED_HOLDER_IS_OUTSIDE)),
		   flag(wait->is_behind_deadlock));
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
	const char *separator = "";

	if (!hang->verdict) {
		out_text(out, "null");
		return;
	}
	out_printf(out, "{\"verdict\":\"%s\",\"time_ns\":", verdicts[hang->verdict]);
	out_json_unsigned(out, hang->length);
	out_printf(out, ",\"other_threads\":%zu,\"deadlocks\":[", hang->other_threads);
	vec_each(first, &hang->deadlocks) {
		out_text(out, first == hang->deadlocks.items ? "[" : ",[");
		for (const struct blocked_thread *wait = *first; wait;
		     wait = deadlock_next(*first, wait))
			out_printf(out, "%s%" PRId32, wait == *first ? "" : ",", wait->thread->tid);
		out_char(out, ']');
	}
	out_text(out, "],\"threads\":[");
	vec_each(wait, &hang->blocked) {
		if (!wait->is_shown)
			continue;
		out_text(out, separator);
		out_thread(out, session->resolver, wait);
		separator = ",";
	}
	out_text(out, "]}");
}
