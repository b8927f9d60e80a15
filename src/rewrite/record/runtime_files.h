/*
 * The files that runtimes write because dwell turned their support on, and their removal.
 *
 * A file is removed only if it bears the pid of a recorded process that ran such a runtime and did
 * not ask for the file itself, that process is gone, and the file is this user's, was not there
 * before the run, and was not written after the process ended.
 */
#pragma once

#include <glob.h>

#include "base/hash.h"
#include "base/reporter.h"
#include "capture/runtime_support.h"
#include "format/abi.h"

/* All zeros follows nothing. */
struct runtime_files {
	const struct runtime_support *support;
	pid_t command;
	uint64_t start_time; /* as files tell time */
	glob_t earlier_maps;
	struct intmap processes;	  /* by pid */
	bool has_run[RUNTIME_KIND_COUNT]; /* with its support on */
};

/* Before the command starts. Only it and its children may be among the recorded processes. */
void runtime_files_init(struct runtime_files *files, const struct runtime_support *support,
			pid_t command);
void runtime_files_free(struct runtime_files *files);
/* For each side record. */
void runtime_files_see_record(struct runtime_files *files, const struct perf_event_header *header);
/*
 * Once the command has ended. Perf maps are kept unless the recording holds their names. Appends a
 * sentence on what was turned on and what is left, if any runtime ran so.
 */
void runtime_files_finish(struct runtime_files *files, bool are_names_recorded,
			  struct outbuf *account);
