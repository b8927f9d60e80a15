/*
 * Reads a running 64-bit HotSpot JVM's memory, without stopping it, by the table of its own
 * structures that it exports for debuggers. Nothing that is read is trusted: it may be stale or
 * half written.
 */
#pragma once

#include <sys/types.h>

#include "base/common.h"

struct hotspot;

/* The addresses are those of gHotSpotVMStructs and gHotSpotVMTypes. NULL if it cannot be read. */
struct hotspot *hotspot_open(pid_t pid, uint64_t structs, uint64_t types);
void hotspot_close(struct hotspot *vm);

/* Where the interpreter's code lies; false if it has none yet, or the process is gone. */
bool hotspot_interpreter(const struct hotspot *vm, uint64_t *start, uint64_t *end);
struct hotspot_code {
	uint64_t start, size, method;
};

/* The compiled method that lies at the address now; false if none does. */
bool hotspot_find_code(const struct hotspot *vm, uint64_t address, struct hotspot_code *code);
/* As the JVM's perf map spells it: "void App.pause(long)". NULL unless a method lies there. */
char *hotspot_method_name(const struct hotspot *vm, uint64_t method);
