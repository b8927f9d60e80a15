#include "analysis/chains/path_pieces.h"

/* The path is walked backwards, but the parts that a filter cuts one span into come forwards. */
static void add_span(struct span_sink *sink, const struct span *span, struct resolver *resolver)
{
	struct path_pieces *self = container_of(sink, struct path_pieces, sink);

	if (self->pieces.count && vec_last(&self->pieces).thread == span->thread &&
	    vec_last(&self->pieces).start == span->end)
		vec_last(&self->pieces).start = span->start;
	else if (span->start < span->end)
		vec_push(&self->pieces,
			 (struct path_piece){ span->thread, span->start, span->end });
}

struct consumer *path_pieces_open(struct path_pieces *self, struct session *session,
				  const char *weight_name)
{
	static const char path[] = "critical-path";
	bool is_path = weight_name && !strncmp(weight_name, path, strlen(path));
	const struct weight *weight;
	const char *argument;
	struct error *lack =
		weight_find(is_path ? weight_name : path, session->header, &weight, &argument);

	*self = (struct path_pieces){ { .need = NEED_RECORD,
					.add = add_span,
					.ignored_labels = ALL_LABELS,
					.selection.wants_parts = true } };
	if (!lack)
		return weight_open(weight, session, argument, &self->sink);
	error_free(lack);
	return NULL;
}

static int compare_starts(const void *left, const void *right)
{
	const struct path_piece *a = left, *b = right;

	return ORDER(a->start, b->start);
}

void path_pieces_finish(struct path_pieces *self)
{
	vec_sort(&self->pieces, compare_starts);
}

void path_pieces_free(struct path_pieces *self)
{
	error_free(self->sink.lack);
	vec_free(&self->pieces);
}
