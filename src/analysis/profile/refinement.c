#include "analysis/profile/refinement.h"

#include "capture/cpus.h"
#include "model/frame_patterns.h"
#include "model/own_frame.h"

/* The kernel's entries for system calls and page faults. */
#define USUAL_PARENT "^(__[a-z0-9]+_)?sys_|^(do|exc)_page_fault"

enum function_verdict {
	FUNCTION_UNTRIED,
	FUNCTION_MATCHES,
	FUNCTION_DIFFERS,
};

struct function_pattern {
	regex_t compiled;
	bool is_set;
	VEC(uint8_t) verdicts; /* by frame */
};

struct refiner {
	struct refinement asked;
	struct session *session;
	struct function_pattern parent, last_callee;
	cpu_list levels, sockets;
	bool goes_by_own_frame, leaves_code_to_reader;
	VEC(const struct frame *) frames; /* scratch */
};

/* A wait or an allocation ends in the kernel, but is known by the code that caused it. */
static bool goes_by_own_frame(const struct profile_options *options, const struct weight *weight)
{
	return options->shown_code & SHOWS_OWN_FRAME ||
	       (!weight->is_per_event && !(options->shown_code & SHOWS_FRAME));
}

void refinement_require(struct profile_options *options, const struct weight *weight)
{
	struct refinement *asked = &options->refinement;

	if (asked->needs_parents || asked->excludes_others)
		asked->parent = asked->parent ?: USUAL_PARENT;
	if (asked->parent || asked->ignored_callees || asked->folds_interpreter)
		options->dimensions |= KEEP_STACK;
	if (refinement_chooses_code(asked))
		options->dimensions |=
			KEEP_FRAME | (goes_by_own_frame(options, weight) ? KEEP_STACK : 0);
	options->facts.kept |= (asked->parallelism ? FACT_BIT(FACT_PARALLELISM) : 0) |
			       (asked->sockets ? FACT_BIT(FACT_SOCKET) : 0);
}

static struct error *set_pattern(struct function_pattern *pattern, const char *option,
				 const char *expression)
{
	struct error *error =
		expression ? expression_compile(&pattern->compiled, expression) : NULL;

	pattern->is_set = expression && !error;
	return error ? error_wrap(error, "%s", option) : NULL;
}

static void pattern_free(struct function_pattern *pattern)
{
	if (pattern->is_set)
		regfree(&pattern->compiled);
	vec_free(&pattern->verdicts);
}

static bool matches(struct function_pattern *pattern, const struct frame *frame)
{
	if (!pattern->is_set || !frame->function)
		return false;
	vec_extend(&pattern->verdicts, (size_t)frame->index + 1);

	uint8_t *verdict = &pattern->verdicts.items[frame->index];

	if (*verdict == FUNCTION_UNTRIED)
		*verdict = regexec(&pattern->compiled, frame->function, 0, NULL, 0)
				   ? FUNCTION_DIFFERS
				   : FUNCTION_MATCHES;
	return *verdict == FUNCTION_MATCHES;
}

static struct error *set_numbers(cpu_list *numbers, const char *option, const char *text)
{
	struct error *error = text ? cpus_parse(text, numbers) : NULL;

	if (!error)
		return NULL;
	error_free(error);
	return error_new("%s: '%s' is not a list of numbers, such as 1,4-8", option, text);
}

struct error *refiner_new(struct session *session, const struct profile_options *options,
			  const struct weight *weight, struct refiner **result)
{
	const struct refinement *asked = &options->refinement;

	*result = NULL;
	if (!refinement_is_asked_for(asked))
		return NULL;

	struct refiner *refiner = *result = xcalloc(1, sizeof(*refiner));

	refiner->asked = *asked;
	refiner->session = session;
	refiner->goes_by_own_frame = goes_by_own_frame(options, weight);
	refiner->leaves_code_to_reader = options->ignores_frame_filter;
	TRY(set_pattern(&refiner->parent, "--parent", asked->parent));
	TRY(set_pattern(&refiner->last_callee, "--ignore-callees", asked->ignored_callees));
	TRY(set_numbers(&refiner->sockets, "--socket-filter", asked->sockets));
	return set_numbers(&refiner->levels, "--parallelism", asked->parallelism);
}

void refiner_free(struct refiner *refiner)
{
	if (!refiner)
		return;
	pattern_free(&refiner->parent);
	pattern_free(&refiner->last_callee);
	vec_free(&refiner->levels);
	vec_free(&refiner->sockets);
	vec_free(&refiner->frames);
	free(refiner);
}

