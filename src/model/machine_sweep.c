#include "model/machine_sweep.h"

struct sweep {
	struct arena arena;
	struct intmap copies; /* of processes and maps, by their old addresses */
	struct intmap tasks;
};

static void keep_task(struct sweep *sweep, const struct task *old)
{
	if (!old || intmap_get(&sweep->tasks, (uint32_t)old->thread.tid))
		return;

	struct task *task = arena_copy(&sweep->arena, old, sizeof(*old));
	struct process *process = intmap_get(&sweep->copies, (uintptr_t)old->process);

	if (!process) {
		process = arena_copy(&sweep->arena, old->process, sizeof(*process));
		process->space.maps = maps_copy(&sweep->arena, process->space.maps, &sweep->copies);
		process->since_exec.maps =
			maps_copy(&sweep->arena, process->since_exec.maps, &sweep->copies);
		process->arguments.latest = NULL;
		process->creator = NULL;
		intmap_put(&sweep->copies, (uintptr_t)old->process, process);
	}
	task->process = process;
	task->thread.arguments = &process->arguments;
	intmap_put(&sweep->tasks, (uint32_t)task->thread.tid, task);
}

size_t machine_sweep(struct recorded_machine *machine, uint64_t time)
{
	struct sweep sweep = { 0 };

	intmap_each(slot, &machine->tasks) {
		const struct task *task = slot->value;

		if (task->thread.exit_time < time)
			continue;
		keep_task(&sweep, task);
		/* A process is found by its leader, even one that has ended. */
		keep_task(&sweep, intmap_get(&machine->tasks, (uint32_t)task->thread.pid));
	}
	machine->kernel.maps = maps_copy(&sweep.arena, machine->kernel.maps, &sweep.copies);
	intmap_free(&machine->tasks);
	arena_free(&machine->arena);
	machine->tasks = sweep.tasks;
	machine->arena = sweep.arena;

	size_t left = sweep.tasks.count + sweep.copies.count;

	intmap_free(&sweep.copies);
	return left;
}
