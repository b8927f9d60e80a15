/* The parts of unwinding that recordings seldom reach: odd expressions, instructions and ranges. */
#include "support.h"

#include <dwarf.h>

#include "arch/registers.h"
#include "symbols/dwarf_ranges.h"
#include "unwind/expression.h"
#include "unwind/instructions.h"
#include "unwind/step.h"

#define CODE(...)                                                                                  \
	((struct bytes){ (const uint8_t[]){ __VA_ARGS__ },                                         \
			 sizeof((const uint8_t[]){ __VA_ARGS__ }) })
#define OPERATIONS(...)                                                                            \
	(const Dwarf_Op[]){ __VA_ARGS__ }, ARRAY_SIZE(((const Dwarf_Op[]){ __VA_ARGS__ }))

enum {
	RBX = 3,
	RBP = 6,
	RSP = 7,
	RIP = 16,
	STACK_START = 0x7000,
	CFA = 0x7010,
	FAILS = 0xbad,
};

static const uint64_t stack_words[] = { 100, 101, 102, 103 };

static struct state x86_64_state(uint64_t ip)
{
	struct state state = { .machine = machine_for_arch(ARCH_X86_64),
			       .stack = { (const uint8_t *)stack_words, sizeof(stack_words) },
			       .stack_start = STACK_START };

	state_set(&state, RSP, STACK_START);
	state_set(&state, RIP, ip);
	return state;
}

static uint64_t evaluate_at(uint64_t ip, const Dwarf_Op *operations, size_t count)
{
	struct state state = x86_64_state(ip);
	uint64_t value;

	return expression_evaluate(operations, count, &state, CFA, &value) ? value : FAILS;
}

#define EVALUATE(...) evaluate_at(0, OPERATIONS(__VA_ARGS__))

static void the_linkers_plt_expression(void **unused)
{
	static const Dwarf_Op plt[] = {
		{ DW_OP_breg7, 8 }, { DW_OP_breg16 }, { DW_OP_lit15 },
		{ DW_OP_and },	    { DW_OP_lit11 },  { DW_OP_ge },
		{ DW_OP_lit3 },	    { DW_OP_shl },    { DW_OP_plus },
	};

	assert_int_equal(evaluate_at(0x1036, plt, ARRAY_SIZE(plt)), STACK_START + 8);
	assert_int_equal(evaluate_at(0x103b, plt, ARRAY_SIZE(plt)), STACK_START + 16);
}

static void expressions_compute(void **unused)
{
	assert_int_equal(EVALUATE({ DW_OP_call_frame_cfa }, { DW_OP_deref }), 102);
	assert_int_equal(EVALUATE({ DW_OP_consts, -7 }, { DW_OP_lit2 }, { DW_OP_div }), -3);
	assert_int_equal(
		EVALUATE({ DW_OP_consts, -8 }, { DW_OP_lit1 }, { DW_OP_shra }, { DW_OP_abs }), 4);
	assert_int_equal(EVALUATE({ DW_OP_lit5 }, { DW_OP_lit2 }, { DW_OP_swap }, { DW_OP_minus }),
			 -3);
	assert_int_equal(EVALUATE({ DW_OP_lit1 }, { DW_OP_lit2 }, { DW_OP_lit3 }, { DW_OP_rot }),
			 2);
	assert_int_equal(EVALUATE({ DW_OP_lit1 }, { DW_OP_lit2 }, { DW_OP_lit3 }, { DW_OP_rot },
				  { DW_OP_pick, 2 }),
			 3);
	assert_int_equal(EVALUATE({ DW_OP_lit9 }, { DW_OP_lit1, .offset = 1 },
				  { DW_OP_bra, 1, .offset = 2 }, { DW_OP_lit4, .offset = 5 },
				  { DW_OP_nop, .offset = 6 }),
			 9);
}

