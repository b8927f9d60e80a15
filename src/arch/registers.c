#include "arch/registers.h"

#define BITS_BELOW(count) ((UINT64_C(1) << (count)) - 1)

static const char *const x86_names[] = {
	"AX", "BX", "CX", "DX", "SI", "DI", "BP",  "SP",  "IP",	 "FLAGS", "CS",	 "SS",
	"DS", "ES", "FS", "GS", "R8", "R9", "R10", "R11", "R12", "R13",	  "R14", "R15",
};

enum {
	X86_DATA_SEGMENTS = 0xf000, /* DS to GS, which a 64-bit kernel refuses to sample */
	ARM64_LINK = 30,
	ARM64_VECTOR_GRANULE = 46,
};

static const char *const arm64_names[] = {
	"x0",  "x1",
	"x2",  "x3",
	"x4",  "x5",
	"x6",  "x7",
	"x8",  "x9",
	"x10", "x11",
	"x12", "x13",
	"x14", "x15",
	"x16", "x17",
	"x18", "x19",
	"x20", "x21",
	"x22", "x23",
	"x24", "x25",
	"x26", "x27",
	"x28", "x29",
	"lr",  "sp",
	"pc",  [ARM64_VECTOR_GRANULE] = "vg",
};

static const char *const arm_names[] = {
	"r0", "r1", "r2",  "r3", "r4", "r5", "r6", "r7",
	"r8", "r9", "r10", "fp", "ip", "sp", "lr", "pc",
};

static const char *const s390x_names[] = {
	"R0",  "R1",  "R2",   "R3",   "R4",   "R5",   "R6",   "R7",   "R8",   "R9",  "R10", "R11",
	"R12", "R13", "R14",  "R15",  "FP0",  "FP1",  "FP2",  "FP3",  "FP4",  "FP5", "FP6", "FP7",
	"FP8", "FP9", "FP10", "FP11", "FP12", "FP13", "FP14", "FP15", "MASK", "PC",
};

static const char *const ppc64_names[] = {
	"r0",	 "r1",	 "r2",	  "r3",	  "r4",	     "r5",    "r6",    "r7",	"r8",	 "r9",
	"r10",	 "r11",	 "r12",	  "r13",  "r14",     "r15",   "r16",   "r17",	"r18",	 "r19",
	"r20",	 "r21",	 "r22",	  "r23",  "r24",     "r25",   "r26",   "r27",	"r28",	 "r29",
	"r30",	 "r31",	 "nip",	  "msr",  "orig_r3", "ctr",   "link",  "xer",	"ccr",	 "softe",
	"trap",	 "dar",	 "dsisr", "sier", "mmcra",   "mmcr0", "mmcr1", "mmcr2", "mmcr3", "sier2",
	"sier3", "pmc1", "pmc2",  "pmc3", "pmc4",    "pmc5",  "pmc6",  "sdar",	"siar",
};

static const char *const riscv64_names[] = {
	"pc", "ra", "sp", "gp", "tp",  "t0",  "t1", "t2", "s0", "s1", "a0",
	"a1", "a2", "a3", "a4", "a5",  "a6",  "a7", "s2", "s3", "s4", "s5",
	"s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
};

#define NAMES(names) names, ARRAY_SIZE(names)

static const struct {
	const char *const *names;
	size_t count;
	uint64_t for_unwinding, for_chains;
} registers[ARCH_COUNT] = {
	[ARCH_X86_64] = { NAMES(x86_names), BITS_BELOW(24) & ~(uint64_t)X86_DATA_SEGMENTS },
	[ARCH_I386] = { NAMES(x86_names), BITS_BELOW(16) & ~(uint64_t)X86_DATA_SEGMENTS },
	[ARCH_ARM64] = { NAMES(arm64_names), BITS_BELOW(33), UINT64_C(1) << ARM64_LINK },
	[ARCH_ARM] = { NAMES(arm_names) },
	[ARCH_S390X] = { NAMES(s390x_names), BITS_BELOW(34) },
	[ARCH_PPC64] = { NAMES(ppc64_names) },
	[ARCH_RISCV64] = { NAMES(riscv64_names) },
};

const char *arch_register_name(enum arch arch, unsigned number)
{
	return number < registers[arch].count ? registers[arch].names[number] : NULL;
}

uint64_t arch_unwind_registers(enum arch arch)
{
	return registers[arch].for_unwinding;
}

uint64_t arch_chain_registers(enum arch arch)
{
	return registers[arch].for_chains;
}
