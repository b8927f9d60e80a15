#include "analysis/locks/kernel_lock_sites.h"

#include "base/compare.h"

/* Matched after any leading underscores, and without a suffix such as ".constprop.0". */
/* clang-format off */
static const char *const lock_functions[] = {
	"*trace*_contention_begin",
	"raw_spin_lock*", "raw_spin_unlock*", "raw_read_*lock*", "raw_write_*lock*",
	"*queued_*lock_slowpath", "raw_callee_save___pv_queued_spin_unlock*", "resilient_*_lock*",
	"mutex_*lock*", "ww_mutex_*lock*", "rt_mutex_*lock*", "rt_mutex_adjust_*",
	"task_blocks_on_rt_mutex", "try_to_take_rt_mutex", "remove_waiter", "mark_wakeup_next_waiter",
	"rt_spin_*lock*", "rt_read_*lock", "rt_write_*lock", "rtlock_*", "rwbase_*",
	"down", "down_common", "down_interruptible", "down_killable", "down_timeout", "down_trylock",
	"up", "down_read*", "down_write*", "rwsem_down_*", "ldsem_down_*",
	"percpu_down_*", "percpu_rwsem_wait",
	"schedule", "schedule_idle", "schedule_preempt_disabled", "schedule_rtlock",
	"schedule_timeout*", "schedule_hrtimeout*", "preempt_schedule*", "io_schedule",
	"io_schedule_timeout", "cond_resched", "yield", "yield_to", "do_nanosleep",
	"hrtimer_nanosleep_restart", "usleep_range*", "wait_for_completion*", "wait_for_common*",
	"*wait_on_bit*", "bit_wait", "bit_wait_io*", "bit_wait_timeout",
};

/* A kernel that lists no variables still lists these, and each then seems to cover much. */
static const char *const section_marks[] = {
	"_[se]*", "__start*", "__stop*", "__end*", "__*_start", "__*_begin", "__*_stop", "__*_end",
};
/* clang-format on */

static const char no_name[] = "";

static bool is_lock_code(struct kernel_lock_sites *sites, const struct frame *frame)
{
	if (!frame->function)
		return false;

	const char *known = intmap_get(&sites->lock_code, (uintptr_t)frame->function);

	if (known)
		return known != no_name;

	const char *start = frame->function + strspn(frame->function, "_");
	autofree char *name = xstrndup(start, strcspn(start, "."));

	known = matches_any(lock_functions, ARRAY_SIZE(lock_functions), name) ? start : no_name;
	intmap_put(&sites->lock_code, (uintptr_t)frame->function, (void *)known);
	return known != no_name;
}

struct site_key {
	const uint64_t *ips;
	size_t depth;
	const struct maps *kernel_maps;
};

static bool is_same_site(const void *item, const void *wanted)
{
	const struct kernel_lock_site *site = item;
	const struct site_key *key = wanted;

	if (site->kernel_maps != key->kernel_maps || site->path->depth != key->depth)
		return false;
	for (size_t i = 0; i < key->depth; i++)
		if (site->path->calls[i].ip != key->ips[i])
			return false;
	return true;
}

/* Without frame pointers a program's chain ends in stray words, which would split its path. */
static size_t depth_without_strays(struct site_key key, size_t kernel_depth,
				   const struct maps *user_maps)
{
	size_t depth = kernel_depth;

	while (depth < key.depth && maps_find(user_maps, key.ips[depth]))
		depth++;
	/* If even the first is in no map, the maps were not recorded. */
	return depth > kernel_depth ? depth : key.depth;
}

static struct kernel_lock_site *new_site(struct kernel_lock_sites *sites, struct site_key key,
					 size_t kernel_depth, const struct sample *sample,
					 struct resolver *resolver)
{
	struct kernel_lock_site *site = arena_alloc(&sites->arena, sizeof(*site));
	struct lock_path *path =
		arena_alloc(&sites->arena, sizeof(*path) + key.depth * sizeof(path->calls[0]));

	path->depth = (unsigned)key.depth;
	for (size_t i = 0; i < key.depth; i++) {
		struct call *call = &path->calls[i];
		bool is_kernels = i < kernel_depth;

		*call = is_kernels || sites->wishes->wants_stacks
				? resolver_address(resolver, sample, key.ips[i])
				: (struct call){ 0 };
		call->ip = key.ips[i];
		call->map = NULL;
		/* The tracepoint itself lies in a lock's code, whatever that is called. */
		if (!i || i < sites->wishes->skipped_frames ||
		    (is_kernels && is_lock_code(sites, call->frame)))
			continue;
		path->identity = hash_mix(path->identity, call->ip);
		if (is_kernels && !site->caller) {
			site->caller = call->frame;
			site->caller_name = lock_call_name(sites->strings, *call);
		}
	}
	site->path = path;
	site->kernel_maps = key.kernel_maps;
	return site;
}

static const struct kernel_lock_site *find_site(struct kernel_lock_sites *sites, struct words chain,
						size_t most, const struct sample *sample,
						struct resolver *resolver)
{
	size_t kernel_depth = SIZE_MAX;

