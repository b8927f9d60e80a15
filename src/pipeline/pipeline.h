/* Wires a recording to the stages, the same way for every command, and drives them. */
#pragma once

#include "model/consumer.h"

enum {
	MAX_JOBS = 64,
	MAX_STACK_DEPTH = 8192
};

struct pipeline_options {
	struct recording_options input; /* its reporter serves the whole session */
	struct symbol_options symbols;
	struct filter_options filter;
	enum idle_choice idle;
	unsigned jobs;	    /* 0 to suit the machine */
	unsigned max_stack; /* 0 for MAX_STACK_DEPTH */
	bool no_inlines;
	/* NULL, or for settings that depend on the recording. It changes a copy of `symbols`. */
	void (*adjust_symbols)(struct symbol_options *symbols, const struct header *header);
	/*
	 * NULL, or a session that read the same live recorder with the same options, and asked no
	 * server. The two then share their binaries. Any that is earlier still must be closed.
	 */
	struct session *earlier;
	/*
	 * The recording starts where that of `earlier` ended. The two also share their frames and
	 * strings, and the warnings are of both.
	 */
	bool continues;
	bool may_be_continued;
};

/* Reads the header. The options' strings must outlive the session. */
struct error *pipeline_open(const struct pipeline_options *options, struct session **session);
/* Feeds the whole recording to the consumers, once, and then tells the reporter of any gaps. */
struct error *pipeline_run(struct session *session, struct consumer *const *consumers,
			   size_t count);
/* After the run. False if records were lost, or if names may yet change, as those of a JIT do. */
bool pipeline_can_continue(const struct session *session);
/* See recording_reopening(). */
struct recording_options pipeline_reopening(const struct session *session,
					    const struct recording_options *options);
/* See recording_digest(). */
uint64_t pipeline_digest(const struct session *session);
/* See recording_check_unchanged(). */
struct error *pipeline_check_unchanged(const struct session *session);
/* See recording_place_of(). */
struct record_place pipeline_place_of(const struct session *session, const struct record *record);
/* Free the consumers first. Takes NULL. */
void pipeline_close(struct session *session);

/* For scoped(). */
static inline void close_session(struct session **session)
{
	pipeline_close(*session);
}
