#include "view/trace/events.h"

#include <sys/utsname.h>

#include "analysis/syscalls/syscall_types.h"
#include "capture/tracefs.h"
#include "format/context_records.h"
#include "tracepoint/catalog.h"
#include "view/trace/path_events.h"

enum {
	LONGEST_FILTER = 3000 /* the kernel takes a page, and the caller may add to it */
};

struct chooser {
	const struct syscall_selection *selection;
	const struct trace_capture *capture;
	const struct syscall_table *tables[2]; /* native and 32-bit */
	bool follows_files;
};

static bool is_needed(const struct chooser *chooser, const char *name)
{
	return selection_has_call(chooser->selection, name) ||
	       (chooser->follows_files && syscall_affects_files(name));
}

static bool takes_descriptor(const struct syscall_signature *call)
{
	for (size_t i = 0; i < call->argument_count; i++)
		if (call->arguments[i].kind == ARGUMENT_FD ||
		    call->arguments[i].kind == ARGUMENT_DIRECTORY)
			return true;
	return false;
}

static bool shows_descriptors(const struct chooser *chooser)
{
	const struct syscall_table *table = chooser->tables[false];

	for (uint32_t number = 0; number < table->count; number++) {
		const struct syscall_signature *call = syscall_by_number(table, number);

		if (call && takes_descriptor(call) &&
		    selection_has_call(chooser->selection, call->name))
			return true;
	}
	return false;
}

static bool is_wanted_string(const struct chooser *chooser, enum argument_kind kind)
{
	return kind == ARGUMENT_PATH ? !chooser->capture->no_paths
				     : kind == ARGUMENT_BUFFER && chooser->capture->buffers;
}

static bool could_have_wanted_string(const struct chooser *chooser,
				     const struct syscall_signature *call)
{
	for (size_t i = 0; i < call->argument_count; i++)
		if (is_wanted_string(chooser, call->arguments[i].kind))
			return true;
	return false;
}

/* An event records all its strings or none, so one that would take a buffer unasked is no use. */
static bool has_wanted_strings(const struct chooser *chooser, const struct tp_format *format)
{
	const struct syscall_table *table = chooser->tables[false];
	const struct syscall_signature *call = syscall_by_number(
		table, syscall_number(table, format->name + strlen("sys_enter_")));
	struct syscall_event event = syscall_event_from_format(format);
	bool has_any = false;

	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
		enum argument_kind kind = call->arguments[i].kind;

		if (event.strings[i] && kind != ARGUMENT_PATH && kind != ARGUMENT_TEXT &&
		    !chooser->capture->buffers)
			return false;
		has_any |= event.strings[i] && is_wanted_string(chooser, kind);
	}
	return has_any;
}

static void add_candidates(const struct chooser *chooser, struct event_list *list)
{
	const struct syscall_table *table = chooser->tables[false];

	for (uint32_t number = 0; number < table->count; number++) {
		const struct syscall_signature *call = syscall_by_number(table, number);

		if (call && could_have_wanted_string(chooser, call) &&
		    is_needed(chooser, call->name) &&
		    (!chooser->capture->only_descriptor_paths ||
		     path_names_descriptors(call->name))) {
			autofree char *name = xasprintf(NAMED_ENTRY "%s", call->name);

			events_parse_optional(list, name);
		}
	}
}

/* Only the formats tell whether this kernel supplies strings. */
static struct error *add_string_events(struct chooser *chooser, struct event_list *list)
{
	scoped(outbuf_free) struct outbuf formats = { 0 };
	struct tp_catalog *catalog;
	size_t first = list->all.count;

	add_candidates(chooser, list);
	if (list->all.count == first)
		return NULL;
	TRY(tracefs_encode(list, &formats));
	TRY(tp_catalog_parse(outbuf_bytes(&formats), &catalog));
	for (size_t i = list->all.count; i-- > first;) {
		const struct tp_format *format =
			tp_catalog_find(catalog, list->all.items[i].attr.config);

		list->all.items[i].call_graph.mode = CALL_GRAPH_NONE;
		if (!format || !has_wanted_strings(chooser, format))
			events_remove(list, i);
	}
	tp_catalog_free(catalog);
	path_events_sort(list, first);
	return NULL;
}

