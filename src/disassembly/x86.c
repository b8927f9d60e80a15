#include <stdlib.h>

#include "base/text.h"
#include "disassembly/instruction_set.h"

enum {
	ESCAPE = 0x0f,
	NO_TRACK = 0x3e
};

/* `list` has a space before and after each word. */
static bool is_listed(const char *list, const char *word, size_t length)
{
	for (const char *at = list; length && (at = strchr(at + 1, word[0]));)
		if (at[-1] == ' ' && !strncmp(at, word, length) && at[length] == ' ')
			return true;
	return false;
}

static bool is_prefix(const char *word, size_t length)
{
	return word[0] == '{' ||
	       is_listed(" lock rep repne notrack xacquire xrelease data16 data32 "
			 "addr16 addr32 rex64 cs ds es fs gs ss ",
			 word, length);
}

/* 0x40 to 0x4f count too. In 32-bit code those are whole instructions, and nothing follows. */
static size_t prefixes_size(struct bytes code)
{
	static const uint8_t legacy[] = { 0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
					  0x66, 0x67, 0xf0, 0xf2, 0xf3 };
	size_t size = 0;

	while (size < code.size &&
	       (code.data[size] >> 4 == 4 || memchr(legacy, code.data[size], sizeof(legacy))))
		size++;
	return size;
}

/* The ModRM byte, with the SIB byte and the displacement that it calls for. */
static size_t operand_bytes_size(const uint8_t *modrm)
{
	unsigned mode = modrm[0] >> 6, base = modrm[0] & 7;
	bool has_sib = mode != 3 && base == 4;

	if (has_sib)
		base = modrm[1] & 7;
	return 1 + has_sib + (mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0);
}

/* In the opcode maps that new instructions are added to; -1 where its size follows no rule. */
static int immediate_size(unsigned map, uint8_t opcode)
{
	switch (map) {
	case 1:
		return (opcode >= 0x70 && opcode <= 0x73) || opcode == 0xc2 ||
		       (opcode >= 0xc4 && opcode <= 0xc6);
	case 2:
	case 5:
	case 6:
		return 0;
	case 3:
		return 1;
	default:
		return -1;
	}
}

/* Every instruction of these forms has a ModRM byte, so its size does not depend on its meaning. */
static size_t size_of(struct bytes code)
{
	uint8_t bytes[2 * LONGEST_INSTRUCTION] = { 0 };
	struct bytes start = { bytes, MIN(code.size, LONGEST_INSTRUCTION) };

	memcpy(bytes, code.data, start.size);

	const uint8_t *first = bytes + prefixes_size(start), *opcode;
	unsigned map;

	if (first[0] == 0xc5) { /* VEX in two bytes */
		map = 1;
		opcode = first + 2;
	} else if (first[0] == 0xc4) { /* VEX in three */
		map = first[1] & 31;
		opcode = first + 3;
	} else if (first[0] == 0x62) { /* EVEX */
		map = first[1] & 7;
		opcode = first + 4;
	} else if (first[0] == ESCAPE && (first[1] == 0x38 || first[1] == 0x3a)) {
		map = first[1] == 0x38 ? 2 : 3;
		opcode = first + 2;
	} else if (first[0] == ESCAPE &&
		   (first[1] <= 0x01 || first[1] == 0x0d || first[1] == 0xae || first[1] == 0xc7 ||
		    first[1] >> 3 == 0x18 >> 3)) {
		map = 1; /* the groups of system instructions and hints */
		opcode = first + 1;
	} else {
		return 0;
	}

	int immediate = immediate_size(map, *opcode);
	size_t size =
		(size_t)(opcode + 1 - bytes) + operand_bytes_size(opcode + 1) + (size_t)immediate;

	return immediate < 0 || size > LONGEST_INSTRUCTION ? 0 : size;
}

/* In 32-bit code those forms share their first bytes with older instructions. */
static size_t size_of_32_bit(struct bytes code)
{
	return 0;
}

/* The distance is all that follows the opcode. */
static void set_direct(struct bytes instruction, size_t at, enum instruction_kind kind,
		       struct decoded_instruction *decoded)
{
	uint64_t value = 0;

	if (at >= instruction.size || instruction.size - at > sizeof(uint32_t))
		return;
	for (size_t i = instruction.size; i > at; i--)
		value = value << 8 | instruction.data[i - 1];
	decoded->kind = kind;
	decoded->relative = RELATIVE_TARGET;
	decoded->distance = (int64_t)instruction.size +
			    sign_extended(value, 8 * (unsigned)(instruction.size - at));
}

