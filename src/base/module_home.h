/* Where the files lie that dwell loads on demand. It goes by its own path, so a tree can be moved.
 */
#pragma once

#include "base/error.h"

/* `built` is where they are in a build folder. The caller frees the result. */
struct error *module_home(const char *built, char **home);
