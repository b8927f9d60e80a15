#include "model/variables.h"

enum {
	/* With a map of every segment: data, its relocated part, constants, a gap, and .bss. */
	MOST_MAPS_ABOVE_CODE = 8,
};

static const struct map *map_before(const struct maps *maps, const struct map *map)
{
	return map->start ? maps_find_below(maps, map->start - 1) : NULL;
}

static bool load_bias(struct data_symbols *symbols, const struct map *map, uint64_t *bias)
{
	return data_symbols_bias(symbols, map->binary, map->start, map->end, map->offset, bias);
}

/* Most recordings map only code. A file's variables lie above it, at the same bias. */
struct mapped_variable variable_at(struct data_symbols *symbols, const struct maps *maps,
				   uint64_t address)
{
	const struct map *map = maps_find_below(maps, address);
	uint64_t bias, other_bias;

	for (size_t i = 0; map && i < MOST_MAPS_ABOVE_CODE; i++, map = map_before(maps, map)) {
		if (!load_bias(symbols, map, &bias))
			continue;

		const struct map *before = map_before(maps, map);

		/* The segments of a tiny file share a page, so this map may be of its data. */
		if (before && before->binary == map->binary &&
		    load_bias(symbols, before, &other_bias))
			break;
		return (struct mapped_variable){
			data_symbols_find(symbols, map->binary, address - bias), map->binary
		};
	}
	return (struct mapped_variable){ 0 };
}
