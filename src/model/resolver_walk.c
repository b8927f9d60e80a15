/* A sample's stack, from its call chain, its branch records or its unwound bytes. */
#include "format/unwound_sample.h"
#include "model/resolver_state.h"
#include "model/runtime_names.h"

/* Returns whether a chain of frame pointers may be followed beyond it. */
ALWAYS_INLINE bool add_call(struct resolver *resolver, const struct sample *sample,
			    unsigned cpumode, uint64_t ip)
{
	const struct call *call = look_up(resolver, sample, cpumode, ip);

	vec_push(&resolver->calls, *call);
	return !container_of(call, struct cached_call, call)->ends_chain;
}

static unsigned cpumode_after(uint64_t mark)
{
	switch (mark) {
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	case PERF_CONTEXT_GUEST_KERNEL:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	case PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	default:
		return PERF_RECORD_MISC_HYPERVISOR;
	}
}

/* Returns how many of the frames that it added are the user's. */
static size_t add_chain(struct resolver *resolver, const struct sample *sample, struct words chain)
{
	unsigned cpumode = PERF_RECORD_MISC_USER;
	size_t user_frames = 0;

	for (size_t i = 0; i < chain.count; i++) {
		uint64_t ip = words_at(chain, i);

		if (ip >= (uint64_t)PERF_CONTEXT_MAX) {
			cpumode = cpumode_after(ip);
			continue;
		}
		/* simpleperf's chains open with kernel addresses and no mark. */
		if (unlikely(!i))
			cpumode = record_cpumode(&sample->record) ?: cpumode;
		user_frames += cpumode == PERF_RECORD_MISC_USER;
		if (unlikely(!add_call(resolver, sample, cpumode, ip)))
			break;
	}
	return user_frames;
}

ALWAYS_INLINE const struct map *code_map(struct resolver *resolver, uint64_t ip)
{
	const struct map *map = resolver->code_map;

	if (!map || ip < map->start || ip >= map->end)
		resolver->code_map = maps_find(resolver->sample->user_maps, ip);
	return resolver->code_map;
}

static struct binary *find_code(void *self, uint64_t ip, uint64_t *address)
{
	struct resolver *resolver = self;
	const struct map *map =
		map_in_effect(code_map(resolver, ip), ip, resolver->sample->record.time);

	if (!map)
		return NULL;
	*address = map_address(map, ip);
	return map->binary;
}

static uint64_t mapping_end(void *self, uint64_t address)
{
	const struct resolver *resolver = self;
	const struct map *map = maps_find(resolver->sample->user_maps, address);

	return map ? map->end : 0;
}

struct unwind_input sampled_stack(enum arch arch, const struct record *sample,
				  const struct sample_details *details)
{
	return (struct unwind_input){
		.arch = arch,
		.is_32_bit = details->user_registers.abi == PERF_SAMPLE_REGS_ABI_32,
		.register_mask = sample->event->attr.sample_regs_user,
		.registers = details->user_registers.values,
		.stack = details->user_stack,
		.dump_is_full = details->user_stack.size == details->user_stack_room,
		.chain = sample->event->attr.exclude_callchain_user
				 ? (struct words){ 0 }
				 : chain_user_part(sample->callchain),
	};
}

static void enter_sample(struct resolver *resolver, const struct sample *sample)
{
	resolver->sample = sample;
	resolver->code_map = NULL;
}

static struct unwind_input prepare_unwinding(struct resolver *resolver, const struct sample *sample,
					     struct unwind_input input)
{
	if (!resolver->unwinder) {
		resolver->unwinder = unwinder_new(resolver->options.rules);
		resolver->unwound =
			xreallocarray(NULL, resolver->options.max_stack, sizeof(uint64_t));
	}
	enter_sample(resolver, sample);
	input.find_code = find_code;
	input.mapping_end = mapping_end;
	input.self = resolver;
	input.time = sample->record.time;
	return input;
}

