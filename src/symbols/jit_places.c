#include "symbols/jit_places.h"

#include <endian.h>

char *perf_map_path(int32_t pid)
{
	return xasprintf("/tmp/perf-%d.map", pid);
}

struct build_id jit_copy_id(uint64_t recording, int32_t pid, const char *recorded_path)
{
	uint64_t path = 0; /* Caches outlast versions, so this is not the containers' hash. */

	for (const char *at = recorded_path; *at; at++)
		path = path * 131 + (unsigned char)*at;

	const uint32_t words[] = { htobe32((uint32_t)(recording >> 32)),
				   htobe32((uint32_t)recording), htobe32((uint32_t)pid),
				   htobe32((uint32_t)(path >> 32)), htobe32((uint32_t)path) };

	return build_id_from(words, sizeof(words));
}
