#include "cli/script_names.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "scripting/language.h"
#include "scripting/recipe.h"

#define FLAME_GRAPH "flamegraph"

static void free_words(recipe_words *words)
{
	vec_free(words);
}

static const char *take_word(struct arguments *arguments)
{
	arguments->count--;
	return *arguments->words++;
}

/* Takes `short_name VALUE`, `long_name VALUE` or `long_name=VALUE` out of the script's words. */
static void take_option(struct arguments *arguments, const char *short_name, const char *long_name,
			const char **value)
{
	char **words = arguments->words;
	int kept = 0;

	for (int i = 0; words[i]; i++) {
		const char *rest = after_prefix(words[i], long_name);

		if (rest && *rest == '=')
			*value = rest + 1;
		else if (words[i + 1] && ((rest && !*rest) || !strcmp(words[i], short_name)))
			*value = words[++i];
		else if (strcmp(words[i], "--") != 0)
			words[kept++] = words[i];
	}
	words[arguments->count = kept] = NULL;
}

static struct error *run_command(const char *name, recipe_words *words, char *const *more,
				 struct invocation *invocation)
{
	do
		vec_push(words, *more);
	while (*more++);

	struct invocation inner = { { words->items, (int)words->count - 1 },
				    invocation->command_line };
	struct error *error = command_run(name, &inner);

	invocation->status = inner.status;
	return error;
}

/* perf's script of this name needs a template from elsewhere; dwell's page needs nothing. */
static struct error *write_flame_graph(const struct pipeline_options *options,
				       struct invocation *invocation)
{
	scoped(free_words) recipe_words words = { 0 };
	const char *page = FLAME_GRAPH ".html";

	take_option(&invocation->arguments, "-o", "--output", &page);

	const char *const passed[][2] = {
		{ "--html", page },
		{ "--input", options->input.path },
		{ "--symfs", options->symbols.symfs },
		{ "--kallsyms", options->symbols.kallsyms },
		{ "--vmlinux", options->symbols.vmlinux },
	};

	for (size_t i = 0; i < ARRAY_SIZE(passed); i++) {
		if (passed[i][1]) {
			vec_push(&words, (char *)passed[i][0]);
			vec_push(&words, (char *)passed[i][1]);
		}
	}
	if (options->input.force)
		vec_push(&words, (char *)"--force");
	return run_command("report", &words, invocation->arguments.words, invocation);
}

static struct error *find(const char *name, char **path)
{
	autofree char *home = NULL;

	TRY(script_home(&home));
	*path = script_installed(home, name);
	return *path ? NULL
		     : error_new(
			       "'%s' is none of the scripts that 'dwell script -l' lists, nor one "
			       "of perf's; a file's script is run with -s",
			       name);
}

static struct error *report(const char *name, struct handler_options *options,
			    struct input_options *input, struct invocation *invocation)
{
	autofree char *path = NULL;

	take_option(&invocation->arguments, "-i", "--input", &input->pipeline.input.path);
	if (!strcmp(name, FLAME_GRAPH)) {
		if (filter_options_any(&input->pipeline.filter))
			return error_new("filters go after the word " FLAME_GRAPH);
		return write_flame_graph(&input->pipeline, invocation);
	}
	TRY(find(name, &path));
	options->script = path;
	return handlers_run(options, input, invocation);
}

/* The words point into `*text`. */
static struct error *choose_events(const char *name, const struct handler_options *options,
				   char **text, recipe_words *words)
{
	autofree char *path = NULL;

	if (options->all_cpus)
		vec_push(words, (char *)"--all-cpus");
	if (!strcmp(name, FLAME_GRAPH)) {
		vec_push(words, (char *)"-g");
		return NULL;
	}
	TRY(find(name, &path));
	return recipe_read(path, text, words);
}

/* A child records into a pipe. It returns from here too, so its error is shown as any is. */
static struct error *run_live(const char *name, recipe_words *words,
			      struct handler_options *options, struct input_options *input,
			      struct invocation *invocation)
{
	struct arguments *arguments = &invocation->arguments;
	/* As in perf, a script that is named like top takes the arguments itself. */
	bool takes_arguments = ends_with(name, "top");
	char **none = arguments->words + arguments->count;
	int ends[2], status;

	if (input->pipeline.input.path)
		return error_new("'script %s' records; 'script report %s' reads a recording", name,
				 name);
	if (pipe(ends))
		return error_errno("cannot make a pipe");

	pid_t recorder = fork();

	if (recorder < 0)
		return error_errno("cannot start the recorder");
	dup2(ends[!recorder], recorder ? STDIN_FILENO : STDOUT_FILENO);
	close(ends[0]);
	close(ends[1]);
	if (!recorder) {
		vec_push(words, (char *)"--quiet");
		vec_push(words, (char *)"--output=-");
		return run_command("record", words, takes_arguments ? none : arguments->words,
				   invocation);
	}
	if (!takes_arguments)
		*arguments = (struct arguments){ none, 0 };

	struct error *error = report(name, options, input, invocation);

	close(STDIN_FILENO);
	if (waitpid(recorder, &status, 0) == recorder && WIFEXITED(status))
		invocation->status = invocation->status ?: WEXITSTATUS(status);
	return error;
}

struct error *named_script_run(struct handler_options *options, struct input_options *input,
			       struct invocation *invocation)
{
	struct arguments *arguments = &invocation->arguments;
	const char *name = take_word(arguments);
	/* perf takes the first three letters or more. */
	bool reports = strlen(name) >= 3 && starts_with("report", name);
	bool records = strlen(name) >= 3 && starts_with("record", name);
	scoped(free_words) recipe_words words = { 0 };
	autofree char *text = NULL;

	if ((reports || records) && !arguments->count)
		return error_new("'script %s' needs the name of a script; 'dwell script -l' lists "
				 "them",
				 name);
	if (reports)
		return report(take_word(arguments), options, input, invocation);
	if (records)
		name = take_word(arguments);
	TRY(choose_events(name, options, &text, &words));
	return records ? run_command("record", &words, arguments->words, invocation)
		       : run_live(name, &words, options, input, invocation);
}
