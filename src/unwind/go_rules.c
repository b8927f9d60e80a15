#include "unwind/go_rules.h"

#include "symbols/go_runtime.h"

enum {
	X86_R12 = 12,
	ARM64_INJECTED_SIZE =
		16, /* what the handler pushes: the link register, in an aligned slot */
};

/* A place in a function. */
struct go_place {
	const struct go_table *table;
	const struct unwind_architecture *machine;
	struct go_function function;
	uint64_t address;
	int32_t frame_size; /* how far the stack pointer has moved since the call */
};

static bool has_code(const struct go_place *place, uint64_t address, const char *code)
{
	struct cursor cursor = go_bytes_at(place->table, address);
	const uint8_t *found = cursor_take(&cursor, strlen(code));

	return found && !memcmp(found, code, strlen(code));
}

/* From where on a function of x86-64 has saved the frame pointer, and has set its own. */
struct go_prologue {
	uint64_t saved, linked;
};

/* Assembly code may push other things first, and then has no frame record. */
static struct go_prologue read_prologue(const struct go_place *place)
{
	static const struct {
		const char *code;
		uint8_t size;
	} stores[] = { { "\x48\x89\x2c\x24", 4 },
		       { "\x48\x89\x6c\x24", 5 },
		       { "\x48\x89\xac\x24", 8 } };
	const struct go_function *function = &place->function;
	struct go_run first;

	if (place->machine->elf_machine == EM_X86_64 &&
	    go_run_find(place->table, function, function->frame_sizes, function->start, &first)) {
		/* From Go 1.21 on: push %rbp; mov %rsp, %rbp */
		if (has_code(place, first.end - 1, "\x55\x48\x89\xe5"))
			return (struct go_prologue){ first.end, first.end + 3 };
		/* Before: sub $SIZE, %rsp; mov %rbp, TOP(%rsp); lea TOP(%rsp), %rbp */
		for (size_t i = 0; i < ARRAY_SIZE(stores); i++)
			if (has_code(place, first.end, stores[i].code))
				return (struct go_prologue){ first.end + stores[i].size,
							     first.end +
								     2 * (uint64_t)stores[i].size };
	}
	return (struct go_prologue){ UINT64_MAX, UINT64_MAX };
}

static void add_saved(struct rule *rule, uint8_t target, int32_t offset)
{
	rule_add(rule, (struct register_source){ SAVED_AT_CFA, target, .offset = offset });
}

static void set_cfa(struct rule *rule, uint8_t base, int32_t offset)
{
	rule->kind = RULE_EXACT;
	rule->cfa = (struct register_source){ IS_REGISTER, .base = base, .offset = offset };
}

static void name_function(const struct go_place *place, struct rule *rule)
{
	segments_offset(&place->table->segments, place->function.start, &rule->function);
}

/* Go preserves no register but the frame pointer, which C code further up may need. */
static void describe_frame(const struct go_place *place, struct rule *rule)
{
	const struct unwind_architecture *machine = place->machine;
	int32_t size = place->frame_size, word = machine->word_size;

	if (machine->link == NO_REGISTER) {
		set_cfa(rule, machine->sp, size + word);
		add_saved(rule, machine->pc, -word);
		if (size && place->address >= read_prologue(place).saved)
			add_saved(rule, machine->fp, -2 * word);
		return;
	}
	set_cfa(rule, machine->sp, size + machine->cfa_bias);
	if (size)
		add_saved(rule, machine->pc, -size - machine->cfa_bias);
	else
		rule_add(rule, (struct register_source){ IS_REGISTER, machine->pc, machine->link });
}

/* What it returns to made no call, and where calls push nothing, still needs its link register. */
static void describe_injected_frame(const struct go_place *place, struct rule *rule)
{
	const struct unwind_architecture *machine = place->machine;
	int32_t pushed =
		machine->elf_machine == EM_AARCH64 ? ARM64_INJECTED_SIZE : machine->word_size;

	describe_frame(place, rule);
	rule->kind = RULE_SIGNAL;
	if (machine->link == NO_REGISTER)
		return;
	add_saved(rule, machine->link, -machine->cfa_bias);
	rule_add(rule, (struct register_source){ IS_CFA, machine->sp,
						 .offset = pushed - machine->cfa_bias });
}

/* Before Go 1.21, the frame pointer is the caller's again at: add $SIZE, %rsp; ret */
static bool is_leaving(const struct go_place *place)
{
	return has_code(place, place->address, "\x48\x83\xc4") &&
	       has_code(place, place->address + 4, "\xc3");
}

/*
 * The stack pointer may be in another stack. The frame pointer still marks the function's frame,
 * which was copied if the thread was on its own stack already.
 */
static void describe_switch(const struct go_place *place, struct rule *rule)
{
	const struct unwind_architecture *machine = place->machine;
	struct go_prologue prologue = read_prologue(place);
	bool has_record = prologue.linked != UINT64_MAX;

	if (place->address == place->function.start ||
	    (has_record &&
	     (!place->frame_size || place->address < prologue.linked || is_leaving(place)))) {
		describe_frame(place, rule);
	} else if (has_record) {
		set_cfa(rule, machine->fp, 2 * machine->word_size);
		add_saved(rule, machine->pc, -machine->word_size);
		add_saved(rule, machine->fp, -2 * machine->word_size);
		rule->may_switch_stack = true;
		name_function(place, rule);
	} else {
		rule->kind = RULE_SWITCH;
		name_function(place, rule);
	}
}

/* Before Go 1.21, its very start is the return address, as with a signal's trampoline. */
static bool precedes_stand_in(const struct go_table *table, uint64_t address)
{
	struct go_function next;

	return go_function_find(table, address + 1, &next) && next.start == address + 1 &&
	       go_role_of(next.name) == GO_STAND_IN;
}

static enum go_role role_by_flags(uint8_t flags)
{
	return flags & GO_STARTS_STACK ? GO_ROOT : flags & GO_WRITES_SP ? GO_SWITCH : GO_ORDINARY;
}

bool go_rule(const struct go_table *table, const struct unwind_architecture *machine,
	     uint64_t linked, struct rule *rule)
{
	struct go_place place = { table, machine, .address = linked };
	struct go_run run;

	if (machine->link == NO_REGISTER && precedes_stand_in(table, linked)) {
		describe_frame(&place, rule);
		rule->kind = RULE_SIGNAL;
		return true;
	}
	if (!go_function_find(table, linked, &place.function) ||
	    !go_run_find(table, &place.function, place.function.frame_sizes, linked, &run))
		return false;

	enum go_role role = go_role_of(place.function.name) ?: role_by_flags(place.function.flags);

	place.frame_size = run.value;
	if (role == GO_VFORK && run.value < 0 && machine->elf_machine == EM_X86_64) {
		set_cfa(rule, machine->sp, 0);
		rule_add(rule, (struct register_source){ IS_REGISTER, machine->pc, X86_R12 });
		return true;
	}
	if (run.value < 0 || run.value > INT32_MAX / 2)
		return false;
	switch (role) {
	case GO_ROOT:
		rule->kind = RULE_ROOT;
		break;
	case GO_SWITCH:
		describe_switch(&place, rule);
		break;
	case GO_INJECTED:
		describe_injected_frame(&place, rule);
		break;
	case GO_CLONE: /* A guess checks the call, of which the new thread's stack has none. */
		rule->kind = RULE_GUESS;
		rule->frame = FRAME_NEVER;
		name_function(&place, rule);
		break;
	default:
		describe_frame(&place, rule);
	}
	return true;
}
