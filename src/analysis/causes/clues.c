#include "analysis/causes/clues.h"

#include <fnmatch.h>

#include "analysis/schedule/wait_stacks.h"
#include "base/text.h"

/* In each table the first rule that matches decides. */
struct clue_rule {
	const char *patterns;
	enum clue clue;
	bool must_be_nearest; /* the function also calls others that sleep for other things */
};

static const struct clue_rule sleeping_rules[] = {
	{ "io_schedule* wait_for_completion_io*", CLUE_DISK },
	{ "*wait_for_completion* *wait_for_common*", CLUE_PLUMBING },

	{ "wait_for_vfork_done* do_wait do_wait.* kernel_wait4* kernel_waitid*", CLUE_CHILD },
	{ "kernel_clone* *do_fork* call_usermodehelper_exec*", CLUE_CHILD, true },

	{ "futex_*wait* __futex_wait* futex_lock_pi* do_futex* *rt_mutex_wait_proxy_lock*",
	  CLUE_FUTEX },
	{ "do_poll* do_sys_poll* do_select* core_sys_select* poll_schedule_timeout* ep_poll "
	  "ep_poll.* do_epoll_*wait*",
	  CLUE_POLL },
	{ "*mutex_*lock* *rwsem_* rwbase_* __down* __vma_* *locks_lock_inode_wait* "
	  "do_lock_file_wait* fcntl_setlk* *do_semtimedop* __lock_sock*",
	  CLUE_LOCK },
	{ "do_nanosleep* hrtimer_nanosleep* do_cpu_nanosleep* alarmtimer_do_nsleep* msleep* "
	  "usleep_range* timerfd_read*",
	  CLUE_TIMER },
	{ "pipe_read* pipe_write* anon_pipe_read* anon_pipe_write* fifo_pipe_* pipe_wait* "
	  "fifo_open* wait_for_partner* ipipe_prep* opipe_prep* splice_from_pipe_next* "
	  "eventfd_read* eventfd_write*",
	  CLUE_PIPE },
	{ "sk_wait_data* sk_stream_wait_* inet_csk_accept* inet_wait_for_connect* "
	  "*inet_stream_connect* __skb_wait_for_more_packets* sock_alloc_send_pskb* "
	  "unix_stream_data_wait* unix_stream_read_generic* unix_wait_for_peer* tcp_recvmsg* "
	  "tcp_sendmsg* rpc_wait_bit_killable* nfs_* nfs4_* cifs_* ceph_*",
	  CLUE_NETWORK },
	{ "jbd2_* kjournald2* wait_transaction_locked* ext4_fc_commit* xlog_* xfs_log_force* "
	  "xfs_buf_iowait* btrfs_commit_transaction* btrfs_sync_log* btrfs_start_ordered_extent* "
	  "wait_current_trans* f2fs_issue_* submit_bio_wait* bio_await* blk_io_schedule* "
	  "blk_wait_io* blkdev_issue_* balance_dirty_pages* wb_wait_for_completion* "
	  "inode_wait_for_writeback* folio_wait_writeback* wait_on_page_writeback* "
	  "__wait_on_buffer* vfs_fsync* do_fsync* *_sync_file read_events* do_io_getevents*",
	  CLUE_DISK },
	/* The last of these are x86-64's, arm64's and s390x's. */
	{ "*handle_mm_fault* handle_userfault* do_user_addr_fault* *exc_page_fault do_page_fault* "
	  "do_mem_abort* do_dat_exception* do_protection_exception*",
	  CLUE_PAGE_FAULT },

	/* Kernel threads, the process's other threads, other CPUs, or a thaw. */
	{ "*kthread* de_thread* begin_new_exec* *coredump* *rcu* exp_funnel_lock* "
	  "affine_move_task* *stop_*cpu* stop_machine* __refrigerator",
	  CLUE_OTHER },
};

static const struct clue_rule waking_rules[] = {
	{ "hrtimer_wakeup* process_timeout* timerfd_tmrproc* timerfd_triggered* it_real_fn* "
	  "posix_timer_fn*",
	  CLUE_TIMER },
	{ "pipe_read* pipe_write* anon_pipe_* pipe_release* wakeup_pipe_* eventfd_write*",
	  CLUE_PIPE },
	{ "sock_def_* sk_stream_write_space* sock_wfree* tcp_* udp_* unix_*", CLUE_NETWORK },
	{ "do_notify_parent* do_notify_pidfd*", CLUE_CHILD },
	/* What an interrupt broke into is no clue. */
	{ "*softirq* *_interrupt* *handle_irq* *do_irq* *sysvec_* __hrtimer_run_queues*",
	  CLUE_OTHER },
};

