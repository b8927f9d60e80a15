/* All that the unwinder knows of an architecture. Registers go by their DWARF numbers. */
#pragma once

#include "arch/arch.h"

enum {
	REGISTER_COUNT = 33,
	NO_REGISTER = 63, /* has a bit in a mask, which is never set */
};

#define REGISTER_BIT(number) (UINT64_C(1) << (number))

/* The instruction before a return address. */
struct call_instruction {
	enum {
		CALL_NONE,
		CALL_INDIRECT,
		CALL_DIRECT
	} kind;
	uint64_t target; /* DIRECT: as an offset in the same code */
};

/* How far a function has built its frame record: the saved frame pointer and return address. */
enum frame_state {
	FRAME_UNKNOWN, /* the function's start is not known */
	FRAME_NEVER,   /* no sign that it builds one */
	FRAME_AS_CALLED,
	FRAME_PUSHED, /* it lies at the stack pointer, but the frame pointer is the caller's */
	FRAME_LINKED,
};

/* The code that a signal handler returns to, and where the kernel left the registers. */
struct trampoline {
	struct bytes code;
	uint16_t registers_at;	/* from the stack pointer */
	struct bytes registers; /* in the order that they lie in */
};

struct instruction_effect;

struct unwind_architecture {
	uint16_t elf_machine;
	uint8_t word_size;
	uint8_t pc, sp;
	uint8_t fp;		/* NO_REGISTER if the ABI has no frame records */
	uint8_t link;		/* NO_REGISTER if a call pushes the return address */
	uint8_t cfa_bias;	/* the canonical frame address less the caller's stack pointer */
	bool record_ends_frame; /* so the caller's stack pointer follows from the frame pointer */
	uint64_t preserved;	/* the registers worth restoring in an ordinary frame */
	struct bytes sampled;	/* the register for each bit of sample_regs_user */
	struct bytes address_widths; /* in bits, widest first, where pointers may be signed */
	struct trampoline trampolines[2];
	struct bytes system_call; /* the instruction, where clone() follows its last with a trap */

	/* Readers of machine code, for where there is no unwind information. */
	struct call_instruction (*call_before)(struct bytes code, uint64_t at);
	enum frame_state (*frame_state)(struct bytes function, uint64_t at); /* or NULL */
	bool (*is_outside_frame)(struct bytes code,
				 uint64_t at); /* needed where `link` and `fp` are */
	unsigned (*idle_size)(struct bytes code, uint64_t at);		/* or NULL */
	unsigned (*words_pushed_in_plt)(struct bytes plt, uint64_t at); /* or NULL */
	/* These three are all there, or all NULL. */
	struct instruction_effect (*effect)(struct bytes code, uint64_t at);
	unsigned (*padding_size)(struct bytes code, uint64_t at);
	/* Moves `at` past the next call or taking of an address, and gives its target; or ~0. */
	uint64_t (*next_reference)(struct bytes code, uint64_t *at, uint64_t end);
};

/* These two return NULL for what cannot be unwound. */
const struct unwind_architecture *machine_for_arch(enum arch arch);
const struct unwind_architecture *machine_for_elf(unsigned elf_machine);
