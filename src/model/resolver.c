/* Addresses as frames, and the tally of them. resolver_walk.c makes stacks. */
#include "base/prefault.h"
#include "model/resolver_state.h"

enum {
	FILLS_BEFORE_PREFAULT = 32 /* tracepoints have a handful of addresses, others thousands */
};

struct resolver *resolver_new(const struct resolver_options *options)
{
	struct resolver *resolver = xcalloc(1, sizeof(*resolver));

	resolver->options = *options;
	return resolver;
}

void resolver_free(struct resolver *resolver)
{
	if (!resolver)
		return;
	if (resolver->unwinder)
		unwinder_free(resolver->unwinder);
	vec_free(&resolver->tally.binaries);
	vec_free(&resolver->filled);
	vec_free(&resolver->calls);
	vec_free(&resolver->frames);
	free(resolver->unwound);
	free(resolver);
}

static void tally_uses(struct resolver *resolver, struct cached_call *cached)
{
	if (cached->uses)
		tally_frame(resolver, cached->call.frame, cached->uses);
	cached->uses = 0;
}

void resolver_collect(struct resolver *resolver, struct resolver_tally *total)
{
	struct resolver_tally *own = &resolver->tally;

	vec_each(cached, &resolver->filled)
		tally_uses(resolver, *cached);
	for (size_t i = 0; i < STACK_END_COUNT; i++)
		total->stacks[i] += own->stacks[i];
	for (size_t i = 0; i < DUMP_SIZE_CLASSES; i++)
		total->dumps_wanted[i] += own->dumps_wanted[i];
	vec_extend(&total->binaries, own->binaries.count);
	for (size_t i = 0; i < own->binaries.count; i++) {
		total->binaries.items[i].all += own->binaries.items[i].all;
		total->binaries.items[i].unnamed += own->binaries.items[i].unnamed;
	}
	vec_free(&own->binaries);
	total->recorder_stacks += own->recorder_stacks;
	total->chains.judged += own->chains.judged;
	total->chains.broken += own->chains.broken;
	total->deep_stacks += own->deep_stacks;
	*own = (struct resolver_tally){ 0 };
}

NEVER_INLINE void resolver_refill(struct resolver *resolver, struct cached_call *cached,
				  const struct maps *maps, unsigned cpumode, uint64_t ip,
				  uint64_t time)
{
	const struct map *found = maps_find(maps, ip), *map = map_in_effect(found, ip, time);

	if (map && map->is_backdrop && !binary_symbol(map->binary, map_address(map, ip), time))
		map = NULL;
	if (resolver->filled.count == FILLS_BEFORE_PREFAULT && !cached->call.frame)
		prefault(resolver, sizeof(*resolver));
	if (!cached->call.frame)
		vec_push(&resolver->filled, cached);
	tally_uses(resolver, cached);
	*cached = (struct cached_call){
		.maps = maps,
		.call = { frame_at(resolver, map, cpumode, ip, time), map, ip },
		/* A JIT may yet name the address, so that answer is not used again. */
		.cpumode = map && map->cover ? UINT8_MAX : (uint8_t)cpumode,
		.is_jit = map && map->binary->identity.kind == BINARY_JIT,
	};
	cached->ends_chain = is_go_root(cached->call.frame);
}

struct call resolver_ip(struct resolver *resolver, const struct sample *sample)
{
	return *look_up(resolver, sample, record_cpumode(&sample->record), sample->record.ip);
}

struct call resolver_address(struct resolver *resolver, const struct sample *sample, uint64_t ip)
{
	bool is_users = maps_find(sample->user_maps, ip) || !maps_find(sample->kernel_maps, ip);

	return *look_up(resolver, sample,
			is_users ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL, ip);
}

const struct frame *resolver_marker(struct resolver *resolver, const char *name)
{
	return frames_marker(resolver->options.frames, name);
}

const struct frame *resolver_hand_over(struct resolver *resolver, const char *name)
{
	return frames_hand_over(resolver->options.frames, name);
}

const struct frame *resolver_kernel_function(struct resolver *resolver, const char *function,
					     const char *module)
{
	return frames_kernel_function(resolver->options.frames, function, module);
}

struct source_sites resolver_sources(struct resolver *resolver, const struct frame *frame)
{
	return frames_sources(resolver->options.frames, frame);
}

struct source_sites resolver_sources_of_call(struct resolver *resolver, const struct frame *frame)
{
	return resolver_sources(resolver,
				frame->binary ? frame_beside(frame, frame->address - 1) : frame);
}

static const char *find_kernel_symbol(void *self, uint64_t address, uint64_t *offset)
{
	struct resolver *resolver = self;
	const struct frame *frame =
		look_up(resolver, resolver->sample, PERF_RECORD_MISC_KERNEL, address)->frame;

	if (frame->symbol)
		*offset = frame->address - frame->symbol->start;
	return frame->function;
}

const struct tp_symbols *resolver_kernel_symbols(struct resolver *resolver,
						 const struct sample *sample)
{
	resolver->sample = sample;
	resolver->kernel_symbols = (struct tp_symbols){ resolver, find_kernel_symbol };
	return &resolver->kernel_symbols;
}
