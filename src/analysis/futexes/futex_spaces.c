#include "analysis/futexes/futex_spaces.h"

#include "analysis/causes/stack_clues.h"
#include "arch/abi_values.h"

struct shared_region {
	uint64_t start, end;
	struct futex_key first; /* of `start` */
};

struct futex_process {
	uint64_t own_space, family_space; /* 0 until it is first seen */
	VEC(struct shared_region) regions;
	bool has_glibc;
};

static struct futex_process *process_of(struct futex_spaces *spaces, const struct thread *thread)
{
	vec_extend(&spaces->processes, (size_t)thread->process_index + 1);

	struct futex_process *process = &spaces->processes.items[thread->process_index];

	if (unlikely(!process->own_space)) {
		process->own_space = ++spaces->count;
		process->family_space = ++spaces->count;
	}
	return process;
}

static void forget(struct futex_process *process)
{
	vec_free(&process->regions);
	*process = (struct futex_process){ 0 };
}

static void follow_fork(struct futex_spaces *spaces, const struct sample *fork)
{
	struct task_record task = record_task(&fork->record);
	const struct thread *creator = intmap_get(&spaces->threads, (uint32_t)task.parent_tid);

	if (!creator || creator->process_index == fork->thread->process_index)
		return;

	struct futex_process parent = *process_of(spaces, creator);
	struct futex_process *child = process_of(spaces, fork->thread);

	child->family_space = parent.family_space;
	/* One that ran before the recorder did has its maps described. */
	if (fork->record.misc & PERF_RECORD_MISC_FORK_EXEC)
		return;
	child->has_glibc = parent.has_glibc;
	vec_each(region, &parent.regions)
		vec_push(&child->regions, *region);
}

static void follow_map(struct futex_process *process, const struct sample *side)
{
	struct mmap_record map = record_mmap(&side->record);
	const struct map *placed = maps_find(side->user_maps, map.start);
	uint64_t end = map.start + map.size;
	size_t kept = 0;

	process->has_glibc |= placed && is_glibc_module(placed->binary->short_name);
	vec_each(region, &process->regions)
		if (region->start < map.start || region->end > end)
			process->regions.items[kept++] = *region;
	process->regions.count = kept;
	if (map.flags & LINUX_MAP_SHARED) {
		uint64_t file = hash_mix(hash_mix(hash_mix(1, map.major), map.minor), map.inode);

		vec_push(&process->regions,
			 (struct shared_region){ map.start, end, { file, map.offset } });
	}
}

void futex_spaces_follow(struct futex_spaces *spaces, const struct sample *side)
{
	uint32_t type = side->record.type;

	if (!side->thread)
		return;
	if (type == PERF_RECORD_FORK)
		follow_fork(spaces, side);
	else if (type == PERF_RECORD_COMM && record_comm(&side->record).is_exec)
		forget(process_of(spaces, side->thread));
	else if (is_mmap_type(type))
		follow_map(process_of(spaces, side->thread), side);
	intmap_put(&spaces->threads, (uint32_t)side->thread->tid, (void *)side->thread);
}

/* Robust mutexes and joins use the shared operations in private memory too. */
struct futex_key futex_key_of(struct futex_spaces *spaces, struct lock_names *names,
			      const struct sample *sample, uint64_t address, bool *is_private)
{
	const struct futex_process *process = process_of(spaces, sample->thread);

	if (!*is_private) {
		for (size_t i = process->regions.count; i--;) {
			const struct shared_region *region = &process->regions.items[i];

			if (address >= region->start && address < region->end)
				return (struct futex_key){ region->first.space,
							   region->first.offset + address -
								   region->start };
		}
		*is_private = maps_find(sample->user_maps, address) ||
			      lock_place_of(names, sample, address, true).variable.symbol;
	}
	return (struct futex_key){ *is_private ? process->own_space : process->family_space,
				   address };
}

bool futex_spaces_have_glibc(struct futex_spaces *spaces, const struct thread *thread)
{
	return process_of(spaces, thread)->has_glibc;
}

bool futex_spaces_are_siblings(const struct futex_spaces *spaces, const struct thread *thread,
			       int32_t tid)
{
	return tid && is_sibling(thread, intmap_get(&spaces->threads, (uint32_t)tid));
}

void futex_spaces_free(struct futex_spaces *spaces)
{
	vec_each(process, &spaces->processes)
		forget(process);
	vec_free(&spaces->processes);
	intmap_free(&spaces->threads);
}