static void add_with_inlines(struct resolver *resolver, struct call call)
{
	size_t count;
	const struct frame *const *frames =
		frames_inlined(resolver->options.frames, call.frame, &count);

	for (size_t i = 0; i < count; i++)
		vec_push(&resolver->calls, (struct call){ frames[i], call.map, call.ip });
}

/* Not through look_up(), whose cache starts afresh for each process and each new mapping. */
ALWAYS_INLINE void add_unwound_call(struct resolver *resolver, uint64_t ip, bool with_inlines)
{
	uint64_t time = resolver->sample->record.time;
	struct call call = { .map = map_in_effect(code_map(resolver, ip), ip, time), .ip = ip };

	call.frame = frame_at(resolver, call.map, PERF_RECORD_MISC_USER, ip, time);
	tally_frame(resolver, call.frame, 1);
	if (with_inlines)
		add_with_inlines(resolver, call);
	else
		vec_push(&resolver->calls, call);
}

/* `depth` counts the user's frames, which are the last of the calls. */
static enum stack_end tally_end(struct resolver *resolver, enum stack_end end, size_t depth,
				unsigned wanted_class)
{
	/* Late in an exec, what lies at the old stack pointer is the new program's. */
	if (unlikely(depth == 1) && end != STACK_CUT_DEPTH && end != STACK_CUT_DUMP &&
	    is_exec_function(vec_last(&resolver->calls).frame->function))
		end = STACK_CUT_NO_MEMORY;
	resolver->tally.stacks[end]++;
	if (end == STACK_CUT_DUMP && wanted_class)
		resolver->tally.dumps_wanted[wanted_class]++;
	return end;
}

ALWAYS_INLINE struct unwind_result unwind_calls(struct resolver *resolver,
						const struct sample *sample,
						struct unwind_input stack, bool with_inlines)
{
	struct unwind_input input = prepare_unwinding(resolver, sample, stack);
	struct unwind_result result = unwind_stack(resolver->unwinder, &input, resolver->unwound,
						   resolver->options.max_stack);

	for (size_t i = 0; i < result.depth; i++)
		add_unwound_call(resolver, resolver->unwound[i], with_inlines);
	return result;
}

static enum stack_end add_unwound(struct resolver *resolver, const struct sample *sample,
				  const struct sample_details *details)
{
	struct unwind_result result = unwind_calls(
		resolver, sample, sampled_stack(resolver->options.arch, &sample->record, details),
		resolver->options.expands_inlines);

	return tally_end(resolver, result.end, result.depth, dump_size_class(result.dump_wanted));
}

struct unwind_result resolver_unwind(struct resolver *resolver, const struct sample *sample,
				     const struct unwind_input *stack, const struct call **calls)
{
	resolver->calls.count = 0;

	struct unwind_result result = unwind_calls(resolver, sample, *stack, false);

	*calls = resolver->calls.items;
	return result;
}

struct calls resolver_chain(struct resolver *resolver, const struct sample *sample)
{
	resolver->calls.count = 0;
	add_chain(resolver, sample, sample->record.callchain);
	return (struct calls){ resolver->calls.items, resolver->calls.count };
}

/* `end` is as a recording has it. */
static enum stack_end add_recorder_stack(struct resolver *resolver, const struct sample *sample,
					 struct words ips, unsigned end, unsigned wanted_class)
{
	if (ips.count > resolver->options.max_stack) {
		ips.count = (uint32_t)resolver->options.max_stack;
		end = STACK_CUT_DEPTH;
	}
	enter_sample(resolver, sample);
	for (size_t i = 0; i < ips.count; i++)
		add_unwound_call(resolver, words_at(ips, i), resolver->options.expands_inlines);
	resolver->tally.recorder_stacks++;
	return tally_end(resolver, end <= STACK_CUT_SWITCH ? end : STACK_CUT_NO_RULE, ips.count,
			 wanted_class);
}

static NEVER_INLINE enum stack_end add_unwound_chain(struct resolver *resolver,
						     const struct sample *sample)
{
	const struct record *record = &sample->record;

	add_chain(resolver, sample, chain_kernel_part(record->callchain));
	return add_recorder_stack(resolver, sample, chain_user_part(record->callchain),
				  unwound_end(record), unwound_wanted_power(record));
}

