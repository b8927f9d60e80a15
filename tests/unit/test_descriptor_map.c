#include "analysis/syscalls/descriptor_map.h"
#include "base/hash.h"
#include "support.h"

enum {
	MAPS = 4,
	STEPS = 3000
};

/* On both sides of where one node ends and the next begins, at several heights. */
static const uint32_t fds[] = { 0,    1,    15,	   16,	  17,	     255,      256,	  257,
				4095, 4096, 15000, 65536, INT32_MAX, 1U << 31, UINT32_MAX };

struct checked_map {
	struct descriptor_map map;
	const char *expected[ARRAY_SIZE(fds)];
};

static size_t pick(uint64_t *seed, size_t count)
{
	*seed = hash_mix(*seed, 1);
	return *seed % count;
}

static void change(struct checked_map *map, const struct checked_map *other, uint64_t *seed)
{
	static const char *const names[] = { NULL, "a", "b", "c" };
	size_t at = pick(seed, ARRAY_SIZE(fds)), kind = pick(seed, 10);

	if (kind == 0) {
		struct checked_map copy = *other;

		copy.map = descriptor_map_copy(&other->map);
		descriptor_map_free(&map->map);
		*map = copy;
	} else if (kind == 1) {
		size_t last = pick(seed, ARRAY_SIZE(fds));

		descriptor_map_remove_range(&map->map, fds[at], fds[last]);
		while (at <= last)
			map->expected[at++] = NULL;
	} else {
		map->expected[at] = names[pick(seed, ARRAY_SIZE(names))];
		descriptor_map_put(&map->map, fds[at],
				   (struct descriptor_name){ map->expected[at] });
	}
}

static void copies_change_as_separate_arrays_would(void **state)
{
	struct checked_map maps[MAPS] = { 0 };
	uint64_t seed = 7;

	for (int step = 0; step < STEPS; step++) {
		struct checked_map *map = &maps[pick(&seed, MAPS)];

		change(map, &maps[pick(&seed, MAPS)], &seed);
		for (map = maps; map < maps + MAPS; map++)
			for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
				assert_ptr_equal(descriptor_map_get(&map->map, fds[i]).text,
						 map->expected[i]);
	}
	for (size_t i = 0; i < MAPS; i++)
		descriptor_map_free(&maps[i].map);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(copies_change_as_separate_arrays_would),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
