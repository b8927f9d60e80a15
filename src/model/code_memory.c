#include "model/code_memory.h"

#include <sys/mman.h>

#include "base/text.h"
#include "format/jit_records.h"

enum {
	HUGE_PAGE_SIZE = 2 << 20,
	/* Mappings nest seldom, and a file must not make each one look at all the others. */
	MOST_MAPS_BENEATH = 8
};

static bool has_id(const struct map *map)
{
	return map->binary->identity.build_id.size || map->binary->identity.fingerprint;
}

static bool is_program(const struct map *map, const char *program)
{
	return program && !strcmp(map->binary->identity.path, program);
}

/* Huge pages may come from a file in hugetlbfs, which is unlinked at once. */
bool map_has_no_lasting_file(const struct map *map)
{
	const struct binary_identity *identity = &map->binary->identity;

	if (identity->kind == BINARY_FILE)
		return !has_id(map) && ends_with(identity->path, " (deleted)");
	return identity->kind == BINARY_JIT || identity->kind == BINARY_OTHER;
}

struct map text_beneath(const struct maps *maps, const struct map *map)
{
	uint64_t below = map->end;

	for (int i = 0; i < MOST_MAPS_BENEATH && below > map->start; i++) {
		const struct map *old = maps_find_below(maps, below - 1);

		if (!old || old->end <= map->start)
			break;
		below = old->start;

		const struct map *text = old->former_text ?: old;
		uint64_t start = MAX(text->start, map->start), end = MIN(text->end, map->end);

		if (text->is_text && text->binary != map->binary && start < end)
			return (struct map){ start, end, map_address(text, start), text->binary,
					     .is_text = true };
	}
	return (struct map){ 0 };
}

bool is_moved_text(const struct mmap_record *record, const struct map *text, const char *program)
{
	if (!(record->protection & PROT_EXEC))
		return false;
	/* A program is never unloaded. */
	if (is_program(text, program) ||
	    (record->inode_generation & GENERATION_MARK) == GENERATION_MOVED_TEXT)
		return true;
	/* Whole huge pages within a library's text; a JIT's are writable. */
	return text->start == record->start && text->end - text->start == record->size &&
	       !((text->start | text->end) % HUGE_PAGE_SIZE) && !(record->protection & PROT_WRITE);
}

/* With no id, as in perf's pipe, most files are still programs and libraries. */
bool may_hold_jit_code(const struct mmap_record *record, const struct map *map, const char *program)
{
	if (!map->is_text)
		return false;
	return record->protection & PROT_WRITE || record->flags & MAP_SHARED ||
	       (!has_id(map) && !is_program(map, program) &&
		!strstr(map->binary->short_name, ".so"));
}
