/* Finds the variable at a process's run-time address. */
#pragma once

#include "model/maps.h"
#include "symbols/data_symbols.h"

struct mapped_variable {
	struct variable_place place;
	struct binary *binary; /* that has it, if the place has a symbol */
};

struct mapped_variable variable_at(struct data_symbols *symbols, const struct maps *maps,
				   uint64_t address);
