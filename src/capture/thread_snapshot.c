#include "capture/thread_snapshot.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/text.h"
#include "capture/host_description.h"
#include "capture/kernel_files.h"

enum {
	MOST_STACK_BYTES = 64 << 10
};

struct blocked_status {
	char state;
	uint64_t switches;
};

static bool read_blocked_status(pid_t tid, struct blocked_status *status)
{
	autofree char *text = kernel_text("/proc/%d/status", tid);
	autofree char *state = kernel_text_field(text, "State");
	autofree char *chosen = kernel_text_field(text, "voluntary_ctxt_switches");
	autofree char *forced = kernel_text_field(text, "nonvoluntary_ctxt_switches");

	if (!state || !chosen || !forced || strchr("RZX", *state))
		return false;
	*status = (struct blocked_status){ *state, strtoull(chosen, NULL, 10) +
							   strtoull(forced, NULL, 10) };
	return true;
}

/*
 * The file holds "running", or "-1 SP PC", or "NUMBER ARGUMENTS... SP PC". The kernel gives the
 * last two only for a thread that has left its CPU. False if it has not.
 */
static bool read_call(struct thread_snapshot *snapshot, pid_t tid)
{
	autofree char *text = kernel_text("/proc/%d/syscall", tid);
	char *at;

	snapshot->was_refused = !text && (errno == EPERM || errno == EACCES);
	snapshot->call = (struct blocked_call){ SNAPSHOT_NO_CALL };
	snapshot->sp = snapshot->pc = 0;
	if (!text)
		return true;

	int64_t number = strtoll(text, &at, 10);

	if (at == text)
		return false;
	for (size_t i = 0; number >= 0 && i < SYSCALL_ARGUMENTS; i++)
		snapshot->call.arguments[i] = strtoull(at, &at, 16);
	snapshot->sp = strtoull(at, &at, 16);
	snapshot->pc = strtoull(at, &at, 16);
	/* A stopped thread still shows the call that it has left, and the kernel's own show zeros.
	 */
	if (number >= 0 && snapshot->pc && !strchr("Tt", snapshot->state))
		snapshot->call.number = number;
	return true;
}

static bool runs_32_bit_program(pid_t tid)
{
	autofree char *path = xasprintf("/proc/%d/exe", tid);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	uint8_t class = ELFCLASSNONE;

	if (fd < 0)
		return false;

	bool is_32_bit = pread(fd, &class, 1, EI_CLASS) == 1 && class == ELFCLASS32;

	close(fd);
	return is_32_bit;
}

size_t thread_read_memory(pid_t tid, uint64_t address, size_t most, struct outbuf *out)
{
	const struct iovec to = { out_reserve(out, most), most };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address */
	const struct iovec from = { (void *)(uintptr_t)address, most };
	ssize_t size = process_vm_readv(tid, &to, 1, &from, 1, 0);

	return (size_t)MAX(size, 0);
}

static void read_paths(struct thread_snapshot *snapshot, pid_t tid)
{
	const struct syscall_signature *signature =
		snapshot->wants_paths && snapshot->call.number != SNAPSHOT_NO_CALL
			? syscall_by_number(arch_syscalls(snapshot->arch, snapshot->is_32_bit),
					    snapshot->call.number)
			: NULL;
	struct outbuf *paths = &snapshot->paths;

	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
		if (signature && signature->arguments[i].kind == ARGUMENT_PATH) {
			size_t size = thread_read_memory(tid, snapshot->call.arguments[i], PATH_MAX,
							 paths);
			size_t length = strnlen(paths->data + paths->size, size);

			paths->size += length < size ? length : 0;
		}
		out_char(paths, 0);
	}
}

/* Each line is "[<0>] FUNCTION+OFFSET/SIZE", perhaps with " [MODULE]". It takes CAP_SYS_ADMIN. */
static void read_kernel_stack(struct outbuf *frames, pid_t tid)
{
	autofree char *stack = kernel_text("/proc/%d/stack", tid);
	autofree char *leaf = stack ? NULL : kernel_text("/proc/%d/wchan", tid);

	if (leaf && *leaf && strcmp(leaf, "0") != 0)
		out_printf(frames, "%s\n", leaf);
	for (char *rest = stack, *line; (line = strsep(&rest, "\n"));) {
		const char *space = strchr(line, ' ');

		if (space)
			out_printf(frames, "%.*s%s\n", (int)strcspn(space + 1, "+ "), space + 1,
				   strchr(space + 1, ' ') ?: "");
	}
}

bool thread_snapshot_take(struct thread_snapshot *snapshot, pid_t tid)
{
	struct blocked_status before, after;

	snapshot->stack.size = snapshot->paths.size = snapshot->kernel_frames.size = 0;
	if (!read_blocked_status(tid, &before))
		return false;
	snapshot->state = before.state;
	if (!read_call(snapshot, tid))
		return false;
	snapshot->time = machine_record_time(snapshot->clock);
	snapshot->is_32_bit = snapshot->sp <= UINT32_MAX && runs_32_bit_program(tid);
	if (snapshot->wants_user_stack && snapshot->pc)
		snapshot->stack.size =
			thread_read_memory(tid, snapshot->sp, MOST_STACK_BYTES, &snapshot->stack);
	read_paths(snapshot, tid);
	if (snapshot->wants_kernel_stack)
		read_kernel_stack(&snapshot->kernel_frames, tid);
	/* To be off its CPU again after a run, it would have had to switch. */
	return read_call(snapshot, tid) && read_blocked_status(tid, &after) &&
	       after.switches == before.switches;
}

void thread_snapshot_free(struct thread_snapshot *snapshot)
{
	outbuf_free(&snapshot->stack);
	outbuf_free(&snapshot->paths);
	outbuf_free(&snapshot->kernel_frames);
}
