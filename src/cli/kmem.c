/* dwell kmem */
#include "view/kmem/kmem.h"

#include "analysis/allocations/allocation_events.h"
#include "cli/input.h"
#include "cli/live.h"
#include "cli/terminal.h"

#define EVERY_ONE (~0U)

struct kmem_command {
	struct kmem_options kmem;
	struct input_options input;
	unsigned latest_allocators, latest_tables; /* masks: what -s and -l apply to */
	bool arranges_rows;
};

static struct error *choose_allocator(struct kmem_command *command, enum allocator allocator)
{
	command->kmem.allocators[allocator] = true;
	command->latest_allocators = 1U << allocator;
	return NULL;
}

static struct error *choose_slab(void *target, const char *value)
{
	return choose_allocator(target, ALLOCATOR_SLAB);
}

static struct error *choose_page(void *target, const char *value)
{
	return choose_allocator(target, ALLOCATOR_PAGE);
}

static struct error *choose_table(struct kmem_command *command, enum kmem_table table)
{
	command->kmem.tables[table] = true;
	command->latest_tables = 1U << table;
	return NULL;
}

static struct error *choose_callers(void *target, const char *value)
{
	return choose_table(target, BY_CALLER);
}

static struct error *choose_addresses(void *target, const char *value)
{
	return choose_table(target, BY_ADDRESS);
}

static struct error *add_sort(void *target, const char *value)
{
	struct kmem_command *command = target;

	command->arranges_rows = true;
	vec_push(&command->kmem.sorts,
		 (struct kmem_sort){ value, command->latest_allocators, command->latest_tables });
	return NULL;
}

static struct error *set_lines(void *target, const char *value)
{
	struct kmem_command *command = target;
	unsigned lines;

	TRY(option_set_unsigned(&lines, value));
	command->arranges_rows = true;
	for (size_t table = 0; table < KMEM_TABLE_COUNT; table++)
		if (command->latest_tables >> table & 1)
			command->kmem.most_lines[table] = lines;
	return NULL;
}

static struct error *parse_stat(struct kmem_command *command, struct arguments *arguments)
{
	/* clang-format off */
	const struct option options[] = {
		OPTION_HEADING("What to show (default: a summary of each allocator that was recorded)"),
		OPTION_CALL(0, "slab", VALUE_NONE, NULL, choose_slab, command,
			    "objects from kmalloc and the slab caches"),
		OPTION_CALL(0, "page", VALUE_NONE, NULL, choose_page, command, "whole pages"),
		OPTION_CALL(0, "caller", VALUE_NONE, NULL, choose_callers, command,
			    "a table with a row for each call site"),
		OPTION_CALL(0, "alloc", VALUE_NONE, NULL, choose_addresses, command,
			    "a table with a row for each address"),
		OPTION_FLAG(0, "live", &command->kmem.only_live,
			    "in the tables, only what was not freed by the end"),
		OPTION_FLAG(0, "raw-ip", &command->kmem.raw_addresses, "call sites as addresses"),
		TIME_OPTION(&command->input),
		STACK_AND_THREAD_OPTIONS(&command->input),
		OPTION_HEADING("Rows (of the table named last before the option; with none, of all)"),
		OPTION_CALL('s', "sort", VALUE_REQUIRED, "KEYS", add_sort, command,
			    "bytes (default), hit, callsite; for --slab, ptr, frag,\n"
			    "pingpong; for --page, page, order, migtype, gfp"),
		OPTION_CALL('l', "line", VALUE_REQUIRED, "N", set_lines, command, "only the first N"),
		INPUT_OPTIONS(&command->input),
		OPTION_END,
	};
	/* clang-format on */

