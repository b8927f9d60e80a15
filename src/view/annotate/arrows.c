#include "view/annotate/arrows.h"

enum {
	STROKE_UP = 1,
	STROKE_DOWN = 2,
	STROKE_FROM_LEFT = 4,
	STROKE_LANDS = 8,
};

struct jump_arrows jump_arrows_of(const struct annotation *annotation)
{
	size_t lanes = annotation->lane_count;
	uint8_t *strokes = xcalloc(annotation->rows.count * lanes + 1, 1);

	vec_each(jump, &annotation->jumps) {
		if (jump->lane == MOST_JUMP_LANES)
			continue;
		for (size_t row = MIN(jump->from, jump->to); row < MAX(jump->from, jump->to);
		     row++) {
			strokes[row * lanes + jump->lane] |= STROKE_DOWN;
			strokes[(row + 1) * lanes + jump->lane] |= STROKE_UP;
		}
		strokes[jump->to * lanes + jump->lane] |= STROKE_LANDS;
	}
	return (struct jump_arrows){ annotation, strokes };
}

void jump_arrows_free(struct jump_arrows *arrows)
{
	free(arrows->strokes);
}

void out_jump_arrows(struct outbuf *out, const struct jump_arrows *arrows, uint32_t row)
{
	static const char *const characters[] = { " ", "└", "┌", "│", "─", "┴", "┬", "┼" };
	size_t lanes = arrows->annotation->lane_count;
	bool has_turned = false, lands = false;

	for (size_t lane = lanes; lane--;) {
		unsigned strokes = arrows->strokes[row * lanes + lane];
		unsigned upright = strokes & (STROKE_UP | STROKE_DOWN);

		out_text(out, characters[upright | (has_turned ? STROKE_FROM_LEFT : 0)]);
		has_turned |= upright == STROKE_UP || upright == STROKE_DOWN;
		lands |= strokes & STROKE_LANDS;
	}
	if (lanes)
		out_text(out, lands ? ">" : has_turned ? "─" : " ");
}
