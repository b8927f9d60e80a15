#include "support.h"

#include "analysis/calls/call_pairing.h"

enum {
	STACKS = 6,
	DEEPEST = 12,
	TICKS = 4000,
	FUNCTIONS = 2,
	UNTIMED = FUNCTIONS,
};

enum stack_owner {
	THREADS,
	COROUTINES, /* any thread runs any stack */
	GOROUTINES, /* likewise, and all stacks have the same addresses */
};

struct true_call {
	uint64_t end;
	bool was_entered, has_returned, is_doubted;
	unsigned yields;
};

struct true_frame {
	struct call_step entry;
	bool is_in_callee, is_out_of_sight;
};

struct program {
	struct call_pairing *pairing;
	uint64_t seed, now, returns;
	enum stack_owner owner;
	struct true_frame frames[STACKS][DEEPEST];
	unsigned depths[STACKS];
	bool is_losing;
	struct true_call calls[2 * TICKS + 2]; /* by the time of their entry */
};

static unsigned pick(struct program *program, unsigned count)
{
	return (unsigned)(next_random(&program->seed) % count);
}

static void check_call(void *context, const struct paired_call *call)
{
	struct program *program = context;
	struct true_call *truth = &program->calls[call->start];

	assert_true(call->nested_time <= call->end - call->start);
	if (call->outcome == CALL_NO_ENTRY)
		return;
	truth->yields++;
	if (truth->has_returned && !truth->is_doubted)
		assert_int_equal(call->outcome, CALL_RETURNED);
	if (call->outcome == CALL_RETURNED) {
		assert_true(truth->has_returned);
		assert_int_equal(call->end, truth->end);
		program->returns++;
	} else if (truth->end &&
		   (call->outcome != CALL_STILL_OPEN || program->owner == GOROUTINES)) {
		assert_true(call->end <= truth->end);
	}
}

static void step(struct program *program, const struct true_frame *frame, enum call_step_kind kind)
{
	struct call_step seen = frame->entry;

	seen.kind = kind;
	seen.time = program->now;
	if (program->owner != THREADS)
		seen.tid = 1 + (int32_t)pick(program, 3);
	if (seen.function != UNTIMED && !program->is_losing)
		call_pairing_add(program->pairing, &seen);
}

static void enter(struct program *program, unsigned stack)
{
	unsigned depth = program->depths[stack]++;
	struct true_frame *frame = &program->frames[stack][depth];
	bool is_go = program->owner == GOROUTINES;
	uint64_t top = is_go ? 0 : (stack + 1) << 16;

	*frame = (struct true_frame){ {
		.function = pick(program, FUNCTIONS + 1),
		.pid = 1,
		.tid = 1 + (int32_t)stack,
		.time = program->now,
		.stack_pointer = (depth ? frame[-1].entry.stack_pointer : top) -
				 UINT64_C(16) * (1 + pick(program, 2)),
		.return_address = 1 + pick(program, 2),
		.goroutine = is_go ? 1 + stack : 0,
	} };
	program->calls[program->now].was_entered =
		frame->entry.function != UNTIMED && !program->is_losing;
	step(program, frame, STEP_ENTRY);
}

static void leave(struct program *program, unsigned stack, bool returns)
{
	struct true_frame *frame = &program->frames[stack][--program->depths[stack]];
	struct true_call *call = &program->calls[frame->entry.time];

	call->end = program->now;
	call->has_returned = returns && !frame->is_out_of_sight;
	call->is_doubted |= program->is_losing;
	if (call->has_returned)
		step(program, frame, frame->is_in_callee ? STEP_TARGET_RETURN : STEP_RETURN);
}

static void jump(struct program *program, struct true_frame *frame)
{
	if (frame->is_out_of_sight || frame->is_in_callee)
		return;
	switch (pick(program, 4)) {
	case 0:
		frame->is_in_callee = true;
		break;
	case 1:
		step(program, frame, STEP_LOOP);
		/* After a loss, the entry cannot be told from a new call's. */
		if (!program->calls[frame->entry.time].is_doubted)
			step(program, frame, STEP_ENTRY);
		break;
	default:
		frame->is_out_of_sight = pick(program, 2); /* or else it is a switch */
		step(program, frame, STEP_JUMP);
	}
}

static void toggle_loss(struct program *program)
{
	if (program->is_losing)
		call_pairing_lose(program->pairing, program->now);
	program->is_losing = !program->is_losing;
	for (unsigned stack = 0; stack < STACKS; stack++)
		for (unsigned i = 0; i < program->depths[stack]; i++)
			program->calls[program->frames[stack][i].entry.time].is_doubted = true;
}

static void tick(struct program *program, bool loses)
{
	unsigned stack = pick(program, STACKS), depth = program->depths[stack];
	unsigned choice = pick(program, 20);

	program->now += 2;
	if (loses && !pick(program, program->is_losing ? 20 : 400))
		toggle_loss(program);
	else if (!depth || (choice < 9 && depth < DEEPEST))
		enter(program, stack);
	else if (choice < 16)
		leave(program, stack, true);
	else if (choice < 19)
		jump(program, &program->frames[stack][depth - 1]);
	else
		for (unsigned count = 1 + pick(program, depth); count; count--)
			leave(program, stack, false);
}

static void a_duration_is_true_or_the_call_is_unfinished(void **state)
{
	for (uint64_t seed = 1; seed <= 60; seed++) {
		struct program *program = test_calloc(1, sizeof(*program));

		program->seed = seed;
		program->owner = (enum stack_owner)(seed % 3);
		program->pairing = call_pairing_new(check_call, program);
		for (unsigned i = 0; i < TICKS; i++)
			tick(program, seed % 2);
		if (program->is_losing)
			toggle_loss(program);
		call_pairing_finish(program->pairing, program->now);
		for (size_t i = 0; i < ARRAY_SIZE(program->calls); i++)
			assert_int_equal(program->calls[i].yields, program->calls[i].was_entered);
		assert_true(program->returns > TICKS / 20);
		call_pairing_free(program->pairing);
		test_free(program);
	}
}

static void count_call(void *context, const struct paired_call *call)
{
	((uint64_t *)context)[call->outcome]++;
}

static void abandoned_calls_do_not_pile_up(void **state)
{
	enum {
		CALLS = 100000
	};
	uint64_t counts[CALL_OUTCOME_COUNT] = { 0 };
	struct call_pairing *pairing = call_pairing_new(count_call, counts);

	for (uint64_t i = 1; i <= CALLS; i++)
		call_pairing_add(pairing,
				 &(struct call_step){ STEP_ENTRY, .pid = 1, .tid = 1, .time = i,
						      .stack_pointer = 16 * i });
	assert_in_range(counts[CALL_UNWOUND], CALLS / 4, CALLS);
	call_pairing_finish(pairing, CALLS);
	assert_int_equal(counts[CALL_UNWOUND], CALLS - 1);
	assert_int_equal(counts[CALL_STILL_OPEN], 1);
	call_pairing_free(pairing);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_duration_is_true_or_the_call_is_unfinished),
		cmocka_unit_test(abandoned_calls_do_not_pile_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
