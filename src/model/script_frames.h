/*
 * Frames of Python, JavaScript and Java functions, among those of the interpreter or virtual
 * machine that runs them. A frame is judged by its symbol, so its twins are judged alike. Any
 * thread may ask.
 */
#pragma once

#include "model/frame.h"
#include "model/script_names.h"

/* In the order in which they lead a stack. */
enum script_rank {
	RANK_NATIVE,	 /* no script's */
	RANK_INCIDENTAL, /* see struct script_name */
	RANK_PROGRAM,
};

bool frame_read_script(const struct frame *frame, struct script_name *script);
enum script_rank frame_rank(const struct frame *frame);
/* The highest among these, up to the first hand-over. */
enum script_rank leading_rank(const struct frame *const *frames, uint32_t count);

/*
 * Each returns any other frame as it is. The first name is one for each function, whatever tier
 * compiled it: "parse (/srv/app.js:7:15)". The second is only "parse", which others may share.
 */
const struct frame *frame_readable(const struct frame *frame);
const struct frame *frame_brief(const struct frame *frame);

/* Whether it is the work of running scripts, and stands for no function of theirs. */
bool frame_is_of_interpreter(const struct frame *frame);
