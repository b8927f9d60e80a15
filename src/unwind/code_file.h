/* One binary as a source of unwind rules. For one thread at a time. */
#pragma once

#include "base/outbuf.h"
#include "symbols/binary.h"
#include "unwind/rule.h"

/* NULL if the binary is missing, or is for a machine that cannot be unwound. */
struct code_file *code_file_open(struct binary *binary);
/* Likewise of one function of a JIT binary, by offsets in its image. Takes over the bytes. */
struct code_file *code_file_of_jit_image(struct binary *binary, struct outbuf image);
void code_file_close(struct code_file *file);
/* `address` is as for binary_symbol(). The rule lives as long as the file, and never changes. */
const struct rule *code_file_rule(struct code_file *file, uint64_t address);
