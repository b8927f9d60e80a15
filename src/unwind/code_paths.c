#include "unwind/code_paths.h"

#include <dwarf.h>

#include "base/hash.h"
#include "base/vec.h"
#include "unwind/effect.h"

enum {
	MOST_INSTRUCTIONS = 8192,
	MOST_LOADS = 2,
	MOST_SLOTS = 24,
	ZERO_BASE = REGISTER_COUNT,
};

/* A register as it was at first, plus offsets[0]; then for each load, that word plus the next. */
struct path_value {
	uint8_t base; /* NO_REGISTER if the value is not known */
	uint8_t loads;
	int32_t offsets[MOST_LOADS + 1];
};

static const struct path_value unknown = { NO_REGISTER };

struct code_path {
	uint64_t at;
	struct path_value registers[REGISTER_COUNT];
	size_t slot_count;
	struct path_slot {
		struct path_value address, content;
	} slots[MOST_SLOTS];
};

typedef VEC(struct code_path) path_list;

struct path_search {
	const struct code_to_follow *code;
	bool seeks_return;
	uint64_t goal;
	path_list paths, after_call;
	struct intmap seen; /* the stack pointer at each address, as a mark */
	size_t steps;
	bool is_found, is_in_call, has_moving_stack;
	struct code_path found;
};

/* Whether the two differ by a constant. */
static bool are_related(struct path_value a, struct path_value b)
{
	return a.base != NO_REGISTER && a.base == b.base && a.loads == b.loads &&
	       !memcmp(a.offsets, b.offsets, a.loads * sizeof(*a.offsets));
}

static int32_t difference(struct path_value a, struct path_value b)
{
	return (int32_t)((uint32_t)a.offsets[a.loads] - (uint32_t)b.offsets[b.loads]);
}

static bool are_equal(struct path_value a, struct path_value b)
{
	return are_related(a, b) && !difference(a, b);
}

static struct path_value first_value(unsigned number)
{
	return (struct path_value){ (uint8_t)number };
}

static struct path_value sum(const struct code_path *path, unsigned number, int32_t offset)
{
	struct path_value value = number < REGISTER_COUNT ? path->registers[number] : unknown;
	int32_t *last = &value.offsets[value.loads];

	return __builtin_add_overflow(*last, offset, last) ? unknown : value;
}

static struct path_slot *find_slot(struct code_path *path, struct path_value address)
{
	for (size_t i = 0; i < path->slot_count; i++)
		if (are_equal(path->slots[i].address, address))
			return &path->slots[i];
	return NULL;
}

static struct path_value load(struct code_path *path, struct path_value address, unsigned into)
{
	struct path_slot *slot = find_slot(path, address);

	if (slot) {
		struct path_value content = slot->content;

		/* A register that is restored is no longer saved. */
		if (are_equal(content, first_value(into)))
			*slot = path->slots[--path->slot_count];
		return content;
	}
	if (address.loads == MOST_LOADS)
		return unknown;
	address.loads++;
	return address;
}

static void store(struct code_path *path, const struct unwind_architecture *machine,
		  struct path_value address, struct path_value content)
{
	struct path_slot *slot = find_slot(path, address);

	if (!slot && path->slot_count < MOST_SLOTS &&
	    (address.base == machine->sp || address.base == machine->fp))
		slot = &path->slots[path->slot_count++];
	if (slot)
		*slot = (struct path_slot){ address, content };
}

static void clobber(struct code_path *path, uint64_t registers)
{
	for (; registers; registers &= registers - 1)
		path->registers[__builtin_ctzll(registers)] = unknown;
}

static void pass_call(struct code_path *path, const struct unwind_architecture *machine)
{
	clobber(path, (REGISTER_BIT(REGISTER_COUNT) - 1) &
			      ~(machine->preserved | REGISTER_BIT(machine->sp)));
}

static void apply(struct code_path *path, const struct unwind_architecture *machine,
		  const struct instruction_effect *effect)
{
	for (unsigned i = 0; i < effect->move_count; i++) {
		struct register_move move = effect->moves[i];
		struct path_value value = sum(path, move.base, move.offset);

		if (move.kind == MOVE_STORE)
			store(path, machine, value, sum(path, move.number, 0));
		else if (move.kind == MOVE_LOAD)
			path->registers[move.number] = load(path, value, move.number);
		else
			path->registers[move.number] =
				move.kind == MOVE_SUM ? value : first_value(ZERO_BASE);
	}
	clobber(path, effect->clobbered);
	if (effect->flow == FLOW_CALL)
		pass_call(path, machine);
}

