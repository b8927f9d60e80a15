#include "symbols/server_cache.h"

#include <elfutils/debuginfod.h>
#include <fcntl.h>
#include <libgen.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "base/hash.h"

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

char *server_cache_root(void)
{
	const char *chosen = variable(DEBUGINFOD_CACHE_PATH_ENV_VAR);
	const char *caches = variable("XDG_CACHE_HOME"), *home = variable("HOME") ?: "";
	autofree char *older = xasprintf("%s/.debuginfod_client_cache", home);

	if (chosen || !access(older, F_OK))
		return xstrdup(chosen ?: older);
	return xasprintf("%s%s/debuginfod_client", caches ?: home, caches ? "" : "/.cache");
}

char *server_cache_path(const char *root, enum server_file kind, const struct build_id *id)
{
	char text[BUILD_ID_TEXT_SIZE];

	return xasprintf("%s/%s/%s", root, build_id_text(id, text),
			 kind == SERVER_EXECUTABLE ? "executable" : "debuginfo");
}

/* Left to the library, clients that start together would race to do it. */
void server_cache_create(const char *root)
{
	autofree char *copy = xstrdup(root);

	mkdir(dirname(copy), S_IRWXU);
	mkdir(root, S_IRWXU);
}

static char *note_path(const char *root, const char *urls, const char *path)
{
	return xasprintf("%s/dwell-silence-%016" PRIx64, root,
			 hash_mix(hash_bytes(urls, strlen(urls)), hash_bytes(path, strlen(path))));
}

void server_cache_note_silence(const char *root, const char *urls, const char *path)
{
	autofree char *note = note_path(root, urls, path);

	unlink(note);
	close_fd(&(int){ open(note, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR) });
}

bool server_cache_recalls_silence(const char *root, const char *urls, const char *path)
{
	autofree char *note = note_path(root, urls, path);
	struct stat status;

	return !stat(note, &status) &&
	       llabs(time(NULL) - status.st_mtime) < SILENCE_MEMORY_MINUTES * 60LL;
}

void server_cache_forget_silence(const char *root, const char *urls, const char *path)
{
	autofree char *note = note_path(root, urls, path);

	unlink(note);
}
