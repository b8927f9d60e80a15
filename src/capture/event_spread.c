#include "capture/event_spread.h"

#include "capture/target.h"

/* Whether it can share a group only with events of its own PMU, where there are others like it. */
static bool is_bound(const struct live_event *event)
{
	return event->pmu && (event->is_one_of_several || (event->cpus.count && !event->is_uncore));
}

static bool is_bound_to(const struct live_event *event, const char *pmu)
{
	return is_bound(event) && !strcmp(event->pmu, pmu);
}

static char *copy_text(const char *text)
{
	return text ? xstrdup(text) : NULL;
}

struct live_event event_copy(const struct live_event *event)
{
	struct live_event copy = *event;

	copy.name = xstrdup(event->name);
	copy.tracepoint = copy_text(event->tracepoint);
	copy.filter = copy_text(event->filter);
	copy.unit = copy_text(event->unit);
	copy.pmu = copy_text(event->pmu);
	copy.cgroup = copy_text(event->cgroup);
	copy.group_name = copy_text(event->group_name);
	copy.cpus = (cpu_list){ 0 };
	vec_each(cpu, &event->cpus)
		vec_push(&copy.cpus, *cpu);
	return copy;
}

/* It counts only while its group does, so it takes the CPUs of `host`. */
static void add_copy(struct event_list *list, const struct live_event *event,
		     const struct live_event *host)
{
	struct live_event copy = event_copy(event);

	copy.cpus.count = 0;
	vec_each(cpu, &host->cpus)
		vec_push(&copy.cpus, *cpu);
	copy.is_uncore = host->is_uncore;
	copy.is_one_of_several = host->is_one_of_several;
	vec_push(&list->all, copy);
}

static void make_group(struct event_list *list, size_t first, const char *name)
{
	size_t size = list->all.count - first;

	if (size < 2)
		return;
	list->all.items[first].group_size = (uint32_t)size;
	list->all.items[first].group_name = *name ? xstrdup(name) : NULL;
	for (size_t i = first + 1; i < list->all.count; i++)
		list->all.items[i].is_member = true;
}

static bool is_first_of_its_pmu(const struct event_list *group, const struct live_event *event)
{
	if (!is_bound(event))
		return false;
	for (const struct live_event *earlier = group->all.items; earlier < event; earlier++)
		if (is_bound_to(earlier, event->pmu))
			return false;
	return true;
}

void events_form_groups(struct event_list *list, size_t first, const char *name)
{
	scoped(events_free) struct event_list asked = { 0 };

	for (size_t i = first; i < list->all.count; i++)
		vec_push(&asked.all, list->all.items[i]);
	list->all.count = first;
	vec_each(host, &asked.all) {
		size_t leader = list->all.count;

		if (!is_first_of_its_pmu(&asked, host))
			continue;
		vec_each(event, &asked.all)
			if (!is_bound(event) || is_bound_to(event, host->pmu))
				add_copy(list, event, host);
		make_group(list, leader, name);
	}
	if (list->all.count > first)
		return;
	vec_each(event, &asked.all)
		add_copy(list, event, event);
	make_group(list, first, name);
}

void events_group_all(struct event_list *list)
{
	vec_each(event, &list->all)
		event_break_group(event);
	if (list->all.count)
		events_form_groups(list, 0, "");
}

bool event_counts_on(const struct live_event *event, const cpu_list *cpus)
{
	vec_each(cpu, cpus)
		if (*cpu == ANY_CPU || !event->cpus.count || cpus_contain(&event->cpus, *cpu))
			return true;
	return false;
}

/* The first of the CPUs in that socket that is not `except`, or else ANY_CPU. */
static int find_in_socket(const cpu_list *cpus, int socket, int except)
{
	vec_each(cpu, cpus)
		if (*cpu != except && cpu_place(*cpu).socket == socket)
			return *cpu;
	return ANY_CPU;
}

/* The kernel passes a request for any CPU of a socket on to the one that reads for it. */
static void choose_readers(cpu_list *readers, const cpu_list *cpus)
{
	vec_each(reader, readers) {
		if (cpus_contain(cpus, *reader))
			continue;

		int socket = cpu_place(*reader).socket;
		int other = find_in_socket(cpus, socket, ANY_CPU);

		/* With several readers in a socket, which CPUs each stands for is not known. */
		if (other != ANY_CPU && find_in_socket(readers, socket, *reader) == ANY_CPU)
			*reader = other;
	}
	cpus_sort(readers);
}

void events_fit_to_cpus(struct event_list *list, const cpu_list *cpus)
{
	if (cpus_contain(cpus, ANY_CPU))
		return;
	for (size_t i = list->all.count; i--;) {
		struct live_event *event = &list->all.items[i];

		if (event->is_uncore)
			choose_readers(&event->cpus, cpus);
		/* The last is left for events_open() to refuse, with the reason. */
		else if (event->is_one_of_several && !event_counts_on(event, cpus) &&
			 list->all.count > 1)
			events_remove(list, i);
	}
}