/* A leaf that keeps its return address in a register is missing its caller in a recorded chain. */
static void add_leaf_caller(struct resolver *resolver, const struct sample *sample,
			    const struct sample_details *details, size_t leaf)
{
	struct unwind_input input = prepare_unwinding(
		resolver, sample, sampled_stack(resolver->options.arch, &sample->record, details));
	uint64_t caller =
		unwind_leaf_caller(resolver->unwinder, &input, resolver->calls.items[leaf].ip);
	size_t later = resolver->calls.count - leaf - 1;

	if (!caller || (later && resolver->calls.items[leaf + 1].ip == caller))
		return;
	add_call(resolver, sample, PERF_RECORD_MISC_USER, caller - 1); /* as unwound frames are */

	struct call *calls = resolver->calls.items + leaf + 1, added = calls[later];

	memmove(calls + 1, calls, later * sizeof(*calls));
	calls[0] = added;
}

/* With --call-graph lbr, the processor's branch records are the user's calls. */
static void add_branch_calls(struct resolver *resolver, const struct sample *sample,
			     const struct sample_details *details, size_t user_frames)
{
	resolver->calls.count -= user_frames - 1;
	for (size_t i = 0; i < sample_branch_count(details); i++)
		add_call(resolver, sample, PERF_RECORD_MISC_USER, sample_branch(details, i).from);
}

static enum stack_end add_user_stack(struct resolver *resolver, const struct sample *sample,
				     size_t user_frames)
{
	const struct event *event = sample->record.event;
	struct sample_details details;

	sample_details(&sample->record, &details);
	if (event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK &&
	    details.branches.count && user_frames)
		add_branch_calls(resolver, sample, &details, user_frames);
	else if (!details.user_registers.abi) /* a kernel thread */
		return STACK_WHOLE;
	else if (event_has(event, PERF_SAMPLE_STACK_USER) && !user_frames)
		return add_unwound(resolver, sample, &details);
	else if (user_frames && resolver->options.arch == ARCH_ARM64)
		add_leaf_caller(resolver, sample, &details, resolver->calls.count - user_frames);
	return STACK_WHOLE;
}

/* An event that sets no limit has that of a sysctl, which no recording holds and few raise. */
ALWAYS_INLINE bool fills_chain(const struct record *record)
{
	size_t limit = record->event->attr.sample_max_stack ?: PERF_MAX_STACK_DEPTH, frames = 0;

	if (unlikely(record->deferred) && sample_deferred_chain(record).count == limit)
		return true;
	if (likely(record->callchain.count < limit) || record->event->attr.exclude_callchain_user)
		return false;
	for (size_t i = 0; i < record->callchain.count; i++)
		frames += words_at(record->callchain, i) < (uint64_t)PERF_CONTEXT_MAX;
	return frames == limit;
}

ALWAYS_INLINE struct calls end_walk(struct resolver *resolver, enum stack_end end)
{
	if (resolver->calls.count > resolver->options.max_stack) {
		resolver->calls.count = resolver->options.max_stack;
		end = STACK_CUT_DEPTH;
	}
	resolver->tally.deep_stacks += end == STACK_CUT_DEPTH;
	return (struct calls){ resolver->calls.items, resolver->calls.count, end };
}

static NEVER_INLINE bool has_stack_bytes(const struct record *record)
{
	struct sample_details details;

	sample_details(record, &details);
	return details.user_stack.size;
}

static struct calls walk(struct resolver *resolver, const struct sample *sample, bool is_full)
{
	const struct record *record = &sample->record;
	enum stack_end end = STACK_WHOLE;

	resolver->calls.count = 0;
	if (sample_is_unwound(record))
		return end_walk(resolver, add_unwound_chain(resolver, sample));
	/* The recorder fell behind, on a Go program: the chain's user frames only help to unwind.
	 */
	if (unlikely(event_has(record->event, PERF_SAMPLE_STACK_USER)) &&
	    !record->event->attr.exclude_callchain_user && has_stack_bytes(record)) {
		add_chain(resolver, sample, chain_kernel_part(record->callchain));
		return end_walk(resolver, add_user_stack(resolver, sample, 0));
	}

