#include "cli/config_defaults.h"

#include <errno.h>

#include "base/text.h"
#include "cli/config_file.h"
#include "cli/terminal.h"

#define IF_TRUE "true"
#define IF_FALSE "false"
/* What `report` prints in place of its tables. */
#define NO_TABLES "html folded stats header-only tasks mmaps dump-raw-trace"

struct config_meaning {
	const char *key;
	const char *commands; /* their first words; "record" is also the end of "sched record" */
	const char *value;    /* for which the row holds; NULL hands any to the option */
	const char *option;   /* NULL if dwell does so anyway, or the key only tunes perf */
	const char *unless;   /* typed options that it gives way to, besides its own */
};

static const struct config_meaning meanings[] = {
	{ "annotate.addr2line", "annotate" },
	{ "annotate.demangle", "annotate", IF_FALSE, "no-demangle" },
	{ "annotate.demangle_kernel", "annotate", IF_TRUE, "demangle-kernel" },
	{ "annotate.disassembler_style", "annotate", NULL, "disassembler-style" },
	{ "annotate.disassemblers", "annotate" },
	{ "annotate.hide_src_code", "annotate", IF_TRUE, "no-source" },
	{ "annotate.objdump", "annotate" },
	{ "annotate.show_nr_samples", "annotate", IF_TRUE, "show-nr-samples", "show-total-period" },
	{ "annotate.show_total_period", "annotate", IF_TRUE, "show-total-period",
	  "show-nr-samples" },
	{ "diff.compute", "diff", NULL, "compute", "html" },
	{ "diff.order", "diff", NULL, "order", "html" },
	{ "hist.percentage", "report top diff", NULL, "percentage", NO_TABLES },
	{ "kmem.default", "kmem", "slab", "slab", "page" },
	{ "kmem.default", "kmem", "page", "page", "slab" },
	{ "record.aio", "record" },
	{ "record.build-id", "record", "cache" },
	{ "record.build-id", "record", "mmap" },
	{ "record.build-id", "record", "no-cache", "no-buildid-cache" },
	{ "record.build-id", "record", "skip", "no-buildid" },
	{ "record.call-graph", "record" }, /* see apply_stack_method */
	{ "report.children", "report", IF_FALSE, "no-children", NO_TABLES },
	{ "report.group", "report", IF_FALSE, "no-group", NO_TABLES },
	{ "report.percent-limit", "report", NULL, "percent-limit", NO_TABLES },
	{ "report.queue-size", "report" },
	{ "report.skip-empty", "report", IF_FALSE, "no-skip-empty",
	  "html folded header-only tasks mmaps dump-raw-trace" },
	{ "report.sort_order", "report", NULL, "sort",
	  NO_TABLES " weight fields branch-stack branch-history mem-mode total-cycles" },
	{ "stat.big-num", "stat", IF_FALSE, "no-big-num" },
	{ "stat.no-csv-summary", "stat", IF_TRUE, "no-csv-summary" },
	{ "top.call-graph", "top" }, /* see apply_stack_method */
	{ "top.children", "top", IF_FALSE, "no-children" },
	{ "trace.no_inherit", "trace", IF_TRUE, "no-inherit", "input" },
	{ "tui.annotate", "annotate", IF_FALSE, "stdio", "tui stdio2" },
	{ "tui.report", "report", IF_FALSE, "stdio", "tui html" },
	{ "tui.top", "top", IF_FALSE, "stdio", "tui" },
};

struct config_use {
	const char *command;
	const struct option *options;
	const option_uses *typed;
};

static bool is_one_of(const char *command, const char *commands)
{
	autofree char *first = xstrndup(command, strcspn(command, " "));

	return has_word(commands, first) ||
	       (ends_with(command, " record") && has_word(commands, "record"));
}

static bool was_typed(const struct config_use *use, const char *names)
{
	vec_each(typed, use->typed)
		if (names && typed->option->name && has_word(names, typed->option->name))
			return true;
	return false;
}

static struct error *blame(struct error *error, const struct config_entry *entry)
{
	return error ? error_wrap(error, "%s: %s", entry->place, entry->key) : NULL;
}

static struct error *apply(const struct option_use *option, const struct config_entry *entry)
{
	terminal_detail("%s: %s is %s", entry->place, entry->key, entry->value);
	return blame(option_use_apply(option), entry);
}

static struct error *holds(const struct config_meaning *meaning, const struct config_entry *entry,
			   bool *is_understood, bool *does_hold)
{
	const char *wanted = meaning->value;
	bool is_boolean = wanted && has_word(IF_TRUE " " IF_FALSE, wanted), value = false;

	if (is_boolean)
		TRY(config_boolean(entry, &value));
	*does_hold = !wanted ||
		     !strcmp(wanted, is_boolean ? (value ? IF_TRUE : IF_FALSE) : entry->value);
	*is_understood |= is_boolean || *does_hold;
	return NULL;
}

