#include "model/machine.h"

#include <stdio.h>

#include "format/context_records.h"
#include "format/losses.h"
#include "model/code_memory.h"

/* Programs that are not position-independent all lie below this, so they share addresses. */
#define FIXED_ADDRESSES_END (UINT64_C(1) << 32)

static struct process *new_process(struct recorded_machine *machine)
{
	struct process *process = arena_alloc(&machine->arena, sizeof(*process));

	process->index = machine->process_count++;
	process->name_losses = machine->name_losses;
	return process;
}

/* What stands for the name of a thread that has none. */
static const char *numbered_name(struct recorded_machine *machine, int32_t tid)
{
	char name[NUMBER_ROOM];

	snprintf(name, sizeof(name), ":%" PRId32, tid);
	return strpool_add(machine->mappings.strings, tid ? name : "swapper");
}

static struct task *new_task(struct recorded_machine *machine, int32_t pid, int32_t tid,
			     struct process *process)
{
	struct task *task = arena_alloc(&machine->arena, sizeof(*task));

	task->process = process;
	task->name_losses = machine->name_losses;
	task->is_in_doubt = machine->name_losses && tid > 0;
	task->is_named = tid == 0;
	task->thread = (struct thread){
		.pid = pid,
		.tid = tid,
		.index = machine->thread_count++,
		.process_index = process->index,
		.arguments = &process->arguments,
		.last_comm = numbered_name(machine, tid),
		.fork_time = NO_TIME,
		.exit_time = NO_TIME,
	};
	intmap_put(&machine->tasks, (uint32_t)tid, task);
	return task;
}

static struct process *process_of(struct recorded_machine *machine, int32_t pid)
{
	struct task *leader = intmap_get(&machine->tasks, (uint32_t)pid);

	if (!leader || (leader->thread.pid != pid && leader->thread.pid != -1))
		leader = new_task(machine, pid, pid, new_process(machine));
	return leader->process;
}

struct task *machine_find_task(struct recorded_machine *machine, int32_t pid, int32_t tid)
{
	struct task *task = intmap_get(&machine->tasks, (uint32_t)tid);

	/* The kernel reports -1 for the ids of a task that is nearly gone. */
	if (task && (task->thread.pid == pid || pid == -1 || tid <= 0))
		return task;
	/* In another process now: the tid was used again, and the fork went unseen. */
	bool stands_alone = pid == tid || pid == -1 || tid <= 0;

	return new_task(machine, pid, tid,
			stands_alone ? new_process(machine) : process_of(machine, pid));
}

void machine_init(struct recorded_machine *machine, const struct header *header,
		  struct binaries *binaries, struct strpool *strings)
{
	*machine = (struct recorded_machine){ 0 };
	mappings_init(&machine->mappings, header, binaries, strings);
	new_task(machine, 0, 0, new_process(machine));
}

void machine_free(struct recorded_machine *machine)
{
	mappings_free(&machine->mappings);
	intmap_free(&machine->tasks);
	arena_free(&machine->arena);
}

static uint64_t era_to_change(struct recorded_machine *machine, struct address_space *space)
{
	if (space->is_shared || !space->era)
		*space = (struct address_space){ space->maps, ++machine->eras };
	return space->era;
}

static void add_map(struct recorded_machine *machine, struct address_space *space, struct map map)
{
	const struct map *old = maps_find(space->maps, map.start);

	/* JIT compilers flip the protection of the same pages over and over. */
	if (old && old->binary == map.binary && map.end <= old->end && !old->is_backdrop &&
	    map_address(old, map.start) == map.offset && old->is_text == map.is_text &&
	    !!old->cover == !!map.cover)
		return;
	space->maps = maps_insert(&machine->arena, era_to_change(machine, space), space->maps, map);
}

static struct binary *identify(void *mappings, struct binary *binary)
{
	return mappings_identify(mappings, binary);
}

static void identify_binaries(struct recorded_machine *machine, struct address_space *space)
{
	space->maps = maps_rebind(&machine->arena, era_to_change(machine, space), space->maps,
				  identify, &machine->mappings);
}

