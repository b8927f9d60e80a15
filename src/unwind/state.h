/* A thread's registers and stack bytes, part of the way up its stack. */
#pragma once

#include "base/cursor.h"
#include "unwind/architecture.h"

struct state {
	const struct unwind_architecture *machine;
	uint64_t registers[REGISTER_COUNT];
	uint64_t known; /* a bit for each register */
	struct bytes stack;
	uint64_t stack_start;
	bool swap;
	bool left_dump;	 /* a read has missed the copied bytes */
	uint64_t missed; /* if so, the address of the latest */
};

static inline bool state_register(const struct state *state, uint64_t number, uint64_t *value)
{
	if (number >= REGISTER_COUNT || !(state->known & REGISTER_BIT(number)))
		return false;
	*value = state->registers[number];
	return true;
}

static inline void state_set(struct state *state, unsigned number, uint64_t value)
{
	state->registers[number] = value;
	state->known |= REGISTER_BIT(number);
}

/* `value`, cut to the machine's word. */
static inline uint64_t state_word(const struct state *state, uint64_t value)
{
	return likely(state->machine->word_size == sizeof(value)) ? value : (uint32_t)value;
}

static inline bool state_read(struct state *state, uint64_t address, uint64_t *value)
{
	uint64_t at = address - state->stack_start;
	size_t size = state->machine->word_size;

	if (unlikely(at >= state->stack.size || state->stack.size - at < size)) {
		state->left_dump = true;
		state->missed = address;
		return false;
	}
	*value = likely(size == sizeof(*value)) ? load_u64(state->stack.data + at, state->swap)
						: load_u32(state->stack.data + at, state->swap);
	return true;
}
