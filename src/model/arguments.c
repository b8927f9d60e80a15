#include "model/arguments.h"

#include "base/shell_words.h"
#include "format/context_records.h"

struct argument_change {
	const struct argument_change *earlier;
	uint64_t time;
	const char *text; /* or NULL */
};

static void change(struct argument_history *history, uint64_t time, const char *text,
		   struct arena *arena)
{
	const struct argument_change next = { history->latest, time == NO_TIME ? 0 : time, text };

	if (text != (next.earlier ? next.earlier->text : NULL))
		history->latest = arena_copy(arena, &next, sizeof(next));
}

void arguments_forget(struct argument_history *history, uint64_t time, struct arena *arena)
{
	change(history, time, NULL, arena);
}

void arguments_apply(struct argument_history *history, const struct record *record,
		     const char *comm, struct strpool *strings, struct arena *arena)
{
	scoped(outbuf_free) struct outbuf text = { 0 };
	struct state_head head;
	struct cursor body;

	if (!record_state(record, MISC_ARGUMENTS, &head, &body) || head.version != CONTEXT_VERSION)
		return;

	uint32_t outcome = cursor_u32(&body);
	struct cursor words = cursor_slice(&body, cursor_u32(&body));

	if (body.overrun)
		return;
	while (cursor_left(&words)) {
		out_shell_word(&text, record_name(&words));
		cursor_take(&words, MIN(1, cursor_left(&words)));
	}
	if (outcome == ARGUMENTS_CUT)
		out_text(&text, " [cut]");
	else if (outcome == ARGUMENTS_MISSED)
		out_printf(&text, "%s [too short to be read]", comm);
	change(history, record->time, strpool_add(strings, outbuf_string(&text)), arena);
}

const char *thread_arguments(const struct thread *thread, uint64_t time)
{
	const struct argument_change *at = thread->arguments ? thread->arguments->latest : NULL;

	/* A change at that very time may or may not have been read yet. */
	while (at && at->time && at->time >= time)
		at = at->earlier;
	return at ? at->text : NULL;
}
