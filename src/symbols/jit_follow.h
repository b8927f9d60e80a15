/*
 * Unwinding through code that a running compiler has described since its dump was first read, or
 * has yet to describe. `binary` is of the kind BINARY_JIT.
 */
#pragma once

#include "symbols/binary.h"

/*
 * Takes in what has been added to dumps with unwind tables. Earlier symbols stay valid. No other
 * thread may be asking about the binary.
 */
void jit_follow(struct binary *binary);
/* Whether code that has no symbol now may get one later, with unwind tables. */
bool jit_awaits_unwind_tables(struct binary *binary);
/*
 * For an address with no symbol. CPython's functions are all copies of one trampoline, in rows, and
 * the latest are in its buffer for as long as it runs. If the dumps are like that, this returns
 * another copy, and moves the address to the same place in it. Otherwise NULL.
 */
const struct symbol *jit_twin_symbol(struct binary *binary, uint64_t *address);
