#include "view/list/list.h"

#include <fnmatch.h>

#include "capture/inventory.h"
#include "capture/open.h"
#include "capture/pmu.h"
#include "capture/vendor_events.h"
#include "rewrite/stat/event_choice.h"
#include "view/list/entry.h"

/* Past the kinds of event. */
enum {
	KIND_METRIC = KIND_COUNT,
	KIND_METRIC_GROUP,
	LISTED_KINDS,
};

enum {
	KIND_WORDS = 2
};

static const struct {
	const char *label;
	const char *words[KIND_WORDS]; /* that choose it on the command line */
	bool needs_probe;	       /* the name exists on machines that lack the event */
} kinds[LISTED_KINDS] = {
	[KIND_HARDWARE] = { "Hardware event", { "hw", "hardware" }, true },
	[KIND_SOFTWARE] = { "Software event", { "sw", "software" } },
	[KIND_TOOL] = { "Tool event", { "tool", "tool" } },
	[KIND_CACHE] = { "Hardware cache event", { "cache", "hwcache" }, true },
	[KIND_PMU] = { "Kernel PMU event", { "pmu", "pmu" } },
	[KIND_VENDOR] = { "Vendor event", { "vendor", "pfm" } },
	[KIND_TRACEPOINT] = { "Tracepoint event", { "tracepoint", "tracepoints" } },
	[KIND_METRIC] = { NULL, { "metric", "metrics" } },
	[KIND_METRIC_GROUP] = { NULL, { "metricgroup", "metricgroups" } },
};

static const struct list_entry descriptors[] = {
	{ "rNNN", .label = "Raw hardware event descriptor" },
	{ "cpu/t1=v1[,t2=v2,t3 ...]/modifier", .label = "Raw hardware event descriptor" },
	{ "mem:<addr>[/len][:access]", .label = "Hardware breakpoint" },
};

struct lister {
	const struct list_options *options;
	const struct reporter *reporter;
	struct outbuf *out;
	name_list chosen_pmus;
	size_t shown;
};

static bool names_kind(const char *word, unsigned kind)
{
	return !strcmp(word, kinds[kind].words[0]) || !strcmp(word, kinds[kind].words[1]);
}

static bool is_pattern(const char *word)
{
	for (unsigned kind = 0; kind < LISTED_KINDS; kind++)
		if (names_kind(word, kind))
			return false;
	return true;
}

/* Whether anything of the kind may be chosen. Bare names are for -e, unless metrics are asked for.
 */
static bool wants_kind(const struct list_options *options, unsigned kind)
{
	bool is_implied = kind < KIND_METRIC || (kind == KIND_METRIC && !options->names_only);

	for (char *const *word = options->words; *word; word++)
		if (names_kind(*word, kind) || (is_implied && is_pattern(*word)))
			return true;
	return is_implied && !options->words[0];
}

/* A glob matches whole names, and a plain word any part of one. */
static bool matches(const char *pattern, const char *name)
{
	if (!name)
		return false;
	return strpbrk(pattern, "*?[") ? !fnmatch(pattern, name, FNM_CASEFOLD)
				       : strcasestr(name, pattern) != NULL;
}

static bool wants_name(const struct list_options *options, unsigned kind, const char *name,
		       const char *other_name)
{
	for (char *const *word = options->words; *word; word++)
		if (is_pattern(*word) ? matches(*word, name) || matches(*word, other_name)
				      : names_kind(*word, kind))
			return true;
	return !options->words[0];
}

static void show(struct lister *lister, const struct list_entry *entry)
{
	list_entry_print(lister->out, lister->options, entry);
	lister->shown++;
}

/* To be freed; or NULL. The kernel gives a generic event to the cores' PMU. */
static char *pmu_of_event(const struct live_event *event)
{
	if (event->pmu || event->tool)
		return xstrdup(event->pmu ?: "tool");
	if (event->attr.type == PERF_TYPE_SOFTWARE || event->tracepoint)
		return xstrdup(event->tracepoint ? "tracepoint" : "software");

	scoped(names_free) name_list pmus = pmu_names();

	vec_each(pmu, &pmus)
		if (pmu_is_core(*pmu))
			return xstrdup(*pmu);
	return NULL;
}

static bool is_chosen_pmu(const struct lister *lister, const char *pmu)
{
	vec_each(chosen, &lister->chosen_pmus)
		if (pmu && !strcmp(*chosen, pmu))
			return true;
	return !lister->options->pmu || (pmu && !strcmp(pmu, lister->options->pmu));
}

