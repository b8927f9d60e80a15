#include "rewrite/stat/event_choice.h"

#include "base/outbuf.h"
#include "capture/event_spread.h"
#include "capture/pmu.h"

#define BIT(role) (UINT64_C(1) << (role))
#define LISTED_ROLES (~(BIT(ROLE_RETIRING) - 1))
#define SOFTWARE_ROLES (BIT(ROLE_CYCLES) - 1)
/* Intel's large cores give these as parts of `slots`, which must lead their group. */
#define SLOT_ROLES (BIT(ROLE_TOTAL_SLOTS) - BIT(ROLE_RETIRING))

#define each_formula(formula)                                                                      \
	for (const struct metric_formula *formula = metric_formulas; formula->name; formula++)

static bool pmu_lists(const char *pmu, const char *name)
{
	autofree char *terms = pmu_event_terms(pmu, name);

	return terms;
}

static bool formula_fits_pmu(const struct metric_formula *formula, const char *pmu)
{
	if (!pmu_is_core(pmu))
		return false;
	for (uint64_t left = formula_roles(formula) & LISTED_ROLES; left; left &= left - 1)
		if (!pmu_lists(pmu, role_event_name(__builtin_ctzll(left))))
			return false;
	return true;
}

bool formula_fits_machine(const struct metric_formula *formula)
{
	if (!(formula_roles(formula) & LISTED_ROLES))
		return true;

	scoped(names_free) name_list pmus = pmu_names();

	vec_each(pmu, &pmus)
		if (formula_fits_pmu(formula, *pmu))
			return true;
	return false;
}

static struct error *check_names(const char *names)
{
	autofree char *copy = xstrdup(names);

	for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
		bool is_known = false, fits = false;

		each_formula(formula)
		{
			is_known |= formula_is_among(formula, name);
			fits |= formula_is_among(formula, name) && formula_fits_machine(formula);
		}
		if (!is_known)
			return error_new("there is no metric or group '%s'; 'dwell list metric' "
					 "shows those there are",
					 name);
		if (!fits)
			return error_new("the kernel lists no events for %s on this CPU", name);
	}
	return NULL;
}

/* With a PMU, the events are its own. Adds a comma after each. */
static void out_roles(struct outbuf *out, uint64_t roles, const char *pmu)
{
	for (; roles; roles &= roles - 1) {
		const char *name = role_event_name(__builtin_ctzll(roles));

		if (pmu)
			out_printf(out, "%s/%s/,", pmu, name);
		else
			out_printf(out, "%s,", name);
	}
}

/* `names` is from out_roles(). With `modifiers`, they are a group. */
static struct error *add_events(struct event_list *list, struct outbuf *names,
				const char *modifiers)
{
	if (!names->size)
		return NULL;
	names->size--;

	autofree char *group = xasprintf("{%s}%s", outbuf_string(names), modifiers ?: "");
	struct error *error = events_parse(list, modifiers ? group : outbuf_string(names));

	names->size = 0;
	return error;
}

static struct error *add_generic_events(struct event_list *list, const struct metric_choice *choice,
					uint64_t roles)
{
	scoped(outbuf_free) struct outbuf names = { 0 };

	if (roles & BIT(ROLE_CLOCK) && (choice->target->all_cpus || choice->target->cpus)) {
		out_text(&names, "cpu-clock,");
		roles &= ~BIT(ROLE_CLOCK);
	}
	out_roles(&names, roles & SOFTWARE_ROLES, NULL);
	TRY(add_events(list, &names, NULL));
	out_roles(&names, roles & ~SOFTWARE_ROLES, NULL);
	return add_events(list, &names, choice->is_ungrouped ? NULL : ":W");
}

