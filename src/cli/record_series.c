#include "cli/record_series.h"

#include <ctype.h>

#include "cli/live.h"
#include "cli/terminal.h"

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

	series->stamps_last_file = true;
	if (!value || !strcmp(value, "signal"))
		return NULL;
	return parse_time_or_size(value, &series->switch_time, &series->switch_size);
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

struct error *record_series_settle(struct series_arguments *arguments, bool is_quiet)
{
	struct series_options *series = &arguments->options->series;
	struct event_list *events = &arguments->options->events;
	size_t left = 0;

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