static const struct clue_rule syscall_rules[] = {
	{ "futex futex_time64 futex_wait futex_waitv", CLUE_FUTEX },
	{ "poll ppoll* select _newselect pselect6* epoll_wait epoll_pwait*", CLUE_POLL },
	{ "nanosleep clock_nanosleep*", CLUE_TIMER },
	{ "wait4 waitid waitpid vfork", CLUE_CHILD },
	{ "fsync fdatasync sync syncfs sync_file_range* msync io_getevents io_pgetevents*",
	  CLUE_DISK },
	{ "accept accept4 connect recv recvfrom recvmsg recvmmsg* send sendto sendmsg sendmmsg",
	  CLUE_NETWORK },
	{ "flock semop semtimedop*", CLUE_LOCK },
};

static const struct clue_rule file_rules[] = {
	{ "[[]pipe* [[]eventfd]", CLUE_PIPE },
	{ "[[]socket* [[]tcp* [[]udp* [[]unix*", CLUE_NETWORK },
	{ "[[]timerfd]", CLUE_TIMER },
};

bool name_matches_any(const char *patterns, const char *name)
{
	autofree char *copy = xstrdup(patterns);

	for (char *rest = copy, *pattern; (pattern = strsep(&rest, " "));)
		if (!fnmatch(pattern, name, 0))
			return true;
	return false;
}

static struct clue_rule find_rule(const struct clue_rule *rules, size_t count, const char *name)
{
	for (size_t i = 0; name && i < count; i++)
		if (name_matches_any(rules[i].patterns, name))
			return rules[i];
	return (struct clue_rule){ 0 };
}

enum clue clue_of_sleeping_in(const struct frame *frame, bool is_nearest)
{
	struct clue_rule rule =
		find_rule(sleeping_rules, ARRAY_SIZE(sleeping_rules), frame->function);

	if (!rule.clue && frame_is_scheduler(frame))
		return CLUE_PLUMBING;
	return rule.must_be_nearest && !is_nearest ? CLUE_NONE : rule.clue;
}

enum clue clue_of_waking_in(const struct frame *frame)
{
	return find_rule(waking_rules, ARRAY_SIZE(waking_rules), frame->function).clue;
}

enum clue clue_of_syscall(const char *name)
{
	return find_rule(syscall_rules, ARRAY_SIZE(syscall_rules), name).clue;
}

enum clue clue_of_file(const char *name)
{
	return find_rule(file_rules, ARRAY_SIZE(file_rules), name).clue;
}

struct library_clue clue_of_library_function(const char *name)
{
	static const struct {
		const char *patterns;
		enum futex_kind kind;
		bool never_times_out;
	} futex_rules[] = {
		{ "pthread_mutex_timedlock* pthread_mutex_clocklock*", FUTEX_KIND_MUTEX },
		{ "lll_lock_wait* lll_mutex_lock* pthread_mutex_lock* pthread_mutex_cond_lock*",
		  FUTEX_KIND_MUTEX, true },
		{ "pthread_rwlock_rdlock pthread_rwlock_wrlock", FUTEX_KIND_RWLOCK, true },
		{ "pthread_rwlock_*", FUTEX_KIND_RWLOCK },
		{ "pthread_cond_wait", FUTEX_KIND_CONDITION, true },
		{ "pthread_cond_*wait*", FUTEX_KIND_CONDITION },
		{ "sem_wait new_sem_wait", FUTEX_KIND_SEMAPHORE, true },
		{ "sem_timedwait* sem_clockwait* new_sem_wait_slow*", FUTEX_KIND_SEMAPHORE },
		{ "pthread_barrier_wait", FUTEX_KIND_BARRIER, true },
		{ "pthread_join", FUTEX_KIND_JOIN, true },
		{ "pthread_clockjoin* pthread_timedjoin*", FUTEX_KIND_JOIN },
	};

	/* glibc's inner names for a function, and its versions. */
	name += strspn(name, "_");
	name = after_prefix(name, "GI_") ?: name;
	name += strspn(name, "_");
	name = after_prefix(name, "libc_") ?: name;

	autofree char *plain = xstrndup(name, strcspn(name, "@"));

	for (size_t i = 0; i < ARRAY_SIZE(futex_rules); i++)
		if (name_matches_any(futex_rules[i].patterns, plain))
			return (struct library_clue){ CLUE_FUTEX, futex_rules[i].kind,
						      futex_rules[i].never_times_out };
	return (struct library_clue){ clue_of_syscall(plain) };
}
