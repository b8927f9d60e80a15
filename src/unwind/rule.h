/* How to get from the registers at one address to those of the caller. */
#pragma once

#include <elfutils/libdw.h>

#include "unwind/architecture.h"

/* Where a value comes from. CFA is the canonical frame address. */
struct register_source {
	enum __attribute__((packed)) {
		SAVED_AT_CFA, /* in memory, at CFA + offset */
		IS_CFA,	      /* CFA + offset itself */
		IS_REGISTER,  /* base + offset */
		SAVED_AT_EXPRESSION,
		IS_EXPRESSION, /* `length` operations, from index `offset` of the rule's */
	} kind;
	uint8_t target; /* the register that gets the value */
	uint8_t base, length;
	int32_t offset;
};

enum rule_kind {
	RULE_EXACT,
	RULE_SIGNAL,   /* exact too; but what it finds was interrupted, and made no call */
	RULE_ROOT,     /* nothing called this */
	RULE_SWITCH,   /* its caller is on another stack */
	RULE_GUESS,    /* no unwind information: any sources were read from the code */
	RULE_NO_FILE,  /* the binary is missing */
	RULE_NOT_CODE, /* nothing runs at this address */
};

struct rule {
	enum rule_kind kind;
	enum frame_state frame;
	uint64_t function;	   /* its start, unless `frame` is FRAME_UNKNOWN */
	const struct bytes *image; /* the file's bytes, or NULL */
	const Dwarf_Op *operations;
	struct register_source cfa;
	bool is_plain; /* the CFA is a register plus an offset, and all else is saved near it */
	bool may_switch_stack;	 /* EXACT: if the step fails, the caller is on another stack */
	bool is_in_call;	 /* GUESS: the sources are for a frame that waits in a call */
	int32_t lowest, highest; /* if so: the offsets that it is saved between */
	uint64_t targets;	 /* and a bit for each register that is */
	uint32_t count;
	struct register_source sources[]; /* the first is the return address's */
};

enum {
	RULE_MAX_OPERATIONS = 255
};

/* Room to build a rule in. The union is last, as a member of no fixed size must be. */
struct rule_draft {
	size_t operation_count;
	Dwarf_Op operations[RULE_MAX_OPERATIONS];
	union {
		struct rule rule;
		char room[sizeof(struct rule) + REGISTER_COUNT * sizeof(struct register_source)];
	};
};

static inline void rule_add(struct rule *rule, struct register_source source)
{
	rule->sources[rule->count++] = source;
}

void describe_signal_frame(const struct unwind_architecture *machine,
			   const struct trampoline *trampoline, struct rule *rule);
