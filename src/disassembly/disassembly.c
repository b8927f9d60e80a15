#include "disassembly/disassembly.h"

#include "base/outbuf.h"
#include "disassembly/decoder.h"
#include "disassembly/function_code.h"

enum {
	PAGE_SIZE_OF_ADRP = 4096,
	USUAL_INSTRUCTION_SIZE = 3,
	/* A sweep can find jumps back into code that it was unsure of, which the next then uses. */
	MOST_SWEEPS = 4
};

struct code_sweep {
	struct disassembly *disassembly;
	struct function_code code;
	struct instruction_decoder decoder;
	const uint8_t *bytes; /* the disassembly's copy */
	bool *is_boundary;    /* for each byte */
	size_t next_patch;
	bool found_earlier_boundary;
	struct outbuf text;
};

static void sweep_free(struct code_sweep *sweep)
{
	function_code_close(&sweep->code);
	decoder_close(&sweep->decoder);
	outbuf_free(&sweep->text);
	free(sweep->is_boundary);
}

static bool is_inside(const struct function_code *code, uint64_t address)
{
	return address - code->start < code->bytes.size;
}

/* The first patch within the instruction, or NULL. Instructions are asked about in order. */
static const struct code_patch *patch_in(struct code_sweep *sweep,
					 const struct instruction *instruction)
{
	for (; sweep->next_patch < sweep->code.patches.count; sweep->next_patch++) {
		const struct code_patch *patch = &sweep->code.patches.items[sweep->next_patch];

		if (patch->address >= instruction->address)
			return patch->address - instruction->address < instruction->size ? patch
											 : NULL;
	}
	return NULL;
}

static uint64_t destination_of(const struct code_sweep *sweep,
			       const struct instruction *instruction,
			       const struct decoded_instruction *decoded,
			       const struct code_patch *patch)
{
	const struct function_code *code = &sweep->code;
	uint64_t address = instruction->address;

	/* A relocation counts from its own place, and the processor from an end of the instruction.
	 */
	if (patch)
		return patch->value + address +
		       (sweep->decoder.set->is_x86 ? instruction->size : 0) - patch->address;
	if (decoded->relative == RELATIVE_PAGE)
		address -= (address - code->moved_by + code->link_bias) % PAGE_SIZE_OF_ADRP;
	address += (uint64_t)decoded->distance;
	if (code->arch == ARCH_I386)
		address = (uint32_t)(address + code->link_bias) - code->link_bias;
	/* What moved code refers to outside itself has stayed where it was. */
	return is_inside(code, address) ? address : address - code->moved_by;
}

/* Finds where the relative operand leads, and writes that in its place. */
static void resolve_operand(struct code_sweep *sweep, const struct decoded_instruction *decoded,
			    struct instruction *instruction)
{
	const struct code_patch *patch = patch_in(sweep, instruction);
	uint64_t destination = destination_of(sweep, instruction, decoded, patch);
	bool is_known = !patch || (patch->is_placed && decoded->relative != RELATIVE_PAGE);
	struct outbuf *text = &sweep->text;

	if (is_known && decoded->relative == RELATIVE_TARGET) {
		instruction->has_target = true;
		instruction->target = destination;
	} else if (is_known) {
		instruction->has_reference = true;
		instruction->reference = destination;
	}
	if (is_known && decoded->relative != RELATIVE_PAGE)
		function_code_name(&sweep->code, instruction, &sweep->disassembly->arena);
	if (decoded->relative == RELATIVE_MEMORY)
		return;

	const char *comma = strrchr(decoded->operands, ',');

	text->size = comma ? (size_t)(comma - decoded->operands) + 1 + (comma[1] == ' ') : 0;
	instruction->target_column = (uint8_t)text->size;
	if (is_known)
		out_hex(text, destination + sweep->code.link_bias);
	else
		out_name(text, patch->name[0] ? patch->name : "?");
}

static void note_target(struct code_sweep *sweep, const struct instruction *instruction)
{
	if (!instruction->has_target || instruction->is_uncertain ||
	    !is_inside(&sweep->code, instruction->target))
		return;

	bool *is_boundary = &sweep->is_boundary[instruction->target - sweep->code.start];

	sweep->found_earlier_boundary |=
		!*is_boundary && instruction->target < instruction->address;
	*is_boundary = true;
}

