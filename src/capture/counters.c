#include "capture/counters.h"

#include <errno.h>
#include <unistd.h>

#include "capture/attach.h"
#include "capture/control.h"
#include "capture/pmu.h"

/* What read() gives, in words. With PERF_FORMAT_GROUP the first is the number of values. */
enum {
	WORD_VALUE,
	WORD_ENABLED,
	WORD_RUNNING,
	WORD_GROUP_VALUES,
};

/* A group's read fails while the kernel is copying the group to a child, or taking it apart. */
enum {
	READ_ATTEMPTS = 100,
	READ_PAUSE_US = 100
};

static struct error *add_if_core_has(struct event_list *list, const char *name)
{
	autofree char *terms = pmu_event_terms("cpu", name);

	return terms ? events_parse(list, name) : NULL;
}

struct error *counting_add_defaults(struct event_list *list, const struct target_options *target)
{
	TRY(events_parse(list, target->all_cpus || target->cpus ? "cpu-clock" : "task-clock"));
	TRY(events_parse(list, "context-switches,cpu-migrations,page-faults,cycles"));
	TRY(add_if_core_has(list, "stalled-cycles-frontend"));
	TRY(add_if_core_has(list, "stalled-cycles-backend"));
	return events_parse(list, "instructions,branches,branch-misses");
}

struct error *counting_add_details(struct event_list *list, unsigned level)
{
	static const char *const levels[] = {
		"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
		("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,"
		 "iTLB-load-misses"),
		"L1-dcache-prefetches,L1-dcache-prefetch-misses",
	};

	for (size_t i = 0; i < MIN(level, ARRAY_SIZE(levels)); i++)
		TRY(events_parse(list, levels[i]));
	return NULL;
}

bool counting_needs_whole_cpus(const struct event_list *list)
{
	bool has_uncore = false;

	vec_each(event, &list->all) {
		if (!event->is_uncore && event->tool != TOOL_DURATION)
			return false;
		has_uncore |= event->is_uncore;
	}
	return has_uncore;
}

void counting_target_all_threads(struct target *target)
{
	scoped(names_free) name_list pids = kernel_folder("/proc");

	*target = (struct target){ .kind = TARGET_TASKS };
	vec_push(&target->cpus, ANY_CPU);
	vec_each(pid, &pids) {
		scoped(target_free) struct target process = { 0 };

		/* It fails for what is no process, or has just gone. */
		error_free(target_resolve(&(struct target_options){ .pids = *pid }, 0, false,
					  &process));
		vec_each(thread, &process.threads)
			vec_push(&target->threads, *thread);
	}
}

static struct live_event *first_failure(const struct event_list *group)
{
	vec_each(event, &group->all)
		if (!event->is_open && !event->is_optional)
			return event;
	return NULL;
}

/* An event is made optional only once it is known to be absent, so that a refusal is told. */
static struct error *open_group(struct event_list *group, const struct target *target, bool on_exec)
{
	for (struct error *error; (error = events_open(group, target, on_exec));) {
		struct live_event *failed = first_failure(group);

		if (error->code != EOPNOTSUPP || !failed)
			return error;
		error_free(error);
		failed->is_optional = true;
		event_break_group(failed); /* If it is a leader, its members can count alone. */
	}
	return NULL;
}

void counting_prepare(struct event_list *list)
{
	vec_each(event, &list->all) {
		event->attr.sample_period = event->attr.freq = 0;
		event->attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
					  PERF_FORMAT_TOTAL_TIME_RUNNING |
					  (event->group_size > 1 ? PERF_FORMAT_GROUP : 0);
	}
}

struct error *counting_open(struct event_list *list, const struct target *target, bool on_exec,
			    struct counting_tally *tally)
{
	for (size_t first = 0, size; first < list->all.count; first += size) {
		size = MAX(list->all.items[first].group_size, 1);
		TRY(open_group(&(struct event_list){ .all = { &list->all.items[first], size } },
			       target, on_exec));
	}
	residence_close(&tally->residence);
	vec_free(&tally->shares);
	return residence_open(&tally->residence, list, target, on_exec);
}

/* The clocks run within the counters' time, or the difference would pass for multiplexing. */
void counting_enable(const struct event_list *list, const struct counting_tally *tally)
{
	attach_enable(list, &tally->residence.target);
	attach_enable(&tally->residence.clocks, &tally->residence.target);
}

void counting_disable(const struct event_list *list, const struct counting_tally *tally)
{
	events_disable(&tally->residence.clocks);
	events_disable(list);
}

void counting_switch(const struct event_list *list, const struct counting_tally *tally)
{
	bool is_all_off = events_all_off(list->all.items, list->all.count);

	if (is_all_off)
		events_disable(&tally->residence.clocks);
	control_apply(list, &tally->residence.target);
	if (!is_all_off)
		attach_enable(&tally->residence.clocks, &tally->residence.target);
}

static bool is_open_at(const struct live_event *event, size_t handle)
{
	return event->is_open && event->handles.items[handle].fd >= 0;
}

