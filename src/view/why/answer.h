/*
 * What `dwell why` has to say, apart from how it is printed. Every time in it is a sum of entries
 * of one profile, so the table that `browse` prints has it too. Its strings are unescaped, and
 * last as long as the answer.
 */
#pragma once

#include "analysis/schedule/wait_reason.h"
#include "base/arena.h"
#include "model/chosen_calls.h"
#include "model/session.h"
#include "view/why/links.h"

enum {
	MOST_NAMED_FUNCTIONS = 8,
	MOST_CHAINS = 2, /* of a finding */
	MOST_WORST_CALLS = 3,
	NEARLY_ALL_PERCENT = 95,
};

/* The threads that some time was spent in. */
struct why_actor {
	const char *name;  /* a thread's, or a process's shortened arguments; NULL if they differ */
	const char *comm;  /* NULL if they differ */
	bool is_ambiguous; /* it is one thread, and another goes by this name too */
	size_t process_count, thread_count;
	const int32_t *tids; /* in order */
};

/* The program's own functions that each hold most of some time, innermost first. */
struct why_code {
	const char *functions[MOST_NAMED_FUNCTIONS];
	size_t count;
	const char *whole_name; /* of the first, as frame_readable() has it */
	bool is_inlined;	/* the first, which is then often only a helper */
	uint64_t time;		/* under the first */
	const char *file;	/* of the first's heaviest line; or NULL */
	uint32_t line;		/* 0 if only the file is known */
};

/* One thread's wait for the next. */
struct why_hop {
	struct why_actor actor;
	const char *waited_on; /* or NULL */
	struct why_code code;
};

/* A way in which other threads came to wait for a finding. */
struct why_chain {
	uint64_t time; /* of the waits at its first hop */
	const struct why_hop *hops;
	size_t hop_count;
	bool has_queue; /* some hop came more than once */
	uint32_t mark;
};

/* A line of the answer: one cause, in one kind of thread. */
struct why_finding {
	uint64_t time;
	uint64_t typical_time; /* of calls: what a typical one spends so; `time` is on top of it */
	enum time_cause cause;
	struct why_actor actor;
	/* Of time without a CPU: the thread that has most of it, if one does, and how much. */
	struct why_actor chief;
	uint64_t chief_time;
	const char *syscall, *waited_on; /* NULL unless all of the time has the same */
	size_t waited_on_count;
	struct why_code code;
	const char *dead_end; /* the frame that says why most of its chains stop; or NULL */
	bool is_of_waker;     /* of calls: it is another thread's time, which the call waited for */
	uint64_t waiters_time; /* the part that is other threads' waits for it */
	bool is_in_kernel;     /* most of it is running time there */
	const struct why_chain *chains;
	size_t chain_count;
	uint32_t mark;
};

/* What tells findings apart, besides their causes and the names of their threads. */
enum why_division {
	BY_CAUSE_AND_NAME,
	BY_ARGUMENTS,
	BY_ROLE,
	BY_WAITING_FUNCTION,
	BY_CALLER,
	BY_SYSCALL,
	BY_WAITED_ON,
	BY_THREAD,
	DIVISION_COUNT,
};

/* The heaviest findings of a profile, in order. With the rest they add up to `time`. */
struct why_findings {
	uint64_t time, rest;
	uint64_t recording_cost; /* of the rest: running time in the kernel's tracing, if it is much
				  */
	const struct why_finding *items;
	size_t count;
	unsigned divisions;			 /* a bit for each that was needed */
	uint32_t rest_mark, recording_cost_mark; /* the first leaves out the second */
};

/* The processes with one list of arguments, on the critical path. */
struct why_step {
	const char *name;
	uint64_t time;
	uint32_t mark;
};

struct why_path {
	struct why_findings findings;
	const struct why_step *steps; /* the longest, in the order in which they began */
	size_t step_count, all_step_count;
	uint64_t time_beside; /* running time that is not on the path */
	size_t processes_beside, threads_beside;
	struct why_actor
		chief_beside; /* the program or kind of thread that has most of it, if one does */
	uint64_t chief_time_beside;
	const char *function_beside; /* that holds most of that; or NULL */
};

