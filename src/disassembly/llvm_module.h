/* What the module with LLVM's disassemblers offers. It is loaded only when code is to be listed. */
#pragma once

#include "arch/arch.h"
#include "base/error.h"

#define LLVM_MODULE_SYMBOL "dwell_llvm_module"

/* A context serves one thread at a time. */
struct llvm_module {
	/* NULL if LLVM does not have the architecture. */
	void *(*open)(enum arch arch, bool is_intel_syntax);
	/* The size of the instruction that the bytes start with, or 0 if it is not known. */
	size_t (*decode)(void *context, struct bytes code, char *text, size_t text_size);
	void (*close)(void *context);
};

/* It stays loaded, so later calls only look it up. */
struct error *llvm_module_load(const struct llvm_module **module);

/* The program exports this, since LLVM allocates already as it is loaded. */
__attribute__((visibility("default"), noreturn)) void dwell_module_out_of_memory(void);
