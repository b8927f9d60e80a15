/* What a dump says of a record, from its type's name to the end of its last line. */
#pragma once

#include "model/session.h"

void dump_sample_fields(struct outbuf *out, const struct header *header,
			const struct sample *sample);
void dump_side_fields(struct outbuf *out, struct resolver *resolver, const struct sample *sample);