	sites->ips.count = 0;
	for (size_t i = 0; i < chain.count && sites->ips.count < most; i++) {
		uint64_t ip = words_at(chain, i);

		if (ip < (uint64_t)PERF_CONTEXT_MAX)
			vec_push(&sites->ips, ip);
		else if (ip != PERF_CONTEXT_KERNEL)
			kernel_depth = MIN(kernel_depth, sites->ips.count);
	}

	struct site_key key = { sites->ips.items, sites->ips.count, sample->kernel_maps };

	key.depth = depth_without_strays(key, kernel_depth, sample->user_maps);

	uint64_t hash = hash_pointer(0, key.kernel_maps);

	for (size_t i = 0; i < key.depth; i++)
		hash = hash_mix(hash, key.ips[i]);

	struct kernel_lock_site *site = hashset_find(&sites->sites, hash, is_same_site, &key);

	if (!site) {
		site = new_site(sites, key, kernel_depth, sample, resolver);
		hashset_add(&sites->sites, hash, site);
	}
	return site;
}

const struct kernel_lock_site *kernel_lock_site(struct kernel_lock_sites *sites,
						const struct sample *sample,
						struct resolver *resolver)
{
	static const struct kernel_lock_site unwanted;

	if (sites->wishes->ignores_callers)
		return &unwanted;

	struct words chain = sample->record.callchain;
	size_t most = sites->wishes->path_depth ?: LOCK_PATH_DEPTH;

	if (most > LOCK_PATH_DEPTH || !chain.count)
		return find_site(sites, chain, most, sample, resolver);

	uint64_t sum = 0;

	chain.count = MIN(chain.count, (uint32_t)RECENT_CHAIN_WORDS);
	for (size_t i = 0; i < chain.count; i++)
		sum += load_u64(chain.data + i * sizeof(uint64_t), false);

	struct recent_lock_site *recent = &sites->recent[hash_mix(0, sum) % RECENT_LOCK_SITES];
	size_t size = chain.count * sizeof(uint64_t);

	if (unlikely(recent->size != size || recent->kernel_maps != sample->kernel_maps ||
		     memcmp(recent->chain, chain.data, size) != 0)) {
		recent->site = find_site(sites, chain, most, sample, resolver);
		recent->kernel_maps = sample->kernel_maps;
		recent->size = size;
		memcpy(recent->chain, chain.data, size);
	}
	return recent->site;
}

const struct stack *kernel_lock_stack(struct kernel_lock_sites *sites,
				      const struct kernel_lock_site *site,
				      const struct stack *whole, struct resolver *resolver)
{
	const struct stack *stack = intmap_get(&sites->stacks, (uintptr_t)whole);

	if (likely(stack))
		return stack;
	for (size_t i = 0; !stack && i < whole->depth; i++)
		if (whole->frames[i] == site->caller)
			stack = resolver_stack(resolver, whole->frames + i, whole->depth - i,
					       whole->end);
	stack = stack ?: whole;
	intmap_put(&sites->stacks, (uintptr_t)whole, (void *)stack);
	return stack;
}

static const char *find_name(struct strpool *strings, const struct sample *sample, uint64_t address)
{
	/* The kernel's map may end with its code, and the tracepoint lies in that. */
	const struct map *map = maps_find(sample->kernel_maps, address)
					?: maps_find(sample->kernel_maps, sample->record.ip);

	if (!map)
		return no_name;

	enum binary_kind kind = map->binary->identity.kind;
	const struct symbol *symbol = kind == BINARY_KERNEL || kind == BINARY_MODULE
					      ? binary_symbol(map->binary, address, 0)
					      : NULL;

	/* A module's last function likewise seems to reach its end. */
	if (!symbol || matches_any(section_marks, ARRAY_SIZE(section_marks), symbol->name) ||
	    (kind == BINARY_MODULE && symbol->is_label && symbol->end >= map->end))
		return no_name;

	const struct frame variable = { .symbol = symbol,
					.function = symbol->name,
					.address = address };

	return lock_call_name(strings, (struct call){ .frame = &variable });
}

const char *kernel_lock_name(struct kernel_lock_sites *sites, const struct sample *sample,
			     uint64_t address)
{
	if (unlikely(sites->named_maps != sample->kernel_maps))
		intmap_free(&sites->names);
	sites->named_maps = sample->kernel_maps;

	const char *name = intmap_get(&sites->names, address);

	if (unlikely(!name)) {
		name = find_name(sites->strings, sample, address);
		intmap_put(&sites->names, address, (void *)name);
	}
	return name == no_name ? NULL : name;
}

void kernel_lock_sites_free(struct kernel_lock_sites *sites)
{
	hashset_free(&sites->sites);
	intmap_free(&sites->lock_code);
	intmap_free(&sites->stacks);
	intmap_free(&sites->names);
	vec_free(&sites->ips);
	arena_free(&sites->arena);
}
