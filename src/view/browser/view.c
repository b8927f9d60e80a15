#include "view/browser/view.h"

#include "model/frame_name.h"
#include "view/browser/grouping.h"

static void zoom_free(struct zoom *zoom)
{
	free(zoom->name);
	free(zoom->text);
	free(zoom->words);
}

void view_free(struct view *view)
{
	vec_each(zoom, &view->zooms)
		zoom_free(zoom);
	vec_free(&view->zooms);
}

bool view_undo(struct view *view, enum zoom_kind kind)
{
	for (size_t i = view->zooms.count; i--;) {
		struct zoom *zoom = &view->zooms.items[i];

		if (zoom->kind != kind)
			continue;
		if (kind == ZOOM_IDLE)
			view->idle = (enum idle_choice)zoom->number;
		zoom_free(zoom);
		memmove(zoom, zoom + 1, (--view->zooms.count - i) * sizeof(*zoom));
		if (kind == ZOOM_THREAD)
			view->thread = NULL;
		if (kind == ZOOM_MODULE)
			view->module = NULL;
		return true;
	}
	return false;
}

enum verdict {
	UNDECIDED,
	SAME,
	DIFFERENT
};

/* Looks for one name in many stacks, and spells each frame once. */
struct frame_search {
	const char *name;
	VEC(uint8_t) verdicts; /* by frame */
	struct outbuf spelling;
};

static void frame_search_free(struct frame_search *search)
{
	vec_free(&search->verdicts);
	outbuf_free(&search->spelling);
}

static bool is_sought(struct frame_search *search, const struct frame *frame)
{
	vec_extend(&search->verdicts, (size_t)frame->index + 1);

	uint8_t *verdict = &search->verdicts.items[frame->index];

	if (*verdict == UNDECIDED) {
		search->spelling.size = 0;
		out_frame_name(&search->spelling, frame);

		/* The key own_sym has a script's function under its readable name. */
		bool is_same = !strcmp(outbuf_string(&search->spelling), search->name) ||
			       (frame_rank(frame) &&
				!strcmp(frame_readable(frame)->function, search->name));

		*verdict = is_same ? SAME : DIFFERENT;
	}
	return *verdict == SAME;
}

static bool has_frame(struct frame_search *search, const struct profile_entry *entry)
{
	if (!entry->stack)
		return is_sought(search, entry->frame);
	for (uint32_t i = 0; i < entry->stack->depth; i++)
		if (is_sought(search, entry->stack->frames[i]))
			return true;
	return false;
}

static void narrow_by_frame(struct tally *tally, const struct zoom *zoom)
{
	scoped(frame_search_free) struct frame_search search = { zoom->name };
	size_t kept = 0;

	vec_each(entry, &tally->entries)
		if (has_frame(&search, *entry) == (zoom->kind == ZOOM_FOCUS))
			tally->entries.items[kept++] = *entry;
	tally->entries.count = kept;
}

static void narrow_by_value(struct tally *tally, const struct zoom *zoom,
			    const struct sort_key *key)
{
	const struct key_value wanted = { zoom->text, .number = zoom->number };
	size_t kept = 0;

	vec_each(entry, &tally->entries) {
		struct key_value value = cell_of_entry(key, tally, *entry, NULL);

		if (!cell_compare(&value, &wanted))
			tally->entries.items[kept++] = *entry;
	}
	tally->entries.count = kept;
}

struct tally view_narrow(const struct view *view, struct browser_weight *weighing,
			 const struct tally *whole)
{
	struct tally part = idle_version_of(&weighing->idle, whole, view->idle);
	size_t kept = 0;

	vec_each(entry, &part.entries)
		if (!view->thread || (*entry)->thread == view->thread)
			part.entries.items[kept++] = *entry;
	part.entries.count = kept;
	vec_each(zoom, &view->zooms) {
		const struct sort_key *key =
			zoom->kind == ZOOM_VALUE ? weighing_key(weighing, zoom->name) : NULL;

		if (key)
			narrow_by_value(&part, zoom, key);
		else if (zoom->kind == ZOOM_FOCUS || zoom->kind == ZOOM_IGNORE)
			narrow_by_frame(&part, zoom);
	}
	return part;
}

void out_thread_name(struct outbuf *out, const struct thread *thread)
{
	out_printf(out, "%" PRId32 ":", thread->tid);
	out_name(out, thread->last_comm ? thread->last_comm : "");
}

void out_zooms(struct outbuf *out, const struct view *view)
{
	if (view->thread) {
		out_text(out, ", thread ");
		out_thread_name(out, view->thread);
	}
	if (view->module) {
		out_text(out, ", in ");
		out_name(out, view->module);
	}
	vec_each(zoom, &view->zooms) {
		if (zoom->words)
			out_printf(out, ", %s", zoom->words);
		if (zoom->kind == ZOOM_VALUE && !weighing_key(view->weighing, zoom->name))
			out_text(out, " (not in this weight)");
	}
}