	TRY(options_parse("kmem [OPTIONS] stat [OPTIONS]\n"
			  "       dwell kmem record [--slab] [--page] [--per-process] "
			  "[OPTIONS OF record] [--] [COMMAND...]",
			  options, OPERANDS_ANYWHERE, arguments));
	if (arguments->count != 1 || strcmp(arguments->words[0], "stat") != 0)
		return error_new("say what to do: 'dwell kmem record [OPTIONS] -- COMMAND', or "
				 "'dwell kmem stat [OPTIONS]'");
	if (command->arranges_rows && !command->kmem.tables[BY_CALLER] &&
	    !command->kmem.tables[BY_ADDRESS])
		return error_new("-s and -l arrange a table; ask for one with --caller or --alloc");
	return NULL;
}

static void free_command(struct kmem_command *command)
{
	vec_free(&command->kmem.sorts);
}

static struct error *run_stat(struct invocation *invocation)
{
	scoped(free_command) struct kmem_command command = {
		.kmem.most_lines = { SIZE_MAX, SIZE_MAX },
		.latest_allocators = EVERY_ONE,
		.latest_tables = EVERY_ONE,
	};
	scoped(close_session) struct session *session = NULL;

	TRY(parse_stat(&command, &invocation->arguments));
	TRY(input_open(&command.input, &session));
	return kmem_stat(session, &command.kmem, terminal_paged_output());
}

struct kmem_capture {
	bool allocators[ALLOCATOR_COUNT];
	bool per_process;
};

static struct error *settle_recording(void *self, struct record_options *options)
{
	struct kmem_capture *capture = self;

	if (options->frequency || options->period > 1)
		return error_new("allocations can be paired with their frees only if all are "
				 "recorded, so -F and -c do not apply");
	TRY(choose_system_or_process(capture->per_process, options));
	options->sample_cpu = true;
	capture->allocators[ALLOCATOR_SLAB] |= !capture->allocators[ALLOCATOR_PAGE];
	/* Only a stack says who asked for a page. */
	if (capture->allocators[ALLOCATOR_PAGE] && options->call_graph.mode == CALL_GRAPH_UNSET)
		options->call_graph.mode = CALL_GRAPH_FP;
	for (const struct allocation_tracepoint *known = allocation_tracepoints; known->name;
	     known++) {
		if (!capture->allocators[known->allocator])
			continue;
		if (known->is_optional) {
			events_parse_optional(&options->events, known->name);
			continue;
		}
		TRY(events_parse(&options->events, known->name));
		/* No analysis needs the stack of a free, and they are half of the samples. */
		if (!known->freed_by)
			vec_last(&options->events.all).call_graph.mode = CALL_GRAPH_NONE;
	}
	return NULL;
}

static struct error *run_record(struct invocation *invocation)
{
	struct kmem_capture capture = { 0 };
	const struct option options[] = {
		OPTION_HEADING("Kernel memory (default: --slab, in the whole system)"),
		OPTION_FLAG(0, "slab", &capture.allocators[ALLOCATOR_SLAB],
			    "objects from kmalloc and the slab caches"),
		OPTION_FLAG(0, "page", &capture.allocators[ALLOCATOR_PAGE],
			    "whole pages; implies -g"),
		PER_PROCESS_OPTION(&capture.per_process),
		OPTION_END,
	};

	return record_command("kmem record",
			      &(struct record_additions){ options, settle_recording, &capture },
			      invocation);
}

/* As in perf, the allocators may be named before the word. */
static bool take_word_record(struct arguments *arguments)
{
	char **word = arguments->words;

	while (*word && (!strcmp(*word, "--slab") || !strcmp(*word, "--page") ||
			 !strcmp(*word, "--per-process")))
		word++;
	if (!*word || strcmp(*word, "record") != 0)
		return false;
	for (; word > arguments->words; word--)
		word[0] = word[-1];
	arguments->words++;
	arguments->count--;
	return true;
}

static struct error *run_kmem(struct invocation *invocation)
{
	return take_word_record(&invocation->arguments) ? run_record(invocation)
							: run_stat(invocation);
}

static const struct command kmem = { "kmem", "record and tabulate the kernel's allocations",
				     run_kmem };
REGISTER(dwell_commands, kmem);
