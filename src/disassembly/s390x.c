#include <stdio.h>

#include "base/cursor.h"
#include "disassembly/instruction_set.h"

enum {
	ALWAYS = 15,
	RETURN_REGISTER = 14,
	ZERO_THE_REST = 0x80
};

static size_t size_of(struct bytes code)
{
	static const uint8_t by_first_bits[] = { 2, 4, 4, 6 };

	return by_first_bits[code.data[0] >> 6];
}

/* The first byte, and then the half byte or the last byte that some opcodes go on in. */
static unsigned opcode_of(struct bytes instruction)
{
	const uint8_t *bytes = instruction.data;

	switch (bytes[0]) {
	case 0xa7:
	case 0xc0:
	case 0xcc:
		return bytes[0] << 4 | (bytes[1] & 15);
	case 0xe3:
	case 0xeb:
	case 0xec:
		return bytes[0] << 8 | bytes[5];
	default:
		return bytes[0];
	}
}

static enum instruction_kind kind_by_mask(unsigned mask)
{
	if (!mask)
		return INSTRUCTION_OTHER;
	return mask == ALWAYS ? INSTRUCTION_JUMP : INSTRUCTION_CONDITIONAL_JUMP;
}

/* Of those that take an address from registers. Register 0 means that there is no branch. */
static enum instruction_kind indirect_kind(unsigned opcode, unsigned first, unsigned second)
{
	switch (opcode) {
	case 0x07: /* bcr */
		if (first == ALWAYS && second == RETURN_REGISTER)
			return INSTRUCTION_RETURN;
		return second ? kind_by_mask(first) : INSTRUCTION_OTHER;
	case 0x47:   /* bc */
	case 0xe347: /* bic */
		return kind_by_mask(first);
	case 0x05: /* balr */
	case 0x0d: /* basr */
		return second ? INSTRUCTION_CALL : INSTRUCTION_OTHER;
	case 0x45: /* bal */
	case 0x4d: /* bas */
		return INSTRUCTION_CALL;
	case 0x06: /* bctr */
		return second ? INSTRUCTION_CONDITIONAL_JUMP : INSTRUCTION_OTHER;
	case 0x46:		/* bct */
	case 0xe346:		/* bctg */
	case 0x86 ... 0x87:	/* bxh, bxle */
	case 0xeb44 ... 0xeb45: /* bxhg, bxleg */
	case 0xece4 ... 0xece5: /* compare and branch */
	case 0xecf6 ... 0xecf7:
	case 0xecfc ... 0xecff:
		return INSTRUCTION_CONDITIONAL_JUMP;
	default:
		return INSTRUCTION_OTHER;
	}
}

/* The two most common instructions that LLVM does not give by their shorter names. */
static void use_short_names(const uint8_t *bytes, struct decoded_instruction *decoded)
{
	char *operands = decoded->operands;

	if (bytes[0] == 0x07 && bytes[1] >> 4 == 0 && respell(decoded, "bcr", "nopr"))
		snprintf(operands, OPERANDS_ROOM, "%%r%d", bytes[1]);
	if (bytes[0] == 0xec && bytes[3] & ZERO_THE_REST &&
	    (respell(decoded, "risbg", "risbgz") || respell(decoded, "risbgn", "risbgnz")))
		snprintf(operands, OPERANDS_ROOM, "%%r%d,%%r%d,%d,%d,%d", bytes[1] >> 4,
			 bytes[1] & 15, bytes[2], bytes[3] & ~ZERO_THE_REST, bytes[4]);
}

static void interpret(struct bytes instruction, struct decoded_instruction *decoded)
{
	const uint8_t *bytes = instruction.data;
	unsigned opcode = opcode_of(instruction), first = bytes[1] >> 4;

	remove_spaces_after_commas(decoded->operands);
	use_short_names(bytes, decoded);
	decoded->relative = RELATIVE_TARGET;
	switch (opcode) {
	case 0xa74: /* brc */
	case 0xc04: /* brcl */
		decoded->kind = kind_by_mask(first);
		if (!first)
			decoded->relative = RELATIVE_ADDRESS;
		break;
	case 0xa75: /* bras */
	case 0xc05: /* brasl */
		decoded->kind = INSTRUCTION_CALL;
		break;
	case 0xa76 ... 0xa77:	/* brct, brctg */
	case 0xcc6:		/* brcth */
	case 0x84 ... 0x85:	/* brxh, brxle */
	case 0xec44 ... 0xec45: /* brxhg, brxlg */
	case 0xec64 ... 0xec65: /* compare and branch relative */
	case 0xec76 ... 0xec77:
	case 0xec7c ... 0xec7f:
		decoded->kind = INSTRUCTION_CONDITIONAL_JUMP;
		break;
	case 0xc00: /* larl */
	case 0xc4:  /* loads and stores, relative long */
	case 0xc6:  /* compares, exrl and pfdrl */
		decoded->relative = RELATIVE_ADDRESS;
		break;
	default:
		decoded->relative = RELATIVE_NONE;
		decoded->kind = indirect_kind(opcode, first, bytes[1] & 15);
		return;
	}
	/* In halfwords: 32 bits of them in the opcodes from c0 to cf, and otherwise 16. */
	decoded->distance =
		2 * (bytes[0] >> 4 == 0xc ? sign_extended(be32toh(load_u32(bytes + 2, false)), 32)
					  : sign_extended(be16toh(load_u16(bytes + 2, false)), 16));
}

const struct instruction_set s390x_instructions = {
	.comment_mark = "#",
	.size_of = size_of,
	.interpret = interpret,
};
