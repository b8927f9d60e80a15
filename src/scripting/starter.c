#include "scripting/starter.h"

#include <unistd.h>

#include "analysis/counters/counters.h"
#include "base/files.h"
#include "format/output.h"

enum {
	LINE_WIDTH = 96
};

static const char *const common_parameters[] = {
	"event_name",	"context",    "common_cpu",  "common_secs",
	"common_nsecs", "common_pid", "common_comm", "common_callchain",
};

/* Python's keywords, and the names that a handler's body uses. */
static const char reserved[] =
	" _ False None True and as assert async await break class continue def del elif else except"
	" finally for from global if import in is lambda nonlocal not or pass raise return try"
	" while with yield __debug__ flag_str symbol_str print_sample perf_sample_dict ";

/* How a language says each part. The formats take the names that their comments give. */
struct dialect {
	const char *preamble, *sample_helpers, *process_event, *interval;
	const char *counter;   /* handler, event */
	const char *opening;   /* handler */
	const char *parameter; /* name */
	const char *continuation, *body, *closing;
	const char *plain;   /* label, name */
	const char *decoded; /* label, decoder, field, name, name */
};

static const struct dialect python = {
	.preamble = "# Made by 'dwell script -g python'. Run it with 'dwell script -s "
		    "perf-script.py'.\n"
		    "\nimport os\nimport sys\n\n"
		    "sys.path.append(os.environ[\"PERF_EXEC_PATH\"] + "
		    "\"/scripts/python/Perf-Trace-Util/lib/Perf/Trace\")\n\n"
		    "from Core import *\nfrom perf_trace_context import *\n\n\n"
		    "def trace_begin():\n    print(\"in trace_begin\")\n\n\n"
		    "def trace_end():\n    print(\"in trace_end\")\n",
	.sample_helpers =
		"\n\ndef trace_unhandled(event_name, context, event_fields_dict, "
		"perf_sample_dict):\n"
		"    print_sample(perf_sample_dict, event_name, "
		"*(f\"{k}={v}\" for k, v in event_fields_dict.items()))\n"
		"\n\ndef print_sample(event, name, *details):\n"
		"    sample = event[\"sample\"]\n"
		"    seconds, nanoseconds = divmod(sample[\"time\"], 10**9)\n"
		"    print(event[\"comm\"], sample[\"tid\"], f\"{seconds}.{nanoseconds:09}\", "
		"sample[\"period\"],\n          name, *details)\n"
		"    for call in event[\"callchain\"]:\n"
		"        print(f\"\\t{call['ip']:x}\", call.get(\"sym\", {}).get(\"name\", "
		"\"[unknown]\"))\n",
	.process_event = "\n\ndef process_event(event):\n"
			 "    print_sample(event, event[\"ev_name\"], event.get(\"symbol\", "
			 "\"[unknown]\"))\n",
	.interval = "\n\ndef stat__interval(time):\n    print(f\"{time}: end of interval\")\n",
	.counter = "\n\ndef %s(cpu, thread, time, val, ena, run):\n"
		   "    print(f\"{time}: cpu {cpu}, thread {thread}: %s={val}\")\n",
	.opening = "\n\ndef %s(\n    ",
	.parameter = "%s",
	.continuation = "\n    ",
	.body = "\n):\n    print_sample(\n        perf_sample_dict,\n        event_name,\n",
	.closing = "    )\n",
	.plain = "        f\"%s={%s}\",\n",
	.decoded = "        f\"%s={%s(event_name, '%s', %s) or %s}\",\n",
};

