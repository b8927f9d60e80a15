/* Each frame as one format spells it, made once and then copied. One for each worker. */
#pragma once

#include "base/outbuf.h"
#include "base/vec.h"
#include "model/frame.h"

struct frame_text {
	size_t start, size;
};

/* All zeros is an empty one. */
struct frame_texts {
	VEC(struct frame_text) by_frame;
	struct outbuf all;
};

/* `spell` writes at least one byte, and is the same function in every call. */
ALWAYS_INLINE void out_frame_text(struct outbuf *out, struct frame_texts *texts,
				  const struct frame *frame,
				  void (*spell)(struct outbuf *out, const struct frame *frame))
{
	vec_extend(&texts->by_frame, (size_t)frame->index + 1);

	struct frame_text *text = &texts->by_frame.items[frame->index];

	if (unlikely(!text->size)) {
		text->start = texts->all.size;
		spell(&texts->all, frame);
		text->size = texts->all.size - text->start;
	}
	out_bytes(out, texts->all.data + text->start, text->size);
}

static inline void frame_texts_free(struct frame_texts *texts)
{
	vec_free(&texts->by_frame);
	outbuf_free(&texts->all);
}

/* And the array itself. Takes NULL. */
static inline void frame_texts_free_array(struct frame_texts *texts, size_t count)
{
	for (size_t i = 0; texts && i < count; i++)
		frame_texts_free(&texts[i]);
	free(texts);
}
