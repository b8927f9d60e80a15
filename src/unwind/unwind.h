/* User stacks from a sample's registers and stack bytes. */
#pragma once

#include "base/cursor.h"
#include "symbols/binary.h"

/* Why a stack ends where it does. Recordings hold the numbers up to STACK_CUT_SWITCH. */
enum stack_end {
	STACK_WHOLE,	     /* at the root; or a call chain that is short of the kernel's limit */
	STACK_CUT_DUMP,	     /* the copied stack bytes ran out */
	STACK_CUT_NO_RULE,   /* in code with no unwind information or usable frame pointer */
	STACK_CUT_NO_BINARY, /* in a file that is missing, or at an address that is not mapped */
	STACK_CUT_REGISTER,  /* at a frame that needs a register, which a snapshot lacks */
	STACK_CUT_DEPTH,     /* at the depth that was asked for */
	STACK_CUT_NO_MEMORY, /* no byte could be copied, as in an exec or an exit; it has no cure */
	STACK_CUT_SWITCH,    /* it goes on in memory that no size of copy holds, as another stack */
	STACK_CUT_CHAIN,     /* at the most frames that the kernel puts in a call chain */
	STACK_END_COUNT,
};

enum {
	LARGEST_DUMP = 65528 /* a record's size is 16 bits */
};

struct unwind_input {
	enum arch arch; /* the kernel's */
	bool is_32_bit;
	uint64_t register_mask;
	struct words registers; /* one for each bit of the mask, lowest first */
	struct bytes stack;	/* from the stack pointer up, in the registers' byte order */
	struct words chain;	/* the kernel's walk of the user's frame pointers, if it made one */
	bool dump_is_full;	/* the kernel copied all that it was asked to */
	/* The binary mapped at `ip`, with the address in it as binary_symbol() takes it, or NULL.
	 */
	struct binary *(*find_code)(void *self, uint64_t ip, uint64_t *address);
	/* Where the mapping that holds `address` ends, or 0. May be NULL; `dump_wanted` needs it.
	 */
	uint64_t (*mapping_end)(void *self, uint64_t address);
	void *self;
	uint64_t time; /* of the sample, which decides what JIT code lay where */
	/* Or NULL. Gets each frame's frame pointer, less the address of `stack`, known or not. */
	uint64_t *frame_pointers;
};

struct unwind_result {
	size_t depth;
	enum stack_end end;
	uint64_t dump_wanted; /* STACK_CUT_DUMP: the bytes that would have reached the root, or 0 */
};

/* The unwind rules of every binary, shared by all threads. */
struct unwind_rules *unwind_rules_new(void);
void unwind_rules_free(struct unwind_rules *rules);

/* One thread's lock-free view of them. */
struct unwinder *unwinder_new(struct unwind_rules *rules);
void unwinder_free(struct unwinder *unwinder);

/* Fills `ips`, leaf first. A return address is given less one, so that it lies in the call. */
struct unwind_result unwind_stack(struct unwinder *unwinder, const struct unwind_input *input,
				  uint64_t *ips, size_t most);
/*
 * For a frame-pointer chain whose user part starts at `ip`: the return address that is still in
 * the link register because the leaf has not saved it, or 0. `input` holds no stack bytes.
 */
uint64_t unwind_leaf_caller(struct unwinder *unwinder, const struct unwind_input *input,
			    uint64_t ip);