static const struct dialect perl = {
	.preamble =
		"# Made by 'dwell script -g perl'. Run it with 'dwell script -s perf-script.pl'.\n"
		"\nuse strict;\nuse warnings;\n\n"
		"use lib \"$ENV{PERF_EXEC_PATH}/scripts/perl/Perf-Trace-Util/lib\";\n"
		"use Perf::Trace::Context;\nuse Perf::Trace::Core;\nuse Perf::Trace::Util;\n\n"
		"sub trace_begin {\n    print \"in trace_begin\\n\";\n}\n\n"
		"sub trace_end {\n    print \"in trace_end\\n\";\n}\n",
	.sample_helpers =
		"\nsub trace_unhandled {\n"
		"    my ($event_name, $context, $common_cpu, $common_secs, $common_nsecs, "
		"$common_pid,\n        $common_comm, $common_callchain, $perf_sample_dict) = @_;\n"
		"    print_sample($perf_sample_dict, $event_name);\n}\n"
		"\nsub print_sample {\n    my ($event, $name, @details) = @_;\n"
		"    my $sample = $event->{sample};\n"
		"    my $time = sprintf \"%u.%09u\", nsecs_secs($sample->{time}), "
		"nsecs_nsecs($sample->{time});\n"
		"    print join(\" \", $event->{comm}, $sample->{tid}, $time, $sample->{period},\n"
		"        $name, @details), \"\\n\";\n"
		"    printf \"\\t%x %s\\n\", $_->{ip}, $_->{sym}{name} // \"[unknown]\" "
		"for @{ $event->{callchain} };\n}\n",
	.process_event =
		"\n# Tracepoints come here too, after their own handlers.\n"
		"sub process_event {\n"
		"    my ($record, $attr, $packed_sample, $raw_data, $event) = @_;\n"
		"    my $is_tracepoint = unpack(\"L\", $attr) == 2;\n"
		"    print_sample($event, $event->{ev_name}, $event->{symbol} // \"[unknown]\") "
		"unless $is_tracepoint;\n}\n",
	.interval = "\nsub stat__interval {\n    my ($time) = @_;\n"
		    "    print \"$time: end of interval\\n\";\n}\n",
	.counter = "\nsub %s {\n    my ($cpu, $thread, $time, $val, $ena, $run) = @_;\n"
		   "    print \"$time: cpu $cpu, thread $thread: %s=$val\\n\";\n}\n",
	.opening = "\nsub %s {\n    my (",
	.parameter = "$%s",
	.continuation = "\n        ",
	.body = ") = @_;\n    print_sample(\n        $perf_sample_dict,\n        $event_name,\n",
	.closing = "    );\n}\n",
	.plain = "        \"%s=$%s\",\n",
	.decoded = "        \"%s=\" . (%s($event_name, '%s', $%s) || $%s),\n",
};

/* Names from the recording reach the script only as identifiers, and so never as code. */
struct starter {
	const struct language *language;
	const struct dialect *dialect;
	struct strpool *names;
	string_list handlers;
	struct outbuf out;
};

static bool is_listed(const string_list *list, const char *name)
{
	vec_each(item, list)
		if (!strcmp(*item, name))
			return true;
	return false;
}

/* False if the script has it already, as when an event was recorded twice. */
static bool add_handler(struct starter *starter, const char *name)
{
	if (is_listed(&starter->handlers, name))
		return false;
	vec_push(&starter->handlers, strpool_add(starter->names, name));
	return true;
}

static const char *parameter_name(struct starter *starter, const string_list *taken,
				  const char *field)
{
	autofree char *identifier = script_identifier(field);
	autofree char *spaced = xasprintf(" %s ", identifier);
	scoped(outbuf_free) struct outbuf name = { 0 };

	out_printf(&name, "%s%s", identifier, strstr(reserved, spaced) ? "_" : "");
	while (is_listed(taken, outbuf_string(&name)))
		out_char(&name, '_');
	return strpool_add(starter->names, outbuf_string(&name));
}

static void put_parameters(struct starter *starter, const string_list *names)
{
	struct outbuf *out = &starter->out;

	vec_each(name, names) {
		const char *line = memrchr(out->data, '\n', out->size);
		size_t width = (size_t)(out->data + out->size - line) + strlen(*name);

		if (name > names->items)
			out_printf(out, ",%s",
				   width > LINE_WIDTH ? starter->dialect->continuation : " ");
		out_printf(out, starter->dialect->parameter, *name);
	}
}

