/* dwell data convert */
#include <sys/stat.h>

#include "analysis/counters/counters.h"
#include "analysis/profile/profile.h"
#include "cli/command.h"
#include "cli/command_arguments.h"
#include "cli/idle_option.h"
#include "cli/input.h"
#include "cli/terminal.h"
#include "export/export.h"
#include "query/convert.h"

/* The options that only some formats take. */
enum {
	TAKES_ALL = 1 << 0,
	TAKES_TOD = 1 << 1,
	TAKES_SYMBOLS = 1 << 2,
	TAKES_WEIGHT = 1 << 3,
	TAKES_LENGTH = 1 << 4,
	ADDS_WEIGHT = 1 << 5, /* it has most weights anyway, and --weight adds another */
	TAKES_LINES = 1 << 6,
};

static const struct format {
	const char *option, *value_name, *help;
	const char *title; /* in the closing line */
	unsigned takes;
	export_function *write;
	bool is_tables;	 /* which stand for the whole recording, under the hash of its bytes */
	bool is_dataset; /* it adds to a target that exists */
} formats[] = {
	{ "to-ctf", "DIR", "CTF 1.8, for babeltrace and Trace Compass", "CTF",
	  TAKES_ALL | TAKES_TOD | TAKES_SYMBOLS, export_ctf },
	{ "to-pprof", "FILE", "a profile, for pprof, Pyroscope and Parca", "pprof",
	  TAKES_WEIGHT | TAKES_LENGTH, export_pprof },
	{ "to-json", "FILE", "the samples, in perf's JSON schema", "JSON", 0, export_json },
	{ "to-trace-json", "FILE", "a timeline of trace events, for Perfetto", "trace-event",
	  TAKES_LENGTH | ADDS_WEIGHT, export_trace_json },
	{ "to-sqlite", "FILE", "the tables of 'dwell sql', as a database", "SQLite",
	  ADDS_WEIGHT | TAKES_LINES, export_sqlite, .is_tables = true },
	{ "to-parquet", "DIR", "the same tables, added to a dataset for DuckDB and Spark",
	  "Parquet", ADDS_WEIGHT | TAKES_LINES, export_parquet, .is_tables = true,
	  .is_dataset = true },
	{ 0 },
};

struct convert_request {
	struct input_options input;
	struct export_options output;
	const char *paths[ARRAY_SIZE(formats)];
};

static struct error *parse(struct convert_request *request, struct arguments *arguments)
{
	struct export_options *output = &request->output;
	const struct option common[] = {
		OPTION_HEADING("What to write"),
		OPTION_FLAG('f', "force", &output->replaces,
			    "replace the target, and read files that belong to another user"),
		TIME_OPTION(&request->input),
		NOISE_OPTIONS(&request->input),
		DURING_OPTIONS(&request->input),
		IDLE_OPTIONS(&request->input),
		ARGUMENTS_OPTION(&output->arguments, ""),
		OPTION_FLAG(0, "all", &output->all_records,
			    "CTF: also forks, exits, names and mappings"),
		OPTION_FLAG(0, "tod", &output->wall_clock, "CTF: times by the wall clock"),
		OPTION_FLAG(0, "symbols", &output->symbols,
			    "CTF: add each sample's thread name and named stack"),
		OPTION_FLAG(0, "source-lines", &output->source_lines,
			    "tables: add source files and lines"),
		OPTION_STRING(0, "weight", "WEIGHT", &output->weight,
			      "pprof: what to add up, as in 'report' (default: " DEFAULT_WEIGHT
			      ");\n"
			      "timeline and tables: add critical-path or wait-chain"),
		STACK_OPTIONS(&request->input),
		INPUT_OPTIONS(&request->input),
		OPTION_END,
	};
	struct option options[1 + ARRAY_SIZE(formats) + ARRAY_SIZE(common)] = {
		OPTION_HEADING("Formats (give one)"),
	};
	struct option *next = options + 1;

	for (const struct format *format = formats; format->option; format++)
		*next++ = (struct option)OPTION_STRING(0, format->option, format->value_name,
						       &request->paths[format - formats],
						       format->help);
	memcpy(next, common, sizeof(common));
	TRY(options_parse("data convert --to-FORMAT TARGET [OPTIONS]", options, OPERANDS_NONE,
			  arguments));
	request->input.pipeline.input.force = output->replaces;
	output->no_inlines = request->input.pipeline.no_inlines;
	return NULL;
}

static struct error *choose_format(struct convert_request *request, const struct format **chosen)
{
	for (const struct format *format = formats; format->option; format++) {
		if (!request->paths[format - formats])
			continue;
		if (*chosen)
			return error_new("--%s and --%s exclude each other", (*chosen)->option,
					 format->option);
		*chosen = format;
		request->output.path = request->paths[format - formats];
	}
	return *chosen ? NULL : error_new("name a format; 'dwell data convert --help' lists them");
}

