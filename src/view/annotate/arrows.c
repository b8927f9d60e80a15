#include "view/annotate/arrows.h"

/* What a cell holds. */
enum {
	UP = 1 << 0,
	DOWN = 1 << 1,
	LEFT = 1 << 2,
	RIGHT = 1 << 3,
	HEAD = 1 << 4,
	CHOSEN = 1 << 5,
};

struct jump_arrows jump_arrows_new(int height, int lane_count)
{
	return (struct jump_arrows){ height, lane_count,
				     xcalloc((size_t)height, (size_t)lane_count + 1) };
}

void jump_arrows_free(struct jump_arrows *arrows)
{
	free(arrows->cells);
}

static uint8_t *cell_at(const struct jump_arrows *arrows, int line, int lane)
{
	return &arrows->cells[line * (arrows->lane_count + 1) + lane + 1];
}

static void mark(struct jump_arrows *arrows, int line, int lane, unsigned strokes)
{
	if (line < 0 || line >= arrows->height)
		return;

	uint8_t *cell = cell_at(arrows, line, lane);

	if ((strokes & CHOSEN) > (*cell & CHOSEN))
		*cell = CHOSEN;
	if ((strokes & CHOSEN) == (*cell & CHOSEN))
		*cell |= strokes;
}

void jump_arrows_add(struct jump_arrows *arrows, int from, int to, int lane, bool is_chosen)
{
	int first = MIN(from, to), last = MAX(from, to);
	unsigned chosen = is_chosen ? CHOSEN : 0;

	for (int line = MAX(first, 0); line <= MIN(last, arrows->height - 1); line++)
		mark(arrows, line, lane,
		     chosen | (line > first ? UP : 0) | (line < last ? DOWN : 0) |
			     (line == first || line == last ? RIGHT : 0));
	for (int inner = -1; inner < lane; inner++) {
		mark(arrows, from, inner, chosen | LEFT | RIGHT);
		mark(arrows, to, inner, chosen | LEFT | RIGHT | (inner < 0 ? HEAD : 0));
	}
}

struct jump_arrows jump_arrows_of(const struct annotation *annotation)
{
	struct jump_arrows arrows =
		jump_arrows_new((int)annotation->rows.count, (int)annotation->lane_count);

	vec_each(jump, &annotation->jumps)
		if (jump->lane < MOST_JUMP_LANES)
			jump_arrows_add(&arrows, (int)jump->from, (int)jump->to, (int)jump->lane,
					false);
	return arrows;
}

/* A chosen arrow differs in shape, so that it shows with no colour too. */
struct arrow_character jump_arrows_at(const struct jump_arrows *arrows, int line, int lane)
{
	static const struct arrow_character characters[2 * CHOSEN] = {
		[0] = { " ", " " },
		[RIGHT] = { "─", "-" },
		[LEFT | RIGHT] = { "─", "-" },
		[LEFT | RIGHT | HEAD] = { ">", ">" },
		[UP | DOWN] = { "│", "|" },
		[DOWN | RIGHT] = { "┌", "," },
		[UP | RIGHT] = { "└", "`" },
		[UP | DOWN | RIGHT] = { "├", "+" },
		[DOWN | LEFT | RIGHT] = { "┬", "+" },
		[UP | LEFT | RIGHT] = { "┴", "+" },
		[UP | DOWN | LEFT | RIGHT] = { "┼", "+" },
		[CHOSEN | LEFT | RIGHT] = { "━", "=" },
		[CHOSEN | LEFT | RIGHT | HEAD] = { "▶", ">" },
		[CHOSEN | UP | DOWN] = { "┃", "#" },
		[CHOSEN | DOWN | RIGHT] = { "┏", "," },
		[CHOSEN | UP | RIGHT] = { "┗", "`" },
	};
	unsigned cell = *cell_at(arrows, line, lane);
	struct arrow_character character =
		characters[characters[cell].fancy ? cell : cell & ~CHOSEN];

	character.is_chosen = cell & CHOSEN;
	return character;
}

void out_jump_arrows(struct outbuf *out, const struct jump_arrows *arrows, uint32_t line)
{
	for (int lane = arrows->lane_count - 1; arrows->lane_count && lane >= -1; lane--)
		out_text(out, jump_arrows_at(arrows, (int)line, lane).fancy);
}
