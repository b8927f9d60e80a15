/* The recorded machine's threads and address spaces, followed record by record. Serial. */
#pragma once

#include "model/arguments.h"
#include "model/mappings.h"
#include "model/sample.h"

struct address_space {
	struct maps *maps;
	uint64_t era;	/* for maps_insert() */
	bool is_shared; /* a sample or a child holds `maps`, so the next change starts an era */
};

struct process {
	struct address_space space;
	/*
	 * Until execve returns, kernel samples still have user frames in the old image. So the old
	 * maps stay under the new ones until the process is seen in user mode, when these take
	 * over.
	 */
	struct address_space since_exec;
	bool is_in_exec;
	struct argument_history arguments;
	const char *program;	      /* the path of the first text that it mapped; or NULL */
	const struct thread *creator; /* NULL if its fork was not seen */
	struct binary *jit;	      /* NULL until it has such code */
	bool has_parents_jit, has_left_parents_jit; /* since a fork; and after an exec */
	uint32_t index;
	uint32_t ids_applied; /* how many of the machine's `late_ids` its maps reflect */
	uint32_t name_losses, mixed_losses; /* how many of the machine's it has been through */
	bool has_strayed;		    /* since a mixed loss, it has run outside its maps */
};

struct task {
	struct thread thread;
	struct process *process;
	bool is_named;
	bool is_in_doubt;	       /* it has no name because of a loss */
	uint32_t changes, name_losses; /* how many of the machine's it has been through */
	/* The pipeline's: */
	uint32_t open_streak; /* one more than its index, or 0 */
	bool has_had_batch;   /* of its samples alone */
};

struct recorded_machine {
	struct mappings mappings;
	struct intmap tasks; /* by tid */
	struct address_space kernel;
	uint64_t eras;
	uint32_t thread_count, process_count;
	uint32_t late_ids; /* BUILD_ID records so far: in a pipe they may follow their mappings */
	/* Of rings with only names and maps; and of rings where those may lie among samples. */
	uint32_t name_losses, mixed_losses;
	uint32_t changes; /* of all three kinds, which each task catches up with when placed */
	uint64_t doubt_from, doubt_until; /* the start and end of the latest loss of names */
	uint64_t doubted_samples;
	bool has_jit; /* some process has mapped code that may be a JIT's */
	struct arena arena;
};

void machine_init(struct recorded_machine *machine, const struct header *header,
		  struct binaries *binaries, struct strpool *strings);
void machine_free(struct recorded_machine *machine);

/* Applies a record that is not a sample. Returns the task that it is about, or NULL. */
struct task *machine_apply(struct recorded_machine *machine, const struct record *record);

struct task *machine_find_task(struct recorded_machine *machine, int32_t pid, int32_t tid);
void machine_place_after_change(struct recorded_machine *machine, struct task *task,
				struct sample *sample);

static inline struct task *machine_task(struct recorded_machine *machine, int32_t pid, int32_t tid)
{
	struct task *task = intmap_get(&machine->tasks, (uint32_t)tid);

	return likely(task && task->thread.pid == pid) ? task
						       : machine_find_task(machine, pid, tid);
}

static inline void machine_place_as_is(struct recorded_machine *machine, struct task *task,
				       struct sample *sample)
{
	struct process *process = task->process;

	if (unlikely(process->is_in_exec) && sample->record.type == PERF_RECORD_SAMPLE &&
	    record_cpumode(&sample->record) == PERF_RECORD_MISC_USER && process->since_exec.maps) {
		process->space = process->since_exec;
		process->is_in_exec = false;
	}
	process->space.is_shared = machine->kernel.is_shared = true;
	sample->thread = &task->thread;
	sample->comm = task->thread.last_comm;
	sample->user_maps = process->space.maps;
	sample->kernel_maps = machine->kernel.maps;
	sample->frame = NULL;
	sample->stack = NULL;
}

/* Sets a sample in the present state of `task`. */
static inline void machine_place(struct recorded_machine *machine, struct task *task,
				 struct sample *sample)
{
	if (unlikely(task->changes != machine->changes))
		machine_place_after_change(machine, task, sample);
	else
		machine_place_as_is(machine, task, sample);
}

/* Whether placing the sample would change nothing, so that more like it would be placed alike. */
static inline bool machine_is_settled(const struct recorded_machine *machine,
				      const struct task *task, const struct record *sample)
{
	return task->changes == machine->changes &&
	       !(task->process->is_in_exec && record_cpumode(sample) == PERF_RECORD_MISC_USER);
}
