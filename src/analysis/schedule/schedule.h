/*
 * Follows each thread on and off the CPU. Its observed life is cut into stretches that leave no
 * gap and do not overlap. What the recording does not show is called unknown, never guessed.
 */
#pragma once

#include "analysis/schedule/wait_reason.h"
#include "analysis/weight.h"

enum {
	MOST_SCHEDULED_CPUS = 1 << 16 /* a greater number in a recording is damage */
};

enum thread_state {
	STATE_RUNNING,
	STATE_ASLEEP,
	STATE_ON_IO,	 /* in uninterruptible sleep that is not known to be for something else */
	STATE_RUNNABLE,	 /* woken or new, and waiting for a CPU */
	STATE_PREEMPTED, /* taken off its CPU, and waiting for one */
	/* The wake-up was some time in these two, and the recording does not show when. */
	STATE_ASLEEP_OR_RUNNABLE,
	STATE_ON_IO_OR_RUNNABLE,
	STATE_WAITING, /* off the CPU, for a reason that was not recorded */
	STATE_UNKNOWN, /* waiting, running, or some of each */
	STATE_COUNT,
};

static inline bool state_waits_for_cpu(enum thread_state state)
{
	return state == STATE_RUNNABLE || state == STATE_PREEMPTED;
}

/* What ended a sleep. All zeros for a stretch that is none. */
struct wakeup {
	const char *name;	     /* a thread's, "[interrupt]" or "[unknown]" */
	const struct thread *thread; /* NULL unless one did it; an exit or a packet counts only if
					reasons are wanted */
	const struct stack *stack;   /* that thread's; NULL unless it is wanted and recorded */
	uint64_t time;		     /* or 0 */
};

/* Its strings are interned, and all that it points to lasts as long as the session. */
struct stretch {
	const struct thread *thread;
	const char *comm;
	enum thread_state state;
	const char *state_name;
	int32_t cpu;	    /* that it ran on, or left */
	int32_t return_cpu; /* that it ran on after a wait; or -1 */
	uint64_t start, end;
	uint64_t length; /* end minus start, but for perf's off-CPU totals, which have no times */
	uint64_t whole_length; /* of the wait that it is a part of; 0 if it is no part */
	bool start_unobserved, end_unobserved;
	struct wait_reason reason; /* a sleep has one only if it is wanted */
	struct wakeup waker;
	/* Unless running: */
	/* From the function that waited; NULL unless stacks are wanted. */
	const struct stack *stack;
	bool has_sample; /* a whole wait began with the sample last passed to `leaving` */
};

struct life_change {
	enum {
		LIFE_FORKED,
		LIFE_EXECUTED,
		LIFE_EXITED
	} kind;
	const struct thread *thread;
	const char *comm;
	const struct thread *creator; /* of one that is forked, if it was observed */
	uint64_t time;
};

/* A task as a tracepoint names it. It may be outside the recording. */
struct named_task {
	const struct thread *thread; /* NULL unless it is known */
	int32_t pid;		     /* 0 for the idle task, and -1 if none was recorded */
	char comm[16 + 1];
};

/* What was recorded of a thread as it left its CPU. */
struct switch_details {
	char state; /* the kernel's letter, such as R, S or D */
	bool has_priority;
	int16_t priority;	   /* the kernel's: 120 is that of nice 0 */
	const struct stack *stack; /* as recorded; NULL unless it is wanted */
	struct named_task next;	   /* only its pid, unless `wants_names` */
};

/* The end of a stay on a CPU. */
struct cpu_switch {
	enum {
		SWITCH_OF_THREAD,
		SWITCH_NOT_SEEN, /* the thread was still running when observation ended */
		SWITCH_OF_IDLE,	 /* this and the next have only a CPU, a time and details */
		SWITCH_AFTER_EXIT,
	} kind;
	const struct thread *thread;
	const char *comm;
	int32_t cpu, parent_tid;
	uint64_t since, time;
	bool since_unobserved;
	bool is_first; /* since it was forked */
	/* Since its last switch: */
	uint64_t waited;  /* the length of its waits, which may be handed over later */
	uint64_t charged; /* by sched_stat_runtime */
	struct switch_details details;
};

/* What happened at a moment, as it was recorded. */
struct schedule_notice {
	enum {
		NOTICE_WAKEUP,
		NOTICE_MOVE, /* to another CPU's run queue */
		NOTICE_LOSS,
	} kind;
	const struct thread *thread; /* that was on the CPU */
	const char *comm;
	uint64_t time, lost;
	int32_t cpu, from_cpu, to_cpu;
	struct named_task subject;
};

/* A member of a larger struct. Only `add` is required. It is not filtered. */
struct schedule_sink {
	bool wants_stacks, wants_waker_stacks, wants_reasons;
	bool wants_whole_waits; /* not split at their wake-ups; they then come in order too */
	/*
	 * A life is the scheduler's: from its first wake-up to its last switch, where those are
	 * recorded. Otherwise it is the program's, from its fork to its exit.
	 */
	bool wants_scheduled_lives;
	bool wants_names, wants_wakeup_notices;
	bool ignores_runs; /* `add` takes only waits */

	/* A thread's running stretches come in order. The order is the same for any number of jobs.
	 */
	void (*add)(struct schedule_sink *self, const struct stretch *stretch,
		    struct resolver *resolver);
	/* A sample of what the CPU ran. It belongs to its thread's next running stretch. */
	void (*sampled)(struct schedule_sink *self, const struct sample *sample);
	/* The sample that a thread leaves the CPU with. */
	void (*leaving)(struct schedule_sink *self, const struct sample *sample);
	void (*changed)(struct schedule_sink *self, const struct life_change *change);
	/* These two come in time order. */
	void (*switched)(struct schedule_sink *self, const struct cpu_switch *change);
	void (*noticed)(struct schedule_sink *self, const struct schedule_notice *notice);
	/* After each batch: the time to write, and to fail. */
	struct error *(*flush)(struct schedule_sink *self, bool is_idle);
	/* After the last stretch. */
	struct error *(*finish)(struct schedule_sink *self);
	/* With the consumer. */
	void (*free)(struct schedule_sink *self);

	/* The analysis's own: */
	bool has_readings;   /* set before finish(): the recorder read /proc for run queues */
	bool has_only_waits; /* set before finish(): `inject` dropped the time between them */
	bool is_alone;	     /* set before finish(): the analysis has no other sink */
	struct schedule_sink *next;
};

/* NULL if the recording shows waits; else an error with the command to record them. */
struct error *schedule_check(const struct header *header);
/* Likewise for the time between them too; a weight's `check`. */
struct error *schedule_check_switches(const struct header *header, const char *argument);
/* Whether it shows switches. Without them there are waits alone, from the kernel's own counts. */
bool schedule_has_switches(const struct header *header);
/* Whether it shows which thread woke which. */
bool schedule_has_wakeups(const struct header *header);
/* The first event that samples what the CPU ran, or NULL. */
const struct event *schedule_cpu_event(const struct header *header);
/* Once schedule_check() has passed. The consumer is shared: see analysis/shared.h. */
struct consumer *schedule_open(struct session *session, struct schedule_sink *sink);

/* The stretches as spans, for views that list them: each is its span's `source`. No --weight. */
extern const struct weight every_wait, every_timed_stretch;
/* As every_wait, and each stretch has its waker's stack. */
extern const struct weight every_wait_with_waker_stack;
