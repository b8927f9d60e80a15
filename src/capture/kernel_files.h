/* The small files and folders of procfs, sysfs and tracefs. Paths are given as printf formats. */
#pragma once

#include "base/vec.h"

/* The text without its last newline, for the caller to free; NULL, with errno, on failure. */
PRINTF_LIKE(1, 2) char *kernel_text(const char *format, ...);
/* The decimal number that the file starts with. */
PRINTF_LIKE(2, 3) int64_t kernel_number(int64_t otherwise, const char *format, ...);
/* What follows "KEY" and a colon on a line of text like /proc/cpuinfo's, to be freed; or NULL. */
char *kernel_text_field(const char *text, const char *key);

/* Strings that the list owns. */
typedef VEC(char *) name_list;

/* A folder's entries, sorted; empty if it cannot be read. */
PRINTF_LIKE(1, 2) name_list kernel_folder(const char *format, ...);
void names_free(name_list *names);
