#include "rewrite/archive/archive.h"

#include "base/files.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/terminal.h"

enum {
	LONGEST_ID_LIST = 1 << 26
};

static char *default_output(const char *input)
{
	size_t length;

	if (!input || !strcmp(input, "-"))
		input = DEFAULT_RECORDING;
	for (length = strlen(input); length > 1 && input[length - 1] == '/';)
		length--;
	return xasprintf("%.*s.tar.zst", (int)length, input);
}

static struct error *tell_next_steps(const char *path, size_t file_count)
{
	scoped(outbuf_free) struct outbuf text = { 0 };

	out_printf(&text, "Packed %zu file%s into ", file_count, plural(file_count));
	out_name(&text, path);
	out_text(&text, ". On the other machine, unpack it into an\n"
			"empty folder with `tar xf`, and give that folder as --symfs.\n");
	return sink_flush(terminal_errors(), &text);
}

static struct error *run(struct invocation *invocation)
{
	struct input_options input = { .pipeline.no_inlines = true };
	const char *output = NULL, *excluded = NULL;
	bool with_recording = false;
	const struct option options[] = {
		OPTION_STRING('o', "output", "FILE", &output,
			      "the archive (default: the recording's name and .tar.zst)"),
		OPTION_FLAG(0, "all", &with_recording, "pack the recording too"),
		OPTION_STRING(0, "exclude-buildids", "FILE", &excluded,
			      "leave out the files whose build ids this lists"),
		INPUT_OPTIONS(&input),
		OPTION_END,
	};
	struct arguments *operands = &invocation->arguments;
	scoped(close_session) struct session *session = NULL;
	autofree char *path = NULL;
	scoped(outbuf_free) struct outbuf excluded_ids = { 0 };
	size_t file_count;

	TRY(options_parse("archive [OPTION...] [RECORDING]", options, OPERANDS_ANYWHERE, operands));
	if (operands->count + !!input.pipeline.input.path > 1)
		return error_new("archive takes one recording");
	if (operands->count)
		input.pipeline.input.path = operands->words[0];
	path = output ? xstrdup(output) : default_output(input.pipeline.input.path);
	TRY(input_open(&input, &session));
	if (with_recording && !input.pipeline.input.path)
		return error_new("--all needs a recording in a file, not standard input");
	if (excluded)
		TRY(read_file(excluded, LONGEST_ID_LIST, &excluded_ids));

	struct archive_options contents = { path, with_recording ? input.pipeline.input.path : NULL,
					    outbuf_string(&excluded_ids) };

	TRY(archive_write(session, &contents, &file_count));
	return input.quiet ? NULL : tell_next_steps(path, file_count);
}

static const struct command archive = { "archive",
					"pack the binaries and symbols that a recording needs",
					run };
REGISTER(dwell_commands, archive);
