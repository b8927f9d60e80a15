#include "unwind/architecture.h"

#include <elf.h>

#include "unwind/effect.h"
#include "unwind/instructions.h"

#define BYTES(...)                                                                                 \
	{                                                                                          \
		(const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ })         \
	}
#define REGISTERS(first, last) (REGISTER_BIT((last) + 1) - REGISTER_BIT(first))
#define NONE NO_REGISTER
#define NONE_8 NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE
#define FIRST_16 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define FIRST_33 FIRST_16, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32

static const struct unwind_architecture x86_64 = {
	.elf_machine = EM_X86_64,
	.word_size = 8,
	.pc = 16,
	.sp = 7,
	.fp = 6,
	.link = NONE,
	.record_ends_frame = true,
	.preserved = REGISTER_BIT(3) | REGISTER_BIT(6) | REGISTERS(12, 15),
	.sampled = BYTES(0, 3, 2, 1, 4, 5, 6, 7, 16, NONE, NONE, NONE, NONE, NONE, NONE, NONE, 8, 9,
			 10, 11, 12, 13, 14, 15),
	.trampolines = { {
		.code = BYTES(0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05), /* rt_sigreturn */
		.registers_at = 40,
		.registers = BYTES(8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16),
	} },
	.call_before = x86_call_before,
	.frame_state = x86_frame_state,
	.words_pushed_in_plt = x86_words_pushed_in_plt,
	.system_call = BYTES(0x0f, 0x05),
	.effect = x86_64_effect,
	.padding_size = x86_padding_size,
	.next_reference = x86_next_reference,
};

#define I386_SIGNAL_ORDER BYTES(7, 6, 5, 4, 3, 2, 1, 0, NONE, NONE, 8)

/* A new vDSO's tables cover its trampolines, but not the byte before, where a call would be. */
static const struct unwind_architecture x86_32 = {
	.elf_machine = EM_386,
	.word_size = 4,
	.pc = 8,
	.sp = 4,
	.fp = 5,
	.link = NONE,
	.record_ends_frame = true,
	.preserved = REGISTER_BIT(3) | REGISTERS(5, 7),
	.sampled = BYTES(0, 3, 1, 2, 6, 7, 5, 4, 8),
	.trampolines = { {
				 .code = BYTES(0x58, 0xb8, 119, 0, 0, 0, 0xcd,
					       0x80), /* sigreturn */
				 .registers_at = 20,
				 .registers = I386_SIGNAL_ORDER,
			 },
			 {
				 .code = BYTES(0xb8, 173, 0, 0, 0, 0xcd, 0x80), /* rt_sigreturn */
				 .registers_at = 176,
				 .registers = I386_SIGNAL_ORDER,
			 } },
	.call_before = x86_call_before,
	.frame_state = x86_frame_state,
	.words_pushed_in_plt = x86_words_pushed_in_plt,
	.system_call = BYTES(0xcd, 0x80),
	.effect = i386_effect,
	.padding_size = x86_padding_size,
	.next_reference = x86_next_reference,
};

static const struct unwind_architecture arm64 = {
	.elf_machine = EM_AARCH64,
	.word_size = 8,
	.pc = 32,
	.sp = 31,
	.fp = 29,
	.link = 30,
	.preserved = REGISTERS(19, 29),
	.sampled = BYTES(FIRST_33),
	.address_widths = BYTES(52, 48, 47, 42, 39, 36),
	.trampolines = { {
		.code = BYTES(0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4), /* rt_sigreturn */
		.registers_at = 312,
		.registers = BYTES(FIRST_33),
	} },
	.call_before = arm64_call_before,
	.frame_state = arm64_frame_state,
	.is_outside_frame = arm64_is_outside_frame,
	.idle_size = arm64_idle_size,
	.words_pushed_in_plt = arm64_words_pushed_in_plt,
	.effect = arm64_effect,
	.padding_size = arm64_idle_size,
	.next_reference = arm64_next_reference,
};

/*
 * Leaf functions keep general registers in floating-point ones. The kernel samples those as they
 * were when it last saved them, which leads to stale frames, so they count as unknown.
 */
static const struct unwind_architecture s390x = {
	.elf_machine = EM_S390,
	.word_size = 8,
	.pc = 32,
	.sp = 15,
	.fp = NONE,
	.link = 14,
	.cfa_bias = 160,
	.preserved = REGISTERS(6, 13),
	.sampled = BYTES(FIRST_16, NONE_8, NONE_8, NONE, 32),
	.trampolines = { {
				 .code = BYTES(0x0a, 119), /* sigreturn */
				 .registers_at = 184,
				 .registers = BYTES(32, FIRST_16),
			 },
			 {
				 .code = BYTES(0x0a, 173), /* rt_sigreturn */
				 .registers_at = 344,
				 .registers = BYTES(32, FIRST_16),
			 } },
	.call_before = s390x_call_before,
};

static const struct unwind_architecture *const machines[ARCH_COUNT] = {
	[ARCH_X86_64] = &x86_64,
	[ARCH_I386] = &x86_32,
	[ARCH_ARM64] = &arm64,
	[ARCH_S390X] = &s390x,
};

const struct unwind_architecture *machine_for_arch(enum arch arch)
{
	return machines[arch];
}

const struct unwind_architecture *machine_for_elf(unsigned elf_machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++)
		if (machines[i] && machines[i]->elf_machine == elf_machine)
			return machines[i];
	return NULL;
}