/* A pinned event that lost its place on the PMU reads as an empty file. */
static struct error *read_words(const struct live_event *leader, size_t handle,
				struct counting_tally *tally, size_t *count)
{
	ssize_t size;

	vec_extend(&tally->buffer, WORD_GROUP_VALUES + MAX(leader->group_size, 1));
	for (int attempt = 1; (size = read(leader->handles.items[handle].fd, tally->buffer.items,
					   tally->buffer.count * sizeof(uint64_t))) < 0;
	     attempt++) {
		if (errno != ECHILD || attempt == READ_ATTEMPTS)
			return error_errno("cannot read %s", leader->name);
		usleep(READ_PAUSE_US);
	}
	*count = (size_t)size / sizeof(uint64_t);
	return NULL;
}

/* These happen only in the kernel, so a user who may not watch it would always read 0. */
static bool is_hidden_by_narrowing(const struct live_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	return event->is_narrowed && attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		attr->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
		attr->config == PERF_COUNT_SW_CGROUP_SWITCHES);
}

/* One read gives all of a group at the same instant. `slot` is the leader's place in the tally. */
static struct error *read_group(const struct live_event *leader, const struct target *target,
				size_t handle, size_t slot, struct counting_tally *tally)
{
	size_t next = leader->attr.read_format & PERF_FORMAT_GROUP ? WORD_GROUP_VALUES : WORD_VALUE;
	size_t count = 0;

	TRY(read_words(leader, handle, tally, &count));

	const uint64_t *words = tally->buffer.items;
	uint64_t running = words[WORD_RUNNING];
	struct residence_share *share = &tally->shares.items[slot];
	uint64_t resident = residence_time(&tally->residence, leader, target, handle, 0);

	share->missed += leader->is_off ? resident - share->seen : 0;
	share->seen = resident;

	uint64_t enabled =
		residence_time(&tally->residence, leader, target, handle, words[WORD_ENABLED]) -
		share->missed;

	for (size_t member = 0; member < MAX(leader->group_size, 1) && next < count; member++) {
		size_t at = slot + member * leader->handles.count;
		const struct count *earlier = &tally->earlier_runs.items[at];

		if (!is_open_at(&leader[member], handle))
			continue;
		if (!is_hidden_by_narrowing(&leader[member]))
			tally->latest.items[at] =
				(struct count){ earlier->value + words[next],
						earlier->enabled + MAX(enabled, running),
						earlier->running + running };
		next++;
	}
	return NULL;
}

struct error *counting_read(const struct event_list *list, const struct target *target,
			    struct counting_tally *tally)
{
	size_t handles = target->cpus.count * target->threads.count;

	vec_extend(&tally->latest, list->all.count * handles);
	vec_extend(&tally->earlier_runs, list->all.count * handles);
	vec_extend(&tally->shares, list->all.count * handles);
	TRY(residence_read(&tally->residence));
	/* CPU by CPU, so that the counts that are set against each other are read close together.
	 */
	for (size_t handle = 0; handle < handles; handle++) {
		for (size_t index = 0; index < list->all.count; index++) {
			const struct live_event *event = &list->all.items[index];

			if (!event->is_member && is_open_at(event, handle))
				TRY(read_group(event, target, handle, index * handles + handle,
					       tally));
		}
	}
	return NULL;
}

void counting_set_times(const struct event_list *list, const uint64_t times[TOOL_COUNT],
			struct counting_tally *tally)
{
	vec_each(event, &list->all) {
		size_t first = (size_t)(event - list->all.items) * event->handles.count;
		bool is_given = false;

		/* Counts are summed over CPUs and threads, so just one of those has the time. */
		for (size_t handle = 0; event->tool && handle < event->handles.count; handle++) {
			struct count count = tally->earlier_runs.items[first + handle];

			if (!is_given && is_open_at(event, handle)) {
				count.value += times[event->tool];
				count.running = count.enabled += times[TOOL_DURATION];
				is_given = true;
			}
			tally->latest.items[first + handle] = count;
		}
	}
}

void counting_encode(const struct event_list *list, const struct target *target,
		     const struct counting_tally *tally, struct outbuf *records)
{
	size_t threads = target->threads.count, handles = target->cpus.count * threads;
	const struct count *count = tally->latest.items;

	vec_each(event, &list->all)
		for (size_t handle = 0; handle < handles; handle++, count++)
			if (is_open_at(event, handle))
				encode_counter_reading(
					records, &(struct counter_reading){
							 counting_id(list, event),
							 target->cpus.items[handle / threads],
							 (uint32_t)(handle % threads), *count });
}

void counting_end_run(const struct event_list *list, struct counting_tally *tally)
{
	for (size_t i = 0; i < tally->latest.count; i++) {
		const struct live_event *event =
			&list->all.items[i / (tally->latest.count / list->all.count)];

		if (!event->is_open || event->tool)
			tally->earlier_runs.items[i] = tally->latest.items[i];
	}
}

void counting_tally_free(struct counting_tally *tally)
{
	residence_close(&tally->residence);
	vec_free(&tally->latest);
	vec_free(&tally->earlier_runs);
	vec_free(&tally->buffer);
	vec_free(&tally->shares);
}
