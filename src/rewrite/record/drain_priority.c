#include "rewrite/record/drain_priority.h"

#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	TURN_US = 300,
	DRAIN_NICE = -10,
	RESET_ON_FORK = 1, /* SCHED_FLAG_RESET_ON_FORK */
};

/*
 * Since Linux 6.12, a thread that asks for short turns runs sooner when it wakes. Where it may, it
 * also goes before the recorder's other threads, whose work can wait as the rings' cannot.
 */
void ask_for_short_turns(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attr;

	if (syscall(SYS_sched_getattr, 0, &attr, sizeof(attr), 0) || attr.policy != SCHED_OTHER)
		return;
	attr.runtime = TURN_US * NS_PER_US;
	syscall(SYS_sched_setattr, 0, &attr, 0);
	if (attr.nice)
		return;
	attr.nice = DRAIN_NICE;
	attr.flags |= RESET_ON_FORK;
	syscall(SYS_sched_setattr, 0, &attr, 0);
}

struct error *run_in_real_time(unsigned priority)
{
	const struct sched_param parameters = { .sched_priority = (int)priority };

	if (!sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &parameters))
		return NULL;
	if (errno == EPERM)
		return error_new("-r %u needs CAP_SYS_NICE, or that much of 'ulimit -r'", priority);
	return error_new("-r takes a priority from 1 to %d", sched_get_priority_max(SCHED_FIFO));
}
