#include "rewrite/record/go_target.h"

#include "base/files.h"
#include "symbols/go_table.h"

/* Takes over the path, which may be NULL. */
static bool is_go_program(char *path)
{
	struct elf_section section;
	struct stat status;
	int fd = -1;

	if (path)
		error_free(open_regular(path, &fd, &status));
	free(path);

	Elf *elf = elf_of_fd(fd);
	bool is_go = elf && go_table_section(elf, &section);

	elf_end(elf);
	close_fd(&fd);
	return is_go;
}

bool target_runs_go(const struct target *target, char *const *command)
{
	pid_t last = 0;

	if (target->kind == TARGET_WORKLOAD)
		return command && command[0] && is_go_program(program_of_command(command[0]));
	if (target->kind == TARGET_CPUS)
		return false;
	vec_each(thread, &target->threads) {
		if (thread->pid != last && is_go_program(xasprintf("/proc/%d/exe", thread->pid)))
			return true;
		last = thread->pid;
	}
	return false;
}