const char *refiner_parent(struct refiner *refiner, const struct stack *stack)
{
	for (uint32_t i = 0; stack && i < stack->depth; i++)
		if (matches(&refiner->parent, stack->frames[i]))
			return stack->frames[i]->function;
	return NULL;
}

bool refiner_admits_code(const struct refiner *refiner, const struct profile_entry *entry,
			 const struct frame *caller)
{
	if (!refiner || !refinement_chooses_code(&refiner->asked))
		return true;

	bool has_own = refiner->goes_by_own_frame && entry->stack;
	const struct frame *frame = caller
					    ?: has_own ? stack_own_frame(entry->stack)
						       : entry->frame;

	return frame && frame->function &&
	       strstr(frame->function, refiner->asked.symbol_part ?: "");
}

/* Leaves out what the outermost match of --ignore-callees called, and nameless calls if asked. */
static void cut_stack(struct refiner *refiner, struct profile_entry *entry)
{
	const struct stack *stack = entry->stack;
	uint32_t first = stack->depth;

	while (first && !matches(&refiner->last_callee, stack->frames[--first]))
		;
	if (first && entry->frame)
		entry->frame = stack->frames[first];
	refiner->frames.count = 0;
	for (uint32_t i = first; i < stack->depth; i++)
		if (stack->frames[i]->function || !refiner->asked.hides_nameless)
			vec_push(&refiner->frames, stack->frames[i]);
	if (refiner->frames.count && refiner->frames.count < stack->depth)
		entry->stack = resolver_stack(refiner->session->resolver, refiner->frames.items,
					      refiner->frames.count, stack->end);
}

/* Adds one thread's frames, from `start`, and returns where the next thread's begin. */
static uint32_t add_folded_frames(struct refiner *refiner, const struct stack *stack,
				  uint32_t start)
{
	bool has_script = leading_rank(stack->frames + start, stack->depth - start);
	bool is_outside_script = false;

	while (start < stack->depth) {
		const struct frame *frame = stack->frames[start++];

		/* The C library's frames further out only start the interpreter. */
		if (!has_script || !(frame_is_of_interpreter(frame) ||
				     (is_outside_script && frame_origin(frame) == ORIGIN_RUNTIME)))
			vec_push(&refiner->frames, frame_readable(frame));
		is_outside_script |= frame_rank(frame) != RANK_NATIVE;
		if (frame->is_hand_over)
			break;
	}
	return start;
}

/* A thread that runs no script, such as a collector's, has nothing to fold into. */
static void fold_interpreter(struct refiner *refiner, struct profile_entry *entry)
{
	const struct stack *stack = entry->stack;

	refiner->frames.count = 0;
	for (uint32_t start = 0; start < stack->depth;)
		start = add_folded_frames(refiner, stack, start);
	if (!refiner->frames.count)
		return;
	if (entry->frame && refiner->frames.items[0] != stack->frames[0])
		entry->frame = refiner->frames.items[0];
	entry->stack = resolver_stack(refiner->session->resolver, refiner->frames.items,
				      refiner->frames.count, stack->end);
}

static bool admits_fact(const cpu_list *numbers, const struct tally *tally,
			const struct profile_entry *entry, enum sample_fact fact)
{
	if (!numbers->count)
		return true;

	int64_t number = tally_fact(tally, entry, fact).number;

	return number != NO_NUMBER && cpus_contain(numbers, (int)number);
}

static bool admits(struct refiner *refiner, const struct tally *tally,
		   const struct profile_entry *entry)
{
	return admits_fact(&refiner->levels, tally, entry, FACT_PARALLELISM) &&
	       admits_fact(&refiner->sockets, tally, entry, FACT_SOCKET) &&
	       (!refiner->asked.excludes_others || refiner_parent(refiner, entry->stack)) &&
	       (refiner->leaves_code_to_reader || refiner_admits_code(refiner, entry, NULL));
}

void refiner_apply(struct refiner *refiner, struct tally *tally)
{
	uint32_t kept = 0;

	vec_each(entry, &tally->entries) {
		if ((*entry)->stack)
			cut_stack(refiner, *entry);
		if ((*entry)->stack && refiner->asked.folds_interpreter)
			fold_interpreter(refiner, *entry);
		if (!admits(refiner, tally, *entry))
			continue;
		(*entry)->index = kept;
		tally->entries.items[kept++] = *entry;
	}
	tally->entries.count = kept;
}
