/*
 * An analysis runs once in a pass, however many sinks open it. Each is handed the same consumer,
 * which it runs and frees as if it were its own. All must open it before the pass.
 */
#pragma once

#include "model/consumer.h"

/* The one that is open under `key`, any address of the analysis's own, now held once more; or NULL.
 */
static inline struct consumer *analysis_join(struct session *session, const void *key)
{
	struct consumer *analysis = intmap_get(&session->analyses, (uintptr_t)key);

	if (analysis)
		analysis->other_holders++;
	return analysis;
}

static inline void analysis_share(struct session *session, const void *key,
				  struct consumer *analysis)
{
	intmap_put(&session->analyses, (uintptr_t)key, analysis);
}

/* As it is freed. */
static inline void analysis_withdraw(struct session *session, const void *key)
{
	intmap_remove(&session->analyses, (uintptr_t)key);
}

/* An analysis lists its sinks, whatever their type, by their `next`, in the order that they came.
 */
#define sink_each(sink, first) for (typeof(*(first)) *sink = (first); sink; sink = sink->next)

#define sinks_append(first, sink)                                                                  \
	do {                                                                                       \
		typeof(first) link_ = (first);                                                     \
		while (*link_)                                                                     \
			link_ = &(*link_)->next;                                                   \
		*link_ = (sink);                                                                   \
	} while (0)

/* Yields the first error, if any. */
#define sinks_finish(first)                                                                        \
	({                                                                                         \
		struct error *error_ = NULL;                                                       \
		sink_each(sink_, first)                                                            \
			if (!error_ && sink_->finish)                                              \
				error_ = sink_->finish(sink_);                                     \
		error_;                                                                            \
	})

#define sinks_free(first)                                                                          \
	for (typeof(*(first)) *sink_ = (first), *next_; sink_; sink_ = next_) {                    \
		next_ = sink_->next;                                                               \
		if (sink_->free)                                                                   \
			sink_->free(sink_);                                                        \
	}
