/* An annotation's jumps, drawn with box characters to the left of its rows. */
#pragma once

#include "analysis/annotation/annotation.h"

struct jump_arrows {
	const struct annotation *annotation;
	uint8_t *strokes; /* by row, then by lane */
};

struct jump_arrows jump_arrows_of(const struct annotation *annotation);
void jump_arrows_free(struct jump_arrows *arrows);
/* A character for each lane and one for the head; nothing if the function has no jumps. */
void out_jump_arrows(struct outbuf *out, const struct jump_arrows *arrows, uint32_t row);
