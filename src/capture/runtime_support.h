/*
 * Turns on the support for profilers of Python, Node.js and Java, in a command and its children.
 *
 * Each then writes a perf map. The user's own options come after dwell's, and so win; a runtime
 * whose support the user has already decided on is left alone.
 */
#pragma once

#include "base/outbuf.h"
#include "base/vec.h"

enum runtime_kind {
	RUNTIME_PYTHON,
	RUNTIME_NODE,
	RUNTIME_JAVA,
	RUNTIME_KIND_COUNT,
};

/* All zeros turns nothing on. */
struct runtime_support {
	bool is_on[RUNTIME_KIND_COUNT];
	bool is_java_command; /* which has the options in its words, since a variable is announced
			       */
	VEC(char *) words;    /* borrowed, and ended by NULL */
	VEC(char *) settings; /* NAME=VALUE, and ended by NULL */
};

void runtime_support_plan(struct runtime_support *support, char *const *words);
void runtime_support_free(struct runtime_support *support);
/* Appends what was done for a runtime that is on, as a clause. */
void runtime_support_describe(const struct runtime_support *support, enum runtime_kind kind,
			      struct outbuf *out);
/* Takes dwell's own out of a process's arguments, each of which ends in a NUL. */
void runtime_support_hide_words(struct outbuf *arguments);

/* The runtime that a program or library of this path is; or RUNTIME_KIND_COUNT. */
enum runtime_kind runtime_kind_of_file(const char *path);
/* How a user turns its support on, in quotes. */
const char *runtime_command(enum runtime_kind kind);
/* Whether these options, in one text, ask for the runtime's files or rule them out. */
bool runtime_options_decide(enum runtime_kind kind, const char *options);
