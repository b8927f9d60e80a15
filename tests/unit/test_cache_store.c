/* The build-id cache: what goes in, and what makes room for it. */
#include "support.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "base/files.h"
#include "symbols/cache_store.h"
#include "symbols/host.h"

enum {
	ENTRY_SIZE = 1000,
	LIMIT = 3 * ENTRY_SIZE
};

static int open_cache(void **state)
{
	char root[] = "/tmp/dwell-cache-XXXXXX";
	struct cache_store *cache = *state = xcalloc(1, sizeof(*cache));

	assert_succeeds(cache_store_open(cache, mkdtemp(root), LIMIT));
	return 0;
}

static int remove_file(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

static int remove_cache(void **state)
{
	autofree struct cache_store *cache = *state;
	int failed = nftw(cache->root, remove_file, 16, FTW_DEPTH | FTW_PHYS);

	cache_store_close(cache);
	return failed;
}

static bool exists(const struct cache_store *cache, const char *name)
{
	autofree char *path = xasprintf("%s/%s", cache->root, name);
	struct stat status;

	return lstat(path, &status) == 0;
}

static struct build_id numbered(uint8_t number)
{
	return build_id_from((uint8_t[]){ 0xab, number }, 2);
}

/* Its last use is put `number` seconds after 1970. */
static void store(struct cache_store *cache, uint8_t number)
{
	autofree char *text = xasprintf("%*s", ENTRY_SIZE - 1, "");
	autofree char *path = xasprintf("/lib/%d", number);
	autofree char *mark = xasprintf("%s/.dwell/ab%02x", cache->root, number);
	struct build_id id = numbered(number);

	assert_succeeds(cache_store_text(cache, path, &id, "kallsyms", text));
	utimensat(AT_FDCWD, mark, (struct timespec[]){ { number }, { number } },
		  AT_SYMLINK_NOFOLLOW);
}

static void the_least_recently_used_make_room(void **state)
{
	struct cache_store *cache = *state;
	struct build_id first = numbered(1);

	for (uint8_t number = 1; number <= 3; number++)
		store(cache, number);
	free(cache_store_find(cache, &first, "kallsyms"));
	store(cache, 4);
	assert_true(exists(cache, "lib/1/ab01/kallsyms") &&
		    exists(cache, ".build-id/ab/03/kallsyms"));
	assert_false(exists(cache, "lib/2") || exists(cache, ".build-id/ab/02"));
	assert_true(exists(cache, "lib/4/ab04/kallsyms"));
}

static void entries_of_others_stay(void **state)
{
	struct cache_store *cache = *state;
	autofree char *mark = xasprintf("%s/.dwell/ab01", cache->root);

	store(cache, 1);
	unlink(mark); /* Now it is as perf would have made it. */
	for (uint8_t number = 1; number <= 9; number++)
		store(cache, number);
	assert_true(exists(cache, ".build-id/ab/01/kallsyms") && exists(cache, "lib/7"));
	assert_false(exists(cache, "lib/6"));
}

static void copies_are_verified(void **state)
{
	struct cache_store *cache = *state;
	scoped(close_fd) int fd = open("/proc/self/exe", O_RDONLY);
	struct build_id id = build_id_of_fd(fd), other = numbered(1);
	autofree char *place = cache_store_find(cache, &id, "elf");

	assert_fails_with(cache_store_binary(cache, "/a", &id, fd), "larger than the whole cache");
	cache->limit = CACHE_LIMIT;
	assert_fails_with(cache_store_binary(cache, "/a", &other, fd), "changed");
	assert_false(exists(cache, ".build-id/ab/01/elf"));
	for (int damaged = 0; damaged < 2; damaged++) {
		assert_succeeds(cache_store_binary(cache, "/../../b", &id, fd));

		struct build_id found = build_id_of_file(place);

		assert_true(exists(cache, "b") && build_id_equal(&found, &id));
		assert_int_equal(truncate(place, 10), 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(the_least_recently_used_make_room, open_cache,
						remove_cache),
		cmocka_unit_test_setup_teardown(entries_of_others_stay, open_cache, remove_cache),
		cmocka_unit_test_setup_teardown(copies_are_verified, open_cache, remove_cache),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
