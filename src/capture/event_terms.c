#include "capture/event_terms.h"

#include <ctype.h>
#include <errno.h>

#include "base/text.h"
#include "capture/pmu.h"
#include "format/generic_events.h"

#define MODIFIERS "ukhIGHpPSDWe"

enum {
	MOST_STACK_BYTES = 65528, /* what a record can hold, in whole words */
};

bool event_number(const char *text, uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, starts_with(text, "0x") ? 16 : 10);
	return isdigit((unsigned char)*text) && !*end && !errno;
}

static struct error *set_stack_size(struct call_graph *call_graph, const char *text)
{
	bool is_dwarf = call_graph->mode != CALL_GRAPH_FP;
	uint64_t size, most = is_dwarf ? MOST_STACK_BYTES : UINT16_MAX;

	if (!event_number(text, &size) || !size || size > most)
		return error_new("'%s' is not a number of %s from 1 to %" PRIu64, text,
				 is_dwarf ? "bytes" : "frames", most);
	call_graph->size = (uint32_t)(is_dwarf ? roundup(size, sizeof(uint64_t)) : size);
	return NULL;
}

struct error *call_graph_parse(const char *text, struct call_graph *call_graph)
{
	autofree char *copy = xstrdup(text);
	char *size = copy;
	const char *mode = strsep(&size, ",");

	if (!strcmp(mode, "fp"))
		*call_graph = (struct call_graph){ CALL_GRAPH_FP };
	else if (!strcmp(mode, "dwarf"))
		*call_graph = (struct call_graph){ CALL_GRAPH_DWARF };
	else if (!strcmp(mode, "unwind"))
		*call_graph = (struct call_graph){ CALL_GRAPH_UNWIND };
	else if (!strcmp(text, "lbr"))
		*call_graph = (struct call_graph){ CALL_GRAPH_LBR };
	else if (!strcmp(text, "no"))
		*call_graph = (struct call_graph){ CALL_GRAPH_NONE };
	else
		return error_new("dwell records stacks by fp, dwarf, unwind or lbr, not by '%s'",
				 text);
	return size ? set_stack_size(call_graph, size) : NULL;
}

static struct error *set_name(struct live_event *event, const char *value)
{
	size_t length = strlen(value);
	bool is_quoted = length > 1 && *value == '\'' && value[length - 1] == '\'';

	if (length == (is_quoted ? 2 : 0))
		return error_new("the term 'name' needs a value");
	free(event->name);
	event->name = is_quoted ? xstrndup(value + 1, length - 2) : xstrdup(value);
	return NULL;
}

static struct error *set_call_graph(struct live_event *event, const char *value)
{
	uint32_t size = event->call_graph.size;

	TRY(call_graph_parse(value, &event->call_graph));
	event->call_graph.size = call_graph_copies_stack(event->call_graph) ? size : 0;
	return NULL;
}

static struct error *set_numeric_term(struct live_event *event, const char *pmu, const char *term,
				      const char *text)
{
	__u64 *word = attr_config_word(&event->attr, term);
	bool is_frequency = !strcmp(term, "freq");
	uint64_t value = 1;

	if (text && !event_number(text, &value))
		return error_new("the term '%s' takes a number, not '%s'", term, text);
	if (word) {
		*word = value;
	} else if (is_frequency || !strcmp(term, "period")) {
		event->attr.freq = is_frequency;
		event->attr.sample_period = value;
	} else if (!strcmp(term, "max-stack")) {
		event->attr.sample_max_stack = (uint16_t)MIN(value, UINT16_MAX);
	} else if (!strcmp(term, "percore")) {
		event->sums_per_core = value;
	} else if (pmu) {
		return pmu_set_term(pmu, term, value, &event->attr);
	} else {
		return error_new("there is no term '%s'; this event takes period, freq, name, "
				 "call-graph, stack-size, max-stack, config, config1 and config2",
				 term);
	}
	return NULL;
}

static struct error *set_term(struct live_event *event, const char *pmu, char *text)
{
	const char *term = strsep(&text, "=");

	if (!strcmp(term, "name"))
		return set_name(event, text ?: "");
	if (!strcmp(term, "call-graph"))
		return set_call_graph(event, text ?: "");
	if (!strcmp(term, "stack-size"))
		return set_stack_size(&event->call_graph, text ?: "");
	return set_numeric_term(event, pmu, term, text);
}

