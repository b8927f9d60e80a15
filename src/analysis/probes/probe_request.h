/* A probe as the user defines it, in perf's syntax. Parsing it reads no file. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct probe_argument {
	const char *name, *type; /* or NULL */
	const char *value;
	bool is_variable; /* the value is a name in the program, and not in the kernel's syntax */
};

/* All zeros is an empty one. Strings that were not given are NULL. */
struct probe_request {
	const char *group, *event;
	const char *function; /* a name, a glob, an address, or a marker's name */
	const char *source;   /* for a marker, the program that has it */
	const char *provider; /* a glob, if it is a marker */
	uint64_t offset;
	unsigned line; /* counted from the function's first, if there is a function */
	bool has_line, is_return;
	VEC(struct probe_argument) arguments;

	char *words; /* what the strings point into */
	char *point; /* the place, as it was typed */
};

/* Free the request either way. */
struct error *probe_request_parse(const char *definition, struct probe_request *request);
void probe_request_free(struct probe_request *request);
