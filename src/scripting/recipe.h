/*
 * The options of `record` that a named script needs. A bundled script states them in a comment.
 * Beside each of perf's lies bin/NAME-record, a shell script, which is read and never run.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"

typedef VEC(char *) recipe_words;

/* Appends them. They point into `*text`, which the caller frees. */
struct error *recipe_read(const char *script_path, char **text, recipe_words *words);
