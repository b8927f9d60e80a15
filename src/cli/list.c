/* dwell list */
#include <fnmatch.h>

#include "capture/inventory.h"
#include "capture/open.h"
#include "cli/command.h"
#include "cli/terminal.h"

enum {
	NAME_WIDTH = 50,
	KIND_WORDS = 2
};

static const struct {
	const char *label;
	const char *words[KIND_WORDS]; /* that choose it on the command line */
	bool needs_probe;	       /* the name exists on machines that lack the event */
} kinds[KIND_COUNT] = {
	[KIND_HARDWARE] = { "Hardware event", { "hw", "hardware" }, true },
	[KIND_SOFTWARE] = { "Software event", { "sw", "software" } },
	[KIND_TOOL] = { "Tool event", { "tool", "tool" } },
	[KIND_CACHE] = { "Hardware cache event", { "cache", "hwcache" }, true },
	[KIND_PMU] = { "Kernel PMU event", { "pmu", "pmu" } },
	[KIND_VENDOR] = { "Vendor event", { "vendor", "pfm" } },
	[KIND_TRACEPOINT] = { "Tracepoint event", { "tracepoint", "tracepoints" } },
};

static const char *const descriptors[][2] = {
	{ "rNNN", "Raw hardware event descriptor" },
	{ "cpu/t1=v1[,t2=v2,t3 ...]/modifier", "Raw hardware event descriptor" },
	{ "mem:<addr>[/len][:access]", "Hardware breakpoint" },
};

static bool names_kind(const char *word, enum event_kind kind)
{
	return !strcmp(word, kinds[kind].words[0]) || !strcmp(word, kinds[kind].words[1]);
}

static bool is_pattern(const char *word)
{
	for (enum event_kind kind = 0; kind < KIND_COUNT; kind++)
		if (names_kind(word, kind))
			return false;
	return true;
}

/* Whether any event of the kind may be chosen. */
static bool wants_kind(const struct arguments *words, enum event_kind kind)
{
	for (int i = 0; i < words->count; i++)
		if (names_kind(words->words[i], kind) || is_pattern(words->words[i]))
			return true;
	return !words->count;
}

/* A glob matches whole names, and a plain word any part of one. */
static bool matches(const char *pattern, const char *name)
{
	if (!name)
		return false;
	return strpbrk(pattern, "*?[") ? !fnmatch(pattern, name, FNM_CASEFOLD)
				       : strcasestr(name, pattern) != NULL;
}

static bool wants_event(const struct arguments *words, enum event_kind kind,
			const struct known_event *event)
{
	for (int i = 0; i < words->count; i++) {
		const char *word = words->words[i];

		if (is_pattern(word) ? matches(word, event->name) || matches(word, event->alias)
				     : names_kind(word, kind))
			return true;
	}
	return !words->count;
}

static void show_row(struct outbuf *out, const char *name, const char *alias, const char *label)
{
	autofree char *names = alias ? xasprintf("%s OR %s", name, alias) : xstrdup(name);

	out_printf(out, "  %-*s [%s]\n", NAME_WIDTH, names, label);
}

static void show_kind(struct outbuf *out, const struct arguments *words, enum event_kind kind,
		      bool names_only)
{
	scoped(inventory_free) inventory events = { 0 };
	struct error *error = inventory_add(&events, kind);

	if (error)
		report_warning(terminal_reporter(), "%s", error->message);
	error_free(error);
	vec_each(event, &events) {
		if (!wants_event(words, kind, event) ||
		    (kinds[kind].needs_probe && !events_available(event->name)))
			continue;
		if (names_only)
			out_printf(out, "%s ", event->name);
		else
			show_row(out, event->name, event->alias, kinds[kind].label);
	}
}

static struct error *run(struct invocation *invocation)
{
	struct arguments *words = &invocation->arguments;
	scoped(outbuf_free) struct outbuf out = { 0 };
	bool names_only = false;
	const struct option options[] = {
		OPTION_FLAG(0, "raw-dump", &names_only, "print just the names, on one line"),
		OPTION_END,
	};

	TRY(options_parse("list [OPTIONS] [hw|sw|tool|cache|pmu|vendor|tracepoint|WORD|GLOB]...",
			  options, OPERANDS_ANYWHERE, words));
	for (enum event_kind kind = 0; kind < KIND_COUNT; kind++) {
		if (kind == KIND_TRACEPOINT && !words->count && !names_only)
			for (size_t i = 0; i < ARRAY_SIZE(descriptors); i++)
				show_row(&out, descriptors[i][0], NULL, descriptors[i][1]);
		if (wants_kind(words, kind))
			show_kind(&out, words, kind, names_only);
	}
	if (!out.size)
		report_warning(terminal_reporter(), "no event of this machine matches");
	if (names_only)
		out_char(&out, '\n');
	return sink_flush(terminal_paged_output(), &out);
}

static const struct command list = { "list", "list the events that can be recorded or counted",
				     run };
REGISTER(dwell_commands, list);
