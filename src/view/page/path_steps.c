#include "view/page/path_steps.h"

#include "view/page/document.h"
#include "view/page/lanes.h"

enum {
	MOST_STEPS = 2 * MOST_LANES /* so a grain of the whole time always fits */
};

/* Pieces that lie within one grain. */
struct step_group {
	uint64_t start;
	uint64_t times[MOST_LANES];
	VEC(uint32_t) lanes; /* those with a time, in order of their first piece */
};

static void close_group(struct path_steps *self, struct step_group *group)
{
	uint64_t start = group->start;

	vec_each(lane, &group->lanes) {
		uint64_t end = start + group->times[*lane];

		if (self->steps.count && vec_last(&self->steps).lane == *lane &&
		    vec_last(&self->steps).end == start)
			vec_last(&self->steps).end = end;
		else
			vec_push(&self->steps, (struct path_step){ *lane, start, end });
		group->times[*lane] = 0;
		start = end;
	}
	group->lanes.count = 0;
}

static bool fits(struct path_steps *self, const struct path_pieces *path, const struct lanes *lanes)
{
	struct step_group group = { 0 };

	self->steps.count = 0;
	vec_each(piece, &path->pieces) {
		uint32_t lane = lane_number(lanes, piece->thread);

		if (piece->end - group.start > self->grain)
			close_group(self, &group);
		if (self->steps.count > MOST_STEPS)
			break;
		if (!group.lanes.count)
			group.start = piece->start;
		if (!group.times[lane])
			vec_push(&group.lanes, lane);
		group.times[lane] += piece->end - piece->start;
	}
	close_group(self, &group);
	vec_free(&group.lanes);
	return self->steps.count <= MOST_STEPS;
}

void path_steps_find(struct path_steps *self, const struct path_pieces *path,
		     const struct lanes *lanes)
{
	while (!fits(self, path, lanes)) {
		uint64_t length = vec_last(&path->pieces).end - path->pieces.items[0].start;

		self->grain = self->grain ? self->grain + MIN(self->grain, length - self->grain)
					  : MAX(length / MOST_STEPS / 16, 1);
	}
}

void out_path_steps(struct outbuf *out, const struct path_steps *self, uint64_t origin)
{
	out_number_member(out, "pathGrain", self->grain);
	out_text(out, ",\"path\":[");
	vec_each(step, &self->steps) {
		out_comma(out);
		out_printf(out, "[%" PRIu32 ",%" PRId64 ",%" PRIu64 "]", step->lane,
			   (int64_t)(step->start - origin), step->end - step->start);
	}
	out_char(out, ']');
}
