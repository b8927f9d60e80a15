/* `script -g`: a script to start from, with a handler for each event of a recording. */
#pragma once

#include "format/header.h"
#include "scripting/language.h"

/* Writes perf-script.py or .pl. One that is there and differs is replaced only with `force`. */
struct error *starter_write(const struct header *header, const struct language *language,
			    bool force, char **path);
