/* `inject -b`: build ids for the mapped files that a recording has none for, from this machine. */
#pragma once

#include "format/writer.h"
#include "model/session.h"

struct build_id_injector {
	struct session *session;
	struct writer *writer;
	const char *symfs;
	struct intmap seen; /* by interned path */
};

void build_id_injector_init(struct build_id_injector *self, struct session *session,
			    struct writer *writer, const char *symfs);
/* Call it before the MMAP or MMAP2 record is written. */
void build_id_injector_see(struct build_id_injector *self, const struct record *record);
void build_id_injector_free(struct build_id_injector *self);
