/* What an answer lacks, each in a line with its cure. */
#pragma once

#include "view/why/parts.h"

/* `shown` is the time that the findings come from; it may be empty. */
void notes_add(struct why_answer *answer, const struct session *session, struct why_group shown);
