#include "unwind/instructions.h"

#include <endian.h>

#include "base/cursor.h"

/* These give 0 outside the code, which starts none of the instructions looked for. */
static uint8_t byte_at(struct bytes code, uint64_t at)
{
	return at < code.size ? code.data[at] : 0;
}

static uint32_t little_word_at(struct bytes code, uint64_t at)
{
	return at < code.size && code.size - at >= 4 ? le32toh(load_u32(code.data + at, false)) : 0;
}

static struct call_instruction direct_call(uint64_t from, int64_t distance)
{
	return (struct call_instruction){ CALL_DIRECT, from + (uint64_t)distance };
}

enum {
	X86_LEA = 0x8d,
	X86_CALL = 0xe8,
	X86_CALL_SIZE = 5,
	X86_GROUP_5 = 0xff, /* the next byte selects the operation */
	X86_GROUP_5_CALL = 2,
	X86_GROUP_5_PUSH = 6,
	X86_LONGEST_INDIRECT_CALL = 7,
	X86_PUSH_BP = 0x55,
	X86_PUSH_CONSTANT = 0x68,
	X86_PUSH_CONSTANT_SIZE = 5,
	X86_RET = 0xc3,
	X86_ENDBR_SIZE = 4,
	X86_JUMP_SIZE = 6, /* through memory, as is a push from there */
	X86_PLT_ENTRY_SIZE = 16,
	X86_LINK_WITHIN = 32, /* compilers put other work between the push and the move */
};

static bool x86_is_group_5(struct bytes code, uint64_t at, unsigned operation)
{
	return byte_at(code, at) == X86_GROUP_5 && (byte_at(code, at + 1) >> 3 & 7) == operation;
}

/* Of an instruction that is one opcode byte and a ModR/M operand. */
static unsigned x86_operand_instruction_size(struct bytes code, uint64_t at)
{
	unsigned mode = byte_at(code, at + 1) >> 6, base = byte_at(code, at + 1) & 7;
	bool is_indexed = mode != 3 && base == 4;

	if (is_indexed)
		base = byte_at(code, at + 2) & 7;
	if (mode == 2 || (mode == 0 && base == 5))
		return 2 + is_indexed + 4;
	return 2 + is_indexed + (mode == 1);
}

struct call_instruction x86_call_before(struct bytes code, uint64_t at)
{
	if (byte_at(code, at - X86_CALL_SIZE) == X86_CALL) {
		struct call_instruction call =
			direct_call(at, (int32_t)little_word_at(code, at - 4));

		if (call.target < code.size)
			return call;
	}
	for (unsigned size = 2; size <= X86_LONGEST_INDIRECT_CALL; size++)
		if (x86_is_group_5(code, at - size, X86_GROUP_5_CALL) &&
		    x86_operand_instruction_size(code, at - size) == size)
			return (struct call_instruction){ CALL_INDIRECT };
	return (struct call_instruction){ CALL_NONE };
}

static unsigned x86_endbr_size(struct bytes code, uint64_t at)
{
	const uint32_t endbr32 = 0xfb1e0ff3, endbr64 = 0xfa1e0ff3;
	uint32_t word = little_word_at(code, at);

	return word == endbr32 || word == endbr64 ? X86_ENDBR_SIZE : 0;
}

/* Either encoding of `mov %esp, %ebp`, which a prefix widens. */
static bool x86_links_frame(struct bytes code, uint64_t at)
{
	unsigned pair = byte_at(code, at) << 8 | byte_at(code, at + 1);

	return pair == 0x89e5 || pair == 0x8bec;
}

enum frame_state x86_frame_state(struct bytes function, uint64_t at)
{
	uint64_t push = x86_endbr_size(function, 0);

	if (at <= push || byte_at(function, at) == X86_RET)
		return FRAME_AS_CALLED;
	if (byte_at(function, push) == X86_PUSH_BP)
		for (uint64_t link = push + 1; link < push + X86_LINK_WITHIN; link++)
			if (x86_links_frame(function, link))
				return at <= link ? FRAME_PUSHED : FRAME_LINKED;
	return FRAME_NEVER;
}

/* A lazy entry pushes its number and jumps to the first, which pushes one more word. */
unsigned x86_words_pushed_in_plt(struct bytes plt, uint64_t at)
{
	uint64_t entry = at - at % X86_PLT_ENTRY_SIZE;
	uint64_t push = entry + (x86_endbr_size(plt, entry) ?: X86_JUMP_SIZE);

	if (!x86_is_group_5(plt, 0, X86_GROUP_5_PUSH))
		return 0;
	if (!entry)
		return at < X86_JUMP_SIZE ? 1 : 2;
	return byte_at(plt, push) == X86_PUSH_CONSTANT && at >= push + X86_PUSH_CONSTANT_SIZE;
}

/* A nop, of any length. */
unsigned x86_padding_size(struct bytes code, uint64_t at)
{
	unsigned size = 0;

	while (size < X86_LONGEST_INDIRECT_CALL &&
	       (byte_at(code, at + size) == 0x66 || byte_at(code, at + size) == 0x2e))
		size++;
	if (byte_at(code, at + size) == 0x90)
		return size + 1;
	if (byte_at(code, at + size) == 0x0f && byte_at(code, at + size + 1) == 0x1f)
		return size + 1 + x86_operand_instruction_size(code, at + size + 1);
	return 0;
}