static void bad_expressions_fail(void **unused)
{
	assert_int_equal(EVALUATE({ DW_OP_lit1 }, { DW_OP_plus }), FAILS);
	assert_int_equal(EVALUATE({ DW_OP_lit1 }, { DW_OP_lit0 }, { DW_OP_mod }), FAILS);
	assert_int_equal(EVALUATE({ DW_OP_breg3 }), FAILS);
	assert_int_equal(EVALUATE({ DW_OP_breg7, 25 }, { DW_OP_deref }), FAILS);
	assert_int_equal(EVALUATE({ DW_OP_skip, -3 }), FAILS);
}

/* Mostly for the sanitizers. */
static void random_expressions_end(void **unused)
{
	uint64_t seed = 1;
	size_t succeeded = 0;

	for (int round = 0; round < 200000; round++) {
		Dwarf_Op operations[6];

		for (size_t i = 0; i < ARRAY_SIZE(operations); i++)
			operations[i] = (Dwarf_Op){ next_random(&seed) % DW_OP_lit8,
						    next_random(&seed) % 16 - 8, .offset = i };
		succeeded += evaluate_at(0, operations, ARRAY_SIZE(operations)) != FAILS;
	}
	assert_in_range(succeeded, 100, 100000);
}

static void a_popped_register_keeps_its_value_and_an_unread_one_is_lost(void **unused)
{
	struct rule_draft draft = { .rule.cfa = { IS_REGISTER, .base = RSP, .offset = 8 } };
	struct state state = x86_64_state(0);
	uint64_t value = 0;

	state_set(&state, RBP, 55);
	state_set(&state, RBX, 66);
	rule_add(&draft.rule, (struct register_source){ SAVED_AT_CFA, RIP, .offset = -8 });
	rule_add(&draft.rule, (struct register_source){ SAVED_AT_CFA, RBP, .offset = -16 });
	rule_add(&draft.rule, (struct register_source){ SAVED_AT_CFA, RBX, .offset = 64 });
	assert_true(step_by_rule(&state, &draft.rule));
	assert_int_equal(state.registers[RIP], 100);
	assert_int_equal(state.registers[RSP], STACK_START + 8);
	assert_true(state_register(&state, RBP, &value));
	assert_int_equal(value, 55);
	assert_false(state_register(&state, RBX, &value));
}

static int x86_call_ending(struct bytes code)
{
	return x86_call_before(code, code.size).kind;
}

static void calls_are_recognised(void **unused)
{
	assert_int_equal(x86_call_before(CODE(0x90, 0x90, 0xe8, 0xfa, 0xff, 0xff, 0xff), 7).target,
			 1);
	assert_int_equal(x86_call_ending(CODE(0xff, 0xd0)), CALL_INDIRECT);	     /* *%rax */
	assert_int_equal(x86_call_ending(CODE(0xff, 0x54, 0x24, 8)), CALL_INDIRECT); /* *8(%rsp) */
	assert_int_equal(x86_call_ending(CODE(0xff, 0x15, 1, 2, 3, 4)),
			 CALL_INDIRECT); /* *n(%rip) */
	assert_int_equal(x86_call_ending(CODE(0xff, 0x14, 0xc5, 1, 2, 3, 4)), CALL_INDIRECT);
	assert_int_equal(x86_call_ending(CODE(0xff, 0xe0)), CALL_NONE); /* a jump */
	assert_int_equal(x86_call_ending(CODE(0xff, 0xd0, 0x90)), CALL_NONE);

	assert_int_equal(
		arm64_call_before(CODE(0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 0xff, 0x97), 12).target,
		4);
	assert_int_equal(arm64_call_before(CODE(0x00, 0x00, 0x3f, 0xd6), 4).kind, CALL_INDIRECT);
	assert_int_equal(arm64_call_before(CODE(0x00, 0x00, 0x1f, 0xd6), 4).kind, CALL_NONE);

	assert_int_equal(
		s390x_call_before(CODE(0, 0, 0, 0, 0xc0, 0xe5, 0xff, 0xff, 0xff, 0xff), 10).target,
		2);
	assert_int_equal(s390x_call_before(CODE(0x0d, 0xe1), 2).kind, CALL_INDIRECT);
}