static void put_field(struct starter *starter, const struct tp_printer *printer,
		      const struct tp_field *field, const char *name)
{
	autofree char *label = script_identifier(field->name);
	const char *decoder = tp_printer_flags(printer, field)	    ? "flag_str"
			      : tp_printer_symbolic(printer, field) ? "symbol_str"
								    : NULL;

	if (decoder && field->kind == TP_INTEGER)
		out_printf(&starter->out, starter->dialect->decoded, label, decoder, label, name,
			   name);
	else
		out_printf(&starter->out, starter->dialect->plain, label, name);
}

static void put_tracepoint(struct starter *starter, const struct tp_format *format)
{
	autofree char *handler = script_handler_name(starter->language, format);
	const struct tp_field *fields = format->fields + format->common_count;
	size_t count = format->field_count - format->common_count;
	string_list names = { 0 };

	if (!add_handler(starter, handler))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(common_parameters); i++)
		vec_push(&names, common_parameters[i]);
	for (size_t i = 0; i < count; i++) {
		const char *name = parameter_name(starter, &names, fields[i].name);

		vec_push(&names, name);
	}
	vec_push(&names, "perf_sample_dict");
	out_printf(&starter->out, starter->dialect->opening, handler);
	put_parameters(starter, &names);
	out_text(&starter->out, starter->dialect->body);

	struct tp_printer *printer = tp_printer_compile(format);

	for (size_t i = 0; i < count; i++)
		put_field(starter, printer, &fields[i],
			  names.items[ARRAY_SIZE(common_parameters) + i]);
	out_text(&starter->out, starter->dialect->closing);
	tp_printer_free(printer);
	vec_free(&names);
}

static void put_sample_handlers(struct starter *starter, const struct header *header)
{
	vec_each(event, &header->events) {
		if ((*event)->format)
			put_tracepoint(starter, (*event)->format);
		else if (add_handler(starter, "process_event"))
			out_text(&starter->out, starter->dialect->process_event);
	}
	out_text(&starter->out, starter->dialect->sample_helpers);
}

static void put_counter_handlers(struct starter *starter, const struct header *header)
{
	vec_each(event, &header->events) {
		autofree char *name = xasprintf("stat__%s", (*event)->name);
		autofree char *handler = script_identifier(name);

		if (add_handler(starter, handler))
			out_printf(&starter->out, starter->dialect->counter, handler,
				   handler + strlen("stat__"));
	}
	out_text(&starter->out, starter->dialect->interval);
}

static bool would_lose_text(const char *path, const struct outbuf *text)
{
	scoped(outbuf_free) struct outbuf old = { 0 };

	if (access(path, F_OK))
		return false;

	struct error *error = read_file(path, text->size, &old);
	bool differs =
		error ||
		(old.size && (old.size != text->size || memcmp(old.data, text->data, old.size)));

	error_free(error);
	return differs;
}

static struct error *save(const struct header *header, const char *path, struct outbuf *text,
			  bool force)
{
	scoped(atomic_file_close) struct atomic_file file = { 0 };

	if (!force && would_lose_text(path, text))
		return error_new("%s is there already: move it away, or replace it with --force",
				 path);
	TRY(output_create(header, path, &file));
	TRY(sink_flush(&file.sink, text));
	return atomic_file_commit(&file);
}

struct error *starter_write(const struct header *header, const struct language *language,
			    bool force, const char *path)
{
	struct starter starter = { language, language->is_perl ? &perl : &python, strpool_new() };

	out_text(&starter.out, starter.dialect->preamble);
	if (has_counter_data(header))
		put_counter_handlers(&starter, header);
	else
		put_sample_handlers(&starter, header);

	struct error *error = save(header, path, &starter.out, force);

	outbuf_free(&starter.out);
	vec_free(&starter.handlers);
	strpool_free(starter.names);
	return error;
}
