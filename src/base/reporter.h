/* How the library speaks to whoever runs it. Any callback may be NULL; any thread may call. */
#pragma once

#include "base/common.h"

struct reporter {
	void *self;
	/* Worded like an error's message, and as unescaped. */
	void (*warn)(void *self, const char *message);
	/* In bytes of input. `total` is 0 for a pipe; `done` is UINT64_MAX when the work ends. */
	void (*progress)(void *self, uint64_t done, uint64_t total);
	/* What holds the work up, worded as a warning is; NULL when that is over. */
	void (*waiting)(void *self, const char *cause);
	/* A file lacks bytes that its own header promises. The work goes on with what is there. */
	void (*cut_file)(void *self);
};

PRINTF_LIKE(2, 3) void report_warning(const struct reporter *reporter, const char *format, ...);
void report_progress(const struct reporter *reporter, uint64_t done, uint64_t total);
void report_waiting(const struct reporter *reporter, const char *cause);
void report_cut_file(const struct reporter *reporter);
