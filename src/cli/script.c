#include "view/script/script.h"

#include "analysis/counters/counters.h"
#include "cli/command.h"
#include "cli/dump.h"
#include "cli/input.h"
#include "cli/script_names.h"
#include "cli/terminal.h"
#include "export/json/lines.h"
#include "view/header/header_text.h"
#include "view/stat/readings.h"

struct script_request {
	struct input_options input;
	struct script_options text;
	struct handler_options handlers;
	bool header, header_only, full_header;
	bool has_fields, json, deltas, totals, dump;
	bool wants_hardware_trace, no_itrace;
	bool checks_order, dumps_events;
};

static struct error *add_fields(void *target, const char *list)
{
	struct script_request *request = target;

	request->has_fields = true;
	return field_choices_add(&request->text.fields, list);
}

static struct error *want_hardware_trace(void *target, const char *value)
{
	*(bool *)target = true;
	return NULL;
}

/* perf's -d is --debug-mode, and that of its other commands is --dsos. */
static struct error *set_binaries_or_debug(void *target, const char *list)
{
	struct script_request *request = target;

	request->checks_order |= !list;
	request->input.pipeline.filter.dsos = list ?: request->input.pipeline.filter.dsos;
	return NULL;
}

/* A script prints what it likes, so the flags that shape dwell's own text would do nothing. */
static struct error *refuse_text_options(const struct script_request *request,
					 const struct option *options)
{
	const char *name = request->has_fields	       ? "fields"
			   : request->text.stack_stops ? "stop-bt"
						       : NULL;

	for (const struct option *option = options; option->letter != 's'; option++)
		if (option->set == option_set_flag && *(bool *)option->target &&
		    option->target != &request->no_itrace &&
		    option->target != &request->input.pipeline.no_inlines)
			name = option->name;
	return name ? error_new(
			      "--%s shapes what dwell prints, and so does not go with -s, -g or -l",
			      name)
		    : NULL;
}

static struct error *refuse_with_json(const struct script_request *request,
				      const struct option *options)
{
	const struct script_options *text = &request->text;
	const bool *const refused[] = {
		&text->relative_time,	&text->delta_time,	&text->full_source_paths,
		&request->header,	&request->header_only,	&request->full_header,
		&request->deltas,	&request->totals,	&text->records.namespaces,
		&text->records.cgroups, &text->records.bpf,	&text->records.text_pokes,
		&text->records.rounds,	&text->latency_layout,	&text->shows_kernel_paths,
		&request->dumps_events, &request->checks_order, &request->dump,
	};

	if (text->stack_stops || request->handlers.filter.path)
		return error_new("--json does not go with --stop-bt or --dlfilter");
	if (request->has_fields)
		return error_new(
			"--json does not go with --fields: it prints them all, for a reader "
			"such as jq to choose from");
	for (const struct option *option = options; option->help; option++)
		for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
			if (option->target == refused[i] && option->set == option_set_flag &&
			    *refused[i])
				return error_new("--json does not go with --%s", option->name);
	return NULL;
}

