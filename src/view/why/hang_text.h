/* The part of `why`'s answer that shows a hang. Call these after the pass. */
#pragma once

#include "analysis/hangs/hang.h"
#include "view/why/links.h"

/* Whole lines, the verdict first, at most a screen of them. Nothing for HANG_NONE. */
void out_hang_text(struct outbuf *out, struct session *session, const struct hang *hang,
		   why_link_list *links);
/* One value, with every thread and its whole stack; null for HANG_NONE. */
void out_hang_json(struct outbuf *out, struct session *session, const struct hang *hang);
