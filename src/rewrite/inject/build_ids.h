/* `inject -b` and its like: one build id for each mapped path, from the recording or this machine.
 */
#pragma once

#include "format/writer.h"
#include "model/session.h"

struct build_id_injector {
	struct session *session;
	struct writer *writer;
	const char *symfs;
	struct intmap ids; /* by interned path; of size 0 where there is none */
	struct arena arena;
};

/* Lists the recording's own ids, but those of `known`, "ID PATH,...", in their place. */
struct error *build_id_injector_start(struct build_id_injector *self, const char *known);
/* Lists the mapped file's id if it is new. Call it before the mapping is written. */
struct build_id build_id_injector_see(struct build_id_injector *self, const struct mmap_record *map,
				      unsigned cpumode);
void build_id_injector_free(struct build_id_injector *self);
