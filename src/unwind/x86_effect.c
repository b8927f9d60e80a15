#include <string.h>

#include "unwind/effect.h"

/* Registers go by the numbers that instructions have for them, until the effect is finished. */
enum {
	AX,
	CX,
	DX,
	BX,
	SP,
	BP,
	SI,
	DI,
	R11 = 11,
	LONGEST = 15,
	REX_B = 1,
	REX_X = 2,
	REX_R = 4,
	REX_W = 8,
};

struct x86_reader {
	uint8_t bytes[3 * LONGEST]; /* zeros past the code, so that no read needs a check */
	uint64_t start;
	unsigned at, rex;
	int32_t word;
	bool is_narrow, has_segment, has_short_address, has_f3;
	/* From the ModRM byte. `base` is NO_REGISTER unless the address is it plus a constant. */
	uint8_t operation, reg, rm, base;
	bool is_memory, is_fixed_address;
	int32_t displacement;
	struct instruction_effect effect;
};

static int32_t take_signed(struct x86_reader *in, unsigned size)
{
	uint32_t value = 0;

	for (unsigned i = 0; i < size; i++)
		value |= (uint32_t)in->bytes[in->at++] << 8 * i;
	return size ? (int32_t)(value << (32 - 8 * size)) >> (32 - 8 * size) : 0;
}

static int32_t take_constant(struct x86_reader *in, bool is_byte)
{
	return take_signed(in, is_byte ? 1 : in->is_narrow && !(in->rex & REX_W) ? 2 : 4);
}

static uint8_t extended(const struct x86_reader *in, unsigned low_bits, unsigned rex_bit)
{
	return (uint8_t)((low_bits & 7) | (in->rex & rex_bit ? 8 : 0));
}

static void take_operands(struct x86_reader *in)
{
	unsigned modrm = in->bytes[in->at++], mode = modrm >> 6, base = modrm & 7;
	bool is_indexed = false;

	in->operation = modrm >> 3 & 7;
	in->reg = extended(in, modrm >> 3, REX_R);
	in->rm = extended(in, modrm, REX_B);
	in->is_memory = mode != 3;
	if (!in->is_memory)
		return;
	if (base == SP) {
		is_indexed = extended(in, in->bytes[in->at] >> 3, REX_X) != SP;
		base = in->bytes[in->at++] & 7;
	}

	bool has_no_base = mode == 0 && base == BP;

	in->displacement = take_signed(in, mode == 2 || has_no_base ? 4 : mode);
	in->is_fixed_address = has_no_base && !is_indexed;
	if (!has_no_base && !is_indexed && !in->has_segment && !in->has_short_address)
		in->base = extended(in, base, REX_B);
	if (in->has_short_address && in->word == 4)
		in->effect.flow = FLOW_UNKNOWN;
}

static bool is_whole_word(const struct x86_reader *in)
{
	return in->word == 8 ? in->rex & REX_W : !in->is_narrow;
}

static void clobber(struct x86_reader *in, unsigned number, bool is_byte)
{
	/* With no REX, bytes 4 to 7 are the second ones of the first four registers. */
	in->effect.clobbered |= REGISTER_BIT(is_byte && !in->rex ? number & 3 : number);
}

static void clobber_rm(struct x86_reader *in, bool is_byte)
{
	if (!in->is_memory)
		clobber(in, in->rm, is_byte);
}

static void clobber_first(struct x86_reader *in, unsigned last)
{
	in->effect.clobbered |= REGISTER_BIT(last + 1) - 1;
}

static void move(struct x86_reader *in, int kind, uint8_t number, uint8_t base, int32_t offset)
{
	effect_add(&in->effect, (struct register_move){ kind, number, base, offset });
}

static void push(struct x86_reader *in, uint8_t number)
{
	move(in, MOVE_STORE, number, SP, -in->word);
	move(in, MOVE_SUM, SP, SP, -in->word);
}

