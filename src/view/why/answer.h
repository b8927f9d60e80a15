/*
 * What `dwell why` has to say, apart from how it is printed. Every time in it is a sum of entries
 * of one profile, so the table that `browse` prints has it too. Its strings are unescaped, and
 * last as long as the answer.
 */
#pragma once

#include "analysis/schedule/wait_reason.h"
#include "base/arena.h"
#include "model/session.h"

enum {
	MOST_NAMED_FUNCTIONS = 8,
	MOST_CHAINS = 2, /* of a finding */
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
	bool is_inlined;  /* the first, which is then often only a helper */
	uint64_t time;	  /* under the first */
	const char *file; /* of the first's heaviest line; or NULL */
	uint32_t line;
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
};

/* A line of the answer: one cause, in one kind of thread. */
struct why_finding {
	uint64_t time;
	enum time_cause cause;
	struct why_actor actor;
	/* Of time without a CPU: the thread that has most of it, if one does, and how much. */
	struct why_actor chief;
	uint64_t chief_time;
	const char *syscall, *waited_on; /* NULL unless all of the time has the same */
	size_t waited_on_count;
	struct why_code code;
	const char *dead_end;  /* the frame that says why most of its chains stop; or NULL */
	uint64_t waiters_time; /* the part that is other threads' waits for it */
	bool is_in_kernel;     /* most of it is running time there */
	const struct why_chain *chains;
	size_t chain_count;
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
	unsigned divisions; /* a bit for each that was needed */
};

/* The processes with one list of arguments, on the critical path. */
struct why_step {
	const char *name;
	uint64_t time;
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
};

/* All that a recording without switches can tell. */
struct why_samples {
	const char *event;
	uint64_t weight;
	const struct why_function *items;
	size_t count;
};

enum why_kind {
	WHY_PATH,
	WHY_WORK,
	WHY_SAMPLES,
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
	const char *hang_text, *hang_json; /* ready to print, before the rest; or NULL */
	string_list notes;		   /* what the answer lacks, and the cure */
	const char *browse;		   /* as a shell takes it */
	struct arena arena;
};

/* Runs the session's pass. `reading` has the options that make `report` read the same. */
struct error *why_ask(struct session *session, const char *reading, struct why_answer *answer);
void why_answer_free(struct why_answer *answer);
PRINTF_LIKE(2, 3) void why_add_note(struct why_answer *answer, const char *format, ...);

void why_print_text(const struct why_answer *answer, struct outbuf *out);
void why_print_json(const struct why_answer *answer, struct outbuf *out);
