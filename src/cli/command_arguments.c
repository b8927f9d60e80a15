#include "cli/command_arguments.h"

#include "base/text.h"

char **command_line_to_store(const struct invocation *invocation)
{
	char *const *typed = invocation->command_line;
	size_t count = 0, operands = (size_t)invocation->arguments.count;

	while (typed[count])
		count++;

	char **stored = xcalloc(count + 2, sizeof(*stored)), **next = stored;

	for (size_t i = 0; i < count; i++) {
		if (i && i + operands == count && strcmp(typed[i - 1], "--") != 0)
			*next++ = (char *)"--";
		*next++ = typed[i];
	}
	return stored;
}

void hide_command_arguments(struct session *session)
{
	/* Nothing else has seen the header yet. */
	string_list *words = (string_list *)&session->header->command_line;

	if (!starts_with(session->header->recorder_version ?: "", "dwell ") ||
	    (words->count > 1 && !strcmp(words->items[1], "stat")))
		return;
	for (size_t i = 0; i + 2 < words->count; i++) {
		if (!strcmp(words->items[i], "--")) {
			words->items[i + 2] = "...";
			words->count = i + 3;
			return;
		}
	}
}
