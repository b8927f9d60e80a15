#include "capture/cpus.h"

#include <ctype.h>

#include "capture/kernel_files.h"

enum {
	MOST_CPUS = 1 << 15
};

static bool take_cpu(const char **at, unsigned long *cpu)
{
	char *end;

	if (!isdigit((unsigned char)**at))
		return false;
	*cpu = strtoul(*at, &end, 10);
	*at = end;
	return *cpu < MOST_CPUS;
}

static bool mark_ranges(const char *at, bool *chosen)
{
	unsigned long first, last;

	do {
		if (!take_cpu(&at, &first))
			return false;
		last = first;
		if (*at == '-' && (at++, !take_cpu(&at, &last) || last < first))
			return false;
		memset(chosen + first, true, last - first + 1);
	} while (*at++ == ',');
	return !at[-1];
}

struct error *cpus_parse(const char *text, cpu_list *cpus)
{
	autofree bool *chosen = xcalloc(MOST_CPUS, sizeof(*chosen));

	if (!mark_ranges(text, chosen))
		return error_new("'%s' is not a list of CPUs such as 0,2-3", text);
	for (int cpu = 0; cpu < MOST_CPUS; cpu++)
		if (chosen[cpu])
			vec_push(cpus, cpu);
	return NULL;
}

void cpus_parse_recorded(struct bytes text, cpu_list *cpus)
{
	autofree char *copy = xstrndup(text.size ? (const char *)text.data : "", text.size);

	error_free(cpus_parse(copy, cpus));
}

struct error *cpus_read(const char *path, cpu_list *cpus)
{
	autofree char *text = kernel_text("%s", path);

	return text ? cpus_parse(text, cpus) : error_errno("cannot read %s", path);
}

struct error *cpus_online(cpu_list *cpus)
{
	return cpus_read(CPU_FOLDER "/online", cpus);
}

static int compare_cpus(const void *a, const void *b)
{
	return ORDER(*(const int *)a, *(const int *)b);
}

void cpus_sort(cpu_list *cpus)
{
	vec_sort_distinct(cpus, compare_cpus);
}

bool cpus_contain(const cpu_list *cpus, int cpu)
{
	return cpus->count && bsearch(&cpu, cpus->items, cpus->count, sizeof(cpu), compare_cpus);
}

static int topology_id(int cpu, const char *part)
{
	return (int)kernel_number(-1, CPU_FOLDER "/cpu%d/topology/%s_id", cpu, part);
}

struct cpu_place cpu_place(int cpu)
{
	return (struct cpu_place){ topology_id(cpu, "physical_package"), topology_id(cpu, "die"),
				   topology_id(cpu, "core") };
}

struct error *cpus_check_online(const cpu_list *cpus)
{
	cpu_list online = { 0 };
	struct error *error = cpus_online(&online);

	vec_each(cpu, cpus)
		if (!error && !cpus_contain(&online, *cpu))
			error = error_new("there is no CPU %d online", *cpu);
	vec_free(&online);
	return error;
}