static struct error *set_named_event(struct live_event *event, const char *pmu, char *terms)
{
	/* A value of ? is left for the user to give. */
	for (char *term; (term = strsep(&terms, ","));)
		if (*term && !strchr(term, '?'))
			TRY(set_term(event, pmu, term));
	return NULL;
}

static bool any_sets_bits(const char *pmu, const char *terms)
{
	autofree char *copy = xstrdup(terms);

	for (char *rest = copy, *term; (term = strsep(&rest, ", "));) {
		const char *name = strsep(&term, "=");

		if (attr_config_word(&(struct perf_event_attr){ 0 }, name) ||
		    pmu_has_term(pmu, name))
			return true;
	}
	return false;
}

/*
 * A term without a value may be one of the PMU's events, or a raw code such as r1a8. Where a core
 * lists a generic event as its own, the generic number is better, as it says what is counted. But
 * it has no room for the bits of any others among `all` the terms.
 */
static struct error *apply_term(struct live_event *event, const char *pmu, char *term,
				const char *all)
{
	bool is_bare = pmu && !strchr(term, '=');
	autofree char *terms = is_bare ? pmu_event_terms(pmu, term) : NULL;
	struct perf_event_attr generic = { 0 };
	bool is_generic = is_bare && generic_event_encode(term, &generic) &&
			  generic.type != PERF_TYPE_SOFTWARE;

	if (terms && !(is_generic && pmu_is_core(pmu) && !any_sets_bits(pmu, all))) {
		pmu_set_unit(pmu, term, event);
		return set_named_event(event, pmu, terms);
	}
	if (!is_generic)
		return set_term(event, pmu, term);
	event->attr.config = generic.config;
	if (generic.type != PERF_TYPE_RAW) {
		if (strcmp(pmu, "cpu") != 0)
			event->attr.config |= (uint64_t)pmu_type(pmu) << PERF_PMU_TYPE_SHIFT;
		event->attr.type = generic.type;
	}
	return NULL;
}

struct error *event_apply_terms(struct live_event *event, const char *pmu, const char *terms)
{
	autofree char *copy = xstrdup(terms);

	for (char *rest = copy, *term; (term = strsep(&rest, ","));) {
		term += strspn(term, " ");
		if (*term)
			TRY(apply_term(event, pmu, term, terms));
	}
	return NULL;
}

bool are_modifiers(const char *text)
{
	return *text && !text[strspn(text, MODIFIERS)];
}

static void choose_levels(struct live_event *event, const char *modifiers)
{
	struct perf_event_attr *attr = &event->attr;

	if (!event->has_privilege_levels)
		attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = 1;
	event->has_privilege_levels = true;
	attr->exclude_user &= !strchr(modifiers, 'u');
	attr->exclude_kernel &= !strchr(modifiers, 'k');
	attr->exclude_hv &= !strchr(modifiers, 'h');
}

struct error *event_apply_modifiers(struct live_event *event, const char *modifiers)
{
	struct perf_event_attr *attr = &event->attr;
	size_t precision = attr->precise_ip;

	if (*modifiers && !are_modifiers(modifiers))
		return error_new(
			"'%s' is not a list of modifiers, which are the letters " MODIFIERS,
			modifiers);
	for (const char *letter = modifiers; *letter; letter++)
		precision += *letter == 'p';
	if (precision > MOST_PRECISE)
		return error_new("the most precise level is ppp");
	attr->precise_ip = precision;
	if (strpbrk(modifiers, "ukh"))
		choose_levels(event, modifiers);
	if (strpbrk(modifiers, "GH")) {
		attr->exclude_guest = !strchr(modifiers, 'G');
		attr->exclude_host = !strchr(modifiers, 'H');
	}
	attr->exclude_idle |= !!strchr(modifiers, 'I');
	/* The kernel takes these two from a group's leader alone. */
	attr->pinned |= !event->is_member && strchr(modifiers, 'D');
	attr->exclusive |= !event->is_member && strchr(modifiers, 'e');
	event->most_precise |= !!strchr(modifiers, 'P');
	event->reads_counts |= !!strchr(modifiers, 'S');
	event->is_weak |= !!strchr(modifiers, 'W');
	return NULL;
}
