/* What the user has chosen to see of a recording. */
#pragma once

#include "view/browser/weighings.h"

enum zoom_kind {
	ZOOM_THREAD, /* these two only mark when the view's `thread` and `module` were set */
	ZOOM_MODULE,
	ZOOM_IDLE, /* its `number` is the view's `idle` from before */
	ZOOM_FOCUS,
	ZOOM_IGNORE,
	ZOOM_VALUE,
};

/* It goes by names, which it owns, so it holds under any weight and in a newer session. */
struct zoom {
	enum zoom_kind kind;
	char *name; /* of the frame or the key; unescaped */
	char *text; /* with `number`, the key's value; or NULL */
	int64_t number;
	char *words; /* for the status; escaped */
};

struct view {
	struct browser_weight *weighing;
	size_t section;
	bool is_flipped; /* from the direction that the options give */
	bool is_relative;
	enum idle_choice idle;
	double row_limit, call_limit; /* percentages */

	/* Each is NULL or narrows the table. */
	const struct thread *thread;
	const char *module;	/* interned */
	const char *search;	/* escaped */
	VEC(struct zoom) zooms; /* the latest is last */
};

void view_free(struct view *view);
/* Takes out the latest zoom of that kind, and what it stands for. False if there is none. */
bool view_undo(struct view *view, enum zoom_kind kind);

/*
 * A copy of one of that weight's tallies, with the entries that all but the module and the search
 * leave. The caller frees its list of entries.
 */
struct tally view_narrow(const struct view *view, struct browser_weight *weighing,
			 const struct tally *whole);
/* Appends ", " and the words of each zoom. */
void out_zooms(struct outbuf *out, const struct view *view);
void out_thread_name(struct outbuf *out, const struct thread *thread);