static void a_prologue_is_followed(void **unused)
{
	/* endbr64; push %rbp; mov %rsp, %rbp; pop %rbp; ret */
	struct bytes function = CODE(0xf3, 0x0f, 0x1e, 0xfa, 0x55, 0x48, 0x89, 0xe5, 0x5d, 0xc3);

	assert_int_equal(x86_frame_state(function, 4), FRAME_AS_CALLED);
	assert_int_equal(x86_frame_state(function, 5), FRAME_PUSHED);
	assert_int_equal(x86_frame_state(function, 8), FRAME_LINKED);
	assert_int_equal(x86_frame_state(function, 9), FRAME_AS_CALLED);
	assert_int_equal(x86_frame_state(CODE(0x55, 0x53, 0x90), 2), FRAME_NEVER);
}

static void lazy_binding_pushes_words(void **unused)
{
	struct bytes plt = CODE(0xff, 0x35, 0, 0, 0, 0, 0xff, 0x25, 0, 0, 0, 0, 0x0f, 0x1f, 0x40, 0,
				0xff, 0x25, 0, 0, 0, 0, 0x68, 0, 0, 0, 0, 0xe9, 0, 0, 0, 0);
	static const unsigned expected[][2] = {
		{ 16, 0 }, { 22, 0 }, { 27, 1 }, { 0, 1 }, { 6, 2 }
	};

	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		assert_int_equal(x86_words_pushed_in_plt(plt, expected[i][0]), expected[i][1]);
}

static void what_can_be_unwound_is_sampled(void **unused)
{
	for (enum arch arch = 0; arch < ARCH_COUNT; arch++) {
		const struct unwind_architecture *machine = machine_for_arch(arch);
		uint64_t mask = arch_unwind_registers(arch), sampled = 0;

		assert_int_equal(!machine, !mask);
		assert_int_equal(!arch_register_name(arch, 0), arch == ARCH_UNKNOWN);
		assert_null(arch_register_name(arch, 63));
		if (!machine)
			continue;
		for (unsigned bit = 0; bit < machine->sampled.size; bit++)
			if (mask >> bit & 1)
				sampled |= REGISTER_BIT(machine->sampled.data[bit]);
		assert_int_equal(~sampled & (machine->preserved | REGISTER_BIT(machine->pc) |
					     REGISTER_BIT(machine->sp)),
				 0);
	}
}

static void ranges_agree_with_a_plain_search(void **unused)
{
	uint64_t seed = 2;

	for (int round = 0; round < 300; round++) {
		struct range_table table = { 0 };
		uint32_t owners[200];

		memset(owners, 0xff, sizeof(owners));
		for (uint32_t owner = 0; owner < 20; owner++) {
			uint64_t start = 2 + next_random(&seed) % 150;
			uint64_t end = start + next_random(&seed) % 40;

			range_table_add(&table, start, end, owner);
			while (start < end)
				owners[start++] = owner;
		}
		range_table_finish(&table);
		for (size_t address = 0; address < ARRAY_SIZE(owners); address++)
			assert_int_equal(range_table_find(&table, address), owners[address]);
		range_table_free(&table);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_linkers_plt_expression),
		cmocka_unit_test(expressions_compute),
		cmocka_unit_test(bad_expressions_fail),
		cmocka_unit_test(random_expressions_end),
		cmocka_unit_test(a_popped_register_keeps_its_value_and_an_unread_one_is_lost),
		cmocka_unit_test(calls_are_recognised),
		cmocka_unit_test(a_prologue_is_followed),
		cmocka_unit_test(lazy_binding_pushes_words),
		cmocka_unit_test(what_can_be_unwound_is_sampled),
		cmocka_unit_test(ranges_agree_with_a_plain_search),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
