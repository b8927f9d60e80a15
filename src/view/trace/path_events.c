#include "view/trace/path_events.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/text.h"

enum {
	/* Of the descriptors, one in so many is left for mapped files and the like. */
	SPARE_SHARE = 8,
	/* What the recorder may open for each thread and CPU, beside the events that it is given.
	 */
	TRACKING_EVENTS = 1,
	WAIT_EVENTS = 4,
	WITNESSES = 2,
	MOST_NAMED = 4, /* in a warning */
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
	size_t room = (limit - limit / SPARE_SHARE) / each;
	size_t others = count_other_events(options, paths);
	/* They are needed only if threads start meanwhile, so they give way to the last paths. */
	size_t witnesses = target->kind == TARGET_TASKS && target->inherit ? WITNESSES : 0;

	if (room < others) /* The recorder will tell of that. */
		reporter = NULL;
	room -= MIN(room, others);

	size_t kept = room > witnesses ? room - witnesses : room;
	size_t needed = (others + witnesses + paths) * each;

	if (kept >= paths)
		return;
	tell_of_dropped(&options->events, kept, paths, target,
			needed + needed / (SPARE_SHARE - 1) + 1, reporter);
	while (paths > kept)
		events_remove(&options->events, --paths);
}

void path_events_fit(struct record_options *options, const struct reporter *reporter)
{
	const struct event_list *list = &options->events;
	bool has_command = options->workload && options->workload[0];
	scoped(target_free) struct target target = { 0 };
	struct rlimit limit;
	size_t paths = 0;

	while (paths < list->all.count && call_of(&list->all.items[paths]))
		paths++;
	if (!paths || getrlimit(RLIMIT_NOFILE, &limit))
		return;

	/* A command starts as one thread, as dwell is now. The recorder tells of a bad target. */
	struct error *error =
		target_resolve(&options->target, has_command ? getpid() : 0, true, &target);

	if (!error)
		fit_to_target(options, &target, paths, limit.rlim_max, reporter);
	error_free(error);
}
