#include "base/module_home.h"

#include <libgen.h>

#include "base/files.h"
#include "base/memory.h"
#include "installed_places.h"

struct error *module_home(const char *built, char **home)
{
	const char *const places[] = { built, MODULE_HOME_INSTALLED };
	autofree char *program = real_path("/proc/self/exe");

	if (!program)
		return error_errno("cannot find dwell's own path");

	const char *folder = dirname(program);

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		autofree char *place = xasprintf("%s/%s", folder, places[i]);

		*home = real_path(place);
		if (*home)
			return NULL;
	}
	return error_errno("the files that are installed with dwell are not in %s/%s", folder,
			   MODULE_HOME_INSTALLED);
}
