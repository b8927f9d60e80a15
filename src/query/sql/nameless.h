/*
 * A database in a file that has no name yet. SQLite opens files by name, so this is a VFS of one
 * descriptor. It has no journal, no locks and no temporary files.
 */
#pragma once

#include <sqlite3.h>

#include "base/error.h"

struct nameless_database {
	sqlite3_vfs vfs;
	char name[32];
	int fd;
	int failure; /* the errno of a read or a write, or 0 */
	sqlite3 *connection;
};

/* Returns SQLite's status. Close it even after a failure; the descriptor stays the caller's. */
int nameless_open(struct nameless_database *self, int fd);
/* Safe on all zeros. */
void nameless_close(struct nameless_database *self);
