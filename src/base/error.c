#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"

#define FORMAT_INTO(text, format)                                                                  \
	do {                                                                                       \
		va_list arguments;                                                                 \
		va_start(arguments, format);                                                       \
		if (vasprintf(&(text), format, arguments) < 0)                                     \
			out_of_memory();                                                           \
		va_end(arguments);                                                                 \
	} while (0)

static struct error *error_with(char *message, int code)
{
	struct error *error = xmalloc(sizeof(*error));

	error->message = message;
	error->code = code;
	return error;
}

struct error *error_new(const char *format, ...)
{
	char *text;

	FORMAT_INTO(text, format);
	return error_with(text, 0);
}

struct error *error_errno(const char *format, ...)
{
	int code = errno;
	autofree char *text = NULL;

	FORMAT_INTO(text, format);
	return error_with(xasprintf("%s: %s", text, strerror(code)), code);
}

struct error *error_at(uint64_t offset, const char *format, ...)
{
	autofree char *text = NULL;

	FORMAT_INTO(text, format);
	return error_with(xasprintf("offset %#" PRIx64 ": %s", offset, text), 0);
}

struct error *error_wrap(struct error *cause, const char *format, ...)
{
	autofree char *inner = cause->message;
	autofree char *text = NULL;

	FORMAT_INTO(text, format);
	cause->message = xasprintf("%s: %s", text, inner);
	return cause;
}

struct error *error_first(struct error *first, struct error *second)
{
	if (!first)
		return second;
	error_free(second);
	return first;
}

void error_free(struct error *error)
{
	if (error)
		free(error->message);
	free(error);
}
