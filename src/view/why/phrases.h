/* Who and where, as every part of an answer's text says them, in lines of WHY_COLUMNS at most. */
#pragma once

#include "view/why/answer.h"
#include "view/why/words.h"

enum {
	MOST_NAME_COLUMNS = 24,
	MOST_OBJECT_COLUMNS = 32,
	MOST_FUNCTION_COLUMNS = 40,
};

void out_count(struct outbuf *out, size_t processes, size_t threads);
void out_actor(struct outbuf *out, const struct why_actor *actor);
/* `preposition` may be empty. */
void out_finding_actor(struct outbuf *out, const char *preposition,
		       const struct why_finding *finding);
/* The first function, and its line. */
void out_code_place(struct outbuf *out, const struct why_code *code);
/* Without the function that a thread is named by. */
struct why_code code_within(const struct why_code *code, const struct why_actor *actor);
/* Those from `first` up to `end`, as far as the line has room. Returns where it stopped. */
size_t out_callers(struct outbuf *out, const struct why_code *code, size_t first, size_t end);
void end_line(struct outbuf *out);
/* In place of `joint`. */
void break_line(struct outbuf *out, const char *joint, int indent);
/* Writes a phrase after `joint`, or else at the start of a further line. */
void out_phrase(struct outbuf *out, const char *joint, const struct outbuf *phrase, int indent);
/* Ends the line, and takes another at `indent` if need be. */
void out_wait_place(struct outbuf *out, const struct why_code *code, int indent);
