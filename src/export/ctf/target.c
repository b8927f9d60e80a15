#include "export/ctf/target.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/files.h"
#include "export/ctf/streams.h"

#define METADATA_SIGNATURE "/* CTF 1."
#define METADATA_PACKET_MAGIC UINT32_C(0x75d11d57)

static bool has_magic(const char *start, uint32_t magic)
{
	return load_u32(start, false) == magic || load_u32(start, true) == magic;
}

static bool is_part_of_trace(const char *directory, const char *name)
{
	autofree char *path = xasprintf("%s/%s", directory, name);
	scoped(close_fd) int fd = -1;
	struct stat status;
	char start[sizeof(METADATA_SIGNATURE)] = { 0 };
	struct error *error = open_regular(path, &fd, &status);

	if (error) {
		error_free(error);
		return false;
	}
	if (read(fd, start, strlen(METADATA_SIGNATURE)) < 0)
		return false;
	if (!strcmp(name, "metadata"))
		return !strcmp(start, METADATA_SIGNATURE) ||
		       has_magic(start, METADATA_PACKET_MAGIC);
	/* perf leaves an empty file for a stream that it never flushed. */
	return has_magic(start, CTF_PACKET_MAGIC) ||
	       (!status.st_size && strstr(name, "perf_stream_") == name);
}

static struct error *check_entries(const char *path, DIR *listing)
{
	bool is_empty = true, has_metadata = false;

	for (const struct dirent *entry; (entry = readdir(listing));) {
		const char *name = entry->d_name;

		if (!strcmp(name, ".") || !strcmp(name, ".."))
			continue;
		if (!is_part_of_trace(path, name))
			return error_new("%s holds %s, which is no part of a CTF trace, so --force "
					 "will not replace it",
					 path, name);
		is_empty = false;
		has_metadata |= !strcmp(name, "metadata");
	}
	if (is_empty || has_metadata)
		return NULL;
	return error_new("%s is not a CTF trace, so --force will not replace it", path);
}

struct error *ctf_check_replaceable(const char *path, bool *exists)
{
	DIR *listing = opendir(path);

	*exists = listing;
	if (!listing)
		return errno == ENOENT ? NULL : error_errno("cannot put a CTF trace at %s", path);

	struct error *error = check_entries(path, listing);

	closedir(listing);
	return error;
}
