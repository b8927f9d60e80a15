#include "view/why/call_commands.h"

#include "base/shell_words.h"
#include "view/wait_words.h"

/* Exactly, in the largest unit that allows. */
static void out_limit(struct outbuf *out, uint64_t time)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;

	for (; time && time % 1000 == 0 && unit + 1 < ARRAY_SIZE(units); unit++)
		time /= 1000;
	out_printf(out, "%" PRIu64 "%s", time, units[unit]);
}

static const char *keep(struct why_answer *answer, const struct outbuf *text)
{
	return arena_string(&answer->arena, text->data, text->size);
}

static const char *command_of_set(struct why_answer *answer, const char *start, const char *option)
{
	scoped(outbuf_free) struct outbuf text = { 0 };

	out_printf(&text, "%s --during", start);
	out_shell_text(&text, answer->calls.function);
	if (option) {
		out_printf(&text, " %s ", option);
		out_limit(&text, answer->calls.limit);
	}
	if (answer->calls.has_switches)
		out_text(&text, " --sort cause,waker,syscall,own_sym");
	return keep(answer, &text);
}

void set_call_commands(struct why_answer *answer, const char *reading)
{
	struct why_calls *calls = &answer->calls;
	scoped(outbuf_free) struct outbuf text = { 0 };
	autofree char *start = xasprintf("dwell report %s --weight %s", reading,
					 calls->has_switches ? "wait-chain" : "call-time");

	answer->browse = command_of_set(answer, start, calls->slow_count ? "--slower-than" : NULL);
	if (calls->slow_count && calls->slow_count < calls->count)
		calls->browse_typical = command_of_set(answer, start, "--faster-than");
	for (struct why_call *call = calls->worst; call < calls->worst + calls->worst_count;
	     call++) {
		text.size = 0;
		out_printf(&text, "%s ", start);
		out_thread_time_options(&text, call->tid, call->start, call->end);
		out_text(&text, calls->has_switches ? " --show-idle" : "");
		call->browse = keep(answer, &text);
	}
}
