#include <assert.h>

#include "base/files.h"
#include "symbols/host.h"
#include "symbols/perf_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	scoped(close_fd) int fd = nameless_file((struct bytes){ data, size });
	autofree char *text = xstrndup((const char *)data, size);
	struct perf_map *map = NULL;

	error_free(perf_map_load(fd, size, &map));
	for (const char *line = text; map && line; line = strchr(line + 1, '\n')) {
		uint64_t address = strtoull(line, NULL, 16);
		const struct symbol *symbol = perf_map_find(map, address);

		assert(!symbol || (symbol->name[0] && symbol->start <= address));
	}
	perf_map_free(map);
	return 0;
}
