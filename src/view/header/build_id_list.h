/* `buildid-list`: the binaries of a recording, with their build ids. */
#pragma once

#include "base/sink.h"
#include "model/session.h"

/* With `with_hits`, just those that a sample's ip fell in. */
struct error *build_id_list_print(struct session *session, bool with_hits, const struct sink *sink);
