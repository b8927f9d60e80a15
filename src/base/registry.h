/* A table whose rows stand beside their code, in several files, and which the linker gathers. */
#pragma once

/* Declares the table `name`, of pointers to constant `type`. */
#define DECLARE_REGISTRY(name, type)                                                               \
	extern const type *const name##_first[] __asm__("__start_" #name);                         \
	extern const type *const name##_end[] __asm__("__stop_" #name)

#define REGISTER(name, row)                                                                        \
	static const typeof(row) *const row##_entry __attribute__((used, section(#name))) = &(row)

/* `row` is declared here and points at each pointer in turn, in no set order. */
#define registry_each(row, name)                                                                   \
	for (typeof(&name##_first[0]) row = name##_first; row < name##_end; row++)
