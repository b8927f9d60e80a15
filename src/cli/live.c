/* The values of the options that live commands share. */
#include "cli/live.h"

#include <ctype.h>
#include <errno.h>
#include <unistd.h>

#include "base/files.h"
#include "cli/input.h"
#include "cli/terminal.h"

#define LARGEST_RING (UINT64_C(1) << 32)

enum {
	BITS_PER_UNIT = 10
};

struct error *option_add_events(void *target, const char *value)
{
	return events_parse(target, value);
}

struct error *option_add_libpfm_events(void *target, const char *value)
{
	return events_parse_libpfm(target, value);
}

struct error *option_add_filter(void *target, const char *value)
{
	return events_add_filter(target, value);
}

struct error *option_set_call_graph(void *target, const char *value)
{
	return call_graph_parse(value, target);
}

struct error *option_set_frame_pointers(void *target, const char *value)
{
	struct call_graph *call_graph = target;

	if (call_graph->mode <= CALL_GRAPH_NONE)
		call_graph->mode = CALL_GRAPH_FP;
	return NULL;
}

struct error *parse_size(const char *text, uint64_t plain_unit, uint64_t *size)
{
	static const char units[] = "BKMG";
	char *end;

	errno = 0;
	uint64_t count = strtoull(text, &end, 10);
	const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
	uint64_t each = unit ? UINT64_C(1) << BITS_PER_UNIT * (unit - units) : plain_unit;

	if (!isdigit((unsigned char)*text) || !count || errno || end[unit != NULL] ||
	    __builtin_mul_overflow(count, each, size))
		return error_new("'%s' is not a size such as 512K, 64M or 2G", text);
	return NULL;
}

struct error *option_set_ring_size(void *target, const char *value)
{
	uint64_t wanted, size = (uint64_t)getpagesize();

	TRY(parse_size(value, size, &wanted));
	if (wanted >= LARGEST_RING)
		return error_new("a buffer must be smaller than 4G");
	while (size < wanted)
		size *= 2;
	*(size_t *)target = size;
	return NULL;
}

struct error *choose_recording_output(const char **path, const struct sink **pipe)
{
	if (*path ? strcmp(*path, "-") != 0 : !is_pipe(STDOUT_FILENO)) {
		*path = *path ?: DEFAULT_RECORDING;
		return NULL;
	}
	if (isatty(STDOUT_FILENO))
		return error_new("a recording is not text: send -o - to a pipe or a file");
	*path = NULL;
	*pipe = terminal_output();
	return NULL;
}

struct error *choose_system_or_process(bool per_process, struct record_options *options)
{
	struct target_options *target = &options->target;
	bool names_tasks = target->pids || target->tids || target->user;

	if (!per_process) {
		target->all_cpus |= !names_tasks && !target->cpus;
		return NULL;
	}
	if (target->all_cpus || target->cpus)
		return error_new(
			"--per-process watches a command alone, so it cannot go with -a or -C");
	if (!names_tasks && !options->workload[0])
		return error_new("--per-process needs a command to watch");
	return NULL;
}
