#pragma once

#include_next <elf.h>

#ifndef R_RISCV_IRELATIVE
#define R_RISCV_IRELATIVE 58
#endif
