#include "symbols/debug_server.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/threads.h"
#include "base/vec.h"
#include "capture/host_description.h"
#include "symbols/download.h"

enum {
	MOST_AT_ONCE = 8, /* beyond those that somebody waits for */
	USUAL_SILENCE_SECONDS = 5,
	SILENT_FILES_TOLERATED = 2, /* from servers that do answer for others */
	TICK_MS = 100,
	QUIET_WAIT_MS = 1000,
};

struct transfer {
	struct debug_servers *servers;
	enum server_file kind;
	struct build_id id;
	char *name, *cache_path;
	enum {
		QUEUED,
		RUNNING,
		ENDED,
		GIVEN_UP,
	} state;
	bool is_awaited;
	uint64_t bytes, heard_ms;
	char *path;	       /* once it has ENDED, this */
	struct error *failure; /* or this */
};

struct debug_servers {
	char *urls, *cache;
	bool forgets_silence;
	long silence_seconds; /* no limit unless it is positive */
	const struct reporter *reporter;
	struct delay_listener listener;

	pthread_mutex_t lock; /* guards the rest, and the transfers */
	pthread_cond_t changed;
	VEC(struct transfer *) transfers;
	VEC(pthread_t) threads;
	unsigned working, silent_files;
	uint64_t waited_ms;
	bool has_answered, is_silent, is_closing;
	bool has_warned, has_told_delay[PURPOSE_COUNT];
};

struct debug_servers *debug_servers_new(enum server_use use, const struct reporter *reporter,
					struct delay_listener listener)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);
	const char *limit = getenv(DEBUGINFOD_TIMEOUT_ENV_VAR);

	if (use == SERVERS_NEVER || !urls || !urls[strspn(urls, " ")])
		return NULL;

	const struct debug_servers servers = {
		.urls = xstrdup(urls),
		.forgets_silence = use == SERVERS_ALWAYS,
		.silence_seconds = limit ? strtol(limit, NULL, 10) : USUAL_SILENCE_SECONDS,
		.reporter = reporter,
		.listener = listener,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};

	return xmemdup(&servers, sizeof(servers));
}

void debug_servers_free(struct debug_servers *servers)
{
	if (!servers)
		return;
	pthread_mutex_lock(&servers->lock);
	servers->is_closing = true;
	pthread_mutex_unlock(&servers->lock);
	vec_each(thread, &servers->threads)
		pthread_join(*thread, NULL);
	vec_each(transfer, &servers->transfers) {
		free((*transfer)->name);
		free((*transfer)->cache_path);
		free((*transfer)->path);
		error_free((*transfer)->failure);
		free(*transfer);
	}
	vec_free(&servers->transfers);
	vec_free(&servers->threads);
	free(servers->urls);
	free(servers->cache);
	free(servers);
}

static void note_silence(struct debug_servers *servers, const struct transfer *transfer)
{
	servers->is_silent |=
		!servers->has_answered || ++servers->silent_files > SILENT_FILES_TOLERATED;
	server_cache_note_silence(servers->cache, servers->urls,
				  servers->is_silent ? "" : transfer->cache_path);
}

static bool goes_on(void *self, uint64_t bytes)
{
	struct transfer *transfer = self;
	struct debug_servers *servers = transfer->servers;
	uint64_t now = monotonic_ms();

	pthread_mutex_lock(&servers->lock);
	if (bytes != transfer->bytes || !transfer->heard_ms)
		transfer->heard_ms = now;
	transfer->bytes = bytes;
	servers->has_answered |= bytes > 0;

	bool is_overdue = servers->silence_seconds > 0 &&
			  (now - transfer->heard_ms) / 1000 >= (uint64_t)servers->silence_seconds;

	if (is_overdue)
		note_silence(servers, transfer);
	if (is_overdue || servers->is_closing || (servers->is_silent && !bytes)) {
		transfer->state = GIVEN_UP;
		pthread_cond_broadcast(&servers->changed);
	}

	bool is_running = transfer->state == RUNNING;

	pthread_mutex_unlock(&servers->lock);
	return is_running;
}

/* Some versions of the library note a cancelled request as a miss, for every program to see. */
static void remove_false_miss(const char *path)
{
	struct stat status;

	if (!stat(path, &status) && !status.st_size)
		unlink(path);
}

/* Called with the lock held, as are those below but for the last two. */
static void run_transfer(struct debug_servers *servers, struct transfer *transfer)
{
	char *path = NULL;

	transfer->state = RUNNING;
	pthread_mutex_unlock(&servers->lock);

	struct error *failure = download(transfer->kind, &transfer->id,
					 &(struct download_watcher){ transfer, goes_on }, &path);

	pthread_mutex_lock(&servers->lock);
	transfer->path = path;
	transfer->failure = failure;
	if (transfer->state == GIVEN_UP) {
		remove_false_miss(transfer->cache_path);
	} else if (failure && failure->code == ETIME) { /* The library's own limit came first. */
		note_silence(servers, transfer);
		transfer->state = GIVEN_UP;
	} else {
		/* With no call to the watcher, the answer came from the cache. */
		servers->has_answered |=
			transfer->heard_ms && (!failure || failure->code == ENOENT);
		transfer->state = ENDED;
	}
	pthread_cond_broadcast(&servers->changed);
}

static struct transfer *next_transfer(const struct debug_servers *servers)
{
	struct transfer *next = NULL;

	vec_each(transfer, &servers->transfers)
		if ((*transfer)->state == QUEUED &&
		    (!next || (*transfer)->is_awaited > next->is_awaited))
			next = *transfer;
	return servers->is_closing ? NULL : next;
}

