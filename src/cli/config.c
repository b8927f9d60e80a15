/* dwell config */
#include "cli/command.h"
#include "cli/config_file.h"
#include "cli/terminal.h"

static void out_entry(struct outbuf *out, const struct config_entry *entry)
{
	out_printf(out, "%s=", entry->key);
	out_name(out, entry->value);
	out_char(out, '\n');
}

static struct error *write_assignments(const char *path, char *const *words)
{
	string_list assignments = { 0 };
	struct error *error = NULL;

	for (; *words; words++)
		if (strchr(*words, '='))
			vec_push(&assignments, *words);
	if (assignments.count)
		error = path ? config_write(path, &assignments) : error_new("HOME is not set");
	vec_free(&assignments);
	return error;
}

static struct error *run(struct invocation *invocation)
{
	struct arguments *keys = &invocation->arguments;
	bool lists = false, system = false, user = false;
	const struct option options[] = {
		OPTION_FLAG('l', "list", &lists, "show every key that is set (the default)"),
		OPTION_FLAG(0, "user", &user, "use only ~/.perfconfig"),
		OPTION_FLAG(0, "system", &system, "use only " SYSTEM_CONFIG),
		OPTION_END,
	};

	TRY(options_parse("config [OPTIONS] [SECTION.NAME[=VALUE]...]", options, OPERANDS_ANYWHERE,
			  keys));
	if (system && user)
		return error_new("--user and --system exclude each other");
	if (lists && keys->count)
		return error_new("--list takes no keys");

	autofree char *own = config_user_path();
	const char *path = system ? SYSTEM_CONFIG : user ? own : (getenv("PERF_CONFIG") ?: own);
	scoped(config_entries_free) config_entries of_file = { 0 };
	scoped(outbuf_free) struct outbuf out = { 0 };

	TRY(write_assignments(path, keys->words));
	if ((system || user) && path)
		config_read(path, &of_file);

	const config_entries *entries = system || user ? &of_file : config_in_force();

	if (!keys->count)
		vec_each(entry, entries)
			out_entry(&out, entry);
	for (char **key = keys->words; *key; key++) {
		const struct config_entry *entry = config_find(entries, *key);

		if (!strchr(*key, '.'))
			return error_new("'%s' is not a key such as report.children", *key);
		if (entry)
			out_entry(&out, entry);
	}
	return sink_flush(terminal_output(), &out);
}

static const struct command config = { "config", "show or set the defaults in ~/.perfconfig", run };
REGISTER(dwell_commands, config);
