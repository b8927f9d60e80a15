#include "base/spool.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
	MOST_IN_MEMORY = 4 << 20
};

struct error *open_temporary(int *fd)
{
	const char *folder = getenv("TMPDIR") ?: "/var/tmp";

	*fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	return *fd < 0 ? error_errno("cannot make a temporary copy in %s", folder) : NULL;
}

struct error *spool_write(struct spool *spool, const void *data, size_t size)
{
	out_bytes(&spool->newest, data, size);
	if (spool->newest.size < MOST_IN_MEMORY)
		return NULL;
	if (!spool->file.name) {
		TRY(open_temporary(&spool->file.fd));
		spool->file.name = "a temporary copy";
	}
	spool->filed += spool->newest.size;
	return sink_flush(&spool->file, &spool->newest);
}

struct error *spool_read(struct spool *spool, void *data, size_t size)
{
	char *to = data;

	while (size && spool->read < spool->filed) {
		ssize_t got = pread(spool->file.fd, to, size, (off_t)spool->read);

		if (got <= 0)
			return error_errno("cannot read %s", spool->file.name);
		spool->read += (size_t)got;
		to += got;
		size -= (size_t)got;
	}
	if (size)
		memcpy(to, spool->newest.data + (spool->read - spool->filed), size);
	spool->read += size;
	return NULL;
}

void spool_free(struct spool *spool)
{
	if (spool->file.name)
		close(spool->file.fd);
	outbuf_free(&spool->newest);
}