static struct error *parse(struct script_request *request, struct arguments *arguments)
{
	struct script_options *text = &request->text;
	const struct option options[] = {
		OPTION_HEADING("Output"),
		OPTION_CALL('F', "fields", VALUE_REQUIRED, "[TYPE:]LIST", add_fields, request,
			    "the fields to print, or +FIELD and -FIELD to change the default;\n"
			    "TYPE is hw, sw, trace, raw or break. The fields: comm, pid, tid,\n"
			    "cpu, misc, tod, time, period, event, flags, trace, addr, data_src,\n"
			    "weight, ins_lat, ip, sym, symoff, dso, dsoff, srcline, iregs, uregs,\n"
			    "brstack, brstacksym, brstackoff, bpf-output, phys_addr,\n"
			    "data_page_size, code_page_size, cgroup, srccode, metric"),
		OPTION_FLAG(0, "json", &request->json,
			    "print a JSON object a line, with every field"),
		DUMP_OPTION(&request->dump),
		OPTION_FLAG(0, "ns", &text->nanoseconds, "print times to the nanosecond"),
		OPTION_FLAG(0, "reltime", &text->relative_time, "print times from the first line"),
		OPTION_FLAG(0, "deltatime", &text->delta_time, "print times from the line before"),
		OPTION_FLAG('G', "hide-call-graph", &text->hide_stacks, "print no stacks"),
		STACK_OPTIONS(&request->input),
		OPTION_STRING(0, "stop-bt", "LIST", &text->stack_stops,
			      "print no callers of these functions"),
		OPTION_CALL(0, "merge-callchains", VALUE_NONE, NULL, input_keep_default, NULL,
			    "join deferred user frames to their samples, as is the default"),
		OPTION_FLAG('L', "Latency", &text->latency_layout,
			    "print thread names and CPUs in narrow columns, as ftrace does"),
		OPTION_FLAG(0, "show-kernel-path", &text->shows_kernel_paths,
			    "print the path of the kernel's image, if one is found"),
		OPTION_FLAG(0, "per-event-dump", &request->dumps_events,
			    "write each event's lines to RECORDING.EVENT.dump"),
		OPTION_FLAG(0, "debug-mode", &request->checks_order,
			    "print only what is out of order, and how much was lost"),
		OPTION_CALL('d', NULL, VALUE_OPTIONAL, "LIST", set_binaries_or_debug, request,
			    "--dsos with a list, and --debug-mode without"),
		OPTION_CALL(0, "itrace", VALUE_ATTACHED, "WHAT", want_hardware_trace,
			    &request->wants_hardware_trace,
			    "fail if there is hardware trace, which dwell cannot decode"),
		OPTION_FLAG(0, "full-source-path", &text->full_source_paths,
			    "print source files with their folders"),
		OPTION_FLAG(0, "header", &request->header, "describe the recording first"),
		OPTION_FLAG(0, "header-only", &request->header_only,
			    "describe the recording, and stop"),
		OPTION_FLAG('I', "show-info", &request->full_header,
			    "add the topology to that description"),
		OPTION_FLAG(0, "no-itrace", &request->no_itrace,
			    "skip hardware trace, as dwell always does"),
		OPTION_HEADING("Counter data, from 'stat record'"),
		OPTION_FLAG(0, "deltas", &request->deltas, "print what each interval added"),
		OPTION_FLAG(0, "totals", &request->totals,
			    "print running totals, even of a recording made with -A"),
		OPTION_HEADING("Records to print besides samples"),
		OPTION_FLAG(0, "show-task-events", &text->records.tasks,
			    "forks, exits and changes of name"),
		OPTION_FLAG(0, "show-mmap-events", &text->records.maps, "mappings"),
		OPTION_FLAG(0, "show-switch-events", &text->records.switches, "context switches"),
		OPTION_FLAG(0, "show-namespace-events", &text->records.namespaces, "namespaces"),
		OPTION_FLAG(0, "show-cgroup-events", &text->records.cgroups, "control groups"),
		OPTION_FLAG(0, "show-lost-events", &text->records.lost, "losses"),
		OPTION_FLAG(0, "show-bpf-events", &text->records.bpf,
			    "BPF programs and their symbols"),
		OPTION_FLAG(0, "show-text-poke-events", &text->records.text_pokes,
			    "changes to kernel code"),
		OPTION_FLAG(0, "show-round-events", &text->records.rounds,
			    "round markers, with everything in file order"),
		HANDLER_OPTIONS(&request->handlers),
		INPUT_OPTIONS(&request->input),
		OPTION_STRING('k', NULL, "FILE", &request->input.pipeline.symbols.vmlinux,
			      "the same as --vmlinux"),
		FILTER_OPTIONS(&request->input),
		OPTION_UNSIGNED(0, "addr-range", "N", &request->input.pipeline.filter.address_range,
				"an address in -S stands for N bytes from there"),
		OPTION_END,
	};