	size_t user_frames = add_chain(resolver, sample, record->callchain);

	if (unlikely(record->deferred)) {
		struct words chain = sample_deferred_chain(record);
		bool goes_on = true;

		for (size_t i = 0; goes_on && i < chain.count; i++, user_frames++)
			goes_on = add_call(resolver, sample, PERF_RECORD_MISC_USER,
					   words_at(chain, i));
	}
	if (user_frames && !is_full && !event_has(record->event, PERF_SAMPLE_BRANCH_STACK))
		chain_counts_add(&resolver->tally.chains,
				 resolver->calls.items + resolver->calls.count - user_frames,
				 user_frames);
	if (record->event->attr.sample_type & (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_BRANCH_STACK) &&
	    event_has_stacks(record->event))
		end = add_user_stack(resolver, sample, user_frames);
	/* A chain that strays into data often circles there until it is full. */
	if (unlikely(is_full) && end == STACK_WHOLE && resolver->calls.count &&
	    vec_last(&resolver->calls).map && !is_go_root(vec_last(&resolver->calls).frame)) {
		end = STACK_CUT_CHAIN;
		resolver->tally.stacks[end]++;
	}
	return end_walk(resolver, end);
}

struct calls resolver_walk(struct resolver *resolver, const struct sample *sample)
{
	return walk(resolver, sample, fills_chain(&sample->record));
}

const struct stack *resolver_stack(struct resolver *resolver, const struct frame *const *frames,
				   size_t depth, enum stack_end end)
{
	const struct stack_key key = { frames, depth, end };
	uint64_t hash = hash_mix(hash_bytes(frames, depth * sizeof(void *)), end);
	struct hash_slot *cached = &resolver->cached_stacks[hash % CACHED_STACKS];

	if (cached->key != hash || !cached->value || !stack_matches(cached->value, &key))
		*cached = (struct hash_slot){ hash, (void *)frames_stack(resolver->options.frames,
									 &key, hash) };
	return cached->value;
}

static const struct stack *stack_of(struct resolver *resolver, struct calls calls)
{
	vec_reserve(&resolver->frames, calls.count);
	for (size_t i = 0; i < calls.count; i++)
		resolver->frames.items[i] = calls.items[i].frame;
	return resolver_stack(resolver, resolver->frames.items, calls.count, calls.end);
}

void resolver_complete(struct resolver *resolver, struct sample *sample, bool with_stack)
{
	const struct call *call =
		look_up(resolver, sample, record_cpumode(&sample->record), sample->record.ip);

	container_of(call, struct cached_call, call)->uses += sample->record.repeats;
	sample->frame = call->frame;
	if (!with_stack)
		return;

	struct calls calls = resolver_walk(resolver, sample);

	sample->stack = calls.count ? stack_of(resolver, calls)
				    : resolver_stack(resolver, &sample->frame, 1, calls.end);
}

const struct stack *resolver_user_stack(struct resolver *resolver, const struct sample *sample)
{
	struct sample user = *sample;
	struct words *chain = &user.record.callchain;

	if (record_cpumode(&sample->record) != PERF_RECORD_MISC_USER ||
	    (chain->count && words_at(*chain, 0) == PERF_CONTEXT_KERNEL))
		for (; chain->count && words_at(*chain, 0) != PERF_CONTEXT_USER; chain->count--)
			chain->data += sizeof(uint64_t);

	struct calls calls = walk(resolver, &user, fills_chain(&sample->record));

	return calls.count ? stack_of(resolver, calls) : NULL;
}

const struct stack *resolver_unwound_stack(struct resolver *resolver, const struct sample *sample,
					   struct words ips, enum stack_end end)
{
	if (!ips.count)
		return NULL;
	resolver->calls.count = 0;
	return stack_of(resolver,
			end_walk(resolver, add_recorder_stack(resolver, sample, ips, end, 0)));
}
