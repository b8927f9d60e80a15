#include <string.h>

#include "unwind/code_paths.h"
#include "unwind/sframe.h"

enum {
	LINK_ADDRESS = 0x400000,
	PLACES = 16
};

static bool never(void *self, uint64_t address)
{
	return false;
}

/* The input is machine code of each architecture, and from its magic number on, an SFrame table. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const uint8_t *magic = size ? memmem(data, size, "\xe2\xde", 2) : NULL;
	size_t skipped = magic ? (size_t)(magic - data) : 0;
	struct sframe_table table = { { data + skipped, size - skipped }, LINK_ADDRESS + skipped };

	for (enum arch arch = 0; arch < ARCH_COUNT; arch++) {
		struct code_to_follow code = { machine_for_arch(arch), { data, size }, never };

		for (size_t i = 0; code.machine && i < PLACES; i++) {
			uint64_t at = size * i / PLACES;

			sframe_rule(table, code.machine, LINK_ADDRESS + at,
				    &(struct rule_draft){ 0 });
			if (!code.machine->effect)
				continue;
			rule_from_entry(&code, 0, at, &(struct rule_draft){ 0 });
			rule_from_return(&code, at, PLACES, &(struct rule_draft){ 0 });
		}
	}
	return 0;
}
