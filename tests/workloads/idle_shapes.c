/*
 * Threads that wait for work, and threads that only seem to. `idle_shapes SHAPE` runs one case.
 * Each wait is in a function whose name begins with "idle_" or "busy_", which is the answer.
 */
#include "planted.h"
#include <poll.h>
#include <semaphore.h>
#include <stdbool.h>
#include <string.h>

enum {
	ROUNDS = 12,
	STEP_US = 8000,
};

static sem_t jobs, questions, answers, done, never, turn;
static int wire[2], back[2];

/* The work after each call keeps it from becoming a jump. */
#define WAITER(name, wait)                                                                         \
	SEPARATE void name(void)                                                                   \
	{                                                                                          \
		if ((wait) < 0)                                                                    \
			err(1, #name);                                                             \
	}

WAITER(idle_job, sem_wait(&jobs))
WAITER(idle_question, sem_wait(&questions))
WAITER(idle_tick, usleep(STEP_US))
WAITER(idle_poll, poll(&(struct pollfd){ wire[0], POLLIN }, 1, -1))
WAITER(busy_answer, sem_wait(&answers))
WAITER(busy_done, sem_wait(&done))
WAITER(busy_stuck, sem_wait(&never))
WAITER(busy_turn, sem_wait(&turn))
WAITER(busy_sleep, usleep(STEP_US))
WAITER(busy_reply, poll(&(struct pollfd){ back[0], POLLIN }, 1, -1))

static void settle(void)
{
	usleep(3 * STEP_US);
}

static void *run_helper(void *unused)
{
	for (;;) {
		idle_question();
		busy_sleep();
		sem_post(&answers);
	}
	return unused;
}

SEPARATE void handle(bool gets_stuck)
{
	if (gets_stuck)
		busy_stuck();
	sem_post(&questions);
	busy_answer();
	sem_post(&done);
}

static void *run_worker(void *first_gets_stuck)
{
	static _Atomic int count;

	for (;;) {
		idle_job();
		handle(first_gets_stuck && !count++);
	}
	return NULL;
}

static void *run_ticker(void *unused)
{
	for (;;)
		idle_tick();
	return unused;
}

static void *run_rival(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		busy_turn();
		compute_for(1);
		usleep(1000);
		sem_post(&turn);
		usleep(200);
	}
	return unused;
}

static void *run_stuck(void *unused)
{
	busy_stuck();
	return unused;
}

/* Main drives two workers, which ask a helper. */
static void tiers(bool first_gets_stuck)
{
	start_thread(run_helper, NULL);
	start_thread(run_ticker, NULL);
	for (int i = 0; i < 2; i++)
		start_thread(run_worker, first_gets_stuck ? &jobs : NULL);
	settle();
	if (first_gets_stuck)
		sem_post(&jobs);
	for (int i = 0; i < ROUNDS; i++) {
		sem_post(&jobs);
		busy_done();
		busy_sleep();
	}
}

static void *run_source(void *unused)
{
	for (;;) {
		idle_tick();
		sem_post(&jobs);
	}
	return unused;
}

static void *run_stage(void *unused)
{
	for (;;) {
		idle_job();
		sem_post(&done);
	}
	return unused;
}

/* Main waits for a thread that is itself waiting for work. */
static void stream(void)
{
	start_thread(run_stage, NULL);
	settle();
	start_thread(run_source, NULL);
	for (int i = 0; i < ROUNDS; i++)
		busy_done();
}

/* Both ends wait in poll(), equally deep. */
static void pipes(void)
{
	char byte = 0;

	if (pipe(wire) || pipe(back))
		err(1, "pipe");

	bool is_child = !fork();

	for (int i = 0; i < ROUNDS; i++) {
		if (is_child) {
			idle_poll();
			if (read(wire[0], &byte, 1) < 0 || usleep(STEP_US) ||
			    write(back[1], &byte, 1) < 0)
				err(1, "child");
			continue;
		}
		if (usleep(STEP_US) || write(wire[1], &byte, 1) < 0)
			err(1, "write");
		busy_reply();
		if (read(back[0], &byte, 1) < 0)
			err(1, "read");
	}
}

static void join_all(void *(*run)(void *))
{
	pthread_t threads[3];

	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, run, NULL);
	puts("ready");
	fflush(stdout);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
}

int main(int count, char **words)
{
	sem_t *const semaphores[] = { &jobs, &questions, &answers, &done, &never, &turn };

	alarm(60);
	for (int i = 0; i < 6; i++)
		sem_init(semaphores[i], 0, semaphores[i] == &turn);
	if (!strcmp(words[1], "tiers") || !strcmp(words[1], "stuck"))
		tiers(!strcmp(words[1], "stuck"));
	else if (!strcmp(words[1], "pipes"))
		pipes();
	else if (!strcmp(words[1], "stream"))
		stream();
	else if (!strcmp(words[1], "turns"))
		join_all(run_rival);
	else if (!strcmp(words[1], "hung"))
		join_all(run_stuck);
	else
		for (int i = 0; i < ROUNDS; i++)
			busy_sleep();
	return 0;
}
