#include "analysis/recording_scope.h"

#include "base/text.h"
#include "capture/cpus.h"

static bool follows_command(const struct header *header)
{
	vec_each(event, &header->events)
		if ((*event)->attr.enable_on_exec)
			return true;
	return false;
}

/* The value of the first such option on the recorder's command line, or NULL. */
static const char *option_value(const struct header *header, char letter, const char *name)
{
	static const char flags_with_no_value[] = "abBdgiNnPqRsTvW";
	const string_list *words = &header->command_line;

	for (size_t i = 1; i < words->count && strcmp(words->items[i], "--") != 0; i++) {
		const char *word = words->items[i], *rest;

		if (starts_with(word, name)) {
			rest = word + strlen(name);
			if (*rest && *rest++ != '=')
				continue;
		} else if (*word == '-') {
			rest = word + 1 + strspn(word + 1, flags_with_no_value);
			if (*rest++ != letter)
				continue;
		} else {
			continue;
		}
		return *rest || i + 1 == words->count ? rest : words->items[i + 1];
	}
	return NULL;
}

bool scope_is_of_cgroups(const struct header *header)
{
	/* The option may be the command's own, as in "ls -G"; but nothing is inherited with -a. */
	return option_value(header, 'G', "--cgroup") && !follows_command(header) &&
	       !header->events.items[0]->attr.inherit;
}

bool scope_leaves_out_tasks(const struct header *header)
{
	return follows_command(header) || option_value(header, 'p', "--pid") ||
	       option_value(header, 't', "--tid") || option_value(header, 'u', "--uid") ||
	       option_value(header, 'G', "--cgroup") || option_value(header, 'p', "--per-process");
}

bool scope_leaves_out_cpus(const struct header *header)
{
	const char *list = option_value(header, 'C', "--cpu");
	cpu_list cpus = { 0 };

	/* The option may be the command's own, as in "grep -C 3": then the attrs or the ids differ.
	 */
	if (!list || follows_command(header))
		return false;
	cpus_parse_recorded((struct bytes){ (const uint8_t *)list, strlen(list) }, &cpus);

	size_t count = cpus.count;

	vec_free(&cpus);
	if (!count || (header->cpus_online && count >= header->cpus_online))
		return false;
	return scope_leaves_out_tasks(header) || header->events.count < 2 ||
	       header->events.items[1]->ids.count != header->cpus_online;
}