static bool was_silent(const struct debug_servers *servers, const char *path)
{
	if (servers->forgets_silence)
		server_cache_forget_silence(servers->cache, servers->urls, path);
	return server_cache_recalls_silence(servers->cache, servers->urls, path);
}

static void work_through_queue(struct debug_servers *servers)
{
	for (struct transfer *transfer; (transfer = next_transfer(servers));) {
		if (servers->is_silent)
			transfer->state = GIVEN_UP;
		else
			run_transfer(servers, transfer);
	}
	servers->working--;
	pthread_cond_broadcast(&servers->changed);
}

static void *work(void *self)
{
	struct debug_servers *servers = self;

	pthread_mutex_lock(&servers->lock);
	work_through_queue(servers);
	pthread_mutex_unlock(&servers->lock);
	return NULL;
}

static void add_worker(struct debug_servers *servers)
{
	pthread_t thread;

	servers->working++;
	if (thread_start(&thread, work, servers))
		vec_push(&servers->threads, thread);
	else
		work_through_queue(servers);
}

/* A file that is here already is used whatever the servers' state, and without loading curl. */
static void consult_cache(struct debug_servers *servers, struct transfer *transfer)
{
	static const struct timespec used_now[] = { { .tv_nsec = UTIME_NOW },
						    { .tv_nsec = UTIME_OMIT } };
	struct stat status;

	if (!stat(transfer->cache_path, &status) && status.st_size) {
		utimensat(AT_FDCWD, transfer->cache_path, used_now,
			  0); /* or it will be cleaned out */
		transfer->path = xstrdup(transfer->cache_path);
		transfer->state = ENDED;
	} else if (was_silent(servers, transfer->cache_path) || servers->is_silent) {
		transfer->state = GIVEN_UP;
	}
}

static struct transfer *transfer_for(struct debug_servers *servers,
				     const struct server_request *request, bool is_awaited)
{
	struct transfer *transfer = NULL;

	if (!servers->cache) {
		servers->cache = server_cache_root();
		server_cache_create(servers->cache);
		servers->is_silent = was_silent(servers, "");
	}
	vec_each(known, &servers->transfers)
		if ((*known)->kind == request->kind && build_id_equal(&(*known)->id, request->id))
			transfer = *known;
	if (!transfer) {
		transfer = xmalloc(sizeof(*transfer));
		*transfer = (struct transfer){
			servers, request->kind, *request->id, xstrdup(request->name),
			server_cache_path(servers->cache, request->kind, request->id)
		};
		vec_push(&servers->transfers, transfer);
		consult_cache(servers, transfer);
	}
	transfer->is_awaited |= is_awaited;
	if (transfer->state == QUEUED && (is_awaited || servers->working < MOST_AT_ONCE))
		add_worker(servers);
	return transfer;
}

static void show_wait(const struct debug_servers *servers, const struct transfer *awaited)
{
	uint64_t bytes = 0;
	size_t ended = 0;

	vec_each(transfer, &servers->transfers) {
		bytes += (*transfer)->bytes;
		ended += (*transfer)->state >= ENDED;
	}

	autofree char *text =
		xasprintf("asking DEBUGINFOD_URLS for %s (%zu of %zu files, %.1f MB); "
			  "--no-debuginfod skips it",
			  awaited->name, ended, servers->transfers.count, (double)bytes / 1e6);

	report_waiting(servers->reporter, text);
}

static void await(struct debug_servers *servers, const struct transfer *transfer,
		  enum server_purpose purpose)
{
	while (transfer->state < ENDED) {
		uint64_t start = monotonic_ms(), end = (start + TICK_MS) * NS_PER_MS;

		pthread_cond_clockwait(&servers->changed, &servers->lock, CLOCK_MONOTONIC,
				       &(struct timespec){ (time_t)(end / NS_PER_SECOND),
							   (long)(end % NS_PER_SECOND) });
		servers->waited_ms += monotonic_ms() - start;
		if (servers->waited_ms >= TICK_MS && !servers->has_told_delay[purpose]) {
			servers->has_told_delay[purpose] = true;
			servers->listener.on_delay(servers->listener.self, purpose);
		}
		if (servers->waited_ms >= QUIET_WAIT_MS)
			show_wait(servers, transfer);
	}
	if (servers->waited_ms >= QUIET_WAIT_MS)
		report_waiting(servers->reporter, NULL);
}

static struct error *failure_of(struct debug_servers *servers, const struct transfer *transfer)
{
	if (transfer->state == ENDED) {
		struct error *copy = error_new("%s", transfer->failure->message);

		copy->code = transfer->failure->code;
		return copy;
	}
	if (!servers->has_warned)
		report_warning(
			servers->reporter,
			"DEBUGINFOD_URLS did not answer in time, so names, lines or inlined calls "
			"may be missing. It is left alone for %d minutes: --debuginfod asks "
			"again, and DEBUGINFOD_TIMEOUT sets the seconds to wait",
			SILENCE_MEMORY_MINUTES);
	servers->has_warned = true;
	return error_new("DEBUGINFOD_URLS did not answer in time");
}

struct error *debug_servers_fetch(struct debug_servers *servers,
				  const struct server_request *request, const char **path)
{
	pthread_mutex_lock(&servers->lock);

	const struct transfer *transfer = transfer_for(servers, request, true);

	await(servers, transfer, request->purpose);
	*path = transfer->state == ENDED ? transfer->path : NULL;

	struct error *error = *path ? NULL : failure_of(servers, transfer);

	pthread_mutex_unlock(&servers->lock);
	return error;
}

const char *debug_servers_start(struct debug_servers *servers, const struct server_request *request)
{
	pthread_mutex_lock(&servers->lock);

	const char *path = transfer_for(servers, request, false)->path;

	pthread_mutex_unlock(&servers->lock);
	return path;
}
