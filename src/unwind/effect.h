/*
 * What one instruction does to general registers, to words in memory and to the flow of control.
 * Only copies, additions of constants, loads and stores of whole words are told; any other result
 * is `clobbered`. The moves happen in order, and before that. Any bytes give some effect.
 */
#pragma once

#include "unwind/architecture.h"

struct register_move {
	enum {
		MOVE_SUM,   /* number = base + offset */
		MOVE_LOAD,  /* number = the word at base + offset */
		MOVE_STORE, /* the reverse; NO_REGISTER stores what is not known */
		MOVE_ZERO,
	} kind;
	uint8_t number, base;
	int32_t offset;
};

struct instruction_effect {
	enum {
		FLOW_UNKNOWN, /* a computed jump, or no instruction that is known */
		FLOW_NEXT,
		FLOW_CALL,
		FLOW_BRANCH, /* to the target, or on */
		FLOW_JUMP,
		FLOW_LEAVE, /* a return, or a tail call to another file */
		FLOW_TRAP,
	} flow;
	unsigned size, move_count;
	uint64_t target; /* as an offset in the same code */
	uint64_t clobbered;
	struct register_move moves[3];
};

static inline void effect_add(struct instruction_effect *effect, struct register_move move)
{
	effect->moves[effect->move_count++] = move;
}

struct instruction_effect x86_64_effect(struct bytes code, uint64_t at);
struct instruction_effect i386_effect(struct bytes code, uint64_t at);
struct instruction_effect arm64_effect(struct bytes code, uint64_t at);
