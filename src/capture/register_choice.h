/* The registers that a sample holds on this machine, as bits of sample_regs_user or _intr. */
#pragma once

#include "base/error.h"

/* A list such as "di,r8", in either case. NULL is all that the kernel gives, and "?" names them. */
struct error *registers_parse(const char *text, uint64_t *mask);
