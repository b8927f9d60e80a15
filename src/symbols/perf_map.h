/*
 * A perf map: lines of "START SIZE NAME", in which a later line covers an earlier one. Loading
 * flattens them to ranges that do not overlap, each with the offset of its line; a name is read
 * from there when a lookup first lands on it. Lookups take no lock.
 */
#pragma once

#include "symbols/binary.h"

struct perf_map;

/* Leaves `map` NULL if the file describes no code. A long file is kept open, by a duplicate. */
struct error *perf_map_load(int fd, uint64_t file_size, struct perf_map **map);
/* The last line that covers the address, or NULL. */
const struct symbol *perf_map_find(const struct perf_map *map, uint64_t address);
void perf_map_free(struct perf_map *map);
