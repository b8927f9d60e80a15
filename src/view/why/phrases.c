#include "view/why/phrases.h"

#include "base/text.h"

void out_count(struct outbuf *out, size_t processes, size_t threads)
{
	if (processes > 1)
		out_printf(out, "%zu processes", processes);
	else
		out_printf(out, "%zu thread%s", threads, plural(threads));
}

void out_actor(struct outbuf *out, const struct why_actor *actor)
{
	if (actor->name)
		out_name_start(out, actor->name, MOST_NAME_COLUMNS);
	if (actor->is_ambiguous) {
		out_printf(out, " (tid %" PRId32 ")", actor->tids[0]);
	} else if (actor->thread_count > 1 || !actor->name) {
		out_text(out, actor->name ? " (" : "");
		out_count(out, actor->process_count, actor->thread_count);
		out_text(out, actor->name ? ")" : "");
	}
}

void out_finding_actor(struct outbuf *out, const char *preposition,
		       const struct why_finding *finding)
{
	if (finding->chief_time &&
	    percent_of(finding->chief_time, finding->time) < NEARLY_ALL_PERCENT)
		out_text(out, "mostly ");
	out_text(out, preposition);
	out_actor(out, finding->chief_time ? &finding->chief : &finding->actor);
}

void out_code_place(struct outbuf *out, const struct why_code *code)
{
	out_function(out, code->functions[0], MOST_FUNCTION_COLUMNS);
	if (code->file) {
		out_text(out, " (");
		out_name_end(out, code->file, MOST_NAME_COLUMNS);
		out_printf(out, code->line ? ":%" PRIu32 ")" : ")", code->line);
	}
}

struct why_code code_within(const struct why_code *code, const struct why_actor *actor)
{
	struct why_code within = *code;

	within.count -= code->count > 1 && code->functions[code->count - 1] == actor->name;
	return within;
}

size_t out_callers(struct outbuf *out, const struct why_code *code, size_t first, size_t end)
{
	for (; first < MIN(end, code->count); first++) {
		size_t start = out->size;

		out_text(out, " < ");
		out_function(out, code->functions[first], MOST_FUNCTION_COLUMNS);
		if (line_columns(out) > WHY_COLUMNS) {
			out->size = start;
			break;
		}
	}
	return first;
}

void end_line(struct outbuf *out)
{
	while (out->size && out->data[out->size - 1] == ' ')
		out->size--;
	out_char(out, '\n');
}

void break_line(struct outbuf *out, const char *joint, int indent)
{
	out_text(out, *joint == ',' && line_columns(out) < WHY_COLUMNS ? "," : "");
	end_line(out);
	out_repeat(out, ' ', indent);
}

void out_phrase(struct outbuf *out, const char *joint, const struct outbuf *phrase, int indent)
{
	int columns = columns_since(phrase, 0);

	if (line_columns(out) + (int)strlen(joint) + columns > WHY_COLUMNS)
		break_line(out, joint, MIN(indent, WHY_COLUMNS - columns));
	else
		out_text(out, joint);
	out_bytes(out, phrase->data, phrase->size);
}

void out_wait_place(struct outbuf *out, const struct why_code *code, int indent)
{
	scoped(outbuf_free) struct outbuf place = { 0 };

	if (code->count) {
		out_text(&place, "in ");
		out_code_place(&place, code);
		out_phrase(out, " ", &place, indent);

		size_t next = out_callers(out, code, 1, MOST_NAMED_FUNCTIONS);

		/* With no line to go by, it takes more callers to know a wait. */
		if (!code->line && next < code->count) {
			break_line(out, "", indent - 1);
			out_callers(out, code, next, MOST_NAMED_FUNCTIONS);
		}
	}
	end_line(out);
}
