#include "disassembly/llvm_module.h"

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>
#include <llvm/Config/llvm-config.h>

/* LLVM decodes only the extensions that it is told of, and has a word for all from release 15. */
#if LLVM_VERSION_MAJOR >= 15
#define ARM64_FEATURES "+all"
#else
#define ARM64_FEATURES                                                                             \
	"+v9.3a,+aes,+sha2,+sha3,+sm4,+fullfp16,+fp16fml,+mte,+rand,+spe,+tme,+ls64,+brbe,+rme,"   \
	"+f32mm,+f64mm,+sve2,+sve2-aes,+sve2-sha3,+sve2-sm4,+sve2-bitperm,+sme,+sme-f64,+sme-i64"
#endif

static const struct llvm_target {
	const char *triple, *cpu, *features;
} targets[ARCH_COUNT] = {
	[ARCH_X86_64] = { "x86_64-linux-gnu", "", "" },
	[ARCH_I386] = { "i686-linux-gnu", "", "" },
	[ARCH_ARM64] = { "aarch64-linux-gnu", "", ARM64_FEATURES },
	[ARCH_S390X] = { "s390x-linux-gnu", "arch14", "" },
};

/* LLVM would abort without memory. The linker sends its C allocations here (--wrap). */
void *checked_malloc(size_t size) __asm__("__wrap_malloc");
void *checked_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *checked_realloc(void *block, size_t size) __asm__("__wrap_realloc");
void *real_malloc(size_t size) __asm__("__real_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *real_realloc(void *block, size_t size) __asm__("__real_realloc");
void *set_new_handler(void (*handler)(void)) __asm__("_ZSt15set_new_handlerPFvvE");

static void *checked(void *block, size_t size)
{
	if (!block && size)
		dwell_module_out_of_memory();
	return block;
}

void *checked_malloc(size_t size)
{
	return checked(real_malloc(size), size);
}

void *checked_calloc(size_t count, size_t size)
{
	return checked(real_calloc(count, size), count * size);
}

void *checked_realloc(void *block, size_t size)
{
	return checked(real_realloc(block, size), size);
}

static void end_for_want_of_memory(void)
{
	dwell_module_out_of_memory();
}

/* Before LLVM's own constructors. */
__attribute__((constructor(101))) static void check_cxx_allocations(void)
{
	set_new_handler(end_for_want_of_memory);
}

/* The loader runs this once, whichever threads ask for the module. */
__attribute__((constructor)) static void register_targets(void)
{
	LLVMInitializeX86TargetInfo();
	LLVMInitializeX86TargetMC();
	LLVMInitializeX86Disassembler();
	LLVMInitializeAArch64TargetInfo();
	LLVMInitializeAArch64TargetMC();
	LLVMInitializeAArch64Disassembler();
	LLVMInitializeSystemZTargetInfo();
	LLVMInitializeSystemZTargetMC();
	LLVMInitializeSystemZDisassembler();
}

static void *open_context(enum arch arch, bool is_intel_syntax)
{
	const struct llvm_target *target = &targets[arch];
	LLVMDisasmContextRef context = LLVMCreateDisasmCPUFeatures(
		target->triple, target->cpu, target->features, NULL, 0, NULL, NULL);

	if (!context)
		return NULL;
	/* The other syntax is a new printer, which forgets earlier options. */
	if (is_intel_syntax)
		LLVMSetDisasmOptions(context, LLVMDisassembler_Option_AsmPrinterVariant);
	LLVMSetDisasmOptions(context, LLVMDisassembler_Option_PrintImmHex);
	return context;
}

static size_t decode(void *context, struct bytes code, char *text, size_t text_size)
{
	return LLVMDisasmInstruction(context, (uint8_t *)code.data, code.size, 0, text, text_size);
}

__attribute__((visibility("default")))
const struct llvm_module dwell_llvm_module = { open_context, decode, LLVMDisasmDispose };
