#include "symbols/download.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>

#include "base/files.h"

#define LOOK_UP(library, function) ((typeof(function) *)dlsym(library, #function))

/* Linking it would load curl and its dozens of libraries at every start. It stays loaded. */
static void *load_library(void)
{
	return dlopen("libdebuginfod.so.1", RTLD_LAZY);
}

/* Until a server sends the file, there is no URL and `done` only counts the calls. */
static int tell_watcher(debuginfod_client *client, long done, long total)
{
	void *library = load_library();
	const struct download_watcher *watcher = LOOK_UP(library, debuginfod_get_user_data)(client);
	bool has_begun = LOOK_UP(library, debuginfod_get_url)(client);

	return !watcher->goes_on(watcher->self, has_begun ? (uint64_t)done : 0);
}

struct error *download(enum server_file kind, const struct build_id *id,
		       struct download_watcher *watcher, char **path)
{
	void *library = load_library();
	scoped(close_fd) int fd = -1;
	debuginfod_client *client;

	if (!library)
		return error_new("cannot ask DEBUGINFOD_URLS without libdebuginfod: %s", dlerror());
	client = LOOK_UP(library, debuginfod_begin)();
	if (!client)
		return error_new("cannot start a debuginfod client");
	LOOK_UP(library, debuginfod_set_user_data)(client, watcher);
	LOOK_UP(library, debuginfod_set_progressfn)(client, tell_watcher);
	fd = (kind == SERVER_EXECUTABLE ? LOOK_UP(library, debuginfod_find_executable)
					: LOOK_UP(library, debuginfod_find_debuginfo))(
		client, id->bytes, id->size, path);
	LOOK_UP(library, debuginfod_end)(client);
	if (fd >= 0)
		return NULL;
	errno = -fd;
	return error_errno("cannot fetch it from DEBUGINFOD_URLS");
}
