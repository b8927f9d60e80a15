#include "base/sink.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/formulas.h"

enum {
	WORTH_WRITING = 1 << 16
};

struct error *sink_write(const struct sink *sink, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(sink->fd, (const char *)data + done, size - done);

		if (written >= 0)
			done += (size_t)written;
		else if (errno == EAGAIN) /* Another process made the descriptor non-blocking. */
			poll(&(struct pollfd){ .fd = sink->fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			return error_errno("cannot write %s", sink->name);
	}
	return NULL;
}

struct error *sink_flush(const struct sink *sink, struct outbuf *out)
{
	if (sink->separator && *sink->separator)
		defuse_formulas(out, sink->separator);

	size_t size = out->size;

	out->size = 0;
	return sink_write(sink, out->data, size);
}

struct error *sink_flush_if_full(const struct sink *sink, struct outbuf *out)
{
	if (out->size < WORTH_WRITING)
		return NULL;
	if (!sink->is_unseen || sink->separator)
		return sink_flush(sink, out);

	/* Aligned writes let the page cache use large folios, which cost a third less to fill. */
	size_t rest = out->size % WORTH_WRITING, size = out->size - rest;
	struct error *error = sink_write(sink, out->data, size);

	memmove(out->data, out->data + size, rest);
	out->size = rest;
	return error;
}