static bool is_number_needed(const struct chooser *chooser, uint32_t number)
{
	autofree char *nameless = xasprintf("syscall_%" PRIu32, number);

	for (size_t i = 0; i < ARRAY_SIZE(chooser->tables); i++) {
		const struct syscall_signature *call =
			syscall_by_number(chooser->tables[i], number);
		const char *name = call ? call->name : nameless;

		/* Exec may return under the number of another kind of process. */
		if (is_needed(chooser, name) || !strcmp(name, "execve"))
			return true;
	}
	return false;
}

/* Leaves `filter` empty if every call is needed. Numbers outside the tables always pass. */
static void make_filter(const struct chooser *chooser, struct outbuf *filter)
{
	uint32_t count = MAX(chooser->tables[false]->count, chooser->tables[true]->count);

	for (uint32_t number = 0; number < count && filter->size < LONGEST_FILTER; number++) {
		uint32_t first = number;

		while (number < count && !is_number_needed(chooser, number))
			number++;
		if (number > first)
			out_printf(filter, "%s(id < %" PRIu32 " || id >= %" PRIu32 ")",
				   filter->size ? " && " : "", first, number);
	}
}

static struct error *add_raw_events(const struct chooser *chooser, struct event_list *list)
{
	scoped(outbuf_free) struct outbuf filter = { 0 };

	TRY(events_parse(list, "raw_syscalls:sys_enter,raw_syscalls:sys_exit"));
	/* The exit's stack is the entry's again. */
	vec_last(&list->all).call_graph.mode = CALL_GRAPH_NONE;
	if (chooser->follows_files)
		vec_last(&list->all).attr.config2 = DESCRIPTORS_ARE_TOLD;
	make_filter(chooser, &filter);
	return filter.size ? events_add_filter(list, outbuf_string(&filter)) : NULL;
}

/* The kernel counts a migration on the CPU that the thread comes to. */
static struct error *add_arrivals(const char *chosen_cpus, struct event_list *list)
{
	cpu_list chosen = { 0 }, online = { 0 };
	struct error *error = cpus_parse(chosen_cpus, &chosen) ?: cpus_online(&online);

	if (!error && chosen.count < online.count)
		error = events_parse(list, "cpu-migrations/period=1,call-graph=no/");
	vec_free(&chosen);
	vec_free(&online);
	return error;
}

static struct error *add_other_events(const struct syscall_selection *selection,
				      struct event_list *list)
{
	for (size_t i = 0; i < selection->events.count; i++) {
		TRY(events_parse(list, selection->events.items[i]));
		vec_each(filter, &selection->filters)
			if (i >= filter->first && i < filter->end)
				TRY(events_add_filter(list, filter->text));
	}
	if (selection->major_faults)
		TRY(events_parse(list, "major-faults/period=1/"));
	if (selection->minor_faults)
		TRY(events_parse(list, "minor-faults/period=1/"));
	if (selection->run_times) {
		TRY(events_parse(list, RUN_TIME_EVENT));
		vec_last(&list->all).call_graph.mode = CALL_GRAPH_NONE;
	}
	return NULL;
}

struct error *trace_add_events(struct event_list *list, const struct syscall_selection *selection,
			       const struct trace_capture *capture)
{
	struct utsname system;
	enum arch arch = uname(&system) ? ARCH_UNKNOWN : arch_from_name(system.machine);
	struct chooser chooser = { selection,
				   capture,
				   { arch_syscalls(arch, false), arch_syscalls(arch, true) } };

	TRY(selection_check(selection, arch));
	if (selection_has_calls(selection)) {
		chooser.follows_files = !capture->no_paths && shows_descriptors(&chooser);
		/* These go first, so that the kernel copies strings before a call's clock starts.
		 */
		TRY(add_string_events(&chooser, list));
		TRY(add_raw_events(&chooser, list));
		if (capture->cpus)
			TRY(add_arrivals(capture->cpus, list));
	}
	return add_other_events(selection, list);
}

struct error *trace_prepend_events(struct record_options *options, struct trace_capture capture)
{
	struct event_list given = options->events;

	options->events = (struct event_list){ 0 };
	capture.cpus = options->target.cpus;

	struct error *error =
		trace_add_events(&options->events, &(struct syscall_selection){ 0 }, &capture);

	vec_each(event, &given.all)
		vec_push(&options->events.all, *event);
	vec_free(&given.all);
	return error ?: path_events_fit(options, options->reporter);
}
