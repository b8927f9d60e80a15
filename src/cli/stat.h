/* What the files of `dwell stat` share. */
#pragma once

#include "base/atomic_file.h"
#include "rewrite/stat/stat.h"
#include "view/stat/stat.h"

struct stat_request {
	struct counting_options counting;
	struct stat_options view;
	bool separators; /* the opposite of view.plain_numbers */
	bool is_recording, quiet;
	unsigned detail;
	const char *each_cgroup; /* of --for-each-cgroup; or NULL */
	bool all_user, all_kernel, unscaled;
	bool as_one_group, boxes_apart, merges_core_kinds;
	const char *core_kind, *pmu; /* the only one to count on; or NULL */

	struct outbuf metrics; /* the names that -M was given, each followed by a comma */
	bool topdown, transactions, ungrouped_metrics;
	unsigned topdown_level; /* 0 for all that the CPU has */
	bool keeps_counts;	/* --no-metric-only was given */

	const char *output; /* the text's file; with `record`, the recording's */
	const char *page;   /* of --html; or NULL */
	bool appends;
	unsigned log_fd;
};

/* Where the text goes. All zeros is one that has not been opened. */
struct stat_log {
	struct sink sink;
	struct atomic_file file; /* all zeros unless the text is to appear whole */
	bool owns_fd, is_new;
};

/* `input` is the recording that is reported, or NULL for a live run. */
struct error *stat_log_open(struct stat_log *log, struct stat_request *request,
			    const struct header *input);
/* Once the text is complete. */
struct error *stat_log_commit(struct stat_log *log);
void stat_log_close(struct stat_log *log);

/* Makes the events of -e into all that are to be counted. The target must be settled. */
struct error *stat_choose_events(struct stat_request *request);

/* Counts, and prints through the same reader and printer that `stat report` has. */
struct error *stat_live(struct stat_request *request, int *workload_status);