	TRY(options_parse(
		"script [OPTIONS] [-s SCRIPT [--] [ARGUMENTS]]\n"
		"       dwell script [OPTIONS] record NAME [OPTIONS OF record] [COMMAND...]\n"
		"       dwell script [OPTIONS] report NAME [ARGUMENTS]\n"
		"       dwell script [OPTIONS] NAME [OPTIONS OF record] [COMMAND...]",
		options, OPERANDS_END_OPTIONS, arguments));
	if (arguments->count && !request->handlers.script &&
	    handlers_are_wanted(&request->handlers))
		return error_new("unexpected argument '%s'", arguments->words[0]);
	if (request->dump && (request->handlers.filter.path || request->dumps_events))
		return error_new("-D does not go with --dlfilter or --per-event-dump");
	if (request->handlers.filter.arguments.count && !request->handlers.filter.path)
		return error_new("--dlarg needs --dlfilter");
	if (request->input.pipeline.filter.longer_than)
		return error_new(
			"--longer-than does not go with script, as samples have no length; "
			"'dwell trace' and 'dwell report' take it");
	if (handlers_are_wanted(&request->handlers) || arguments->count)
		TRY(refuse_text_options(request, options));
	if (request->json)
		TRY(refuse_with_json(request, options));
	request->input.pipeline.input.file_order = text->records.rounds;
	name_code_as_perf(&request->input.pipeline.symbols,
			  text->hide_stacks || request->input.pipeline.no_inlines
				  ? ALIAS_STRONGEST
				  : ALIAS_LISTED_FIRST);
	return NULL;
}

static struct error *print_json(const struct script_options *text, struct session *session,
				const struct sink *sink)
{
	const struct json_lines_options options = { text->hide_stacks, text->records };

	return json_lines_print(session, &options, sink);
}

static struct error *print_counts(const struct script_request *request, struct session *session,
				  const struct sink *sink)
{
	if (request->has_fields || request->text.relative_time || request->text.delta_time ||
	    filter_needs_frames(session->filter))
		return error_new(
			"%s holds counts, and -F, -d, -S, --reltime and --deltatime are for "
			"samples",
			session->header->name);
	if (request->dumps_events || request->handlers.filter.path)
		return error_new(
			"%s holds counts, and --per-event-dump and --dlfilter are for samples",
			session->header->name);
	if (filter_needs_stacks(session->filter))
		return error_new("%s holds counts, and --focus and --ignore are for stacks",
				 session->header->name);
	if (request->json)
		return print_json(&request->text, session, sink);
	if (request->deltas && request->totals)
		return error_new("--deltas and --totals exclude each other");
	if (request->deltas)
		return readings_print(session, READINGS_DELTAS, sink);
	return readings_print(session, request->totals ? READINGS_TOTALS : READINGS_AS_PERF_SHOWS,
			      sink);
}

static void free_request(struct script_request *request)
{
	vec_free(&request->handlers.filter.arguments);
}

static struct error *run(struct invocation *invocation)
{
	scoped(free_request) struct script_request request = { 0 };
	scoped(close_session) struct session *session = NULL;
	scoped(close_consumer) struct consumer *consumer = NULL;
	scoped(outbuf_free) struct outbuf header = { 0 };

	TRY(parse(&request, &invocation->arguments));
	if (handlers_are_wanted(&request.handlers))
		return handlers_run(&request.handlers, &request.input, invocation);
	if (invocation->arguments.count)
		return named_script_run(&request.handlers, &request.input, invocation);
	TRY(input_open(&request.input, &session));
	if (request.wants_hardware_trace && header_has(session->header, FEATURE_AUXTRACE))
		return error_new("--itrace: dwell does not decode hardware trace");
	if (request.dumps_events)
		request.text.dump_prefix = request.input.pipeline.input.path ?: DEFAULT_RECORDING;

	const struct sink *sink = terminal_paged_output();

	if (request.header || request.header_only)
		header_describe(session->header, request.full_header, &header);
	TRY(sink_flush(sink, &header));
	if (request.header_only)
		return NULL;
	if (has_counter_data(session->header) && request.dump)
		return dump_records(session, sink);
	if (has_counter_data(session->header))
		return print_counts(&request, session, sink);
	if (request.deltas || request.totals)
		return error_new("%s holds samples, and --deltas and --totals are for counts",
				 session->header->name);
	if (request.json)
		return print_json(&request.text, session, sink);
	if (request.checks_order)
		return script_check_order(session, terminal_errors());
	TRY(script_new(session, &request.text, sink, &consumer));
	if (request.dump)
		return dump_records_with_lines(session, consumer, sink);
	return dlfilter_run(&request.handlers.filter, session, consumer);
}

static const struct command command = { "script", "print a recording's samples", run };
REGISTER(dwell_commands, command);
