/* A resolver's caches, for the two files that make it up. */
#pragma once

#include "base/hash.h"
#include "model/resolver_setup.h"
#include "symbols/go_runtime.h"

enum {
	CACHED_CALLS = 1 << 14,
	CACHED_FRAMES = 1 << 15,
	CACHED_STACKS = 1 << 12,
};

/* Maps never change, so the same address in the same maps is the same call for good. */
struct cached_call {
	const struct maps *maps;
	struct call call;
	uint64_t uses; /* not yet in the tally */
	uint8_t cpumode;
	bool is_jit;
	bool ends_chain; /* the frame pointer that it leaves is stale */
};

struct resolver {
	struct resolver_options options;
	struct unwinder *unwinder;
	struct resolver_tally tally;
	const struct sample *sample; /* that the callbacks answer for */
	const struct map *code_map;  /* of the last unwound frame, and often of the next */
	struct tp_symbols kernel_symbols;

	VEC(struct call) calls;
	VEC(const struct frame *) frames;
	uint64_t *unwound;
	VEC(struct cached_call *) filled; /* so that a short job touches no more of the cache */
	struct cached_call cached_calls[CACHED_CALLS];
	const struct frame *cached_frames[CACHED_FRAMES]; /* these serve every process */
	struct hash_slot cached_stacks[CACHED_STACKS];
};

ALWAYS_INLINE void tally_frame(struct resolver *resolver, const struct frame *frame, uint64_t uses)
{
	size_t at = frame->binary ? frame->binary->index + 1 : 0;

	vec_extend(&resolver->tally.binaries, at + 1);
	resolver->tally.binaries.items[at].all += uses;
	resolver->tally.binaries.items[at].unnamed += frame->function ? 0 : uses;
}

ALWAYS_INLINE const struct frame *frame_at(struct resolver *resolver, const struct map *map,
					   unsigned cpumode, uint64_t ip, uint64_t time)
{
	static const char levels[] = "Hk.HguHH";
	struct binary *binary = map ? map->binary : NULL;
	uint64_t address = map ? map_address(map, ip) : ip;
	const struct frame **cached =
		&resolver->cached_frames[hash_mix((uintptr_t)binary << 16, address) %
					 CACHED_FRAMES];
	const struct frame *frame = *cached;

	if (unlikely(!frame || frame->address != address || frame->binary != binary ||
		     frame->level != levels[cpumode] ||
		     (binary && binary->identity.kind == BINARY_JIT)))
		*cached =
			frames_at(resolver->options.frames, binary, address, levels[cpumode], time);
	return *cached;
}

static inline bool is_go_root(const struct frame *frame)
{
	return frame->symbol && go_role_of(frame->symbol->mangled) == GO_ROOT;
}

void resolver_refill(struct resolver *resolver, struct cached_call *cached, const struct maps *maps,
		     unsigned cpumode, uint64_t ip, uint64_t time);

ALWAYS_INLINE const struct call *look_up(struct resolver *resolver, const struct sample *sample,
					 unsigned cpumode, uint64_t ip)
{
	const struct maps *maps = cpumode == PERF_RECORD_MISC_KERNEL ? sample->kernel_maps
				  : cpumode == PERF_RECORD_MISC_USER ? sample->user_maps
								     : NULL;
	struct cached_call *cached =
		&resolver->cached_calls[hash_mix((uintptr_t)maps << 16, ip) % CACHED_CALLS];
	const struct frame *frame = cached->call.frame;
	uint64_t time = sample->record.time;

	/* A JIT compiler puts new code at old addresses. */
	if (unlikely(cached->call.ip != ip || cached->maps != maps || cached->cpumode != cpumode ||
		     !frame ||
		     (cached->is_jit &&
		      binary_symbol(frame->binary, frame->address, time) != frame->symbol)))
		resolver_refill(resolver, cached, maps, cpumode, ip, time);
	cached->uses++;
	return &cached->call;
}
