/*
 * Takes the printing of trace's lines out of the serial stage. That stage only copies each batch's
 * calls into a bundle. Any worker prints a bundle, and whoever finds the oldest one printed writes
 * it, so lines come out in the order in which they were added.
 *
 * A worker does this while it holds a batch, so output that blocks soon stops the reading too.
 */
#pragma once

#include "base/sink.h"
#include "view/trace/lines.h"

struct line_queue;

struct line_queue *line_queue_new(const struct session *session, const struct line_options *options,
				  const struct sink *output);
/* What lends the queue the workers of a pass. Freeing it frees the queue. */
struct consumer *line_queue_consumer(struct line_queue *queue);

/* The rest is for the serial stage. A call's type must last until the queue is drained. */
void line_queue_add_call(struct line_queue *queue, const struct syscall_call *call,
			 uint64_t first_time);
void line_queue_add_event(struct line_queue *queue, const struct sample *sample,
			  uint64_t first_time, struct resolver *resolver);
void line_queue_add_origin(struct line_queue *queue, const struct sample *sample);
/* Hands the batch's lines to the workers, or drains if `is_idle`. Fails if a write has failed. */
struct error *line_queue_end_batch(struct line_queue *queue, bool is_idle);
/* Writes every line that was added. */
struct error *line_queue_drain(struct line_queue *queue);
