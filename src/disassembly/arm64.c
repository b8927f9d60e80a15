#include "base/cursor.h"
#include "disassembly/instruction_set.h"

enum {
	WORD = 4
};

static size_t size_of(struct bytes code)
{
	return WORD;
}

/* Those with a distance in words, which lies in `bits` bits from `shift` up. */
static const struct relative_form {
	uint32_t mask, value;
	uint8_t shift, bits;
	enum instruction_kind kind;
} relative_forms[] = {
	{ 0xfc000000, 0x14000000, 0, 26, INSTRUCTION_JUMP },		 /* b */
	{ 0xfc000000, 0x94000000, 0, 26, INSTRUCTION_CALL },		 /* bl */
	{ 0xff000000, 0x54000000, 5, 19, INSTRUCTION_CONDITIONAL_JUMP }, /* b.cond */
	{ 0x7e000000, 0x34000000, 5, 19, INSTRUCTION_CONDITIONAL_JUMP }, /* cbz, cbnz */
	{ 0x7e000000, 0x36000000, 5, 14, INSTRUCTION_CONDITIONAL_JUMP }, /* tbz, tbnz */
	{ 0x3b000000, 0x18000000, 5, 19, INSTRUCTION_OTHER },		 /* ldr of a literal */
};

/* br, blr, ret and eret, with or without pointer authentication. */
static enum instruction_kind kind_of_register_branch(uint32_t word)
{
	switch (word >> 21 & 7) {
	case 0:
		return INSTRUCTION_JUMP;
	case 1:
		return INSTRUCTION_CALL;
	default:
		return INSTRUCTION_RETURN;
	}
}

static void interpret(struct bytes instruction, struct decoded_instruction *decoded)
{
	uint32_t word = le32toh(load_u32(instruction.data, false));

	respell(decoded, "b.hs", "b.cs");
	respell(decoded, "b.lo", "b.cc");
	if ((word & 0xfe000000) == 0xd6000000)
		decoded->kind = kind_of_register_branch(word);
	if ((word & 0x1f000000) == 0x10000000) { /* adr, adrp */
		bool is_page = word >> 31;

		decoded->relative = is_page ? RELATIVE_PAGE : RELATIVE_ADDRESS;
		decoded->distance = sign_extended((word >> 5) << 2 | (word >> 29 & 3), 21) *
				    (is_page ? 4096 : 1);
	}
	for (size_t i = 0; i < ARRAY_SIZE(relative_forms); i++) {
		const struct relative_form *form = &relative_forms[i];

		if ((word & form->mask) != form->value)
			continue;
		decoded->kind = form->kind;
		decoded->relative =
			form->kind == INSTRUCTION_OTHER ? RELATIVE_ADDRESS : RELATIVE_TARGET;
		decoded->distance = sign_extended(word >> form->shift, form->bits) * WORD;
	}
}

const struct instruction_set arm64_instructions = {
	.comment_mark = "//",
	.size_of = size_of,
	.interpret = interpret,
};
