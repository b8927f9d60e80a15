/* One step of following a cause: lines of text, some of which lead on to another step. */
#pragma once

#include "view/browser/follow.h"
#include "view/browser/screen.h"

/* What does not apply is zero. */
struct card_line {
	void (*open)(struct follower *follower, const void *target);
	const void *target;
	const struct frame *frame; /* to annotate */
	struct thread_time time;   /* to mark on the timeline, if the card has none */
	enum style style;
	const char *text;
};

/* All its text is escaped. */
struct card {
	struct follower *follower;
	struct thread_time time; /* that it is about; or none */
	struct outbuf title;
	struct outbuf text; /* of the line that is being written */
	VEC(struct card_line) lines;
	struct arena arena;
};

/* A copy of a value that lasts as long as the card, for a line's `target`. */
#define card_keep(card, value) arena_copy(&(card)->arena, (value), sizeof(*(value)))

/* Makes a line of what was written to `text`. */
void card_add(struct card *card, struct card_line line);
void card_add_plain(struct card *card);
/* Likewise, in bold and after a blank line. */
void card_add_heading(struct card *card);
/* Returns when the user goes back. */
void card_show(struct card *card);
void card_free(struct card *card);

/* Whether a screen should return, after this key or what the last one led to. */
bool follower_goes_back(struct follower *follower, int key);