static void pop(struct x86_reader *in, uint8_t number)
{
	if (number != NO_REGISTER)
		move(in, MOVE_LOAD, number, SP, 0);
	if (number != SP)
		move(in, MOVE_SUM, SP, SP, in->word);
}

static void go(struct x86_reader *in, int flow, unsigned distance_size)
{
	int64_t distance = take_signed(in, distance_size);

	in->effect.flow = flow;
	in->effect.target = in->start + in->at + (uint64_t)distance;
}

/* add, or, adc, sbb, and, sub, xor and cmp, between registers and memory or on the accumulator. */
static void read_arithmetic(struct x86_reader *in, unsigned opcode)
{
	bool is_byte = !(opcode & 1), is_compare = opcode >> 3 == 7;

	if (opcode & 4) {
		take_constant(in, is_byte);
		in->reg = AX;
	} else {
		take_operands(in);
	}
	if ((opcode == 0x31 || opcode == 0x33) && !in->is_memory && in->reg == in->rm)
		move(in, MOVE_ZERO, in->reg, NO_REGISTER, 0);
	else if (!is_compare && opcode & 6)
		clobber(in, in->reg, is_byte);
	else if (!is_compare)
		clobber_rm(in, is_byte);
}

static void read_arithmetic_with_constant(struct x86_reader *in, unsigned opcode)
{
	enum {
		ADD = 0,
		SUBTRACT = 5,
		COMPARE = 7
	};

	take_operands(in);

	int64_t constant = take_constant(in, opcode != 0x81);

	if (opcode != 0x80 && !in->is_memory && is_whole_word(in) &&
	    (in->operation == ADD || in->operation == SUBTRACT))
		move(in, MOVE_SUM, in->rm, in->rm,
		     (int32_t)(in->operation == ADD ? constant : -constant));
	else if (in->operation != COMPARE)
		clobber_rm(in, opcode == 0x80);
}

static void read_move(struct x86_reader *in, unsigned opcode)
{
	bool is_byte = !(opcode & 1), to_reg = opcode & 2;

	take_operands(in);
	if (!is_byte && is_whole_word(in) && in->is_memory)
		move(in, to_reg ? MOVE_LOAD : MOVE_STORE, in->reg, in->base, in->displacement);
	else if (!is_byte && is_whole_word(in))
		move(in, MOVE_SUM, to_reg ? in->reg : in->rm, to_reg ? in->rm : in->reg, 0);
	else if (to_reg)
		clobber(in, in->reg, is_byte);
	else
		clobber_rm(in, is_byte);
}

/* test, not, neg, and multiplying and dividing. */
static void read_group_3(struct x86_reader *in, bool is_byte)
{
	take_operands(in);
	if (in->operation < 2)
		take_constant(in, is_byte);
	else if (in->operation < 4)
		clobber_rm(in, is_byte);
	else
		clobber_first(in, DX);
}

/* inc, dec, and calls, jumps and pushes of an operand. */
static void read_group_5(struct x86_reader *in, bool is_byte)
{
	take_operands(in);
	if (in->operation < 2)
		clobber_rm(in, is_byte);
	else if (in->operation == 2)
		in->effect.flow = FLOW_CALL;
	else if (in->operation == 4 && in->is_fixed_address)
		in->effect.flow = FLOW_LEAVE;
	else if (in->operation == 6)
		push(in, in->is_memory ? NO_REGISTER : in->rm);
	else
		in->effect.flow = FLOW_UNKNOWN;
}

static bool is_among(unsigned opcode, const char *opcodes)
{
	return opcode && strchr(opcodes, (int)opcode);
}