static void apply_late_ids(struct recorded_machine *machine, struct process *process)
{
	identify_binaries(machine, &process->space);
	if (process->is_in_exec)
		identify_binaries(machine, &process->since_exec);
	process->ids_applied = machine->late_ids;
}

/* Any thread may have run another program during a loss of names, or mapped another file. */
static void forget_lost_names(struct recorded_machine *machine, struct task *task)
{
	struct process *process = task->process;

	if (task->name_losses != machine->name_losses && task->thread.tid > 0) {
		task->thread.last_comm = numbered_name(machine, task->thread.tid);
		task->is_named = false;
		task->is_in_doubt = true;
	}
	if (process->name_losses != machine->name_losses) {
		process->space = process->since_exec = (struct address_space){ 0 };
		process->is_in_exec = process->has_strayed = false;
		arguments_forget(&process->arguments, machine->doubt_from, &machine->arena);
	}
	task->name_losses = process->name_losses = machine->name_losses;
}

/*
 * A mixed loss is nearly always of samples alone. It took an exec if the process now runs outside
 * its maps, and did not if it runs in one whose place was chosen at random.
 */
static void look_for_lost_exec(struct recorded_machine *machine, struct process *process,
			       const struct record *record)
{
	if (record->type != PERF_RECORD_SAMPLE || record_cpumode(record) != PERF_RECORD_MISC_USER ||
	    !record->ip || record->ip > INT64_MAX || !process->space.maps)
		return;
	if (!maps_find(process->space.maps, record->ip)) {
		process->has_strayed |= record->pid == record->tid;
	} else if (record->ip >= FIXED_ADDRESSES_END || record->pid != record->tid) {
		process->has_strayed = false;
		process->mixed_losses = machine->mixed_losses;
	}
}

void machine_place_after_change(struct recorded_machine *machine, struct task *task,
				struct sample *sample)
{
	struct process *process = task->process;

	forget_lost_names(machine, task);
	if (process->ids_applied != machine->late_ids)
		apply_late_ids(machine, process);
	if (process->mixed_losses != machine->mixed_losses)
		look_for_lost_exec(machine, process, &sample->record);
	machine_place_as_is(machine, task, sample);
	if (process->has_strayed) {
		sample->comm = numbered_name(machine, task->thread.tid);
		sample->user_maps = NULL;
	}
	if (process->has_strayed || task->is_in_doubt)
		machine->doubted_samples += sample->record.type == PERF_RECORD_SAMPLE;
	else if (process->mixed_losses == machine->mixed_losses)
		task->changes = machine->changes;
}

static void apply_loss(struct recorded_machine *machine, const struct record *record)
{
	if (!record_is_lost_names(record)) {
		machine->mixed_losses++;
	} else if (lost_names_end(record)) {
		machine->name_losses++;
		machine->doubt_from = record->time;
		machine->doubt_until = MAX(machine->doubt_until, lost_names_end(record));
	}
	machine->changes++;
}

/* While one CPU's records are being lost, another's may be outdated at once. */
static bool is_during_loss(const struct recorded_machine *machine, const struct record *record)
{
	return record->time < machine->doubt_until;
}

/* Processes catch up when they are next sampled, as most never are. */
static void apply_build_id(struct recorded_machine *machine, const struct record *record)
{
	struct mappings *mappings = &machine->mappings;

	mappings_add_build_id(mappings, record);
	machine->late_ids++;
	machine->changes++;
	if (record_cpumode(record) != PERF_RECORD_MISC_KERNEL)
		return;
	identify_binaries(machine, &machine->kernel);
	if (mappings->kernel)
		mappings->kernel = mappings_identify(mappings, mappings->kernel);
}