/* Notes a loop that moves the stack pointer: the code then does not tell where that is. */
static bool is_first_visit(struct path_search *search, const struct code_path *path, unsigned calls)
{
	struct path_value sp = path->registers[search->code->machine->sp];
	uintptr_t mark = (uintptr_t)(uint32_t)sp.offsets[0] << 12 | (calls & 0x7ff) << 1 | 1;
	uintptr_t earlier = (uintptr_t)intmap_get(&search->seen, path->at);

	if (!earlier)
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): the map holds numbers here. */
		intmap_put(&search->seen, path->at, (void *)mark);
	else if (earlier != mark && !((earlier ^ mark) & 0xfff))
		search->has_moving_stack = true;
	return !earlier;
}

static void note_goal(struct path_search *search, const struct code_path *path,
		      const struct instruction_effect *effect)
{
	bool is_in_call = effect->flow == FLOW_CALL && path->at + effect->size - 1 == search->goal;

	if (search->is_found || !(search->seeks_return ? effect->flow == FLOW_LEAVE
						       : is_in_call || path->at == search->goal))
		return;
	search->is_found = true;
	search->found = *path;
	if (!search->seeks_return && (search->is_in_call = is_in_call))
		pass_call(&search->found, search->code->machine);
}

static void follow_path(struct path_search *search, struct code_path path, unsigned calls)
{
	const struct code_to_follow *code = search->code;

	while (search->steps++ < MOST_INSTRUCTIONS && is_first_visit(search, &path, calls)) {
		struct instruction_effect effect = code->machine->effect(code->image, path.at);

		note_goal(search, &path, &effect);
		apply(&path, code->machine, &effect);
		path.at = effect.flow == FLOW_JUMP ? effect.target : path.at + effect.size;
		if (effect.flow == FLOW_BRANCH) {
			vec_push(&search->paths, path);
			search->paths.items[search->paths.count - 1].at = effect.target;
		} else if (effect.flow == FLOW_CALL) {
			vec_push(&search->after_call, path);
			return;
		} else if (effect.flow != FLOW_NEXT && effect.flow != FLOW_JUMP) {
			return;
		}
	}
}

static bool search_paths(struct path_search *search, uint64_t start, unsigned most_calls)
{
	const struct code_to_follow *code = search->code;
	struct code_path first = { start };

	for (unsigned i = 0; i < REGISTER_COUNT; i++)
		first.registers[i] = first_value(i);
	if (search->is_in_call)
		pass_call(&first, code->machine);
	vec_push(search->is_in_call ? &search->after_call : &search->paths, first);
	for (unsigned calls = 0;; calls++) {
		while (search->paths.count)
			follow_path(search, search->paths.items[--search->paths.count], calls);
		if (search->is_found || calls == most_calls || !search->after_call.count)
			break;
		vec_each(path, &search->after_call)
			if (!code->starts_function(code->self, path->at))
				vec_push(&search->paths, *path);
		search->after_call.count = 0;
	}
	vec_free(&search->paths);
	vec_free(&search->after_call);
	intmap_free(&search->seen);
	return search->is_found;
}

static bool is_lost(struct register_source source)
{
	return source.kind == IS_REGISTER && source.base == NO_REGISTER;
}

typedef struct register_source source_finder(const struct code_path *path, struct path_value cfa,
					     unsigned number);

/* `cfa` is in the path's terms. The word below it must be the return address, if calls push that.
 */
static bool add_sources(struct path_search *search, struct path_value cfa, source_finder *find,
			struct rule *rule)
{
	const struct unwind_architecture *machine = search->code->machine;
	struct register_source source = { SAVED_AT_CFA, .offset = -machine->word_size };

	if (machine->link != NO_REGISTER)
		source = find(&search->found, cfa, machine->link);
	if (is_lost(source))
		return false;
	source.target = machine->pc;
	rule_add(rule, source);
	for (uint8_t number = 0; number < machine->pc; number++) {
		if (!(machine->preserved & REGISTER_BIT(number)))
			continue;
		source = find(&search->found, cfa, number);
		source.target = number;
		if (source.kind != IS_REGISTER || source.base != number || source.offset)
			rule_add(rule, source);
	}
	rule->is_in_call = search->is_in_call;
	return true;
}

/* Where the path has put the value that the register had at first. */
static struct register_source where_kept(const struct code_path *path, struct path_value cfa,
					 unsigned number)
{
	for (size_t i = 0; i < path->slot_count; i++)
		if (are_equal(path->slots[i].content, first_value(number)) &&
		    are_related(path->slots[i].address, cfa))
			return (struct register_source){
				SAVED_AT_CFA, .offset = difference(path->slots[i].address, cfa)
			};
	for (unsigned i = 0; i < REGISTER_COUNT; i++) {
		uint8_t holder = (uint8_t)((number + i) % REGISTER_COUNT);

		if (are_equal(path->registers[holder], first_value(number)))
			return (struct register_source){ IS_REGISTER, .base = holder };
	}
	return (struct register_source){ IS_REGISTER, .base = NO_REGISTER };
}

