#include "capture/pmu.h"

#include <fnmatch.h>
#include <locale.h>

#include "base/outbuf.h"

#define DEVICES "%s/bus/event_source/devices"

enum {
	WORD_BITS = 64
};

static const char *sysfs(void)
{
	return getenv("SYSFS_PATH") ?: "/sys";
}

name_list pmu_names(void)
{
	return kernel_folder(DEVICES, sysfs());
}

static void keep_names(name_list *names, bool (*is_wanted)(const char *name, const char *key),
		       const char *key)
{
	size_t kept = 0;

	vec_each(name, names) {
		if (is_wanted(*name, key))
			names->items[kept++] = *name;
		else
			free(*name);
	}
	names->count = kept;
}

static bool is_meant_by(const char *name, const char *pattern)
{
	autofree char *numbered = xasprintf("?(uncore_)%s?(_+([0-9]))", pattern);

	/* Brackets in the pattern would nest in this one, and make matching exponential. */
	return !strpbrk(pattern, "()|") && !fnmatch(numbered, name, FNM_EXTMATCH);
}

name_list pmu_matching(const char *pattern)
{
	name_list names = pmu_names();

	keep_names(&names, is_meant_by, pattern);
	return names;
}

name_list pmu_boxes(const char *pmu)
{
	autofree char *family = xstrdup(pmu);
	char *number = strrchr(family, '_');

	if (number && !fnmatch("_+([0-9])", number, FNM_EXTMATCH))
		*number = '\0';
	return pmu_matching(family);
}

char *pmu_of_type(uint32_t type)
{
	scoped(names_free) name_list names = pmu_names();

	vec_each(name, &names)
		if (pmu_type(*name) == type)
			return xstrdup(*name);
	return NULL;
}

/* Only a core's PMU has this file. It is empty if all cores of that kind are off. */
static char *core_cpus(const char *pmu)
{
	return kernel_text(DEVICES "/%s/cpus", sysfs(), pmu);
}

bool pmu_is_off(const char *pmu)
{
	autofree char *cpus = core_cpus(pmu);

	return cpus && !*cpus;
}

bool pmu_is_core(const char *pmu)
{
	autofree char *cpus = core_cpus(pmu);

	return cpus ? *cpus : !strcmp(pmu, "cpu");
}

int64_t pmu_type(const char *pmu)
{
	return kernel_number(-1, DEVICES "/%s/type", sysfs(), pmu);
}

/* NAME.unit and its like describe the event NAME. */
static bool is_event_file(const char *name, const char *unused)
{
	return fnmatch("*.@(unit|scale|per-pkg|snapshot)", name, FNM_EXTMATCH) != 0;
}

name_list pmu_event_names(const char *pmu)
{
	name_list names = kernel_folder(DEVICES "/%s/events", sysfs(), pmu);

	keep_names(&names, is_event_file, NULL);
	return names;
}

static name_list pmu_term_names(const char *pmu)
{
	return kernel_folder(DEVICES "/%s/format", sysfs(), pmu);
}

char *pmu_event_terms(const char *pmu, const char *name)
{
	if (!is_event_file(name, NULL))
		return NULL;
	return kernel_text(DEVICES "/%s/events/%s", sysfs(), pmu, name);
}

bool pmu_counts_on(const char *pmu, int cpu)
{
	autofree char *text = core_cpus(pmu);
	cpu_list cpus = { 0 };

	error_free(cpus_parse(text ?: "", &cpus));

	bool counts = cpus_contain(&cpus, cpu);

	vec_free(&cpus);
	return counts;
}

void pmu_take_event(const char *pmu, struct live_event *event)
{
	autofree char *readers = kernel_text(DEVICES "/%s/cpumask", sysfs(), pmu);
	autofree char *cores = core_cpus(pmu);

	event->pmu = xstrdup(pmu);
	event->attr.type = (uint32_t)pmu_type(pmu);
	event->is_uncore = readers && !cores;
	if (readers || cores)
		error_free(cpus_parse(cores ?: readers, &event->cpus));
}

void pmu_set_unit(const char *pmu, const char *name, struct live_event *event)
{
	autofree char *scale = kernel_text(DEVICES "/%s/events/%s.scale", sysfs(), pmu, name);
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);

	free(event->unit);
	event->unit = kernel_text(DEVICES "/%s/events/%s.unit", sysfs(), pmu, name);
	event->scale = scale ? strtod_l(scale, NULL, plain) : 1;
	freelocale(plain);
}

__u64 *attr_config_word(struct perf_event_attr *attr, const char *name)
{
	if (!strcmp(name, "config"))
		return &attr->config;
	if (!strcmp(name, "config1"))
		return &attr->config1;
	return !strcmp(name, "config2") ? &attr->config2 : NULL;
}

static struct error *no_such_term(const char *pmu, const char *term)
{
	scoped(names_free) name_list terms = pmu_term_names(pmu);
	scoped(outbuf_free) struct outbuf known = { 0 };

	vec_each(name, &terms)
		out_printf(&known, "%s, ", *name);
	return error_new("the PMU %s has no term or event '%s'; its terms are %sconfig, config1 "
			 "and config2",
			 pmu, term, outbuf_string(&known));
}

bool pmu_has_term(const char *pmu, const char *term)
{
	autofree char *format = kernel_text(DEVICES "/%s/format/%s", sysfs(), pmu, term);

	return format;
}

/* A format reads "config:0-7,32-35": the value's bits go to those, lowest first. */
struct error *pmu_set_term(const char *pmu, const char *term, uint64_t value,
			   struct perf_event_attr *attr)
{
	autofree char *format = kernel_text(DEVICES "/%s/format/%s", sysfs(), pmu, term);
	char *ranges = format;
	cpu_list bits = { 0 };

	if (!format)
		return no_such_term(pmu, term);

	__u64 *word = attr_config_word(attr, strsep(&ranges, ":"));

	if (!word || !ranges)
		return error_new("the term '%s' is in %s, which dwell cannot set", term, format);
	TRY(cpus_parse(ranges, &bits));

	size_t width = bits.count;

	vec_each(bit, &bits) {
		if (*bit < WORD_BITS)
			*word = (*word & ~(UINT64_C(1) << *bit)) | (value & 1) << *bit;
		value >>= 1;
	}
	vec_free(&bits);
	return value ? error_new("the term '%s' has only %zu bits", term, width) : NULL;
}
