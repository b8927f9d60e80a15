/* What a page says of a recording: the command, the machine, and what is missing. */
#pragma once

#include "model/session.h"
#include "view/notices.h"

/* All zeros is one that has not been started. */
struct about {
	struct session *session;
	struct notices notices;
};

/* From now on the session's warnings are kept for the page too, and each is given only once. */
void about_start(struct about *about, struct session *session);
void about_free(struct about *about);
/* After the pass. */
void out_about(struct outbuf *out, const struct about *about);
