#include "view/trace/path_events.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/text.h"
#include "capture/event_spread.h"
#include "capture/open.h"

#define WAY_VARIABLE "DWELL_PATH_EVENTS"

enum {
	/* Of the descriptors, one in so many is left for mapped files and the like. */
	SPARE_SHARE = 8,
	/* What the recorder may open for each thread and CPU, beside the events that it is given.
	 */
	TRACKING_EVENTS = 1,
	WAIT_EVENTS = 4,
	WITNESSES = 2,
	MOST_NAMED = 4, /* in a warning */
	COPY_US = 10,	/* what a new thread pays for one event on one CPU */
	MOST_INHERITING_CPUS = 4,
};

/* clang-format off */
/* The rest follow by name. */
static const char *const common_calls[] = {
	/* Descriptors are named by these. */
	"openat", "open", "chdir", "rename", "renameat", "renameat2", "creat", "openat2",

	"execve", "newfstatat", "statx", "access", "faccessat", "faccessat2", "readlink",
	"readlinkat", "unlink", "unlinkat", "mkdir", "mkdirat", "rmdir",
};
/* clang-format on */

static size_t rank_of(const char *name)
{
	size_t rank = 0;

	while (rank < ARRAY_SIZE(common_calls) && strcmp(common_calls[rank], name) != 0)
		rank++;
	return rank;
}

bool path_names_descriptors(const char *call)
{
	return rank_of(call) < rank_of("execve");
}

/* NULL unless it is one that dwell added. */
static const char *call_of(const struct live_event *event)
{
	return event->is_optional && event->tracepoint
		       ? after_prefix(event->tracepoint, NAMED_ENTRY)
		       : NULL;
}

static int compare_ranks(const void *left, const void *right)
{
	const struct live_event *a = left, *b = right;

	return ORDER(rank_of(call_of(a)), rank_of(call_of(b)))
		       ?: strcmp(a->tracepoint, b->tracepoint);
}

void path_events_sort(struct event_list *list, size_t first)
{
	qsort(list->all.items + first, list->all.count - first, sizeof(*list->all.items),
	      compare_ranks);
}

static size_t count_other_events(const struct record_options *options, size_t paths)
{
	bool has_entry_clock = options->call_graph.mode > CALL_GRAPH_NONE || options->off_cpu;

	return options->events.all.count - paths + TRACKING_EVENTS + has_entry_clock +
	       (options->off_cpu ? WAIT_EVENTS : options->switch_events);
}

static void tell_of_dropped(const struct event_list *list, size_t kept, size_t paths,
			    const struct target *target, size_t limit_needed,
			    const struct reporter *reporter)
{
	scoped(outbuf_free) struct outbuf calls = { 0 };

	for (size_t i = 0; i < MIN(kept, MOST_NAMED); i++)
		out_printf(&calls, "%s%s", i ? ", " : " but those of ",
			   call_of(&list->all.items[i]));
	if (kept > MOST_NAMED)
		out_printf(&calls, " and %zu more", kept - MOST_NAMED);
	report_warning(reporter,
		       "no paths are captured%s: for %zu thread%s on %zu CPU%s, those of all %zu "
		       "calls take 'ulimit -n %zu'",
		       outbuf_string(&calls), target->threads.count, plural(target->threads.count),
		       target->cpus.count, plural(target->cpus.count), paths, limit_needed);
}

static void fit_to_target(struct record_options *options, const struct target *target, size_t paths,
			  size_t limit, const struct reporter *reporter)
{
	size_t each = target->threads.count * target->cpus.count;
	size_t each_path = options->events.all.items->is_cpu_wide ? target->cpus.count : each;
	size_t room = limit - limit / SPARE_SHARE;
	size_t others = count_other_events(options, paths) * each;
	/* They are needed only if threads start meanwhile, so they give way to the last paths. */
	size_t witnesses = target->kind == TARGET_TASKS && target->inherit ? WITNESSES * each : 0;

	if (room < others) /* The recorder will tell of that. */
		reporter = NULL;
	room -= MIN(room, others);

	size_t kept = (room >= witnesses + each_path ? room - witnesses : room) / each_path;
	size_t needed = others + witnesses + paths * each_path;

	if (kept >= paths)
		return;
	tell_of_dropped(&options->events, kept, paths, target,
			needed + needed / (SPARE_SHARE - 1) + 1, reporter);
	while (paths > kept)
		events_remove(&options->events, --paths);
}

