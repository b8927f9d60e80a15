/*
 * Runs batches through reading, work and consuming on several threads. Reading and consuming are
 * each done by one thread at a time, but no thread owns a stage: one that has read a batch goes on
 * to work on it, and usually to consume it, so the batch stays in one cache.
 */
#pragma once

#include "pipeline/reader.h"

/* `resolvers` has one for each of the session's workers; the first is the calling thread's. */
struct error *scheduler_run(const struct session *session, struct batch_reader *reader,
			    struct resolver *const *resolvers, struct consumer *const *consumers,
			    size_t count);
bool consumers_have_enough(struct consumer *const *consumers, size_t count);
