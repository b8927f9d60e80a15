#include "rewrite/record/path_sieve.h"
#include "support.h"

enum {
	OPENAT = 257,
	CHDIR = 80,
	TID = 7,
	CALLS = 3000,
	ROUNDS = 40,
};

/* A sample's `ip` stands for its path here. */
static void add_path(struct path_sieve *sieve, uint32_t tid, uint64_t time, uint64_t path)
{
	const struct identified_sample sample = {
		{ PERF_RECORD_SAMPLE, 0, sizeof(sample) }, 1, path, tid, tid, time
	};

	sieve_add_path(sieve, &sample, OPENAT);
}

static void add_entry(struct path_sieve *sieve, uint32_t tid, uint64_t time, uint32_t call)
{
	sieve_add_entry(sieve, &(struct identified_sample){ .pid = tid, .tid = tid, .time = time },
			call);
}

static void assert_none_passes(struct path_sieve *sieve)
{
	assert_int_equal(sieve_end_round(sieve).size, 0);
}

static void a_path_waits_for_the_entry_of_a_preempted_thread(void **state)
{
	scoped(sieve_free) struct path_sieve sieve = { 0 };

	add_path(&sieve, TID, 100, 42);
	for (uint64_t round = 1; round <= 5; round++) {
		add_path(&sieve, TID + 1, round * NS_PER_MS, 0);
		assert_none_passes(&sieve);
	}
	add_entry(&sieve, TID, 9 * NS_PER_MS, OPENAT);

	struct bytes passed = sieve_end_round(&sieve);
	const struct identified_sample *path = (const void *)passed.data;

	assert_int_equal(passed.size, sizeof(*path));
	assert_int_equal(path->ip, 42);
	assert_int_equal(path->time, 9 * NS_PER_MS - 1);
}

/* The watched thread's own path is lost each time, which leaves its entry free. */
static void a_reused_tid_passes_nothing_on(void **state)
{
	scoped(sieve_free) struct path_sieve sieve = { 0 };

	add_path(&sieve, TID, 100, 0);
	assert_none_passes(&sieve);
	sieve_add_birth_or_death(&sieve, TID, 200);
	assert_none_passes(&sieve);
	add_entry(&sieve, TID, 300, OPENAT);
	sieve_add_birth_or_death(&sieve, TID, 400);
	assert_none_passes(&sieve);
	add_path(&sieve, TID, 500, 0);
	assert_none_passes(&sieve);
	assert_int_equal(sieve_entries_without_path(&sieve), 1);
}

static void only_a_near_entry_to_the_same_call_vouches(void **state)
{
	scoped(sieve_free) struct path_sieve sieve = { 0 };

	add_path(&sieve, TID, 100, 0);
	add_entry(&sieve, TID, 101, CHDIR);
	add_path(&sieve, 0, 100, 0);
	add_entry(&sieve, 0, 101, OPENAT);
	assert_none_passes(&sieve);
	sieve.has_missed_births = true;
	add_path(&sieve, TID + 1, 200, 0);
	add_entry(&sieve, TID + 1, NS_PER_MS, OPENAT);
	assert_none_passes(&sieve);
}

static void other_processes_are_forgotten(void **state)
{
	scoped(sieve_free) struct path_sieve sieve = { 0 };

	for (uint32_t tid = 1; tid < 1000; tid++) {
		add_path(&sieve, tid, tid * 100 * NS_PER_MS, 0);
		assert_none_passes(&sieve);
		assert_in_range(sieve.items.count, 1, 21);
	}
}

/* Odd tids are watched. Each sample comes in its own round or, from a ring just read, the next. */
static void check_random_calls(uint64_t seed, bool is_path_first)
{
	scoped(sieve_free) struct path_sieve sieve = { 0 };
	struct {
		uint32_t tid, path_round, entry_round, passes;
	} calls[CALLS];

	for (uint32_t i = 0; i < CALLS; i++) {
		calls[i].tid = 1 + next_random(&seed) % 6;
		calls[i].path_round = calls[i].entry_round = i * ROUNDS / CALLS;
		*(is_path_first ? &calls[i].entry_round : &calls[i].path_round) +=
			next_random(&seed) % 4 == 0;
		calls[i].passes = 0;
	}
	for (uint32_t round = 0; round <= ROUNDS; round++) {
		for (uint32_t i = CALLS; i--;) {
			if (calls[i].path_round == round)
				add_path(&sieve, calls[i].tid, 10 * i + 5, i);
			if (calls[i].entry_round == round && calls[i].tid % 2)
				add_entry(&sieve, calls[i].tid, 10 * i + (is_path_first ? 6 : 4),
					  OPENAT);
		}

		struct bytes passed = sieve_end_round(&sieve);

		records_each(header, passed) {
			const struct identified_sample *path = (const void *)header;

			calls[path->ip].passes++;
			assert_int_equal(path->time, 10 * path->ip + 5);
		}
	}
	for (uint32_t i = 0; i < CALLS; i++)
		assert_int_equal(calls[i].passes, calls[i].tid % 2);
}

static void each_path_of_a_watched_thread_passes_and_no_other(void **state)
{
	for (uint64_t seed = 1; seed <= 20; seed++)
		check_random_calls(seed, seed % 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_path_waits_for_the_entry_of_a_preempted_thread),
		cmocka_unit_test(a_reused_tid_passes_nothing_on),
		cmocka_unit_test(only_a_near_entry_to_the_same_call_vouches),
		cmocka_unit_test(other_processes_are_forgotten),
		cmocka_unit_test(each_path_of_a_watched_thread_passes_and_no_other),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
