/* What --force may replace. */
#pragma once

#include "base/error.h"

/* Fails if something is at the path, unless it is a directory with a CTF trace and nothing else. */
struct error *ctf_check_replaceable(const char *path, bool *exists);