/* The maps after 0f, 0f 38 and 0f 3a, also in their VEX and EVEX forms. Most work on vectors. */
static void read_mapped(struct x86_reader *in, unsigned map, unsigned opcode)
{
	take_operands(in);
	if (map == 3 ||
	    (map == 1 && is_among(opcode, "\x70\x71\x72\x73\xa4\xac\xba\xc2\xc4\xc5\xc6")))
		in->at++;
	if (map == 1) {
		if (opcode >> 4 == 4 || is_among(opcode, "\x2c\x2d\x50\xaf\xb6\xb7\xb8\xbc\xbd\xbe"
							 "\xbf\xc0\xc1\xc5\xd7"))
			clobber(in, in->reg, opcode == 0xc0);
		if (opcode >> 4 == 9 || (opcode == 0x7e && !in->has_f3) ||
		    (opcode == 0xba && in->operation > 4) ||
		    is_among(opcode, "\xa4\xa5\xab\xac\xad\xb0\xb1\xb3\xbb\xc0\xc1\xc7"))
			clobber_rm(in, opcode >> 4 == 9 || opcode == 0xb0 || opcode == 0xc0);
		if (is_among(opcode, "\x01\xb0\xb1\xc7"))
			clobber_first(in, DX);
	} else if (opcode >= 0xf0 && !(opcode == 0xf3 || (opcode == 0xf1 && in->is_memory))) {
		clobber(in, in->reg, false);
	} else if (map == 3 && opcode >= 0x14 && opcode <= 0x17) {
		clobber_rm(in, false);
	}
}

static void read_escaped(struct x86_reader *in)
{
	unsigned opcode = in->bytes[in->at++];

	switch (opcode) {
	case 0x05: /* syscall */
		clobber_first(in, CX);
		clobber(in, R11, false);
		break;
	case 0x0b: /* ud2 */
		in->effect.flow = FLOW_TRAP;
		break;
	case 0x31: /* rdtsc */
	case 0x33: /* rdpmc */
		clobber_first(in, DX);
		break;
	case 0xa2: /* cpuid */
		clobber_first(in, BX);
		break;
	case 0x77: /* emms */
		break;
	case 0x38:
	case 0x3a:
		read_mapped(in, opcode == 0x38 ? 2 : 3, in->bytes[in->at++]);
		break;
	case 0x80 ... 0x8f:
		go(in, FLOW_BRANCH, 4);
		break;
	case 0xc8 ... 0xcf: /* bswap */
		clobber(in, extended(in, opcode, REX_B), false);
		break;
	default:
		if (is_among(opcode, "\x04\x06\x07\x08\x09\x0e\x0f\x30\x32\x34\x35\x37\xa0\xa1\xa8"
				     "\xa9\xaa\xb9\xff"))
			in->effect.flow = FLOW_UNKNOWN;
		else
			read_mapped(in, 1, opcode);
	}
}

static void read_vector(struct x86_reader *in, unsigned prefix)
{
	const uint8_t *fields = in->bytes + in->at;
	unsigned size = prefix == 0xc5 ? 1 : prefix == 0xc4 ? 2 : 3;
	unsigned map = size == 1 ? 1 : fields[0] & (size == 2 ? 31 : 7);
	unsigned last = fields[size > 1], opcode = fields[size];

	/* In 32-bit code these bytes also start older instructions. */
	if ((in->word == 4 && fields[0] >> 6 != 3) || map < 1 || map > 3) {
		in->effect.flow = FLOW_UNKNOWN;
		return;
	}
	in->at += size + 1;
	in->has_f3 = (last & 3) == 2;
	if (in->word == 8)
		in->rex = 0x40 | (~(unsigned)fields[0] >> 5 & (size == 1 ? REX_R : 7));
	if (map == 1 && opcode == 0x77) /* vzeroupper */
		return;
	read_mapped(in, map, opcode);
	/* Mask registers have the opcodes of cmov and set. A few others write a third operand. */
	if (map == 1 && (opcode >> 4 == 4 || opcode >> 4 == 9))
		in->effect.clobbered = opcode == 0x93 ? REGISTER_BIT(in->reg) : 0;
	if (map == 2 && (opcode == 0xf3 || opcode == 0xf6))
		clobber(in, ~last >> 3 & (in->word == 8 ? 15 : 7), false);
}

