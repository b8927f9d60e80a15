#include "query/sql/nameless.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

struct nameless_file {
	sqlite3_file base;
	struct nameless_database *owner;
};

static int descriptor(sqlite3_file *file)
{
	return container_of(file, struct nameless_file, base)->owner->fd;
}

static int fail(sqlite3_file *file, int status)
{
	container_of(file, struct nameless_file, base)->owner->failure = errno;
	return status;
}

static int read_at(sqlite3_file *file, void *data, int size, sqlite3_int64 offset)
{
	ssize_t got = pread(descriptor(file), data, (size_t)size, offset);

	if (got < 0)
		return fail(file, SQLITE_IOERR_READ);
	memset((char *)data + got, 0, (size_t)(size - got));
	return got < size ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int write_at(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
	for (ssize_t done = 0, more; done < size; done += more) {
		more = pwrite(descriptor(file), (const char *)data + done, (size_t)(size - done),
			      offset + done);
		if (more < 0)
			return fail(file, SQLITE_IOERR_WRITE);
	}
	return SQLITE_OK;
}

static int truncate_to(sqlite3_file *file, sqlite3_int64 size)
{
	return ftruncate(descriptor(file), size) ? fail(file, SQLITE_IOERR_TRUNCATE) : SQLITE_OK;
}

static int get_size(sqlite3_file *file, sqlite3_int64 *size)
{
	struct stat status;

	if (fstat(descriptor(file), &status))
		return fail(file, SQLITE_IOERR_FSTAT);
	*size = status.st_size;
	return SQLITE_OK;
}

static int answer_zero(sqlite3_file *file)
{
	return 0;
}

static int succeed(sqlite3_file *file, int flags)
{
	return SQLITE_OK;
}

static int check_lock(sqlite3_file *file, int *is_locked)
{
	*is_locked = false;
	return SQLITE_OK;
}

static int control(sqlite3_file *file, int operation, void *argument)
{
	return SQLITE_NOTFOUND;
}

static const sqlite3_io_methods methods = {
	.iVersion = 1,
	.xClose = answer_zero,
	.xRead = read_at,
	.xWrite = write_at,
	.xTruncate = truncate_to,
	.xSync = succeed,
	.xFileSize = get_size,
	.xLock = succeed,
	.xUnlock = succeed,
	.xCheckReservedLock = check_lock,
	.xFileControl = control,
	.xSectorSize = answer_zero,
	.xDeviceCharacteristics = answer_zero,
};

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *opened)
{
	bool is_database = flags & SQLITE_OPEN_MAIN_DB;

	*container_of(file, struct nameless_file, base) =
		(struct nameless_file){ { is_database ? &methods : NULL },
					container_of(vfs, struct nameless_database, vfs) };
	if (opened)
		*opened = flags;
	return is_database ? SQLITE_OK : SQLITE_CANTOPEN;
}

static int delete_nothing(sqlite3_vfs *vfs, const char *name, int syncs)
{
	return SQLITE_OK;
}

static int find_nothing(sqlite3_vfs *vfs, const char *name, int flags, int *exists)
{
	*exists = false;
	return SQLITE_OK;
}

int nameless_open(struct nameless_database *self, int fd)
{
	const sqlite3_vfs *usual = sqlite3_vfs_find(NULL);

	if (!usual)
		out_of_memory();
	*self = (struct nameless_database){ *usual, .fd = fd };
	snprintf(self->name, sizeof(self->name), "/dwell-%d", fd);
	self->vfs.zName = self->name;
	self->vfs.szOsFile = sizeof(struct nameless_file);
	self->vfs.xOpen = open_file;
	self->vfs.xDelete = delete_nothing;
	self->vfs.xAccess = find_nothing;
	return sqlite3_vfs_register(&self->vfs, false)
		       ?: sqlite3_open_v2(self->name, &self->connection,
					  SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, self->name)
		       ?: sqlite3_exec(self->connection,
				       "PRAGMA journal_mode = OFF; PRAGMA temp_store = MEMORY", NULL,
				       NULL, NULL);
}

void nameless_close(struct nameless_database *self)
{
	sqlite3_close(self->connection);
	if (self->vfs.zName)
		sqlite3_vfs_unregister(&self->vfs);
}