/* The first of the events that a name gives that is on a chosen PMU, or NULL. */
static const struct live_event *first_chosen(const struct lister *lister,
					     const struct event_list *events)
{
	vec_each(event, &events->all) {
		autofree char *pmu = pmu_of_event(event);

		if (is_chosen_pmu(lister, pmu))
			return event;
	}
	return NULL;
}

/* As -e would take it, to be freed; or NULL for one that has no such spelling. */
static char *encoding_of(const struct live_event *event, const char *pmu)
{
	const struct perf_event_attr *attr = &event->attr;
	struct outbuf out = { 0 };

	if (!pmu || event->tool || attr->type == PERF_TYPE_HARDWARE ||
	    attr->type == PERF_TYPE_HW_CACHE)
		return NULL;
	out_printf(&out, "%s/config=%#" PRIx64, pmu, (uint64_t)attr->config);
	if (attr->config1)
		out_printf(&out, ",config1=%#" PRIx64, (uint64_t)attr->config1);
	if (attr->config2)
		out_printf(&out, ",config2=%#" PRIx64, (uint64_t)attr->config2);
	out_char(&out, '/');
	outbuf_string(&out);
	return out.data;
}

static void show_event(struct lister *lister, enum event_kind kind, const struct known_event *known)
{
	const struct list_options *options = lister->options;
	scoped(events_free) struct event_list events = { 0 };

	if (options->pmu || options->json || options->shows_details)
		events_parse_optional(&events, known->name);

	const struct live_event *event = first_chosen(lister, &events);
	bool describes = kind == KIND_VENDOR && options->describes && !options->names_only;
	autofree char *pmu = event ? pmu_of_event(event) : NULL;
	autofree char *encoding = event ? encoding_of(event, pmu) : NULL;
	autofree char *description =
		describes ? vendor_event_description(known->name, options->describes_at_length)
			  : NULL;

	if (event || !options->pmu)
		show(lister, &(struct list_entry){ known->name, known->alias, kinds[kind].label,
						   pmu, description, encoding });
}

static void show_events(struct lister *lister, enum event_kind kind)
{
	scoped(inventory_free) inventory events = { 0 };
	struct error *error = inventory_add(&events, kind);

	if (error)
		report_warning(lister->reporter, "%s", error->message);
	error_free(error);
	vec_each(event, &events)
		if (wants_name(lister->options, kind, event->name, event->alias) &&
		    (!kinds[kind].needs_probe || events_available(event->name)))
			show_event(lister, kind, event);
}

/* It goes by the event that it is shown beside. One that a PMU lists may open only in a group. */
static bool has_metric(const struct lister *lister, const struct metric_formula *formula)
{
	const char *name = role_event_name(formula->shown_by);
	scoped(events_free) struct event_list events = { 0 };

	if (!formula_fits_machine(formula))
		return false;
	events_parse_optional(&events, name);
	return first_chosen(lister, &events) &&
	       (formula->shown_by < ROLE_CYCLES || role_is_listed_by_pmu(formula->shown_by) ||
		events_available(name));
}

static void show_metrics(struct lister *lister, unsigned kind)
{
	const char *last = "";

	for (const struct metric_formula *formula = metric_formulas; formula->name; formula++) {
		struct list_entry entry = { kind == KIND_METRIC ? formula->name : formula->group };
		autofree char *text = formula_text(formula);

		if (!strcmp(entry.name, last) ||
		    !wants_name(lister->options, kind, formula->name, formula->group) ||
		    !has_metric(lister, formula))
			continue;
		if (kind == KIND_METRIC) {
			entry.formula = formula;
			entry.encoding = text;
			entry.description =
				lister->options->describes ? formula->description : NULL;
		}
		show(lister, &entry);
		last = entry.name;
	}
}

void list_print(const struct list_options *options, const struct reporter *reporter,
		struct outbuf *out)
{
	struct lister lister = { options, reporter, out };
	bool is_whole_table =
		!options->words[0] && !options->pmu && !options->names_only && !options->json;

	if (options->pmu)
		lister.chosen_pmus = pmu_matching(options->pmu);
	out_text(out, options->json ? "[" : "");
	for (unsigned kind = 0; kind < LISTED_KINDS; kind++) {
		if (kind == KIND_TRACEPOINT && is_whole_table)
			for (size_t i = 0; i < ARRAY_SIZE(descriptors); i++)
				show(&lister, &descriptors[i]);
		if (!wants_kind(options, kind))
			continue;
		if (kind < KIND_METRIC)
			show_events(&lister, kind);
		else
			show_metrics(&lister, kind);
	}
	out_text(out, options->json ? "\n]\n" : options->names_only ? "\n" : "");
	if (!lister.shown)
		report_warning(reporter, "no event of this machine matches");
	names_free(&lister.chosen_pmus);
}