/* Pushes, pops, short branches and their neighbours. */
static void read_low_opcode(struct x86_reader *in, unsigned opcode)
{
	switch (opcode) {
	case 0x40 ... 0x4f: /* inc and dec, in 32-bit code */
		return clobber(in, opcode & 7, false);
	case 0x50 ... 0x57:
		return push(in, extended(in, opcode, REX_B));
	case 0x58 ... 0x5f:
		return pop(in, extended(in, opcode, REX_B));
	case 0x63: /* movslq */
	case 0x69: /* imul */
	case 0x6b:
		take_operands(in);
		if (opcode != 0x63)
			take_constant(in, opcode == 0x6b);
		return clobber(in, in->reg, false);
	case 0x68:
	case 0x6a:
		take_constant(in, opcode == 0x6a);
		return push(in, NO_REGISTER);
	case 0xe0 ... 0xe3: /* loop */
		clobber(in, CX, false);
		return go(in, FLOW_BRANCH, 1);
	case 0x70 ... 0x7f:
		return go(in, FLOW_BRANCH, 1);
	}
}

static void read_opcode(struct x86_reader *in, unsigned opcode)
{
	bool is_byte = !(opcode & 1);

	switch (opcode) {
	case 0x0f:
		return read_escaped(in);
	case 0x62:
	case 0xc4:
	case 0xc5:
		return read_vector(in, opcode);
	case 0x40 ... 0x5f:
	case 0x63:
	case 0x68 ... 0x6b:
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return read_low_opcode(in, opcode);
	case 0x80:
	case 0x81:
	case 0x83:
		return read_arithmetic_with_constant(in, opcode);
	case 0x84 ... 0x85: /* test */
	case 0x8e:	    /* to a segment register */
		return take_operands(in);
	case 0xd8 ... 0xdf: /* x87 */
		clobber(in, AX, false);
		return take_operands(in);
	case 0x86 ... 0x87: /* xchg */
		take_operands(in);
		clobber(in, in->reg, is_byte);
		return clobber_rm(in, is_byte);
	case 0x88 ... 0x8b:
		return read_move(in, opcode);
	case 0x8d: /* lea */
		take_operands(in);
		return move(in, MOVE_SUM, in->reg, is_whole_word(in) ? in->base : NO_REGISTER,
			    in->displacement);
	case 0x8f:
		take_operands(in);
		if (in->operation)
			break;
		return pop(in, in->is_memory ? NO_REGISTER : in->rm);
	case 0x90 ... 0x97: /* xchg with the accumulator, or nop */
		if (extended(in, opcode, REX_B) != AX)
			in->effect.clobbered = 1 | REGISTER_BIT(extended(in, opcode, REX_B));
		return;
	case 0x98 ... 0x99: /* widening */
	case 0x9e ... 0x9f: /* flags */
		return clobber_first(in, DX);
	case 0x9b: /* wait */
	case 0xf5: /* single flags */
	case 0xf8 ... 0xfd:
		return;
	case 0x9c:
		return push(in, NO_REGISTER);
	case 0x9d:
		return pop(in, NO_REGISTER);
	case 0xa0 ... 0xa3: /* at a fixed address */
		in->at += (unsigned)in->word >> in->has_short_address;
		return clobber(in, AX, false);
	case 0xa4 ... 0xa7: /* strings */
	case 0xaa ... 0xaf:
		in->effect.clobbered = REGISTER_BIT(SI) | REGISTER_BIT(DI);
		return clobber_first(in, CX);
	case 0xa8 ... 0xa9: /* test */
		take_constant(in, is_byte);
		return;
	case 0xb0 ... 0xbf: /* a constant */
		take_constant(in, opcode < 0xb8);
		in->at += opcode >= 0xb8 && in->rex & REX_W ? 4 : 0;
		return clobber(in, extended(in, opcode, REX_B), opcode < 0xb8);
	case 0xc0 ... 0xc1: /* shifts */
	case 0xd0 ... 0xd3:
	case 0xc6 ... 0xc7: /* a constant */
		take_operands(in);
		if (opcode < 0xd0)
			take_constant(in, opcode != 0xc7);
		return clobber_rm(in, is_byte);
	case 0xc2 ... 0xc3:
		in->at += opcode == 0xc2 ? 2 : 0;
		in->effect.flow = FLOW_LEAVE;
		return;
	case 0xc9: /* leave */
		move(in, MOVE_SUM, SP, BP, 0);
		return pop(in, BP);
	case 0xcc: /* int3 */
	case 0xf4: /* hlt */
		in->effect.flow = FLOW_TRAP;
		return;
	case 0xcd: /* a system call */
		in->at++;
		return clobber(in, AX, false);
	case 0xe8:
		go(in, FLOW_CALL, 4);
		/* 32-bit code finds its own address by calling the next instruction. */
		if (in->word == 4 && in->effect.target == in->start + in->at) {
			in->effect.flow = FLOW_NEXT;
			push(in, NO_REGISTER);
		}
		return;
	case 0xe9:
	case 0xeb:
		return go(in, FLOW_JUMP, opcode == 0xe9 ? 4 : 1);
	case 0xf6 ... 0xf7:
		return read_group_3(in, is_byte);
	case 0xfe ... 0xff:
		return read_group_5(in, is_byte);
	default:
		if (opcode < 0x40 && (opcode & 7) < 6)
			return read_arithmetic(in, opcode);
	}
	in->effect.flow = FLOW_UNKNOWN;
}

