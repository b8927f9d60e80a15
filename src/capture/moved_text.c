#include "capture/moved_text.h"

#include <gelf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

static bool is_same_file(const struct listed_map *a, const struct listed_map *b)
{
	return a->head.inode == b->head.inode && !strcmp(a->path, b->path);
}

/* Huge pages may come from a file that is unlinked at once. */
static bool is_of_lasting_file(const struct listed_map *map)
{
	return map->head.inode && map->path[0] == '/' && !ends_with(map->path, " (deleted)");
}

/* `first` is where the file's first segment lies. */
static bool find_offset(Elf *elf, uint64_t first, const struct mmap2_head *code, uint64_t *offset)
{
	uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE), bias = 0;
	bool has_bias = false;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		if (!has_bias)
			bias = first - (segment.p_vaddr & -page);
		has_bias = true;

		uint64_t start = bias + segment.p_vaddr;

		if (segment.p_flags & PF_X && code->start >= (start & -page) &&
		    code->start < start + segment.p_filesz) {
			*offset = segment.p_offset + code->start - start;
			return true;
		}
	}
	return false;
}

static bool find_in_file(const struct listed_map *file, uint64_t first,
			 const struct mmap2_head *code, uint64_t *offset)
{
	autofree char *path = xasprintf("/proc/%" PRIu32 "/root%s", code->pid, file->path);
	scoped(close_fd) int fd = -1;
	struct stat status;

	error_free(open_regular(path, &fd, &status));
	elf_version(EV_CURRENT);

	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	bool is_found = elf && find_offset(elf, first, code, offset);

	elf_end(elf);
	return is_found;
}

const char *restore_moved_text(const struct process_maps *maps, struct mmap2_head *code)
{
	const struct listed_map *lowest = NULL, *next = NULL; /* Data always follows text. */
	uint64_t offset;

	vec_each(map, &maps->all) {
		if (!is_of_lasting_file(map))
			continue;
		if (map->head.start >= code->start + code->size) {
			next = map;
			break;
		}
		if (!lowest || !is_same_file(lowest, map))
			lowest = map;
	}
	if (!next || next->head.flags & MAP_SHARED)
		return NULL;

	bool has_start = lowest && is_same_file(lowest, next) && !lowest->head.offset;
	/* In older layouts the text is the first segment, and may have moved from its very start.
	 */
	bool starts_here = next->head.offset &&
			   (next->head.start - next->head.offset == code->start ||
			    code->size - next->head.offset <= (uint64_t)sysconf(_SC_PAGESIZE));

	if ((!has_start && !starts_here) ||
	    !find_in_file(next, has_start ? lowest->head.start : code->start, code, &offset))
		return NULL;
	code->offset = offset;
	code->major = next->head.major;
	code->minor = next->head.minor;
	code->inode = next->head.inode;
	return next->path;
}

bool is_in_loaded_text(const struct mmap2_head *code)
{
	scoped(process_maps_free) struct process_maps maps = process_maps_read((pid_t)code->pid);
	struct mmap2_head copy = *code;

	return restore_moved_text(&maps, &copy);
}
