/* Where in the program's own code some time was spent. */
#pragma once

#include "model/script_frames.h"
#include "view/why/parts.h"

enum script_rank run_rank(struct frame_run run);
/* Equal for runs whose innermost `depth` own functions are; 0 for a run that has none. */
uint64_t run_own_key(struct frame_run run, unsigned depth);
/* The outermost own function, which the thread began in; or NULL. */
const char *run_root(struct frame_run run);
struct why_code code_of_group(struct why_group group, struct resolver *resolver);