static void take_prefixes(struct x86_reader *in)
{
	for (; in->at < LONGEST && is_among(in->bytes[in->at], "\x26\x2e\x36\x3e\x64\x65\x66\x67"
							       "\xf0\xf2\xf3");
	     in->at++) {
		uint8_t prefix = in->bytes[in->at];

		in->has_segment |= prefix == 0x64 || prefix == 0x65;
		in->is_narrow |= prefix == 0x66;
		in->has_short_address |= prefix == 0x67;
		in->has_f3 |= prefix == 0xf3;
	}
	while (in->word == 8 && in->at < LONGEST && in->bytes[in->at] >> 4 == 4)
		in->rex = in->bytes[in->at++];
}

static struct instruction_effect x86_effect(struct bytes code, uint64_t at, int32_t word)
{
	struct x86_reader in = {
		.start = at, .word = word, .base = NO_REGISTER, .effect.flow = FLOW_NEXT
	};
	size_t size = at < code.size ? MIN(code.size - at, LONGEST) : 0;

	if (size)
		memcpy(in.bytes, code.data + at, size);
	take_prefixes(&in);
	read_opcode(&in, in.bytes[in.at++]);
	in.effect.size = in.at;
	return in.at <= size ? in.effect : (struct instruction_effect){ FLOW_UNKNOWN };
}

/* DWARF numbers its registers as instructions do. */
struct instruction_effect i386_effect(struct bytes code, uint64_t at)
{
	return x86_effect(code, at, 4);
}

static uint8_t dwarf_number(unsigned number)
{
	static const uint8_t first[] = { 0, 2, 1, 3, 7, 6, 4, 5 };

	return number < ARRAY_SIZE(first) ? first[number] : (uint8_t)number;
}

struct instruction_effect x86_64_effect(struct bytes code, uint64_t at)
{
	struct instruction_effect effect = x86_effect(code, at, 8);
	uint64_t clobbered = effect.clobbered;

	for (effect.clobbered = 0; clobbered; clobbered &= clobbered - 1)
		effect.clobbered |=
			REGISTER_BIT(dwarf_number((unsigned)__builtin_ctzll(clobbered)));
	for (unsigned i = 0; i < effect.move_count; i++) {
		effect.moves[i].number = dwarf_number(effect.moves[i].number);
		effect.moves[i].base = dwarf_number(effect.moves[i].base);
	}
	return effect;
}
