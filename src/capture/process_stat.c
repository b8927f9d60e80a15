#include "capture/process_stat.h"

#include "capture/kernel_files.h"

/* As proc(5) numbers them. */
enum {
	STATE_FIELD = 3,
	START_FIELD = 22,
};

bool process_stat_parse(const char *text, struct process_stat *stat)
{
	/* The name may hold spaces and brackets, but no later field does. */
	const char *name_end = text ? strrchr(text, ')') : NULL, *at = name_end;

	for (int field = STATE_FIELD; at && field <= START_FIELD; field++)
		at = strchr(at + 1, ' ');
	if (at)
		*stat = (struct process_stat){ name_end[2], strtoull(at, NULL, 10) };
	return at;
}

bool process_stat_read(pid_t pid, struct process_stat *stat)
{
	autofree char *text = kernel_text("/proc/%d/stat", pid);

	return process_stat_parse(text, stat);
}