static void add_instruction(struct code_sweep *sweep, size_t offset,
			    const struct decoded_instruction *decoded, bool is_uncertain)
{
	struct disassembly *disassembly = sweep->disassembly;
	struct instruction instruction = {
		.address = disassembly->start + offset,
		.bytes = sweep->bytes + offset,
		.mnemonic = arena_string(&disassembly->arena, decoded->mnemonic,
					 strlen(decoded->mnemonic)),
		.kind = decoded->kind,
		.size = (uint8_t)decoded->size,
		.is_uncertain = is_uncertain,
	};

	sweep->text.size = 0;
	out_text(&sweep->text, decoded->operands);
	if (decoded->relative)
		resolve_operand(sweep, decoded, &instruction);
	instruction.operands =
		arena_string(&disassembly->arena, outbuf_string(&sweep->text), sweep->text.size);
	note_target(sweep, &instruction);
	disassembly->unknown_count += instruction.kind == INSTRUCTION_UNKNOWN;
	disassembly->uncertain_count += is_uncertain;
	vec_push(&disassembly->instructions, instruction);
}

/* A guess gives way to a boundary that it would run over. */
static void stop_at_boundary(const struct code_sweep *sweep, size_t offset,
			     struct decoded_instruction *decoded)
{
	for (size_t size = 1; size < decoded->size; size++)
		if (sweep->is_boundary[offset + size])
			decoded_as_bytes((struct bytes){ sweep->bytes + offset, size }, decoded);
}

static void run_sweep(struct code_sweep *sweep)
{
	struct disassembly *disassembly = sweep->disassembly;
	size_t size = sweep->code.bytes.size, offset = 0;
	/* Where the end is a guess, it is not to cut an instruction. */
	size_t spare = sweep->code.has_guessed_end && size > 2 * (size_t)LONGEST_INSTRUCTION
			       ? LONGEST_INSTRUCTION
			       : 0;
	bool is_uncertain = false;
	struct decoded_instruction decoded;

	disassembly->instructions.count = disassembly->unknown_count =
		disassembly->uncertain_count = 0;
	sweep->next_patch = 0;
	sweep->found_earlier_boundary = false;
	for (; offset + spare < size; offset += decoded.size) {
		is_uncertain &= !sweep->is_boundary[offset];
		decoder_read(&sweep->decoder,
			     (struct bytes){ sweep->bytes + offset, size - offset }, &decoded);
		if (sweep->decoder.set->is_x86 &&
		    (is_uncertain || decoded.kind == INSTRUCTION_UNKNOWN))
			stop_at_boundary(sweep, offset, &decoded);
		add_instruction(sweep, offset, &decoded, is_uncertain);
		is_uncertain |= decoded.has_guessed_size;
	}
	disassembly->end = disassembly->start + offset;
}

struct error *disassembly_read(const struct disassembly_request *request,
			       struct disassembly *disassembly)
{
	scoped(sweep_free) struct code_sweep sweep = { disassembly };
	const struct function_code *code = &sweep.code;

	*disassembly = (struct disassembly){ 0 };
	TRY(function_code_open(request, &sweep.code));
	TRY(decoder_open(code->arch, request->syntax, &sweep.decoder));
	disassembly->start = code->start;
	disassembly->link_bias = code->link_bias;
	disassembly->arch = code->arch;
	sweep.bytes = arena_copy(&disassembly->arena, code->bytes.data, code->bytes.size);
	sweep.is_boundary = xcalloc(code->bytes.size, sizeof(bool));
	for (size_t i = 0; i < request->boundary_count; i++)
		if (is_inside(code, request->boundaries[i]))
			sweep.is_boundary[request->boundaries[i] - code->start] = true;
	vec_reserve(&disassembly->instructions, code->bytes.size / USUAL_INSTRUCTION_SIZE);
	for (int i = 0; i < MOST_SWEEPS; i++) {
		run_sweep(&sweep);
		if (!disassembly->uncertain_count || !sweep.found_earlier_boundary)
			break;
	}
	return NULL;
}

static int compare_with_instruction(const void *key, const void *item)
{
	const struct instruction *instruction = item;
	uint64_t address = *(const uint64_t *)key;

	return address < instruction->address ? -1
					      : address - instruction->address >= instruction->size;
}

const struct instruction *disassembly_find(const struct disassembly *disassembly, uint64_t address)
{
	if (!disassembly->instructions.count)
		return NULL;
	return bsearch(&address, disassembly->instructions.items, disassembly->instructions.count,
		       sizeof(struct instruction), compare_with_instruction);
}

void disassembly_free(struct disassembly *disassembly)
{
	vec_free(&disassembly->instructions);
	arena_free(&disassembly->arena);
}

bool disassembly_bounds(struct binary *binary, uint64_t address, uint64_t *start, uint64_t *end)
{
	scoped(function_code_close) struct function_code code;
	struct error *error =
		function_code_open(&(struct disassembly_request){ binary, NULL, address }, &code);
	bool is_known = !error && !code.has_guessed_end;

	error_free(error);
	*start = code.start;
	*end = code.start + code.bytes.size;
	return is_known;
}
