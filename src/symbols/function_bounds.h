/* Where functions with no name begin and end, by the entries of .eh_frame. Thread-safe. */
#pragma once

#include "symbols/binary.h"

/*
 * The function that holds the address, with an empty name; or NULL. Only in programs and libraries,
 * and not where names are to be perf's.
 */
const struct symbol *binary_nameless_function(struct binary *binary, uint64_t address);
