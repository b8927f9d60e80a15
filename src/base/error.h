/*
 * A function that can fail returns NULL or an error, which its caller then owns. A message starts
 * in lower case, has no final stop, and says what failed and, where there is one, the cure. It may
 * hold text from a recording: whoever shows it escapes it.
 */
#pragma once

#include "base/common.h"

struct error {
	char *message;
	int code; /* errno, or 0 */
};

#define RETURNS_ERROR __attribute__((returns_nonnull, warn_unused_result))

RETURNS_ERROR PRINTF_LIKE(1, 2) struct error *error_new(const char *format, ...);
/* "MESSAGE: No such file or directory", from errno. */
RETURNS_ERROR PRINTF_LIKE(1, 2) struct error *error_errno(const char *format, ...);
/* "offset 0x1a2c8: MESSAGE" */
RETURNS_ERROR PRINTF_LIKE(2, 3) struct error *error_at(uint64_t offset, const char *format, ...);
/* "MESSAGE: CAUSE". Takes over the cause and keeps its code. */
RETURNS_ERROR PRINTF_LIKE(2, 3) struct error *error_wrap(struct error *cause, const char *format,
							 ...);
/* The first of the two that is not NULL; frees the other. */
struct error *error_first(struct error *first, struct error *second);
void error_free(struct error *error);

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
	do {                                                                                       \
		struct error *failure_ = (call);                                                   \
		if (unlikely(failure_))                                                            \
			return failure_;                                                           \
	} while (0)
