#include <endian.h>

#include "base/cursor.h"
#include "unwind/effect.h"

enum {
	SIZE = 4,
	SP = 31, /* in other places of an instruction, this number is a register of zeros */
};

static uint32_t field(uint32_t word, unsigned lowest, unsigned bits)
{
	return word >> lowest & ((1U << bits) - 1);
}

static int32_t signed_field(uint32_t word, unsigned lowest, unsigned bits)
{
	return (int32_t)(word << (32 - lowest - bits)) >> (32 - bits);
}

static void clobber(struct instruction_effect *effect, uint32_t number)
{
	if (number != SP)
		effect->clobbered |= REGISTER_BIT(number);
}

static void add_sum(struct instruction_effect *effect, uint32_t to, uint32_t from, int32_t offset)
{
	effect_add(effect, (struct register_move){ MOVE_SUM, (uint8_t)to, (uint8_t)from, offset });
}

static void read_branch(uint32_t word, uint64_t at, struct instruction_effect *effect)
{
	int64_t distance = 0;

	if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
		effect->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
		distance = signed_field(word, 0, 26);
	} else if ((word & 0x7e000000) == 0x36000000) { /* tbz */
		effect->flow = FLOW_BRANCH;
		distance = signed_field(word, 5, 14);
	} else if ((word & 0x7e000000) == 0x34000000 || word >> 24 == 0x54) { /* cbz, b.cond */
		effect->flow = FLOW_BRANCH;
		distance = signed_field(word, 5, 19);
	} else if ((word & 0xfefff000) == 0xd63f0000) { /* blr */
		effect->flow = FLOW_CALL;
	} else if (word == 0xd65f03c0 || (word & 0xfffffbff) == 0xd65f0bff || word == 0xd61f0220) {
		effect->flow = FLOW_LEAVE;		/* ret, retaa, or the PLT's br x17 */
	} else if ((word & 0xffe0001f) == 0xd4200000) { /* brk */
		effect->flow = FLOW_TRAP;
	} else if ((word & 0xffe0001f) == 0xd4000001) { /* svc */
		clobber(effect, 0);
	} else if ((word & 0xffe00000) == 0xd5200000) { /* mrs */
		clobber(effect, field(word, 0, 5));
	} else if (word >> 24 != 0xd5) {
		effect->flow = FLOW_UNKNOWN;
	}
	effect->target = at + (uint64_t)(distance * SIZE);
}

static void add_transfer(struct instruction_effect *effect, bool is_load, uint32_t number,
			 uint32_t base, int32_t offset)
{
	/* A load into the base would change the address of a pair's other half. */
	if (is_load && (number == SP || number == base))
		clobber(effect, number);
	else
		effect_add(effect,
			   (struct register_move){ is_load ? MOVE_LOAD : MOVE_STORE,
						   number == SP ? NO_REGISTER : (uint8_t)number,
						   (uint8_t)base, offset });
}

static void read_memory_access(uint32_t word, struct instruction_effect *effect)
{
	uint32_t first = field(word, 0, 5), base = field(word, 5, 5), second = field(word, 10, 5);
	bool is_vector = field(word, 26, 1), is_load = field(word, 22, 1);
	bool is_pair = field(word, 27, 3) == 5, is_word = false, writes_back = false;
	bool is_after = false;
	int32_t offset = 0;

	if (is_pair) {
		offset = signed_field(word, 15, 7) * (4 << (is_vector ? word >> 30 : word >> 31));
		writes_back = field(word, 23, 1);
		is_after = field(word, 23, 2) == 1;
		is_word = word >> 30 == 2;
	} else if ((word & 0x3b200000) == 0x38000000) {
		offset = signed_field(word, 12, 9);
		writes_back = field(word, 10, 1);
		is_after = field(word, 10, 2) == 1;
		is_word = word >> 30 == 3 && !field(word, 23, 1);
	} else if ((word & 0x3b000000) == 0x39000000) {
		offset = (int32_t)field(word, 10, 12) * 8;
		is_word = word >> 30 == 3 && !field(word, 23, 1);
	} else if ((word & 0xbe800000) == 0x0c800000) { /* vectors, with the base moved on */
		effect->clobbered |= REGISTER_BIT(base);
	} else {
		is_load |= (word & 0x3b200c00) != 0x38200800; /* literals and atomics */
	}
	if (!is_vector && is_word) {
		add_transfer(effect, is_load, first, base, is_after ? 0 : offset);
		if (is_pair)
			add_transfer(effect, is_load, second, base, (is_after ? 0 : offset) + 8);
	} else if (!is_vector && (is_load || (!is_pair && field(word, 23, 1)))) {
		clobber(effect, first);
		clobber(effect, is_pair ? second : SP);
	}
	if (writes_back)
		add_sum(effect, base, base, offset);
}

static void read_computation(uint32_t word, struct instruction_effect *effect)
{
	uint32_t to = field(word, 0, 5);

	if ((word & 0xbf800000) == 0x91000000) { /* add or sub of a constant */
		int32_t constant = (int32_t)field(word, 10, 12) << 12 * field(word, 22, 1);

		add_sum(effect, to, field(word, 5, 5), field(word, 30, 1) ? -constant : constant);
	} else if (to != SP && ((word & ~31U) == 0xd2800000 || (word & ~31U) == 0xaa1f03e0)) {
		effect_add(effect, (struct register_move){ MOVE_ZERO, (uint8_t)to });
	} else if (to != SP && (word & 0xffe0ffe0) == 0xaa0003e0) { /* mov */
		add_sum(effect, to, field(word, 16, 5), 0);
	} else if ((word & 0x3fe00000) == 0x0b200000 || (word & 0x7f800000) == 0x12000000 ||
		   (word & 0xffa0f800) == 0x04205000) {
		effect->clobbered |= REGISTER_BIT(to); /* add, sub, and, addvl: these can set sp */
	} else if (field(word, 26, 3) == 4 || field(word, 25, 3) == 5) {
		clobber(effect, (word & 0x1fe00000) == 0x1a400000 ? SP : to); /* but not ccmp */
	}
}

struct instruction_effect arm64_effect(struct bytes code, uint64_t at)
{
	struct instruction_effect effect = { FLOW_NEXT, SIZE };

	if (at % SIZE || at >= code.size || code.size - at < SIZE)
		return (struct instruction_effect){ FLOW_UNKNOWN };

	uint32_t word = le32toh(load_u32(code.data + at, false));

	if (!(word >> 16)) /* udf */
		effect.flow = FLOW_TRAP;
	else if (field(word, 26, 3) == 5)
		read_branch(word, at, &effect);
	else if ((word & 0x0a000000) == 0x08000000)
		read_memory_access(word, &effect);
	else
		read_computation(word, &effect);
	return effect;
}
