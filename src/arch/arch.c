#include "arch/arch.h"

#include <fnmatch.h>

enum arch arch_from_name(const char *machine)
{
	static const struct {
		const char *pattern;
		enum arch arch;
	} names[] = {
		{ "x86_64", ARCH_X86_64 }, { "i?86", ARCH_I386 },	{ "aarch64*", ARCH_ARM64 },
		{ "arm64", ARCH_ARM64 },   { "arm*", ARCH_ARM },	{ "s390x", ARCH_S390X },
		{ "ppc64*", ARCH_PPC64 },  { "riscv64", ARCH_RISCV64 },
	};

	for (size_t i = 0; machine && i < ARRAY_SIZE(names); i++)
		if (!fnmatch(names[i].pattern, machine, 0))
			return names[i].arch;
	return ARCH_UNKNOWN;
}

enum arch arch_of_32_bit_processes(enum arch arch)
{
	return arch == ARCH_X86_64 ? ARCH_I386 : arch == ARCH_ARM64 ? ARCH_ARM : arch;
}
