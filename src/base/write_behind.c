#include "base/write_behind.h"

#include "base/memory.h"
#include "base/threads.h"

enum {
	MOST_HELD = 32 << 20, /* and as much again that is being written */
};

struct write_behind {
	const struct sink *sink;
	pthread_t thread;
	pthread_mutex_t lock;	/* of all that follows */
	pthread_cond_t changed; /* At most one of the two threads waits. */
	struct outbuf held;
	uint64_t unwritten;
	struct error *failure;
	bool is_closing;
};

static void *write_held(void *self)
{
	struct write_behind *behind = self;
	scoped(outbuf_free) struct outbuf emptied = { 0 };

	pthread_mutex_lock(&behind->lock);
	while (behind->held.size || !behind->is_closing) {
		if (!behind->held.size) {
			pthread_cond_wait(&behind->changed, &behind->lock);
			continue;
		}

		struct outbuf batch = behind->held;
		bool has_failed = behind->unwritten;

		behind->held = emptied;
		pthread_cond_signal(&behind->changed);
		pthread_mutex_unlock(&behind->lock);

		struct error *error =
			has_failed ? NULL : sink_write(behind->sink, batch.data, batch.size);

		pthread_mutex_lock(&behind->lock);
		behind->failure = behind->failure ?: error;
		behind->unwritten += has_failed || error ? batch.size : 0;
		emptied = batch;
		emptied.size = 0;
	}
	pthread_mutex_unlock(&behind->lock);
	return NULL;
}

struct write_behind *write_behind_start(const struct sink *sink)
{
	struct write_behind *behind = xmalloc(sizeof(*behind));

	*behind = (struct write_behind){ sink, .lock = PTHREAD_MUTEX_INITIALIZER,
					 .changed = PTHREAD_COND_INITIALIZER };
	if (thread_start(&behind->thread, write_held, behind))
		return behind;
	free(behind);
	return NULL;
}

struct error *write_behind_add(struct write_behind *behind, const void *data, size_t size)
{
	pthread_mutex_lock(&behind->lock);
	while (behind->held.size >= MOST_HELD)
		pthread_cond_wait(&behind->changed, &behind->lock);
	out_bytes(&behind->held, data, size);

	struct error *failure = behind->failure;

	behind->failure = NULL;
	pthread_mutex_unlock(&behind->lock);
	if (size)
		pthread_cond_signal(&behind->changed);
	return failure;
}

struct error *write_behind_finish(struct write_behind *behind, uint64_t *unwritten)
{
	pthread_mutex_lock(&behind->lock);
	behind->is_closing = true;
	pthread_cond_signal(&behind->changed);
	pthread_mutex_unlock(&behind->lock);
	pthread_join(behind->thread, NULL);

	struct error *failure = behind->failure;

	*unwritten = behind->unwritten;
	outbuf_free(&behind->held);
	free(behind);
	return failure;
}
