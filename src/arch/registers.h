/* Registers, numbered as the bits of perf_event_attr.sample_regs_user. */
#pragma once

#include "arch/arch.h"

/* As `script -F uregs` labels it, or NULL. */
const char *arch_register_name(enum arch arch, unsigned number);
/* The sample_regs_user that unwinding needs; 0 if the architecture cannot be unwound. */
uint64_t arch_unwind_registers(enum arch arch);
/* Those that complete a frame-pointer chain, whose leaf may not have saved its caller; or 0. */
uint64_t arch_chain_registers(enum arch arch);