static struct error *apply_entry(const struct config_use *use, struct config_entry *entry)
{
	autofree char *section = xstrndup(entry->key, strcspn(entry->key, "."));
	bool is_understood = false;

	for (const struct config_meaning *meaning = meanings;
	     meaning < meanings + ARRAY_SIZE(meanings); meaning++) {
		struct option_use option;
		bool does_hold;

		if (strcmp(meaning->key, entry->key) != 0 ||
		    !is_one_of(use->command, meaning->commands))
			continue;
		TRY(holds(meaning, entry, &is_understood, &does_hold));
		if (!does_hold || !meaning->option)
			continue;
		/* A subcommand may lack the row, and then has no use for the key. */
		if (!option_find(use->options, meaning->option, &option))
			continue;
		option.value = meaning->value ? NULL : entry->value;

		const char *plain = after_prefix(meaning->option, "no-") ?: meaning->option;
		autofree char *rivals =
			xasprintf("%s no-%s %s", plain, plain, meaning->unless ?: "");

		if (!was_typed(use, rivals))
			TRY(apply(&option, entry));
	}
	if (is_understood || entry->is_told || !is_one_of(use->command, section) ||
	    was_typed(use, "quiet"))
		return NULL;
	entry->is_told = true;
	report_warning(terminal_reporter(), "%s: dwell does not obey %s = %s", entry->place,
		       entry->key, entry->value);
	return NULL;
}

/* These keys do not turn stacks on: they say what a plain -g means. */
static struct error *apply_stack_method(const struct config_use *use)
{
	const config_entries *entries = config_in_force();
	bool is_top = is_one_of(use->command, "top"), has_plain_g = false;
	const struct config_entry *size = config_find(entries, "call-graph.dump-size");
	const struct config_entry *mode =
		config_find(entries, is_top ? "top.call-graph" : "record.call-graph")
			?: config_find(entries, "call-graph.record-mode");
	struct option_use option;

	vec_each(typed, use->typed)
		has_plain_g |= typed->option->letter == 'g' && !typed->option->name;
	if (!mode || !has_plain_g || was_typed(use, "call-graph") ||
	    !option_find(use->options, "call-graph", &option))
		return NULL;

	autofree char *sized = size && has_word("dwarf unwind", mode->value)
				       ? xasprintf("%s,%s", mode->value, size->value)
				       : NULL;

	option.value = sized ?: mode->value;
	return apply(&option, sized ? size : mode);
}

struct error *config_apply_to_options(const char *command, const struct option *options,
				      const option_uses *typed)
{
	const struct config_use use = { command, options, typed };
	struct option_use no_cache;

	/* The file must be open to repair, whatever it says. */
	if (!*command || !strcmp(command, "config"))
		return NULL;
	vec_each(entry, config_in_force())
		TRY(apply_entry(&use, entry));
	if (!strcmp(getenv("PERF_BUILDID_DIR") ?: "", "/dev/null") &&
	    option_find(options, "no-buildid-cache", &no_cache))
		TRY(option_use_apply(&no_cache));
	return apply_stack_method(&use);
}

struct error *config_apply_to_graphs(struct graph_options *graph)
{
	static const char *const keys[] = { "call-graph.print-type", "call-graph.order",
					    "call-graph.sort-key", "call-graph.threshold" };
	const config_entries *entries = config_in_force();
	const struct config_entry *entry;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if ((entry = config_find(entries, keys[i])))
			TRY(blame(graph_options_parse(entry->value, graph), entry));
	if ((entry = config_find(entries, "call-graph.print-limit")))
		TRY(blame(option_set_unsigned(&graph->print_limit, entry->value), entry));
	graph->is_asked_for = false;
	return NULL;
}

static struct error *choose_cache(const char *folder)
{
	const char *home = getenv("HOME"), *in_home = home ? after_prefix(folder, "~/") : NULL;
	autofree char *path = in_home ? xasprintf("%s/%s", home, in_home) : xstrdup(folder);

	return setenv("PERF_BUILDID_DIR", path, 0) ? error_errno("cannot set PERF_BUILDID_DIR")
						   : NULL;
}

struct error *config_apply_to_process(const char *command, bool may_page)
{
	if (!strcmp(command, "config"))
		return NULL;

	autofree char *pager_key = xasprintf("pager.%s", command);
	const struct config_entry *cache = config_find(config_in_force(), "buildid.dir");
	const struct config_entry *pager = config_find(config_in_force(), pager_key);

	if (pager && !may_page) {
		TRY(config_boolean(pager, &may_page));
		if (!may_page)
			terminal_forbid_pager();
	}
	return cache ? choose_cache(cache->value) : NULL;
}
