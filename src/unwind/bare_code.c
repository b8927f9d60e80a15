#include "unwind/bare_code.h"

#include "base/memory.h"
#include "unwind/code_paths.h"

enum {
	BLOCK_SIZE = 64 << 10,
	CALLERS_WITHIN = 512 << 10, /* a large file is not read whole for the sake of one stub */
	START_WITHIN = 16 << 10,
	STARTS_TRIED = 3,
	MOST_CALLS = 64,
};

void bare_code_free(struct bare_code *code)
{
	vec_each(block, &code->starts)
		free(*block);
	vec_free(&code->starts);
}

static uint8_t *find_starts(const struct bare_code *code, uint64_t block)
{
	uint8_t *bits = xcalloc(BLOCK_SIZE / 8, 1);
	uint64_t end = MIN(block + BLOCK_SIZE + CALLERS_WITHIN, code->image.size);

	for (uint64_t at = block - MIN(block, CALLERS_WITHIN); at < end;) {
		uint64_t start = code->machine->next_reference(code->image, &at, end) - block;

		if (start < BLOCK_SIZE)
			bits[start / 8] |= (uint8_t)(1 << start % 8);
	}
	return bits;
}

static bool is_referred_to(struct bare_code *code, uint64_t address)
{
	size_t block = address / BLOCK_SIZE, at = address % BLOCK_SIZE;

	if (address >= code->image.size)
		return false;
	vec_extend(&code->starts, block + 1);
	if (!code->starts.items[block])
		code->starts.items[block] = find_starts(code, address - at);
	return code->starts.items[block][at / 8] >> at % 8 & 1;
}

/* Padding may lie between a function's last call and the next function. */
static bool starts_function(void *self, uint64_t address)
{
	struct bare_code *code = self;
	const struct symbol *caller = binary_symbol(code->binary, address - 1, 0);

	if (caller && !caller->is_label)
		return address >= caller->end;
	for (unsigned size = 1; size; address += size) {
		const struct symbol *symbol = binary_symbol(code->binary, address, 0);

		if ((symbol && symbol->start == address) || is_referred_to(code, address))
			return true;
		size = code->machine->padding_size(code->image, address);
	}
	return false;
}

static bool rule_from_nameless_entry(struct bare_code *code, const struct code_to_follow *paths,
				     uint64_t address, struct rule_draft *draft)
{
	unsigned tried = 0;

	for (uint64_t back = 0; back <= MIN(address, START_WITHIN) && tried < STARTS_TRIED;
	     back++) {
		if (!is_referred_to(code, address - back))
			continue;
		if (rule_from_entry(paths, address - back, address, draft))
			return true;
		tried++;
	}
	return false;
}

static void read_rule(struct bare_code *code, uint64_t address, const struct symbol *symbol,
		      struct rule_draft *draft)
{
	struct code_to_follow paths = { code->machine, code->image, starts_function, code };
	/* A label, or a part that the compiler moved out of a function, is entered with a frame. */
	bool has_entry = symbol && !symbol->is_label && !strstr(symbol->mangled, ".cold");

	if (has_entry && rule_from_entry(&paths, symbol->start, address, draft))
		return;
	if (rule_from_return(&paths, address, 0, draft))
		return;
	if (!has_entry && rule_from_nameless_entry(code, &paths, address, draft))
		return;
	rule_from_return(&paths, address, MOST_CALLS, draft);
}

void bare_code_rule(struct bare_code *code, uint64_t address, const struct symbol *symbol,
		    struct rule_draft *draft)
{
	const struct unwind_architecture *machine = code->machine;
	struct rule *rule = &draft->rule;

	rule->kind = RULE_GUESS;
	if (machine->effect)
		read_rule(code, address, symbol, draft);
	if (!symbol || symbol->start >= code->image.size)
		return;

	struct bytes function = { code->image.data + symbol->start,
				  MIN(symbol->end, code->image.size) - symbol->start };

	rule->function = symbol->start;
	rule->frame = FRAME_NEVER;
	if (machine->frame_state)
		rule->frame = machine->frame_state(function, address - symbol->start);
}
