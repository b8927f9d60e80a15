/* A system call's arguments and result as text. */
#pragma once

#include "analysis/syscalls/syscalls.h"

enum {
	SHORT_TEXT_SIZE = 32
};

/* Text that is copied whole, which is quicker than copying just its length. */
struct short_text {
	char bytes[SHORT_TEXT_SIZE - 1];
	uint8_t length;
};

/* Cuts what does not fit. */
static inline struct short_text short_text_of(const char *text, size_t length)
{
	struct short_text made = { .length = (uint8_t)MIN(length, sizeof(made.bytes)) };

	memcpy(made.bytes, text, made.length);
	return made;
}

static inline char *put_short_text(char *to, const struct short_text *text)
{
	memcpy(to, text, sizeof(*text));
	return to + text->length;
}

struct argument_plan {
	struct short_text label; /* "fd: " */
	enum argument_kind kind;
	uint64_t mask; /* of the register's bits that count */
	const struct constant_set *constants;
	bool shows_zero;
	/* Its meaning under the call's other arguments; false if it has none. Usually NULL. */
	bool (*refine)(const struct syscall_call *call, size_t at, struct argument_plan *plan);

	/* The last constants that were shown, as the next are likely to be the same. */
	uint64_t last_value;
	struct short_text last_text;
};

/* For one type of call. */
struct call_plan {
	size_t count;
	struct argument_plan arguments[SYSCALL_ARGUMENTS];
};

void call_plan_compile(struct call_plan *plan, const struct syscall_type *type);
/* "fd: 3</etc/passwd>, buf: 0x7ffc05412808, count: 832". Most arguments are left out when zero. */
void out_arguments(struct outbuf *out, struct call_plan *plan, const struct syscall_call *call);
/* "832", "0x7f896977b000" or "-1 ENOENT (No such file or directory)" */
void out_result(struct outbuf *out, const struct syscall_call *call);
/* "ENOENT", or "errno 600" */
void out_errno(struct outbuf *out, int error);
