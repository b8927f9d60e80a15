/* The `report` commands that have the figures of an answer about calls. */
#pragma once

#include "view/why/answer.h"

/* `reading` is as for why_ask(). */
void set_call_commands(struct why_answer *answer, const char *reading);
