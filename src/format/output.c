#include "format/output.h"

#include <sys/stat.h>

#include "base/files.h"
#include "format/abi.h"

struct error *output_check(const struct header *header, const char *path)
{
	struct stat status;

	if (stat(path, &status) == 0)
		vec_each(input, &header->files)
			if (input->device == status.st_dev && input->inode == status.st_ino)
				return error_new(
					"%s is the recording itself; name another file to write",
					path);
	return NULL;
}

struct error *output_check_text(const struct header *header, const char *path)
{
	uint64_t magic;

	if (header)
		TRY(output_check(header, path));
	if (!read_file_start(path, &magic, sizeof(magic)) ||
	    (magic != PERF_FILE_MAGIC && magic != bswap_64(PERF_FILE_MAGIC)))
		return NULL;
	return error_new("%s is a recording, and this would replace it with text; name another "
			 "file to write",
			 path);
}

struct error *output_create(const struct header *header, const char *path, struct atomic_file *file)
{
	TRY(output_check(header, path));
	return atomic_file_create(file, path, header->output_mode);
}

struct error *output_create_text(const struct header *header, const char *path,
				 struct atomic_file *file)
{
	TRY(output_check_text(header, path));
	return atomic_file_create(file, path, header ? header->output_mode : S_IRUSR | S_IWUSR);
}