/* All the time that threads waited for each other, whatever it came down to. */
struct why_contention {
	uint64_t time;
	struct why_code code;
	uint32_t mark;
};

struct why_work {
	struct why_findings findings;
	struct why_contention contention;
	uint64_t idle_time;
	size_t thread_count;
	bool is_of_command; /* that ended, but whose main thread only waited */
};

struct why_function {
	const char *name, *comm;
	uint64_t weight;
	uint32_t mark;
};

/* All that a recording without switches can tell. */
struct why_samples {
	const char *event;
	uint64_t weight;
	const struct why_function *items;
	size_t count;
};

struct why_call {
	int32_t tid;
	uint64_t start, end;
	bool is_open;			/* it had not returned by `end` */
	struct why_finding findings[2]; /* the heaviest of its own time */
	size_t finding_count;
	const char *browse;
};

enum tail_verdict {
	TAIL_NO_CALLS,
	TAIL_NONE_SLOW,
	TAIL_TOO_FEW_CALLS,
	TAIL_FLAT,
	TAIL_LONG,
};

/* The calls of one function. Those that returned, and are inside no other, are the ones counted. */
struct why_calls {
	const char *function;
	enum tail_verdict verdict;
	uint64_t count, nested, unfinished, longest_unfinished;
	uint64_t p50, p99, max;
	uint64_t histogram[64]; /* by powers of two */
	uint64_t limit;		/* a longer call is slow */
	bool has_limit;		/* the user gave it */
	bool has_switches;
	uint64_t slow_count, slow_mean, typical_mean;
	uint64_t slow_changed_threads;
	struct why_findings findings; /* their times are for one call */
	struct why_call worst[MOST_WORST_CALLS];
	size_t worst_count;
	const char *browse_typical; /* or NULL */
};

enum why_kind {
	WHY_PATH,
	WHY_WORK,
	WHY_SAMPLES,
	WHY_CALLS,
	WHY_HANG, /* with nothing else to say */
};

/* All zeros is an empty one. */
struct why_answer {
	enum why_kind kind;
	const char *subject; /* the command, or what was watched; or NULL */
	uint64_t elapsed;
	bool is_filtered;
	bool knows_lacks; /* set beforehand if the notes already tell of missing events */
	struct why_path path;
	struct why_work work;
	struct why_samples samples;
	struct why_calls calls;
	const char *hang_text, *hang_json; /* ready to print, before the rest; or NULL */
	string_list notes;		   /* what the answer lacks, and the cure */
	const char *browse;		   /* as a shell takes it */
	why_link_list hang_links;
	struct why_marks marks;
	struct arena arena;
};

/* The findings of its kind, which may be none. */
static inline const struct why_findings *why_findings_of(const struct why_answer *answer)
{
	if (answer->kind == WHY_CALLS)
		return &answer->calls.findings;
	return answer->kind == WHY_PATH ? &answer->path.findings : &answer->work.findings;
}

/* With all zeros, it is about calls if the recording times just one function. */
struct why_question {
	const char *function;		/* whose calls to compare; or NULL */
	const struct call_limit *limit; /* or NULL for the slowest 1% */
	bool ignores_calls;
};

/* Runs the session's pass. `reading` has the options that make `report` read the same. */
struct error *why_ask(struct session *session, const struct why_question *question,
		      const char *reading, struct why_answer *answer);
void why_answer_free(struct why_answer *answer);
PRINTF_LIKE(2, 3) void why_add_note(struct why_answer *answer, const char *format, ...);

void why_print_text(const struct why_answer *answer, struct outbuf *out);
/* The same lines, with links in place of the commands that browse them. `out` must be empty. */
void why_print_linked(const struct why_answer *answer, struct outbuf *out, why_link_list *links);
void why_print_json(const struct why_answer *answer, struct outbuf *out);
