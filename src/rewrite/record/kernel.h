/* What a recording needs of the running kernel: its maps, its build ids and its symbols. */
#pragma once

#include "base/reporter.h"
#include "format/writer.h"
#include "symbols/cache_store.h"

struct kernel_recording {
	struct writer *writer;	   /* gets the build ids; or NULL */
	struct cache_store *cache; /* gets the symbols; or NULL */
	const struct reporter *reporter;
	uint64_t sample_type;
	struct outbuf *maps; /* gets the MMAP records */
};

/* The kernel and its modules. */
void record_kernel(const struct kernel_recording *recording);
void record_vdso(const struct kernel_recording *recording);
