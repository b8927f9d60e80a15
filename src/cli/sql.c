#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "cli/command.h"
#include "cli/idle_option.h"
#include "cli/input.h"
#include "cli/terminal.h"
#include "view/sql/results.h"
#include "view/sql/schema_text.h"

#define USAGE "sql [-i FILE]... [OPTIONS] [QUERY]"

enum {
	LONGEST_QUERY = 16 << 20
};

struct sql_input {
	struct input_options input;
	struct session *session; /* or NULL while it is closed */
};

struct sql_request {
	struct input_options input;
	string_list paths;
	const char *query_path;
	bool csv, json, schema;

	struct outbuf text;
	VEC(struct sql_input) sources;
};

static void request_free(struct sql_request *request)
{
	vec_each(source, &request->sources)
		pipeline_close(source->session);
	vec_free(&request->sources);
	vec_free(&request->paths);
	outbuf_free(&request->text);
}

static struct error *parse(struct sql_request *request, struct arguments *arguments)
{
	const struct option options[] = {
		OPTION_LIST('i', "input", "FILE", &request->paths,
			    "a recording; repeat it for more (default: a pipe, or perf.data)"),
		OPTION_STRING('f', "file", "FILE", &request->query_path,
			      "take the statements from FILE; - or no QUERY is standard input"),
		OPTION_FLAG(0, "schema", &request->schema, "list the tables and their columns"),
		OPTION_FLAG(0, "csv", &request->csv, "print comma-separated values"),
		OPTION_FLAG(0, "json", &request->json, "print an array of objects"),
		STACK_OPTIONS(&request->input),
		IDLE_OPTIONS(&request->input),
		READING_OPTIONS(&request->input),
		OPTION_END,
	};

	TRY(options_parse(USAGE, options, OPERANDS_ANYWHERE, arguments));
	if (request->csv && request->json)
		return error_new("--csv and --json exclude each other");
	if (arguments->count > 1)
		return error_new("unexpected argument '%s'; quote the query, and give each "
				 "recording its own -i",
				 arguments->words[1]);
	if (arguments->count + !!request->query_path + request->schema > 1)
		return error_new("give only one of a query, -f and --schema");
	return NULL;
}

static size_t count_standard_inputs(const string_list *paths)
{
	size_t count = 0;

	vec_each(path, paths)
		count += !strcmp(*path, "-");
	return count;
}

static struct error *read_query_from_input(struct sql_request *request)
{
	if (count_standard_inputs(&request->paths))
		return error_new("standard input cannot hold both the query and a recording");
	if (!request->query_path && isatty(STDIN_FILENO))
		return error_new("give a query, as in: dwell sql 'select count(*) from samples'; "
				 "--schema lists the tables");
	if (!request->paths.count)
		vec_push(&request->paths, DEFAULT_RECORDING);
	return read_to_end(STDIN_FILENO, "the query", LONGEST_QUERY, &request->text);
}

static struct error *read_query(struct sql_request *request, const char *operand)
{
	const char *path = request->query_path;
	struct outbuf *text = &request->text;

	if (operand) {
		out_text(text, operand);
	} else if (!path || !strcmp(path, "-")) {
		TRY(read_query_from_input(request));
	} else {
		scoped(close_fd) int fd = open(path, O_RDONLY | O_CLOEXEC);

		if (fd < 0)
			return error_errno("cannot open %s", path);
		TRY(read_to_end(fd, path, LONGEST_QUERY, text));
	}
	if (strlen(outbuf_string(text)) < text->size)
		return error_new("the query holds a NUL byte; it must be text, in UTF-8");
	return NULL;
}

static bool can_be_opened_again(const char *path)
{
	struct stat status;

	return path && strcmp(path, "-") != 0 && stat(path, &status) == 0 &&
	       (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

/* There may be more recordings than descriptors, so a file is closed until its turn. */
static struct error *declare(struct query *query, struct sql_input *source)
{
	const struct recording_options *input = &source->input.pipeline.input;
	struct recording *recording = NULL;

	if (!can_be_opened_again(input->path)) {
		TRY(input_open(&source->input, &source->session));
		return query_declare(query, source->session->header);
	}
	TRY(recording_open(input, &recording));

	struct error *error = query_declare(query, recording_header(recording));

	recording_close(recording);
	return error;
}

static struct error *declare_all(struct sql_request *request, struct query *query)
{
	if (count_standard_inputs(&request->paths) > 1)
		return error_new("standard input can hold only one recording");
	if (!request->paths.count && (!request->schema || access(DEFAULT_RECORDING, F_OK) == 0))
		vec_push(&request->paths, request->schema ? DEFAULT_RECORDING : NULL);
	vec_each(path, &request->paths) {
		struct sql_input source = { request->input };

		source.input.pipeline.input.path = *path;
		source.input.pipeline.input.stores_pipe = true;
		vec_push(&request->sources, source);
		TRY(declare(query, &vec_last(&request->sources)));
	}
	return NULL;
}

static struct error *load_all(struct sql_request *request, struct query *query)
{
	vec_each(source, &request->sources) {
		if (!source->session)
			TRY(input_open(&source->input, &source->session));
		TRY(query_load(query, source->session));
		pipeline_close(source->session);
		source->session = NULL;
	}
	return NULL;
}

static const struct sink *output_for(enum result_form form)
{
	return form == RESULTS_TABLE ? terminal_paged_output() : terminal_output();
}

static struct error *run(struct invocation *invocation)
{
	scoped(request_free) struct sql_request request = { 0 };
	scoped(query_close) struct query *query = query_new(terminal_reporter());

	TRY(parse(&request, &invocation->arguments));

	enum result_form form = request.csv    ? RESULTS_CSV
				: request.json ? RESULTS_JSON
					       : RESULTS_TABLE;

	if (request.input.quiet)
		terminal_silence_warnings();
	if (!request.schema)
		TRY(read_query(&request, invocation->arguments.words[0]));
	TRY(declare_all(&request, query));
	if (request.schema)
		return print_schema(query_tables(query), form, output_for(form));
	TRY(query_plan(query, outbuf_string(&request.text)));
	TRY(load_all(&request, query));

	scoped(results_close) struct result_sink *results = results_new(form, output_for(form));

	return query_run(query, results);
}

static const struct command command = { "sql", "ask questions of recordings in SQL", run };
REGISTER(dwell_commands, command);
