#include "rewrite/inject/build_ids.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "symbols/host.h"

static bool is_new(struct build_id_injector *self, const char *path)
{
	return !intmap_put(&self->seen, (uintptr_t)path, self);
}

void build_id_injector_init(struct build_id_injector *self, struct session *session,
			    struct writer *writer, const char *symfs)
{
	*self = (struct build_id_injector){ session, writer, symfs };
	vec_each(entry, &session->header->build_ids)
		is_new(self, strpool_add(session->strings, entry->path));
}

/* A wrong id would vouch for wrong names, so a file that is newer than the recording gets none. */
static struct build_id read_id(const struct build_id_injector *self, const char *path)
{
	const struct header *header = self->session->header;
	autofree char *found = xasprintf("%s%s", self->symfs ?: "", path);
	struct stat status;

	if (!self->symfs && header->files.count && stat(found, &status) == 0 &&
	    status.st_mtime > header->modified) {
		report_warning(self->session->reporter,
			       "%s has changed since it was recorded, so its build id is left out",
			       path);
		return (struct build_id){ 0 };
	}
	return build_id_of_file(found);
}

void build_id_injector_see(struct build_id_injector *self, const struct record *record)
{
	struct mmap_record map = record_mmap(record);
	const char *path =
		strpool_intern(self->session->strings, (const char *)map.path.data, map.path.size);

	if (*path != '/' || !(map.protection & PROT_EXEC) || !is_new(self, path))
		return;

	struct build_id id = map.build_id.size ? map.build_id : read_id(self, path);

	if (id.size)
		writer_add_build_id(self->writer, path, &id, -1, record_cpumode(record));
}

void build_id_injector_free(struct build_id_injector *self)
{
	intmap_free(&self->seen);
}
