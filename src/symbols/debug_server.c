#include "symbols/debug_server.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdlib.h>

#include "base/files.h"

#define LOOK_UP(library, function) ((typeof(function) *)dlsym(library, #function))

bool debug_servers_are_set(void)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);

	return urls && *urls;
}

struct error *debug_server_fetch(enum server_file kind, const struct build_id *id, char **path)
{
	/* Linking it would load curl and its dozens of libraries at every start. It stays loaded.
	 */
	void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
	scoped(close_fd) int fd = -1;
	debuginfod_client *client;

	if (!library)
		return error_new("cannot ask DEBUGINFOD_URLS without libdebuginfod: %s", dlerror());
	client = LOOK_UP(library, debuginfod_begin)();
	if (!client)
		return error_new("cannot start a debuginfod client");
	fd = (kind == SERVER_EXECUTABLE ? LOOK_UP(library, debuginfod_find_executable)
					: LOOK_UP(library, debuginfod_find_debuginfo))(
		client, id->bytes, id->size, path);
	LOOK_UP(library, debuginfod_end)(client);
	if (fd >= 0)
		return NULL;
	errno = -fd;
	return error_errno("cannot fetch it from DEBUGINFOD_URLS");
}
