/*
 * From the value of --calls to the places to probe. Every offset is a file offset at which an
 * instruction surely starts, and no two sites of one timed thing share one. At the entry, at a
 * return and at a tail call, the stack pointer is what it was at the function's first instruction.
 */
#pragma once

#include <sys/types.h>

#include "arch/arch.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/reporter.h"
#include "base/vec.h"

/* Whose files are searched: a process's if there is a pid, or else a command's. */
struct site_scope {
	const char *command; /* a path, or a name in $PATH; or NULL */
	pid_t pid;
};

enum call_site_kind {
	SITE_ENTRY,
	SITE_RETURN, /* also the second of a pair of markers */
	/* A return of a function that it tail-calls. It is hit by that one's other callers too, and
	 * means nothing unless an open call has this stack pointer. */
	SITE_CALLEE_RETURN,
	SITE_TAIL_CALL, /* to code that cannot be followed: the call goes on there, unseen */
	/* The same, unless the call is seen again: a conditional jump, or an indirect one that may
	 * be a switch. It is none if the stack pointer is not the entry's. */
	SITE_MAYBE_TAIL_CALL,
	/* A jump back to the entry: if the thread's next hit is the entry, that is no new call. */
	SITE_LOOP,
};

struct call_site {
	enum call_site_kind kind;
	uint64_t offset;
	uint64_t semaphore; /* of a marker: the file offset of its counter, or 0 */
	const char *path;   /* of a library that a tail call leads to; NULL for the timed file */
};

struct timed_code {
	enum timed_code_kind {
		TIMED_FUNCTION,
		TIMED_MARKERS,	   /* the stack pointers of the two need not agree */
		TIMED_TRACEPOINTS, /* it has no file and no sites */
	} kind;
	const char *name; /* as `report` prints it, or "query__start..query__done" */
	const char *path; /* opens the file from here, so perhaps under /proc/PID/root */
	enum arch arch;
	/* Of Go code, or NULL: "r14" or "x28". The top of the goroutine's stack, which may move,
	 * is the word 8 bytes past where that points. */
	const char *goroutine_register;
	VEC(struct call_site) sites; /* entries first; a function has one for each clone */
	const char *first_event, *second_event; /* TRACEPOINTS: "sys:event" */
};

/* All zeros is an empty one. */
struct timed_codes {
	VEC(struct timed_code) list;
	struct arena arena;
};

/* Adds each of FUNC[,FUNC...]. `reporter` may be NULL. Free the list either way. */
struct error *timed_codes_find(const char *text, const struct site_scope *scope,
			       const struct reporter *reporter, struct timed_codes *found);
void timed_codes_free(struct timed_codes *codes);
