/*
 * Which of a file's functions a name means. NAME@FILE, NAME@0xADDRESS and NAME(PARAMETERS) choose
 * among several, and NAME@all takes them all. A compiler's clones of one function count as one.
 */
#pragma once

#include "analysis/sites/probed_file.h"

enum name_strictness {
	NAME_IN_FULL,
	NAME_SHORTENED, /* without its namespace, package or template arguments */
};

/* Leaves `found` empty if nothing has the name. Fails if it is ambiguous. */
struct error *functions_named(struct probed_file *file, const char *name,
			      enum name_strictness strictness, file_function_list *found);
/* Why none of the files has the name, and what is near it. Its code is ENOENT. */
RETURNS_ERROR struct error *explain_missing_function(struct probed_file *const *files, size_t count,
						     const char *name);

/* The length of a symbol's name without ".cold", ".isra.0", ".part.1" and their like. */
size_t clone_stem_length(const struct probed_file *file, const char *symbol);
bool is_cold_part(const struct probed_file *file, const struct file_function *function);
bool are_of_one_function(const struct probed_file *file, const struct file_function *a,
			 const struct file_function *b);
