#include "capture/process_maps.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "capture/kernel_files.h"

/* Steps over a number and the character that ends it. */
static uint64_t take_number(char **at, int base)
{
	uint64_t number = strtoull(*at, at, base);

	*at += **at != '\0';
	return number;
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE PATH"; returns the path, or NULL. */
static const char *parse_map(char *line, struct mmap2_head *map)
{
	map->start = take_number(&line, 16);
	map->size = take_number(&line, 16) - map->start;

	const char *access = strsep(&line, " ");

	if (!line)
		return NULL;
	map->protection = (strchr(access, 'r') ? PROT_READ : 0) |
			  (strchr(access, 'w') ? PROT_WRITE : 0) |
			  (strchr(access, 'x') ? PROT_EXEC : 0);
	map->flags = strchr(access, 's') ? MAP_SHARED : MAP_PRIVATE;
	map->offset = take_number(&line, 16);
	map->major = (uint32_t)take_number(&line, 16);
	map->minor = (uint32_t)take_number(&line, 16);
	map->inode = take_number(&line, 10);
	line += strspn(line, " ");
	/* The kernel's own records give no name to memory that a program named with prctl(2). */
	return *line && !starts_with(line, "[anon:") ? line : "//anon";
}

/* A main thread that has exited shows no maps, though the others go on. */
static char *read_maps(pid_t pid, const pid_list *tids)
{
	vec_each(tid, tids) {
		char *maps = kernel_text("/proc/%d/task/%d/maps", pid, *tid);

		if (maps && *maps)
			return maps;
		free(maps);
	}
	return NULL;
}

/* Takes over the text, which may be NULL. */
static struct process_maps parse_maps(char *text, pid_t pid)
{
	struct process_maps maps = { text };

	for (char *rest = maps.text, *line; (line = strsep(&rest, "\n"));) {
		struct listed_map map = { { { PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER },
					    (uint32_t)pid,
					    (uint32_t)pid } };

		map.path = parse_map(line, &map.head);
		if (map.path)
			vec_push(&maps.all, map);
	}
	return maps;
}

struct process_maps process_maps_read(pid_t pid)
{
	pid_list tids = process_threads(pid);
	char *text = read_maps(pid, &tids);

	vec_free(&tids);
	return parse_maps(text, pid);
}

struct process_maps own_maps_read(void)
{
	return parse_maps(kernel_text("/proc/self/maps"), getpid());
}

void process_maps_free(struct process_maps *maps)
{
	free(maps->text);
	vec_free(&maps->all);
}
