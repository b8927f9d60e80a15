#include "cli/record_series.h"

#include <ctype.h>

#include "base/shell_words.h"
#include "cli/live.h"
#include "cli/terminal.h"
#include "model/chosen_calls.h"
#include "view/why/words.h"

/* As in perf, a small m is for minutes and a capital for megabytes. */
static struct error *parse_time_or_size(const char *text, uint64_t *time, uint64_t *size)
{
	static const struct {
		const char *name;
		uint64_t length;
	} units[] = {
		{ "ms", NS_PER_MS },
		{ "s", NS_PER_SECOND },
		{ "m", 60 * NS_PER_SECOND },
		{ "h", 3600 * NS_PER_SECOND },
		{ "d", 86400 * NS_PER_SECOND },
	};
	char *unit;
	double count = strtod(text, &unit);

	for (size_t i = 0; i < ARRAY_SIZE(units) && isdigit((unsigned char)*text); i++) {
		double length = count * (double)units[i].length;

		if (!strcmp(unit, units[i].name) && length >= NS_PER_MS && length < 0x1p62) {
			*time = (uint64_t)length;
			return NULL;
		}
	}

	struct error *error = parse_size(text, 1, size);
	bool is_size = !error && *unit;

	error_free(error);
	return is_size ? NULL
		       : error_new("'%s' is neither a time such as 500ms, 10s or 5m, nor a size "
				   "such as 64M",
				   text);
}

struct error *option_keep_last(void *target, const char *value)
{
	struct series_options *series = target;

	return parse_time_or_size(value, &series->keep_time, &series->keep_size);
}

struct error *option_switch_output(void *target, const char *value)
{
	struct series_options *series = target;
	autofree char *copy = xstrdup(value ?: "signal");

	series->stamps_last_file = true;
	for (char *rest = copy, *when; (when = strsep(&rest, ","));)
		if (strcmp(when, "signal") != 0)
			TRY(parse_time_or_size(when, &series->switch_time, &series->switch_size));
	return NULL;
}

struct error *option_add_trigger(void *target, const char *value)
{
	struct series_arguments *arguments = target;
	struct event_list *events = &arguments->options->events;

	vec_extend(&arguments->is_trigger, events->all.count);
	TRY(option_add_events(events, value));
	while (arguments->is_trigger.count < events->all.count)
		vec_push(&arguments->is_trigger, true);
	arguments->options->series.stamps_last_file = true;
	return NULL;
}

struct error *option_trigger_time(void *target, const char *value)
{
	struct series_options *series = target;
	struct call_limit limit;

	TRY(call_limit_parse("the limit", value, &limit));
	if (limit.millionths)
		return error_new("a percentile is known only afterwards, so give a time, such as "
				 "50ms; 'dwell why --calls' on a short run shows what %s is",
				 value);
	series->slower_than = limit.length;
	return limit.length ? NULL : error_new("every call takes longer than %s", value);
}

void out_dump_line(struct outbuf *out, const char *path)
{
	out_text(out, "[ perf record: Dump ");
	out_name(out, path);
	out_text(out, " ]\n");
}

static void tell_file(const char *path, uint64_t wakeups)
{
	scoped(outbuf_free) struct outbuf out = { 0 };

	out_printf(&out, "[ perf record: dump data: Woken up %" PRIu64 " times ]\n", wakeups);
	out_dump_line(&out, path);
	error_free(sink_flush(terminal_errors(), &out));
}

static void out_call(struct outbuf *out, const struct noted_call *call)
{
	out_name(out, call->function);
	out_text(out, call->has_returned ? " took " : " had not returned after ");
	out_short_time(out, call->end - call->start);
	out_printf(out, " in thread %d, from %" PRIu64 ".%06" PRIu64, call->tid,
		   call->start / NS_PER_SECOND, call->start % NS_PER_SECOND / NS_PER_US);
}

static void tell_slow_calls(const char *path, const struct slow_call_tally *calls)
{
	scoped(outbuf_free) struct outbuf out = { 0 }, command = { 0 };

	out_name(&out, path);
	out_text(&out, ": ");
	out_call(&out, &calls->slowest);
	if (calls->lacks_start)
		out_text(&out, ", which is before this file starts");
	if (calls->count > 1)
		out_printf(&out, "; the slowest of %" PRIu64 " slow calls", calls->count);
	out_text(&command, "dwell why -i");
	out_shell_text(&command, path);
	out_text(&command, " --calls");
	out_shell_text(&command, calls->slowest.function);
	out_printf(&command, " --slower-than %.12gms", (double)calls->slower_than / NS_PER_MS);
	out_text(&out, "\n  ");
	out_escaped_bytes(&out, outbuf_bytes(&command));
	out_char(&out, '\n');
	error_free(sink_flush(terminal_errors(), &out));
}

static void tell_all_calls(const struct slow_call_tally *returned, uint64_t slow_count)
{
	scoped(outbuf_free) struct outbuf out = { 0 };

	out_printf(&out, "Calls that returned: %" PRIu64 ". Slower than ", returned->count);
	out_short_time(&out, returned->slower_than);
	if (slow_count)
		out_printf(&out, ": %" PRIu64 ".", slow_count);
	else
		out_text(&out, ": none, so no file was written for one.");
	if (returned->count) {
		out_text(&out, " The slowest: ");
		out_call(&out, &returned->slowest);
	}
	out_char(&out, '\n');
	error_free(sink_flush(terminal_errors(), &out));
}

static struct error *settle_slow_calls(struct record_options *options, bool is_quiet)
{
	struct series_options *series = &options->series;

	if (!options->calls)
		return error_new("--slower-than needs --calls, to say which function to time");
	if (!series->keep_time && !series->keep_size)
		return error_new(
			"--slower-than needs --keep-last, such as --keep-last 5s; to choose "
			"among a whole recording's calls, give it to 'dwell report'");
	options->off_cpu = series->stamps_last_file = true;
	series->tell_slow_calls = is_quiet ? NULL : tell_slow_calls;
	series->tell_all_calls = is_quiet ? NULL : tell_all_calls;
	return NULL;
}

struct error *record_series_settle(struct series_arguments *arguments, bool is_quiet)
{
	struct series_options *series = &arguments->options->series;
	struct event_list *events = &arguments->options->events;
	size_t left = 0;

	if (series->slower_than)
		TRY(settle_slow_calls(arguments->options, is_quiet));
	if (series->most_files && !series_is_wanted(series))
		return error_new("--switch-max-files needs --switch-output or --keep-last");
	if (series->switch_size && series_keeps_last(series))
		return error_new("a flight recorder's file does not grow, so --switch-output "
				 "cannot wait for a size; give it a time, or signal");
	vec_extend(&arguments->is_trigger, events->all.count);
	for (size_t i = 0; i < events->all.count; i++) {
		if (arguments->is_trigger.items[i])
			vec_push(&series->triggers.all, events->all.items[i]);
		else
			events->all.items[left++] = events->all.items[i];
	}
	events->all.count = left;
	series->tell_file = is_quiet ? NULL : tell_file;
	return NULL;
}

void series_arguments_free(struct series_arguments *arguments)
{
	vec_free(&arguments->is_trigger);
}
