/*
 * One HTML file that works offline. Each of these reads its recordings to their end, and writes the
 * page to `path`. web/data.js describes what they hand to its script.
 */
#pragma once

#include "analysis/annotation/annotation.h"
#include "analysis/counters/counters.h"
#include "view/report/options.h"

struct why_question;

/* Every weight that the recording offers, opening on the options'; or else its counts. */
struct error *page_of_profile(struct session *session, const struct report_options *options,
			      const struct annotation_options *code, const char *path);
/* The same, headed by the answer to this question rather than to the usual one; with no source. */
struct error *page_of_answer(struct session *session, const struct report_options *options,
			     const struct why_question *question, const char *path);
/* Every weight that both offer, with what changed from one to the other. */
struct error *page_of_difference(struct session *before, struct session *after,
				 const struct report_options *options, const char *path);
/* What `stat record` counted. */
struct error *page_of_counters(struct session *session, enum aggregation aggregation,
			       const char *path);
