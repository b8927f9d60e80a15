#include "arch/syscalls.h"

#include <stdio.h>

enum {
	ARM_PRIVATE_BASE = 0x0f0001,
	FIRST_KERNEL_ERRNO = 512,
};

#include "arch/generated/syscalls.inc"

const struct syscall_table *arch_syscalls(enum arch arch, bool of_32_bit_process)
{
	static const struct syscall_table empty;

	return tables_by_arch[arch][of_32_bit_process] ?: &empty;
}

const struct syscall_signature *syscall_by_number(const struct syscall_table *table, int64_t number)
{
	uint64_t at = (uint64_t)number;

	if (at - ARM_PRIVATE_BASE < table->private_count)
		at = at - ARM_PRIVATE_BASE + table->count;
	else if (at >= table->count)
		return NULL;
	return table->signature_ids[at] ? &signatures[table->signature_ids[at]] : NULL;
}

int syscall_number(const struct syscall_table *table, const char *name)
{
	for (uint32_t at = 0; at < table->count + table->private_count; at++)
		if (table->signature_ids[at] &&
		    !strcmp(signatures[table->signature_ids[at]].name, name))
			return (int)(at < table->count ? at : at - table->count + ARM_PRIVATE_BASE);
	return -1;
}

/* Tracepoints see these before the kernel restarts the call or turns them into EINTR. */
static const struct kernel_errno {
	const char *name, *text;
} kernel_errnos[] = {
	{ "ERESTARTSYS", "Interrupted by a signal; restarted if SA_RESTART is set" },
	{ "ERESTARTNOINTR", "Interrupted by a signal; always restarted" },
	{ "ERESTARTNOHAND", "Interrupted by a signal; restarted if it has no handler" },
	{ "ENOIOCTLCMD", "No such ioctl command" },
	{ "ERESTART_RESTARTBLOCK", "Interrupted by a signal; resumed if it has no handler" },
	[524 - FIRST_KERNEL_ERRNO] = { "ENOTSUPP", "Operation is not supported" },
};

static const struct kernel_errno *kernel_errno(int code)
{
	size_t at = (size_t)code - FIRST_KERNEL_ERRNO;

	return at < ARRAY_SIZE(kernel_errnos) ? &kernel_errnos[at] : NULL;
}

const char *errno_name(int code)
{
	return kernel_errno(code) ? kernel_errno(code)->name : strerrorname_np(code);
}

const char *errno_label(int code, char room[ERRNO_LABEL_SIZE])
{
	const char *name = errno_name(code);

	if (!name)
		snprintf(room, ERRNO_LABEL_SIZE, "errno %d", code);
	return name ?: room;
}

const char *errno_text(int code)
{
	return kernel_errno(code) ? kernel_errno(code)->text : strerrordesc_np(code);
}
