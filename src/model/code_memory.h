/*
 * Code that is not where its mapping says: a JIT's in a file, and a file's in anonymous memory, as
 * when a program moves itself to huge pages. Unmapping makes no record, so anonymous code over a
 * file's text may also be a JIT's, in the place of a library that has gone. It is taken for that
 * unless something shows otherwise.
 *
 * `program` is the path of the process's own program, or NULL.
 */
#pragma once

#include "format/record.h"
#include "model/maps.h"

bool map_has_no_lasting_file(const struct map *map);
/* The part of a file's text that lies, or last lay, in the range of `map`; or all zeros. */
struct map text_beneath(const struct maps *maps, const struct map *map);
bool is_moved_text(const struct mmap_record *record, const struct map *text, const char *program);
/* Whether the map, which the record made, is of a file that a JIT may put code in. */
bool may_hold_jit_code(const struct mmap_record *record, const struct map *map,
		       const char *program);