/* Where the path has taken the register's last value from. */
static struct register_source where_taken(const struct code_path *path, struct path_value cfa,
					  unsigned number)
{
	struct path_value value = path->registers[number];

	if (!value.loads && value.base < REGISTER_COUNT)
		return (struct register_source){ IS_REGISTER, .base = value.base,
						 .offset = value.offsets[0] };
	if (value.loads && !value.offsets[value.loads--] && are_related(value, cfa))
		return (struct register_source){ SAVED_AT_CFA, .offset = difference(value, cfa) };
	return (struct register_source){ IS_REGISTER, .base = NO_REGISTER };
}

static int32_t pushed_by_call(const struct unwind_architecture *machine)
{
	return machine->link == NO_REGISTER ? machine->word_size : 0;
}

/* The register that the frame is best found by, or NO_REGISTER. */
static uint8_t frame_register(const struct path_search *search, struct path_value cfa)
{
	const struct unwind_architecture *machine = search->code->machine;
	const struct path_value *values = search->found.registers;
	struct register_source saved = where_kept(&search->found, cfa, machine->fp);

	if (are_related(values[machine->fp], cfa) && saved.kind == SAVED_AT_CFA &&
	    saved.offset == difference(values[machine->fp], cfa))
		return machine->fp;
	if (are_related(values[machine->sp], cfa) && !search->has_moving_stack)
		return machine->sp;
	for (uint8_t number = 0; number < machine->pc; number++)
		if (machine->preserved & REGISTER_BIT(number) && are_related(values[number], cfa))
			return number;
	return NO_REGISTER;
}

bool rule_from_entry(const struct code_to_follow *code, uint64_t entry, uint64_t address,
		     struct rule_draft *draft)
{
	const struct unwind_architecture *machine = code->machine;
	struct path_search search = { code, .goal = address };
	struct path_value cfa = { machine->sp, .offsets = { pushed_by_call(machine) } };

	if (!search_paths(&search, entry, MOST_INSTRUCTIONS))
		return false;
	/* The ABIs mark the outermost frame so: it clears a frame pointer that it has not saved. */
	if (search.is_in_call && !search.found.slot_count &&
	    are_equal(search.found.registers[machine->fp], first_value(ZERO_BASE)) &&
	    is_lost(where_kept(&search.found, cfa, machine->fp))) {
		draft->rule.kind = RULE_ROOT;
		return true;
	}

	uint8_t base = frame_register(&search, cfa);

	if (base == NO_REGISTER)
		return false;

	int32_t offset = difference(cfa, search.found.registers[base]);

	if (offset < pushed_by_call(machine) ||
	    !add_sources(&search, cfa, where_kept, &draft->rule))
		return false;
	draft->rule.cfa = (struct register_source){ IS_REGISTER, .base = base, .offset = offset };
	return true;
}

/* Code that aligns its stack keeps the old stack pointer in its frame. */
static struct register_source loaded_cfa(struct path_value cfa, struct rule_draft *draft)
{
	const Dwarf_Op operations[] = {
		{ (uint8_t)(DW_OP_breg0 + cfa.base), (Dwarf_Word)cfa.offsets[0] },
		{ DW_OP_deref },
		{ DW_OP_plus_uconst, (Dwarf_Word)cfa.offsets[1] },
	};

	memcpy(draft->operations, operations, sizeof(operations));
	draft->operation_count = ARRAY_SIZE(operations);
	return (struct register_source){ IS_EXPRESSION, .length = ARRAY_SIZE(operations) };
}

bool rule_from_return(const struct code_to_follow *code, uint64_t address, unsigned most_calls,
		      struct rule_draft *draft)
{
	const struct unwind_architecture *machine = code->machine;
	struct path_search search = {
		code, .seeks_return = true,
		.is_in_call = machine->call_before(code->image, address + 1).kind != CALL_NONE
	};

	if (!search_paths(&search, address + search.is_in_call, most_calls))
		return false;

	struct path_value cfa = sum(&search.found, machine->sp, pushed_by_call(machine));
	bool is_by_sp = cfa.base == machine->sp;
	/* Such a return is a jump, to an address that the path itself has pushed. */
	bool is_jump = pushed_by_call(machine) &&
		       find_slot(&search.found, search.found.registers[machine->sp]);

	if (cfa.base >= REGISTER_COUNT || is_jump || (is_by_sp && search.has_moving_stack) ||
	    cfa.loads > (is_by_sp || cfa.base == machine->fp) ||
	    (is_by_sp && !cfa.loads && cfa.offsets[0] < pushed_by_call(machine)) ||
	    !add_sources(&search, cfa, where_taken, &draft->rule))
		return false;
	draft->rule.cfa = cfa.loads ? loaded_cfa(cfa, draft)
				    : (struct register_source){ IS_REGISTER, .base = cfa.base,
								.offset = cfa.offsets[0] };
	return true;
}
