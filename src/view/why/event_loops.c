#include "view/why/event_loops.h"

#include "model/script_frames.h"

enum {
	LEAST_PERCENT_IDLE = 10
};

/* Functions are known by a piece of their names. */
static const struct event_loop {
	const char *idler, *runner; /* the one that sleeps, and a caller that only the loop has */
	const char *syscall;	    /* if the idler also runs callbacks, which may wait */
	const char *name, *explanation;
} loops[] = {
	{ "Selector.select:", "BaseEventLoop._run_once:", "", "asyncio's event loop",
	  "A coroutine that awaits is on no stack, so the functions named for that wait only "
	  "started the loop; asyncio.all_tasks() lists the tasks that wait" },
	{ "uv__io_poll", "node::SpinEventLoop", "epoll", "Node's event loop",
	  "A function that awaits is on no stack, so dwell cannot name it; "
	  "process.getActiveResourcesInfo() lists what the loop waits for" },
	{ "runtime.find", "runtime.schedule", "", "Go's scheduler",
	  "A goroutine that waits for a timer, a channel or the network is on no thread's stack, "
	  "so dwell cannot name it; Go's runtime/trace shows such waits" },
};

static bool is_idle_in(const struct event_loop *loop, const struct why_part *part)
{
	bool has_idler = false;

	if (part->cause == CAUSE_CPU || part->cause == CAUSE_RUN_QUEUE ||
	    !strstr(part->syscall ?: "", loop->syscall))
		return false;
	for (uint32_t i = 0; i < part->run.count; i++) {
		const struct frame *frame = part->run.frames[i];

		if (!frame->function)
			continue;
		/* A callback that blocks is on the stack, and is rightly blamed. */
		if (frame_rank(frame) == RANK_PROGRAM)
			return false;
		if (strstr(frame->function, loop->runner))
			return has_idler;
		has_idler |= strstr(frame->function, loop->idler) != NULL;
	}
	return false;
}

void note_event_loop(struct why_answer *answer, struct why_group shown)
{
	for (const struct event_loop *loop = loops; loop < loops + ARRAY_SIZE(loops); loop++) {
		uint64_t time = 0;

		vec_each(part, &shown)
			time += is_idle_in(loop, part) ? part->time : 0;

		double percent = percent_of(time, shown.time);

		if (percent >= LEAST_PERCENT_IDLE)
			why_add_note(answer, "%.0f%% is %s with nothing to run. %s", percent,
				     loop->name, loop->explanation);
	}
}