static struct error *add_listed_events(struct event_list *list, const struct metric_choice *choice,
				       const char *pmu)
{
	scoped(outbuf_free) struct outbuf names = { 0 };
	autofree char *total = pmu_event_terms(pmu, role_event_name(ROLE_TOTAL_SLOTS));
	const char *shown_pmu = strcmp(pmu, "cpu") != 0 ? pmu : NULL;
	uint64_t roles = 0;

	each_formula(formula) if (formula_is_among(formula, choice->names) &&
				  formula_fits_pmu(formula, pmu)) roles |=
		formula_roles(formula) & LISTED_ROLES;
	if (roles & BIT(ROLE_TOTAL_SLOTS) && total && strstr(total, "any=1") &&
	    !choice->sums_whole_cores)
		return error_new("this CPU counts its slots for both threads of a core: use -a, "
				 "and none of -C, -A, --per-thread or cgroups");
	if (roles & SLOT_ROLES && pmu_lists(pmu, "slots")) {
		out_printf(&names, shown_pmu ? "%s/slots/," : "%sslots,", shown_pmu ?: "");
		out_roles(&names, roles & SLOT_ROLES, shown_pmu);
		TRY(add_events(list, &names, ""));
		roles &= ~SLOT_ROLES;
	}
	/* As a group they could need every counter, and the NMI watchdog may hold one. */
	out_roles(&names, roles, shown_pmu);
	return add_events(list, &names, NULL);
}

struct error *events_add_for_metrics(struct event_list *list, const struct metric_choice *choice)
{
	scoped(names_free) name_list pmus = pmu_names();
	uint64_t added = LISTED_ROLES;

	TRY(check_names(choice->names));
	each_formula(formula)
	{
		if (!formula_is_among(formula, choice->names) || !formula_fits_machine(formula))
			continue;
		TRY(add_generic_events(list, choice, formula_roles(formula) & ~added));
		added |= formula_roles(formula);
	}
	vec_each(pmu, &pmus)
		TRY(add_listed_events(list, choice, *pmu));
	return NULL;
}

static bool is_on_another_pmu(const struct live_event *event, const name_list *kept)
{
	if (!event->is_one_of_several || !event->pmu ||
	    pmu_is_core(event->pmu) != pmu_is_core(kept->items[0]))
		return false;
	vec_each(pmu, kept)
		if (!strcmp(*pmu, event->pmu))
			return false;
	return true;
}

struct error *events_keep_pmu(struct event_list *list, const char *pmu)
{
	scoped(names_free) name_list kept = pmu_matching(pmu);

	if (!kept.count)
		return error_new("there is no PMU '%s'", pmu);
	/* A group has a copy of its software events for each PMU, so it goes whole. */
	for (size_t end = list->all.count, first; end; end = first) {
		bool goes = false;

		first = (size_t)(event_leader(&list->all.items[end - 1]) - list->all.items);
		for (size_t i = first; i < end; i++)
			goes |= is_on_another_pmu(&list->all.items[i], &kept);
		while (goes && end > first)
			events_remove(list, --end);
	}
	return list->all.count ? NULL : error_new("none of the events is on %s", pmu);
}

struct error *events_keep_core_kind(struct event_list *list, const char *kind)
{
	autofree char *intel_name = xasprintf("cpu_%s", kind);

	if (pmu_is_core(intel_name))
		return events_keep_pmu(list, intel_name);
	if (!pmu_is_core(kind) || pmu_type(kind) < 0)
		return error_new("this machine has no kind of core '%s'", kind);
	return events_keep_pmu(list, kind);
}

void events_name_boxes_apart(struct event_list *list)
{
	vec_each(event, &list->all) {
		if (!event->is_one_of_several || !event->pmu || pmu_is_core(event->pmu))
			continue;

		autofree char *shared = event->name;
		const char *terms = strchr(shared, '/');

		event->name = terms ? xasprintf("%s%s", event->pmu, terms)
				    : xasprintf("%s [%s]", shared, event->pmu);
	}
}

void events_name_core_kinds_alike(struct event_list *list)
{
	vec_each(event, &list->all) {
		char *own = event->name;
		const char *first = strchr(own, '/'), *last = strrchr(own, '/');

		if (!event->is_one_of_several || !event->pmu || !pmu_is_core(event->pmu) ||
		    first == last)
			continue;
		event->name = xasprintf("%.*s%s%s", (int)(last - first - 1), first + 1,
					last[1] ? ":" : "", last + 1);
		free(own);
	}
}
