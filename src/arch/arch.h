/* The architecture that a recording was made on. Each table in this folder is indexed by it. */
#pragma once

#include "base/common.h"

enum arch {
	ARCH_UNKNOWN,
	ARCH_X86_64,
	ARCH_I386,
	ARCH_ARM64,
	ARCH_ARM,
	ARCH_S390X,
	ARCH_PPC64,
	ARCH_RISCV64,
	ARCH_COUNT,
};

/* From the machine field of uname(2). */
enum arch arch_from_name(const char *machine);
/* What the 32-bit processes of a 64-bit kernel are; otherwise `arch` itself. */
enum arch arch_of_32_bit_processes(enum arch arch);
