/*
 * What `top` shows: a flight recorder that hands over a whole recording in memory at each refresh,
 * which a new session reads like any file. For waits and calls, that is all of the recent past. For
 * samples it is a part, the latest period: the feed holds the parts, and a session reads only the
 * new ones and continues a history of the rest (analysis/profile/history.h). Where it cannot, and
 * now and then so that memory does not grow with time, the parts are joined and read afresh.
 *
 * One recording is the present one, which is read and saved; a newer one waits until it is asked
 * for. All of this is for the thread that started the feed.
 */
#pragma once

#include "pipeline/pipeline.h"
#include "rewrite/record/record.h"
#include "view/notices.h"
#include "view/report/options.h"

struct feed_options {
	struct record_options record; /* with no output; the feed takes over its events */
	struct pipeline_options pipeline;
	uint64_t period;
	bool zeroes;	     /* only the latest period is kept */
	bool weighs_samples; /* at first: each span is one sample */
	bool is_for_screen;  /* so the command is kept off the terminal, and the start is quick */
	const struct reporter *reporter;
};

enum feed_state {
	FEED_RUNNING,
	FEED_ENDED,  /* with what it watched; the last recording stays */
	FEED_HALTED, /* by a signal or an error */
};

struct feed;

/* Before any thread is started. Finish the feed even if this fails. */
struct error *feed_start(struct feed_options *options, struct feed **feed);
/* Ends the command and frees everything. Its error is the cause of any that a reader met. */
struct error *feed_finish(struct feed *feed, int *workload_status);

/* Readable when there is news, which feed_listen() takes without waiting. */
int feed_fd(const struct feed *feed);
enum feed_state feed_listen(struct feed *feed);
/* Makes the newest recording the present one. False if it is that already. */
bool feed_advance(struct feed *feed);
/* Likewise, but waits for one. False if none will come. */
bool feed_wait(struct feed *feed);

/*
 * Opens the present recording, and sets how it fades. `earlier` is the only session of this feed
 * that is still open, or NULL.
 */
struct error *feed_open(struct feed *feed, struct session *earlier, struct report_options *report,
			struct session **session);
/* The recorder's warnings and those of the latest session. The address does not change. */
const struct notices *feed_notices(const struct feed *feed);
/* Keeps the recorder's warnings from the reporter while there is a screen. */
void feed_hold_warnings(struct feed *feed, bool is_holding);
/* "last 12.0 s, fading, 3 lost", once the session has been read. */
void feed_describe(const struct feed *feed, const struct session *session,
		   const struct report_options *report, struct outbuf *out);

/* Returns whether only the latest period is kept from now on. */
bool feed_toggle_zeroing(struct feed *feed);
/* Copies the present recording to a file that does not exist yet. */
struct error *feed_save(const struct feed *feed, const char *path);
/* Appends the end of what the command has written. */
void feed_command_output(struct feed *feed, struct outbuf *out);
