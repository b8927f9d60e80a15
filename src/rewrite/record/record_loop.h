/* The recorder's state, and the loop that runs between its start and its end in record.c. */
#pragma once

#include <poll.h>

#include "capture/workload.h"
#include "rewrite/record/drain.h"
#include "rewrite/record/record.h"
#include "rewrite/record/series.h"

struct recorder {
	struct record_options options;
	struct run_signals signals;
	struct control control;
	struct workload workload;
	struct runtime_support support;
	struct outbuf runtimes_account;
	struct recorded_events events;
	struct record_output output;
	struct series *series;	  /* or NULL */
	struct cache_store cache; /* with no root if there is none */
	struct mapped_files *files;
	struct drain drain;

	VEC(struct pollfd) polled;
	uint64_t enable_time; /* UINT64_MAX once the sampling events run */
	uint64_t start_ms;
	size_t toggles_done;
	uint64_t wakeups, elapsed;
	bool owes_snapshot; /* to --control, whose next command waits for that */
	bool should_stop, was_interrupted, has_lost_reader;
};

/* Unless the workload's exec does it. */
struct error *recorder_start_sampling(struct recorder *recorder);
/* Empties the rings, and obeys signals, --control and --delay, until the recording should end. */
struct error *recorder_follow(struct recorder *recorder);