static void apply_kernel_mmap(struct recorded_machine *machine, const struct mmap_record *record)
{
	struct map map = mappings_kernel(&machine->mappings, record);

	/* The recorded range ends with the kernel's text, but its start-up code and data follow. */
	if (!machine->kernel.maps && map.binary == machine->mappings.kernel)
		add_map(machine, &machine->kernel,
			(struct map){ map.start, UINT64_MAX, map.offset, map.binary,
				      .is_backdrop = true });
	add_map(machine, &machine->kernel, map);
}

static void add_user_map(struct recorded_machine *machine, struct process *process, struct map map)
{
	add_map(machine, &process->space, map);
	if (process->is_in_exec)
		add_map(machine, &process->since_exec, map);
}

static struct mapper mapper_of(const struct process *process, int32_t pid)
{
	return (struct mapper){ pid,
				process->has_left_parents_jit ? ~process->index : process->index };
}

static void apply_user_mmap(struct recorded_machine *machine, struct process *process,
			    const struct mmap_record *record)
{
	struct mapper mapper = mapper_of(process, record->pid);
	struct map map = mappings_user(&machine->mappings, record, mapper), text = { 0 };

	if (map.is_text && !process->program)
		process->program = map.binary->identity.path;
	if (map_has_no_lasting_file(&map))
		text = text_beneath(
			process->is_in_exec ? process->since_exec.maps : process->space.maps, &map);

	bool is_moved = text.binary && is_moved_text(record, &text, process->program);

	if (text.binary)
		map.former_text = map_copy(&machine->arena, &text);
	if (is_moved || may_hold_jit_code(record, &map, process->program)) {
		struct map cover = mappings_jit(&machine->mappings, record, mapper);

		text.cover = map_copy(&machine->arena, &cover);
		map.cover = map.is_text ? text.cover : NULL;
		machine->has_jit = true;
	}
	if (map.binary->identity.kind == BINARY_JIT) {
		process->jit = map.binary;
		machine->has_jit = true;
	}
	add_user_map(machine, process, map);
	if (is_moved)
		add_user_map(machine, process, text);
}

static struct task *apply_mmap(struct recorded_machine *machine, const struct record *record)
{
	struct mmap_record mapping = record_mmap(record);
	struct task *task = machine_task(machine, mapping.pid, mapping.tid);
	struct process *process = task->process;
	unsigned cpumode = record_cpumode(record);

	forget_lost_names(machine, task);
	if (cpumode == PERF_RECORD_MISC_KERNEL) {
		apply_kernel_mmap(machine, &mapping);
	} else if (cpumode != PERF_RECORD_MISC_GUEST_KERNEL && !is_during_loss(machine, record)) {
		apply_user_mmap(machine, process, &mapping);
	}
	return task;
}

static struct task *apply_comm(struct recorded_machine *machine, const struct record *record)
{
	struct comm_record comm = record_comm(record);
	struct task *task = machine_task(machine, comm.pid, comm.tid);

	forget_lost_names(machine, task);
	if (!is_during_loss(machine, record)) {
		task->thread.last_comm = strpool_intern(
			machine->mappings.strings, (const char *)comm.name.data, comm.name.size);
		task->is_named = true;
		task->is_in_doubt = false;
	}
	if (comm.is_exec) {
		arguments_forget(&task->process->arguments, record->time, &machine->arena);
		task->process->has_strayed = false;
		task->process->since_exec = (struct address_space){ 0 };
		task->process->is_in_exec = true;
		task->process->program = NULL;
		task->process->jit = NULL;
		task->process->has_left_parents_jit = task->process->has_parents_jit;
		/* A thread that calls exec takes over the tid of its leader, which has just exited.
		 */
		task->thread.exit_time = NO_TIME;
	}
	return task;
}

static struct binary *replace_jit(void *jit, struct binary *binary)
{
	return binary->identity.kind == BINARY_JIT ? jit : binary;
}

