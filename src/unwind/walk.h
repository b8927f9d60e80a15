/* One walk up one stack. */
#pragma once

#include "unwind/rules.h"
#include "unwind/state.h"

/* An address, and what is known of the code there. */
struct code_location {
	uint64_t ip;
	struct binary *binary; /* NULL if the address is not mapped, and then so is the rule */
	uint64_t address;      /* in the binary */
	const struct rule *rule;
};

struct walk {
	struct unwinder *unwinder;
	const struct unwind_input *input;
	struct state state;
	struct code_location place;
	uint64_t callee_ip; /* of the frame before, if its tables led here; or 0 */
	bool was_stopped; /* at `place`, by the sample or a signal, rather than waiting in a call */
	uint64_t floor;	  /* no caller's frame lies below this */
	enum stack_end end;
};

static inline bool stop(struct walk *walk, enum stack_end end)
{
	walk->end = end;
	return false;
}

static inline bool stop_unread(struct walk *walk)
{
	return stop(walk, walk->state.left_dump ? STACK_CUT_DUMP : STACK_CUT_NO_RULE);
}

ALWAYS_INLINE struct code_location locate(const struct walk *walk, uint64_t ip)
{
	struct code_location place = { ip };

	place.binary = walk->input->find_code(walk->input->self, ip, &place.address);
	if (likely(place.binary))
		place.rule = unwinder_rule(walk->unwinder, place.binary, place.address,
					   walk->input->time);
	return place;
}

/* The call that returns to `pointer`, whose top bits may hold an authentication code. */
ALWAYS_INLINE struct code_location locate_call(const struct walk *walk, uint64_t pointer)
{
	struct bytes widths = walk->state.machine->address_widths;
	struct code_location place = locate(walk, pointer - 1);

	for (size_t i = 0; unlikely(!place.binary) && i < widths.size; i++)
		place = locate(walk, (pointer & ((UINT64_C(1) << widths.data[i]) - 1)) - 1);
	return place;
}

static inline bool is_code(struct code_location place)
{
	return place.binary && place.rule->kind != RULE_NOT_CODE;
}
