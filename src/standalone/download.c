/*
 * A debuginfod client that shares libdebuginfod's cache. That library cannot be linked statically,
 * since curl needs Kerberos, which loads plug-ins.
 */
#include "symbols/download.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <time.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/files.h"
#include "standalone/http.h"
#include "standalone/replacements.h"

REPLACEMENT(download);

static bool is_recent_miss(const char *path)
{
	struct stat status;

	return !stat(path, &status) && !status.st_size &&
	       llabs(time(NULL) - status.st_mtime) < SILENCE_MEMORY_MINUTES * 60LL;
}

static void note_miss(const char *path)
{
	close_fd(&(int){ open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR) });
}

static struct error *fetch(const char *url, const char *path, struct download_watcher *watcher)
{
	scoped(atomic_file_close) struct atomic_file file = { 0 };

	TRY(atomic_file_create(&file, path, S_IRUSR));
	TRY(http_get(url, &file.sink, watcher));
	return atomic_file_commit(&file);
}

/* In turn. It is a miss only if every server says so. */
static struct error *ask_servers(const char *resource, const char *path,
				 struct download_watcher *watcher)
{
	autofree char *servers = xstrdup(getenv(DEBUGINFOD_URLS_ENV_VAR) ?: "");
	struct error *failure = NULL;

	for (char *rest = servers, *server; (server = strtok_r(rest, " ", &rest));) {
		bool has_slash = server[strlen(server) - 1] == '/';
		autofree char *url =
			xasprintf("%s%s%sbuildid%s", strstr(server, "://") ? "" : "http://", server,
				  has_slash ? "" : "/", resource);
		struct error *error = fetch(url, path, watcher);

		if (!error || error->code == ECANCELED) {
			error_free(failure);
			return error;
		}
		failure = failure && failure->code != ENOENT ? error_first(failure, error)
							     : error_first(error, failure);
	}
	if (failure && failure->code == ENOENT)
		note_miss(path);
	return failure ?: error_new("it names no server");
}

struct error *replaced_download(enum server_file kind, const struct build_id *id,
				struct download_watcher *watcher, char **path)
{
	autofree char *root = server_cache_root();
	autofree char *place = server_cache_path(root, kind, id), *folder = xstrdup(place);
	struct stat status;

	if (is_recent_miss(place)) {
		errno = ENOENT;
		return error_errno("cannot fetch it from DEBUGINFOD_URLS");
	}
	if (!stat(place, &status) && !status.st_size)
		unlink(place);
	if (mkdir(dirname(folder), S_IRWXU) && errno != EEXIST)
		return error_new("cannot create %s: %m", folder);

	/* The cache is laid out as the servers are. */
	struct error *error = ask_servers(place + strlen(root), place, watcher);

	if (error)
		return error_wrap(error, "cannot fetch it from DEBUGINFOD_URLS");
	*path = xstrdup(place);
	return NULL;
}