static size_t count_paths(const struct event_list *list)
{
	size_t paths = 0;

	while (paths < list->all.count && call_of(&list->all.items[paths]))
		paths++;
	return paths;
}

/* The event is never enabled. Its raw data takes more rights than counting it would. */
static bool may_open_on_cpus(const struct live_event *event, const struct target *target)
{
	scoped(events_free) struct event_list list = { 0 };
	const struct target one_cpu = target_of_cpus(&(cpu_list){ target->cpus.items, 1 });

	vec_push(&list.all, event_copy(event));
	list.all.items->attr.sample_type = PERF_SAMPLE_RAW;
	list.all.items->has_privilege_levels = true;
	error_free(events_open(&list, &one_cpu, false));
	return list.all.items->is_open;
}

static void tell_of_births(size_t paths, bool are_needed, const struct target *target,
			   const struct reporter *reporter)
{
	size_t cost_ms = paths * target->cpus.count * COPY_US * NS_PER_US / NS_PER_MS;

	if (target->inherit && cost_ms)
		report_warning(reporter,
			       "capturing paths on %zu CPUs adds about %zu ms to the start of each "
			       "thread and process; %s",
			       target->cpus.count, cost_ms,
			       are_needed ? "CAP_PERFMON avoids that"
					  : "--no-paths avoids that, and so does CAP_PERFMON");
}

static struct error *fit(struct record_options *options, const struct target *target,
			 const char *way, const struct reporter *reporter)
{
	struct event_list *list = &options->events;
	size_t paths = count_paths(list);
	/* With -c or -F, a path and the entry that vouches for it are not sampled together. */
	bool has_choice =
		target->kind != TARGET_CPUS && !options->frequency && options->period <= 1;
	bool wants_cpus = has_choice &&
			  (way ? !strcmp(way, "cpus") : target->cpus.count > MOST_INHERITING_CPUS);
	bool is_cpu_wide = wants_cpus && may_open_on_cpus(list->all.items, target);
	struct rlimit limit;

	if (way && wants_cpus && !is_cpu_wide)
		return error_new(WAY_VARIABLE "=cpus needs CAP_PERFMON or "
					      "'sysctl kernel.perf_event_paranoid=-1'");
	for (size_t i = 0; i < paths; i++)
		list->all.items[i].is_cpu_wide = is_cpu_wide;
	if (!getrlimit(RLIMIT_NOFILE, &limit))
		fit_to_target(options, target, paths, limit.rlim_max, reporter);
	if (wants_cpus && !is_cpu_wide)
		tell_of_births(count_paths(list), options->caller_tells_of_gaps, target, reporter);
	return NULL;
}

struct error *path_events_fit(struct record_options *options, const struct reporter *reporter)
{
	bool has_command = options->workload && options->workload[0];
	scoped(target_free) struct target target = { 0 };
	const char *way = getenv(WAY_VARIABLE);

	if (way && !*way)
		way = NULL;
	if (way && strcmp(way, "tasks") != 0 && strcmp(way, "cpus") != 0)
		return error_new(WAY_VARIABLE " is '%s', which is neither tasks nor cpus", way);
	if (!count_paths(&options->events))
		return NULL;

	/* A command starts as one thread, as dwell is now. The recorder tells of a bad target. */
	struct error *error =
		target_resolve(&options->target, has_command ? getpid() : 0, true, &target);

	if (!error)
		return fit(options, &target, way, reporter);
	error_free(error);
	return NULL;
}
