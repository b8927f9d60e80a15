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

/* Those of perf's `record` and `stat` that are common. After any other, the command may begin. */
static bool takes_next_word(const char *option)
{
	static const char *const long_options[] = {
		"--call-graph", "--clockid", "--count", "--cpu",    "--delay", "--event",
		"--filter",	"--freq",    "--pid",	"--output", "--tid",   "--mmap-pages",
	};

	for (size_t i = 0; i < ARRAY_SIZE(long_options); i++)
		if (!strcmp(option, long_options[i]))
			return true;
	return strlen(option) == 2 && strchr("ceFoptCmkjGDux", option[1]);
}

/* Where the command's name is, if any. `is_marked` says that "--" is sure to be before it. */
static size_t find_command(const string_list *words, bool is_marked)
{
	size_t at = 1;

	for (size_t i = 0; is_marked && i < words->count; i++)
		if (!strcmp(words->items[i], "--"))
			return i + 1;
	while (at < words->count && strcmp(words->items[at], "record") != 0)
		at++;
	if (at == words->count)
		at = 1;
	for (at++; at < words->count && words->items[at][0] == '-'; at++) {
		if (!strcmp(words->items[at], "--"))
			return at + 1;
		at += takes_next_word(words->items[at]);
	}
	return at;
}

void hide_command_arguments(struct session *session)
{
	/* Nothing else has seen the header yet. */
	struct header *header = (struct header *)session->header;
	const string_list *words = &header->command_line;
	bool is_marked = header_is_dwells(header) && words->count > 1 &&
			 strcmp(words->items[1], "stat") != 0;
	size_t command = find_command(words, is_marked);

	session->hides_arguments = true;
	if (command + 1 >= words->count)
		return;
	for (size_t i = 0; i <= command; i++)
		vec_push(&header->discreet_command_line, words->items[i]);
	vec_push(&header->discreet_command_line, "...");
}
