/*
 * Prints the instructions of a function, for tests/cli/disassembly.
 *
 *     list_instructions KIND PATH SYNTAX PLACE [BOUNDARY...]
 *
 * KIND is file, kernel=ADDRESS (of _text), module=ADDRESS or jitdump. PLACE is START-END, taken
 * for a symbol, or ADDRESS[@TIME] to look up. Numbers are hexadecimal.
 */
#include <stdio.h>

#include "base/text.h"
#include "disassembly/disassembly.h"
#include "symbols/jit_mapping.h"

void out_of_memory(void)
{
	abort();
}

static uint64_t number(const char *text)
{
	return strtoull(text, NULL, 16);
}

static void print_instruction(const struct instruction *instruction, uint64_t bias)
{
	static const char *const kinds[] = { "other",	    "call",   "jump",
					     "conditional", "return", "unknown" };

	printf("%" PRIx64 "\t%d\t%s%s\t%s\t%s\t", instruction->address + bias, instruction->size,
	       kinds[instruction->kind], instruction->is_uncertain ? "?" : "",
	       instruction->mnemonic, instruction->operands);
	if (instruction->has_target || instruction->has_reference)
		printf("%" PRIx64, bias + (instruction->has_target ? instruction->target
								   : instruction->reference));
	printf("\t%s", instruction->name ?: "");
	if (instruction->name_offset)
		printf("+%#" PRIx64, instruction->name_offset);
	putchar('\n');
}

static struct error *print_listing(struct binary *binary, int count, char **words)
{
	struct disassembly_request request = { binary, .address = number(words[1]) };
	const char *dash = strchr(words[1], '-'), *time = strchr(words[1], '@');
	struct symbol range = { request.address, dash ? number(dash + 1) : 0, "range", "range" };
	VEC(uint64_t) boundaries = { 0 };
	struct disassembly disassembly;

	for (int i = 2; i < count; i++)
		vec_push(&boundaries, number(words[i]));
	request.boundaries = boundaries.items;
	request.boundary_count = boundaries.count;
	request.syntax = strcmp(words[0], "intel") ? SYNTAX_ATT : SYNTAX_INTEL;
	request.symbol =
		dash ? &range : binary_symbol(binary, request.address, time ? number(time + 1) : 0);

	struct error *error = disassembly_read(&request, &disassembly);

	vec_each(instruction, &disassembly.instructions) {
		if (disassembly_find(&disassembly, instruction->address + instruction->size - 1) !=
		    instruction)
			abort();
		print_instruction(instruction, disassembly.link_bias);
	}
	disassembly_free(&disassembly);
	vec_free(&boundaries);
	return error;
}

int main(int count, char **words)
{
	struct binary_identity identity = { BINARY_FILE, words[2] };
	struct symbol_options options = { 0 };
	struct recorded_system system = { .has_monotonic_times = true };
	static const struct header header;
	struct binaries *binaries = NULL;
	const char *address;

	if ((address = after_prefix(words[1], "kernel="))) {
		identity = (struct binary_identity){ BINARY_KERNEL, KERNEL_NAME, .anchor = "_text",
						     .anchor_address = number(address) };
		options.vmlinux = words[2][0] ? words[2] : NULL;
	} else if ((address = after_prefix(words[1], "module="))) {
		identity.kind = BINARY_MODULE;
		identity.start = number(address);
		identity.size = 1 << 20;
	} else if (!strcmp(words[1], "jitdump")) {
		identity = (struct binary_identity){ BINARY_JIT, "[JIT]" };
	}

	struct error *error = binaries_new(&options, &system, &binaries);
	bool failed;

	if (!error) {
		struct binary *binary = binaries_get(binaries, &identity);

		if (identity.kind == BINARY_JIT)
			jit_note_dump(binary, &header, &(struct mmap_record){ 0 }, words[2],
				      &(struct cycle_conversion){ 0 });
		error = print_listing(binary, count - 3, words + 3);
		binaries_free(binaries);
	}
	if ((failed = error))
		fprintf(stderr, "%s\n", error->message);
	error_free(error);
	return failed;
}