/* A child compiles on in the memory that it inherits, and describes that in files of its own. */
static void inherit_jit(struct recorded_machine *machine, struct process *child,
			const struct process *parent, const struct task_record *fork)
{
	struct address_space *space = &child->space;

	child->jit = mappings_forked_jit(&machine->mappings, parent->jit,
					 mapper_of(child, fork->pid), fork->time);
	child->has_parents_jit = true;
	space->maps = maps_rebind(&machine->arena, era_to_change(machine, space), space->maps,
				  replace_jit, child->jit);
}

static struct task *apply_fork(struct recorded_machine *machine, const struct record *record)
{
	struct task_record fork = record_task(record);
	struct task *parent = machine_task(machine, fork.parent_pid, fork.parent_tid);
	/* The recorder made this one up, for a task that was running before it started. */
	bool is_old = record->misc & PERF_RECORD_MISC_FORK_EXEC;
	struct process *process =
		fork.pid == fork.tid ? new_process(machine) : process_of(machine, fork.pid);
	struct task *child = new_task(machine, fork.pid, fork.tid, process);

	forget_lost_names(machine, parent);
	if (parent->is_named && !parent->process->has_strayed) {
		child->is_in_doubt = false;
		child->thread.last_comm = parent->thread.last_comm;
		child->is_named = true;
	}
	if (fork.pid == fork.tid)
		process->creator = &parent->thread;
	if (!is_old && fork.time)
		child->thread.fork_time = fork.time;
	if (fork.pid == fork.tid && !is_old) {
		parent->process->space.is_shared = true;
		process->space = parent->process->space;
		process->arguments.latest = parent->process->arguments.latest;
		process->program = parent->process->program;
		if (parent->process->jit)
			inherit_jit(machine, process, parent->process, &fork);
	}
	return child;
}

static struct task *apply_exit(struct recorded_machine *machine, const struct record *record)
{
	struct task_record exit = record_task(record);
	struct task *task = machine_task(machine, exit.pid, exit.tid);

	/* It stays known, since the kernel still samples it on its way out. */
	task->thread.exit_time = exit.time ?: record->time;
	return task;
}

static void apply_ksymbol(struct recorded_machine *machine, const struct record *record)
{
	struct ksymbol_record symbol = record_ksymbol(record);
	const struct map *old = maps_find(machine->kernel.maps, symbol.start);

	if (!old || old->is_backdrop || old->binary->identity.kind == BINARY_KERNEL_CODE ||
	    old->end == UINT64_MAX)
		add_map(machine, &machine->kernel,
			mappings_kernel_code(&machine->mappings, &symbol));
}

static struct task *task_in_body(struct recorded_machine *machine, const struct record *record)
{
	struct cursor body = record_body(record);
	int32_t pid = (int32_t)cursor_u32(&body);

	return machine_task(machine, pid, (int32_t)cursor_u32(&body));
}

static struct task *apply_arguments(struct recorded_machine *machine, const struct record *record)
{
	struct task *task = task_in_body(machine, record);

	forget_lost_names(machine, task);
	arguments_apply(&task->process->arguments, record, task->thread.last_comm,
			machine->mappings.strings, &machine->arena);
	return task;
}

struct task *machine_apply(struct recorded_machine *machine, const struct record *record)
{
	if (record_is_arguments(record))
		return apply_arguments(machine, record);
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return apply_mmap(machine, record);
	case PERF_RECORD_COMM:
		return apply_comm(machine, record);
	case PERF_RECORD_FORK:
		return apply_fork(machine, record);
	case PERF_RECORD_EXIT:
		return apply_exit(machine, record);
	case PERF_RECORD_NAMESPACES:
		return task_in_body(machine, record);
	case PERF_RECORD_KSYMBOL:
		apply_ksymbol(machine, record);
		break;
	case PERF_RECORD_LOST:
		apply_loss(machine, record);
		break;
	case RECORD_TIME_CONV:
		machine->mappings.cycles = record_cycle_conversion(record);
		break;
	case RECORD_BUILD_ID:
		apply_build_id(machine, record);
		break;
	default:
		break;
	}
	return record->type < RECORD_FIRST_USER_TYPE
		       ? machine_task(machine, record->pid, record->tid)
		       : NULL;
}
