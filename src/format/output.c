#include "format/output.h"

#include <sys/stat.h>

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

struct error *output_create(const struct header *header, const char *path, struct atomic_file *file)
{
	TRY(output_check(header, path));
	return atomic_file_create(file, path, header->output_mode);
}
