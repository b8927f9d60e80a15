#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "analysis/syscalls/latency.h"
#include "arch/abi_values.h"
#include "arch/syscalls.h"
#include "base/vec.h"

static void numbers_agree_with_the_c_library(void **state)
{
	struct utsname system;

	uname(&system);

	const struct syscall_table *table = arch_syscalls(arch_from_name(system.machine), false);

	assert_int_equal(syscall_number(table, "openat"), SYS_openat);
	assert_int_equal(syscall_number(table, "clone3"), SYS_clone3);
	assert_string_equal(syscall_by_number(table, SYS_futex)->name, "futex");
	assert_int_equal(syscall_number(table, "nothing"), -1);
	assert_null(syscall_by_number(table, -1));
	assert_null(syscall_by_number(table, INT64_MAX));
}

static void every_table_is_whole_and_has_each_name_once(void **state)
{
	for (enum arch arch = ARCH_UNKNOWN + 1; arch < ARCH_COUNT; arch++) {
		for (int narrow = 0; narrow < 2; narrow++) {
			const struct syscall_table *table = arch_syscalls(arch, narrow);

			for (uint32_t number = 0; number < table->count; number++) {
				const struct syscall_signature *call =
					syscall_by_number(table, number);

				if (call)
					assert_int_equal(syscall_number(table, call->name), number);
			}
			assert_int_equal(syscall_number(table, "mseal"), 462);
			assert_int_equal(syscall_number(table, "listns"), 470);
			assert_int_equal(syscall_number(table, "futex_time64") > 0,
					 table->is_32_bit);
		}
	}
}

static void assert_named(enum arch arch, enum constants set, uint64_t value, const char *wanted)
{
	scoped(outbuf_free) struct outbuf out = { 0 };

	out_constants(&out, arch_constants(arch, set), value);
	assert_string_equal(outbuf_string(&out), wanted);
}

static void shared_values_are_the_same_everywhere(void **state)
{
	for (enum arch arch = ARCH_UNKNOWN + 1; arch < ARCH_COUNT; arch++) {
		assert_named(arch, CONSTANTS_OPEN, LINUX_O_CREAT | LINUX_O_CLOEXEC,
			     "RDONLY|CREAT|CLOEXEC");
		assert_named(arch, CONSTANTS_MMAP, LINUX_MAP_ANONYMOUS, "ANONYMOUS");
		assert_named(arch, CONSTANTS_FCNTL, LINUX_F_DUPFD_CLOEXEC, "DUPFD_CLOEXEC");
		assert_named(arch, CONSTANTS_SOCKET_LEVEL, LINUX_SOL_SOCKET, "SOCKET");
		assert_named(arch, CONSTANTS_IOCTL,
			     arch == ARCH_PPC64 ? LINUX_FIOCLEX_POWERPC : LINUX_FIOCLEX, "FIOCLEX");
		assert_named(arch, CONSTANTS_SIGNAL, 40, "40");
	}
	assert_named(ARCH_UNKNOWN, CONSTANTS_OPEN, 2, "0x2");
}

static void errors_have_names_and_text(void **state)
{
	assert_string_equal(errno_name(EBADF), "EBADF");
	assert_string_equal(errno_text(EBADF), "Bad file descriptor");
	assert_string_equal(errno_name(512), "ERESTARTSYS");
	assert_null(errno_name(520));
	assert_null(errno_text(MAX_ERRNO));
}

static int compare_words(const void *a, const void *b)
{
	return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void merged_latencies_agree_with_a_sorted_array(void **state)
{
	uint64_t seed = 1, durations[400];

	for (size_t count = 1; count <= ARRAY_SIZE(durations); count++) {
		struct latency parts[2] = { 0 };
		uint64_t wanted[64] = { 0 }, histogram[64];

		for (size_t i = 0; i < count; i++) {
			durations[i] = next_random(&seed) >> next_random(&seed) % 64;
			wanted[63 - __builtin_clzll(durations[i] | 1)]++;
			latency_add(&parts[(i % 3 == 0) == count % 2], durations[i]);
		}
		latency_merge(&parts[0], &parts[1]);
		qsort(durations, count, sizeof(*durations), compare_words);
		assert_int_equal(parts[0].min, durations[0]);
		assert_int_equal(parts[0].max, durations[count - 1]);
		for (unsigned percent = 1; percent <= 100; percent++) {
			uint64_t exact = durations[(count * percent - 1) / 100];
			uint64_t found = latency_percentile(&parts[0], percent);

			assert_true(MAX(exact, found) - MIN(exact, found) <=
				    (count > LATENCY_EXACT ? exact / 128 : 0));
		}
		latency_histogram(&parts[0], histogram);
		assert_memory_equal(histogram, wanted, sizeof(wanted));
		latency_free(&parts[0]);
		latency_free(&parts[1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_agree_with_the_c_library),
		cmocka_unit_test(every_table_is_whole_and_has_each_name_once),
		cmocka_unit_test(shared_values_are_the_same_everywhere),
		cmocka_unit_test(errors_have_names_and_text),
		cmocka_unit_test(merged_latencies_agree_with_a_sorted_array),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