/* Every byte is tried as an instruction's first. A chance match seldom points into the file. */
uint64_t x86_next_reference(struct bytes code, uint64_t *at, uint64_t end)
{
	for (uint64_t next = *at; next < end; next++) {
		bool is_lea = code.data[next] == X86_LEA && (byte_at(code, next + 1) & 0xc7) == 5;

		if (is_lea || code.data[next] == X86_CALL) {
			*at = next + 1 + is_lea;
			return *at + 4 + (uint64_t)(int32_t)little_word_at(code, *at);
		}
	}
	*at = end;
	return UINT64_MAX;
}

enum {
	ARM64_SIZE = 4,
	ARM64_PLT_HEADER_SIZE = 32,
	ARM64_LINK_WITHIN = 16 * ARM64_SIZE,
};

struct arm64_pattern {
	uint32_t mask, bits;
};

static const struct arm64_pattern arm64_branch = { 0x1c000000, 0x14000000 }; /* of any kind */
static const struct arm64_pattern arm64_bl = { 0xfc000000, 0x94000000 };
static const struct arm64_pattern arm64_blr = { 0xfefff000, 0xd63f0000 };  /* or authenticated */
static const struct arm64_pattern arm64_ret = { 0xfffff000, 0xd65f0000 };  /* likewise */
static const struct arm64_pattern arm64_hint = { 0xfffff01f, 0xd503201f }; /* bti, paciasp */
static const struct arm64_pattern arm64_nop = { 0xffffffff, 0xd503201f };
static const struct arm64_pattern arm64_bti = { 0xffffff3f, 0xd503241f };
static const struct arm64_pattern arm64_raise_sp = { 0xff8003ff, 0x910003ff };	 /* sp += n */
static const struct arm64_pattern arm64_link_frame = { 0xffc003ff, 0x910003fd }; /* x29 = sp + n */
static const struct arm64_pattern arm64_plt_push = { 0xffffffff, 0xa9bf7bf0 };	 /* x16 and x30 */

static bool arm64_is(struct bytes code, uint64_t at, struct arm64_pattern pattern)
{
	return (little_word_at(code, at) & pattern.mask) == pattern.bits;
}

struct call_instruction arm64_call_before(struct bytes code, uint64_t at)
{
	uint64_t call = at - ARM64_SIZE;

	if (at % ARM64_SIZE)
		return (struct call_instruction){ CALL_NONE };
	if (arm64_is(code, call, arm64_bl))
		return direct_call(call, (int32_t)(little_word_at(code, call) << 6) >> 4);
	return (struct call_instruction){ arm64_is(code, call, arm64_blr) ? CALL_INDIRECT
									  : CALL_NONE };
}

enum frame_state arm64_frame_state(struct bytes function, uint64_t at)
{
	uint64_t first = arm64_is(function, 0, arm64_hint) ? ARM64_SIZE : 0;

	if (at <= first || (at % ARM64_SIZE == 0 && arm64_is(function, at, arm64_ret)))
		return FRAME_AS_CALLED;
	for (uint64_t link = first; link < ARM64_LINK_WITHIN; link += ARM64_SIZE)
		if (arm64_is(function, link, arm64_link_frame))
			return at > link ? FRAME_LINKED : FRAME_NEVER;
	return FRAME_NEVER;
}

static bool arm64_will_link_frame(struct bytes code, uint64_t at)
{
	for (uint64_t end = at + ARM64_LINK_WITHIN; at < end && !arm64_is(code, at, arm64_branch);
	     at += ARM64_SIZE)
		if (arm64_is(code, at, arm64_link_frame))
			return true;
	return false;
}

bool arm64_is_outside_frame(struct bytes code, uint64_t at)
{
	uint64_t next = at;

	while (next - at < ARM64_LINK_WITHIN &&
	       (arm64_is(code, next, arm64_hint) || arm64_is(code, next, arm64_raise_sp)))
		next += ARM64_SIZE;
	return arm64_is(code, next, arm64_ret) || arm64_will_link_frame(code, at);
}

unsigned arm64_idle_size(struct bytes code, uint64_t at)
{
	bool is_idle = arm64_is(code, at, arm64_nop) || arm64_is(code, at, arm64_bti);

	return is_idle && at % ARM64_SIZE == 0 ? ARM64_SIZE : 0;
}

unsigned arm64_words_pushed_in_plt(struct bytes plt, uint64_t at)
{
	uint64_t push = arm64_is(plt, 0, arm64_hint) ? ARM64_SIZE : 0;

	return at > push && at < ARM64_PLT_HEADER_SIZE && arm64_is(plt, push, arm64_plt_push) ? 2
											      : 0;
}

uint64_t arm64_next_reference(struct bytes code, uint64_t *at, uint64_t end)
{
	while (*at < end) {
		struct call_instruction call = arm64_call_before(code, *at += ARM64_SIZE);

		if (call.kind == CALL_DIRECT)
			return call.target;
	}
	return UINT64_MAX;
}

enum {
	S390X_BRASL = 0xc0,
	S390X_BRASL_R14 = 0xe5,
	S390X_BRASL_SIZE = 6,
	S390X_BASR = 0x0d,
	S390X_BASR_SIZE = 2,
	S390X_R14 = 14,
};

struct call_instruction s390x_call_before(struct bytes code, uint64_t at)
{
	uint64_t call = at - S390X_BRASL_SIZE;

	if (byte_at(code, call) == S390X_BRASL && byte_at(code, call + 1) == S390X_BRASL_R14)
		return direct_call(call,
				   (int64_t)(int32_t)bswap_32(little_word_at(code, call + 2)) * 2);
	call = at - S390X_BASR_SIZE;
	if (byte_at(code, call) == S390X_BASR && byte_at(code, call + 1) >> 4 == S390X_R14)
		return (struct call_instruction){ CALL_INDIRECT };
	return (struct call_instruction){ CALL_NONE };
}
