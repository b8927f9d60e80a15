#include "support.h"

#include "model/maps.h"

enum {
	ADDRESSES = 200,
	SNAPSHOTS = 300
};

struct snapshot {
	const struct maps *maps;
	struct {
		struct binary *binary;
		uint64_t address;
	} truth[ADDRESSES];
};

static void every_snapshot_stays_as_it_was(void **state)
{
	static struct snapshot snapshots[SNAPSHOTS], now;
	struct binary binaries[5];
	struct arena arena = { 0 };
	struct maps *maps = NULL;
	uint64_t seed = 3;

	for (uint64_t era = 0; era < SNAPSHOTS; era++) {
		for (uint64_t left = next_random(&seed) % 4; left; left--) {
			struct map map = { .start = next_random(&seed) % ADDRESSES };
			uint64_t size = next_random(&seed) % 40, which = next_random(&seed) % 6;

			map.end = MIN(map.start + size, ADDRESSES);
			map.offset = next_random(&seed);
			map.binary = which < ARRAY_SIZE(binaries) ? &binaries[which] : NULL;
			maps = maps_insert(&arena, era, maps, map);
			for (uint64_t ip = map.start; ip < map.end; ip++) {
				now.truth[ip].binary = map.binary;
				now.truth[ip].address = map_address(&map, ip);
			}
		}
		now.maps = maps;
		snapshots[era] = now;
	}
	for (const struct snapshot *old = snapshots; old < snapshots + SNAPSHOTS; old++) {
		const struct map *last = NULL;

		for (uint64_t ip = 0; ip < ADDRESSES; ip++) {
			const struct map *map = maps_find(old->maps, ip);

			assert_ptr_equal(map ? map->binary : NULL, old->truth[ip].binary);
			if (map)
				assert_int_equal(map_address(map, ip), old->truth[ip].address);
			last = map ?: last;
			assert_ptr_equal(maps_find_below(old->maps, ip), last);
		}
	}
	arena_free(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(every_snapshot_stays_as_it_was) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