static struct error *check_uses(const struct convert_request *request, const struct format *format)
{
	const struct export_options *output = &request->output;
	const struct filter_options *filter = &request->input.pipeline.filter;
	const char *narrowing = filter->time ? "--time" : filter_options_noise(filter) ?: filter_options_calls(filter);
	const struct {
		const char *name;
		bool is_given;
		unsigned bit;
	} uses[] = {
		{ "--all", output->all_records, TAKES_ALL },
		{ "--tod", output->wall_clock, TAKES_TOD },
		{ "--symbols", output->symbols, TAKES_SYMBOLS },
		{ "--source-lines", output->source_lines, TAKES_LINES },
		{ "--weight", output->weight, TAKES_WEIGHT | ADDS_WEIGHT },
		{ "--longer-than", filter->longer_than, TAKES_LENGTH },
		{ "--hide-idle", request->input.pipeline.idle == IDLE_HIDDEN, TAKES_WEIGHT },
	};

	if (format->is_tables && narrowing)
		return error_new("--%s does not go with %s; choose rows in the query",
				 format->option, narrowing);
	for (size_t i = 0; i < ARRAY_SIZE(uses); i++)
		if (uses[i].is_given && !(format->takes & uses[i].bit))
			return error_new("--%s does not go with %s", format->option, uses[i].name);
	return NULL;
}

/* A device or a FIFO holds nothing that could be lost. */
static struct error *check_target(const struct export_options *output, const struct format *format)
{
	struct stat status;

	if (!*output->path)
		return error_new("the target's name is empty");
	if (!strcmp(output->path, "-"))
		return error_new("for standard output, name /dev/stdout; for a file, ./-");
	if (!output->replaces && !format->is_dataset && stat(output->path, &status) == 0 &&
	    (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
		return error_new("%s exists; name another target, or replace it with --force",
				 output->path);
	return NULL;
}

static struct error *check_added_weight(const char *name, const struct header *header,
					const struct format *format)
{
	const struct weight *weight;
	const char *argument;

	TRY(weight_find(name, header, &weight, &argument));
	if (weight->looks_back && weight_has_derived_views(weight))
		return NULL;
	return error_new("--%s does not go with --weight %s; there --weight only adds "
			 "critical-path or wait-chain",
			 format->option, name);
}

/* In perf's words, which scripts look for. */
static struct error *print_totals(const struct header *header, const struct export_options *output,
				  const struct format *format, const struct export_totals *totals)
{
	scoped(outbuf_free) struct outbuf out = { 0 };

	out_text(&out, "[ perf data convert: Converted '");
	out_name(&out, header->name);
	out_printf(&out, "' into %s data '", format->title);
	out_name(&out, output->path);
	out_printf(&out,
		   "' ]\n[ perf data convert: Converted and wrote %.3f MB (%" PRIu64 " samples",
		   (double)totals->bytes / 1024 / 1024, totals->samples);
	if (totals->other_records)
		out_printf(&out, ", %" PRIu64 " non-samples", totals->other_records);
	out_text(&out, ") ]\n");
	return sink_flush(terminal_errors(), &out);
}

static struct error *convert(struct arguments *arguments)
{
	struct convert_request request = { 0 };
	const struct format *format = NULL;
	struct export_totals totals = { 0 };
	scoped(close_session) struct session *session = NULL;

	TRY(parse(&request, arguments));
	TRY(choose_format(&request, &format));
	TRY(check_uses(&request, format));
	TRY(check_target(&request.output, format));
	/* These two are perf's formats, and keep its names. */
	if (format->write == export_ctf || format->write == export_json)
		name_code_as_perf(&request.input.pipeline.symbols, ALIAS_LISTED_FIRST);
	request.input.pipeline.input.stores_pipe = format->is_tables;
	TRY(input_open(&request.input, &session));

	const char *noise = filter_options_noise(&request.input.pipeline.filter);

	if (noise && has_counter_data(session->header))
		return error_new("%s holds counts, and %s is for samples", session->header->name,
				 noise);
	if (request.output.weight && format->takes & ADDS_WEIGHT)
		TRY(check_added_weight(request.output.weight, session->header, format));
	if (!request.output.arguments)
		hide_command_arguments(session);
	TRY(format->write(session, &request.output, &totals));
	return request.input.quiet
		       ? NULL
		       : print_totals(session->header, &request.output, format, &totals);
}

static struct error *run(struct invocation *invocation)
{
	struct arguments *arguments = &invocation->arguments;
	const char *first = arguments->words[0];

	if (first && !strcmp(first, "convert"))
		return convert(&(struct arguments){ arguments->words + 1, arguments->count - 1 });
	if (first && (!strcmp(first, "--help") || !strcmp(first, "-h")))
		return convert(arguments);
	return error_new("'data' has one subcommand, which comes first: 'dwell data convert'");
}

static const struct command command = { "data", "convert a recording to another format", run };
REGISTER(dwell_commands, command);
