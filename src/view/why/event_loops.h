/* Waits of an event loop or a scheduler, whose waiting task is on no thread's stack. */
#pragma once

#include "view/why/parts.h"

/* Says so if much of `shown` is such waits, lest the code that started the loop be blamed. */
void note_event_loop(struct why_answer *answer, struct why_group shown);
