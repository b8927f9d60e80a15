/*
 * perf's configuration files: "[section]" lines, each followed by "name = value" lines. A key is
 * "section.name". The system's file is read first and the user's next, and the last value wins.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#define SYSTEM_CONFIG "/etc/perfconfig"

struct config_entry {
	char *key, *value;
	char *place;	   /* "FILE:LINE" */
	size_t start, end; /* of "name = value" in the file */
	bool is_told;	   /* that dwell does not obey it */
};

/* One entry for each key, with those of a section together. */
typedef VEC(struct config_entry) config_entries;

/* $HOME/.perfconfig, for the caller to free; or NULL. */
char *config_user_path(void);
/* Adds a file's entries. A missing file has none, and a bad line is left out with a warning. */
void config_read(const char *path, config_entries *entries);
void config_entries_free(config_entries *entries);
/* What is in force: $PERF_CONFIG, or else both files. It is read once, and never freed. */
config_entries *config_in_force(void);
struct config_entry *config_find(const config_entries *entries, const char *key);
struct error *config_boolean(const struct config_entry *entry, bool *value);

/* Applies each "KEY=VALUE", or none of them. The rest of the file stays as it is. */
struct error *config_write(const char *path, const string_list *assignments);
