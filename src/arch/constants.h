/* The names of the flags and constants that system calls take, signals among them. */
#pragma once

#include "arch/arch.h"
#include "base/outbuf.h"

/* It applies to a word whose bits under `mask` equal `value`. */
struct constant {
	uint64_t mask, value;
	const char *name;
};

struct constant_set {
	const struct constant *rows;
	uint32_t count;
	bool is_decimal; /* how a value with no name is shown */
	bool names_zero;
};

enum constants {
	CONSTANTS_NONE,
#include "arch/generated/constant_sets.inc"
	CONSTANTS_COUNT,
};

/* Never NULL: an unknown architecture's sets are empty. */
const struct constant_set *arch_constants(enum arch arch, enum constants which);
/* Such as "WRONLY|CREAT|0x4000000": each name that applies, then any bits that are left. */
void out_constants(struct outbuf *out, const struct constant_set *set, uint64_t value);
