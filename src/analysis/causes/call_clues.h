/* What a system call's name, arguments and result say of a sleep in it. */
#pragma once

#include "analysis/causes/clues.h"
#include "analysis/syscalls/syscalls.h"

/* What is the same for every call of one name. */
struct call_rule {
	enum clue clue;
	enum call_shape {
		SHAPE_PLAIN,
		SHAPE_FUTEX,
		SHAPE_LIMIT_IN_MILLISECONDS, /* negative for none */
		SHAPE_LIMIT_BY_POINTER,	     /* NULL for none */
		SHAPE_WAIT,		     /* returns the child's pid */
		SHAPE_WAITID,
		SHAPE_TRANSFER, /* waits for whatever its descriptor is */
	} shape;
	uint8_t limit_at; /* the argument that holds the time limit */
	bool receives;	  /* data or a connection */
	bool is_known;
};

struct call_rule call_rule_of(const char *name);

/* These take the arguments of a call of SHAPE_FUTEX. */
uint32_t futex_operation(const uint64_t *arguments);
bool futex_waits(const uint64_t *arguments);
/* Whether it takes a mutex that does. */
bool futex_inherits_priority(const uint64_t *arguments);
bool futex_is_private(const uint64_t *arguments);
/* The tid that it waits to see cleared, if it is made as glibc's join makes it; else 0. */
int32_t futex_joined_tid(const uint64_t *arguments);
/* `named` is what the user's stack names, and `is_in_glibc` whether glibc made the call. */
enum futex_kind futex_kind_of(const uint64_t *arguments, enum futex_kind named, bool is_in_glibc);

bool call_was_interrupted(const struct syscall_call *call);
bool call_has_time_limit(const struct call_rule *rule, const struct syscall_call *call);
enum wait_ending call_ending(const struct call_rule *rule, const struct syscall_call *call);
/* The child that it reported or asked for; or 0. */
int32_t call_awaited_child(const struct call_rule *rule, const struct syscall_call *call);
