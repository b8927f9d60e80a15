/* Where a JIT's files lie: as its process names them, and as the recorder's copies in the cache. */
#pragma once

#include "base/build_id.h"
#include "base/memory.h"

#define JIT_COPY_NAME "jit"

RETURNS_MEMORY char *perf_map_path(int32_t pid);
/* What a copy is filed under. `recording` is the wall time in that one's clock reference. */
struct build_id jit_copy_id(uint64_t recording, int32_t pid, const char *recorded_path);