static void find_branch(struct bytes instruction, struct decoded_instruction *decoded)
{
	size_t at = prefixes_size(instruction);
	uint8_t opcode = at < instruction.size ? instruction.data[at] : 0;
	uint8_t next = at + 1 < instruction.size ? instruction.data[at + 1] : 0;
	unsigned extension = next >> 3 & 7;

	if (opcode == 0xe8)
		set_direct(instruction, at + 1, INSTRUCTION_CALL, decoded);
	else if (opcode == 0xe9 || opcode == 0xeb)
		set_direct(instruction, at + 1, INSTRUCTION_JUMP, decoded);
	else if (opcode >> 4 == 7 || (opcode >= 0xe0 && opcode <= 0xe3)) /* jcc, loop, jrcxz */
		set_direct(instruction, at + 1, INSTRUCTION_CONDITIONAL_JUMP, decoded);
	else if ((opcode == ESCAPE && next >> 4 == 8) ||
		 (opcode == 0xc7 && next == 0xf8)) /* xbegin */
		set_direct(instruction, at + 2, INSTRUCTION_CONDITIONAL_JUMP, decoded);
	else if (opcode == 0xff && (extension == 2 || extension == 3))
		decoded->kind = INSTRUCTION_CALL;
	else if (opcode == 0xff && (extension == 4 || extension == 5))
		decoded->kind = INSTRUCTION_JUMP;
	else if ((opcode & 0xf6) == 0xc2 || opcode == 0xcf) /* ret, lret, iret */
		decoded->kind = INSTRUCTION_RETURN;
}

/* "-0x10(%rip)", or "[rip-0x10]". */
static void find_reference(struct decoded_instruction *decoded)
{
	const char *text = decoded->operands, *number = strstr(text, "rip");

	if (!number || number == text)
		return;
	if (number[-1] == '[')
		number += strlen("rip");
	else
		for (number -= strlen("(%"); number > text && !strchr(",:*", number[-1]);)
			number--;
	decoded->relative = RELATIVE_MEMORY;
	decoded->distance = (int64_t)decoded->size + strtoll(number, NULL, 0);
}

/* Whether an operand is a general register that gives the size, as a count of shifts does not. */
static bool has_sized_register(const char *operands, bool is_shift)
{
	bool has_general = false;
	int depth = 0;

	if (is_shift && starts_with(operands, "%cl,"))
		operands += strlen("%cl,");
	for (const char *at = operands; *at; at++) {
		depth += (*at == '(') - (*at == ')');
		if (*at != '%' || depth)
			continue;
		if (starts_with(at, "%xmm") || starts_with(at, "%mm"))
			return false;
		has_general |= at[1] && at[2] && at[3] != ':';
	}
	return has_general;
}

/* LLVM gives every AT&T mnemonic a size; objdump only those whose operands do not tell it. */
static void drop_size_suffix(struct decoded_instruction *decoded, char word_suffix)
{
	static const char of_word_size[] = " call jmp ret push pop pushf popf ";
	static const char shifts[] = " shl shr sar rol ror rcl rcr ";
	static const char sized[] =
		" mov lea add sub cmp test xor and or adc sbb inc dec neg not mul imul div idiv "
		"xchg "
		"xadd cmpxchg movabs movbe movnti bt bts btr btc bsf bsr bswap tzcnt lzcnt popcnt "
		"shld shrd shlx shrx sarx rorx mulx adcx adox andn bextr blsi blsmsk blsr bzhi "
		"pdep "
		"pext stos lods scas in out rdrand rdseed rdfsbase rdgsbase wrfsbase wrgsbase lsl "
		"lar str sldt smsw nop push pop ";
	char *space = strrchr(decoded->mnemonic, ' '),
	     *word = space ? space + 1 : decoded->mnemonic;
	size_t stem = strlen(word) - 1;

	if (!strchr("bwlq", word[stem]))
		return;

	bool is_shift = is_listed(shifts, word, stem);
	/* In Intel's syntax, the last letter of cmovl or cmovb is its condition. */
	bool is_conditional_move = starts_with(word, "cmov") && strchr(decoded->operands, '%');

	if (is_conditional_move ||
	    (word[stem] == word_suffix && is_listed(of_word_size, word, stem)) ||
	    ((is_shift || is_listed(sized, word, stem)) &&
	     has_sized_register(decoded->operands, is_shift)))
		word[stem] = '\0';
}

/* Intel's "[rax + 8]" becomes "[rax+8]". */
static void tighten_operands(char *text)
{
	char *to = text;

	remove_spaces_after_commas(text);
	for (const char *from = text; *from; from++) {
		if (from[0] == ' ' && (from[1] == '+' || from[1] == '-') && from[2] == ' ') {
			*to++ = from[1];
			from += 2;
		} else {
			*to++ = *from;
		}
	}
	*to = '\0';
}

static void interpret(struct bytes instruction, struct decoded_instruction *decoded,
		      char word_suffix)
{
	tighten_operands(decoded->operands);
	drop_size_suffix(decoded, word_suffix);
	respell(decoded, "fcompi", "fcomip");
	respell(decoded, "fucompi", "fucomip");
	respell(decoded, "wait", "fwait");
	find_branch(instruction, decoded);
	/* LLVM shows this prefix only where the target is in memory. */
	if (instruction.data[0] == NO_TRACK && decoded->relative != RELATIVE_TARGET) {
		respell(decoded, "jmp", "notrack jmp");
		respell(decoded, "call", "notrack call");
	}
	find_reference(decoded);
}

static void interpret_64_bit(struct bytes instruction, struct decoded_instruction *decoded)
{
	interpret(instruction, decoded, 'q');
}

static void interpret_32_bit(struct bytes instruction, struct decoded_instruction *decoded)
{
	interpret(instruction, decoded, 'l');
}

const struct instruction_set x86_64_instructions = {
	true, "#", size_of, interpret_64_bit, is_prefix,
};

const struct instruction_set i386_instructions = {
	true, "#", size_of_32_bit, interpret_32_bit, is_prefix,
};
