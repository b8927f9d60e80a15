/*
 * `script --dlfilter`: a shared object that was built for perf judges each sample, in time order
 * and on the caller's thread, before the consumer sees it.
 */
#pragma once

#include "model/consumer.h"

struct dlfilter_options {
	const char *path; /* or NULL */
	string_list arguments;
};

/* As pipeline_run(), with or without a filter. The consumer has no `sources`. */
struct error *dlfilter_run(const struct dlfilter_options *options, struct session *session,
			   struct consumer *consumer);
/* A line for each filter that is found by its bare name. This loads them. */
void dlfilters_describe(struct outbuf *out);
