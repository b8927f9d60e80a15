/* `script -g`: a script to start from, with a handler for each event of a recording. */
#pragma once

#include "format/header.h"
#include "scripting/language.h"

/* A file that is there and has other text is replaced only with `force`. */
struct error *starter_write(const struct header *header, const struct language *language,
			    bool force, const char *path);
