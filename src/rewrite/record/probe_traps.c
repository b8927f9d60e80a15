#include "rewrite/record/probe_traps.h"

#include "unwind/architecture.h"

enum {
	X86_SLOT_SIZE = 128, /* of each copy */
};

void probe_traps_see_hit(struct probe_traps *traps, int32_t tid, uint64_t address)
{
	if (!address)
		return;
	intmap_put(&traps->latest_hits, (uint32_t)tid, (void *)(uintptr_t)address);
	intmap_put(&traps->sites, address, traps);
}

void probe_traps_see_exit(struct probe_traps *traps, int32_t tid)
{
	intmap_remove(&traps->latest_hits, (uint32_t)tid);
}

uint64_t probe_traps_latest_hit(const struct probe_traps *traps, int32_t tid)
{
	return (uintptr_t)intmap_get(&traps->latest_hits, (uint32_t)tid);
}

/* Among the sampled registers; their count if it is missing. */
static size_t index_of_pc(const struct unwind_input *input)
{
	const struct unwind_architecture *machine = machine_for_arch(input->arch);
	size_t index = 0;

	for (uint64_t mask = input->register_mask; machine && mask; mask &= mask - 1, index++) {
		size_t bit = (size_t)__builtin_ctzll(mask);

		if (bit < machine->sampled.size && machine->sampled.data[bit] == machine->pc)
			return index;
	}
	return input->registers.count;
}

void probe_traps_mend(const struct probe_traps *traps, uint64_t latest_hit, const struct maps *maps,
		      bool is_in_kernel, struct unwind_input *input, uint64_t spare[static 64])
{
	size_t index = index_of_pc(input);

	if (index >= input->registers.count)
		return;

	bool is_x86 = input->arch == ARCH_X86_64;
	uint64_t pc = words_at(input->registers, index);
	const struct map *map = maps_find(maps, pc);

	if (map && !strcmp(map->binary->short_name, "[uprobes]"))
		pc = latest_hit + (is_x86 ? pc % X86_SLOT_SIZE : 0);
	else if (is_x86 && is_in_kernel && pc - 1 != latest_hit &&
		 intmap_get(&traps->sites, pc - 1))
		pc--;
	else
		return;
	memcpy(spare, input->registers.data, input->registers.count * sizeof(*spare));
	spare[index] = pc;
	input->registers.data = (const uint8_t *)spare;
}

void probe_traps_free(struct probe_traps *traps)
{
	intmap_free(&traps->latest_hits);
	intmap_free(&traps->sites);
}
