/*
 * Records for `dwell why`: all that the time weights need, at the least cost to the program, or as
 * much of that as this user may have. It prints nothing. Whoever reads the file tells of losses.
 */
#pragma once

#include "capture/kernel_files.h"
#include "capture/target.h"
#include "cli/command.h"

/* All zeros to begin with. */
struct why_recording {
	/* For the caller to set, as in struct record_options: */
	size_t ring_size;
	const char *calls;
	bool no_runtime_names;

	char *path; /* where the file is; NULL if there is none. There may be one after an error */
	int status; /* the command's, as a shell gives it */
	char *runtimes;	 /* as in struct record_summary */
	name_list lacks; /* what could not be had, each with its cure; worded like warnings */
};

/* The command is the invocation's operands, once it is parsed. Call it before starting a thread. */
struct error *why_record(const struct target_options *target, const char *path,
			 const struct invocation *invocation, struct why_recording *recording);
void why_recording_free(struct why_recording *recording);
