#include "rewrite/inject/build_ids.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "base/text.h"
#include "symbols/host.h"

static const struct build_id *remember(struct build_id_injector *self, const char *path,
				       struct build_id id)
{
	struct build_id *kept = arena_copy(&self->arena, &id, sizeof(id));

	intmap_put(&self->ids, (uintptr_t)strpool_add(self->session->strings, path), kept);
	return kept;
}

static struct error *add_known(struct build_id_injector *self, const char *item)
{
	const char *digits = item + strspn(item, " ");
	size_t count = strspn(digits, "0123456789abcdefABCDEF");
	const char *path = digits + count + strspn(digits + count, " ");
	struct build_id id = { .size = (uint8_t)(count / 2) };

	if (!count || count % 2 || count / 2 > BUILD_ID_MAX || path == digits + count || !*path)
		return error_new("--known-build-ids: '%s' is not a build id, a space and a path",
				 item);
	for (size_t i = 0; i < id.size; i++)
		id.bytes[i] =
			(uint8_t)strtoul((char[]){ digits[2 * i], digits[2 * i + 1], 0 }, NULL, 16);
	writer_add_build_id(self->writer, path, remember(self, path, id), HOST_PID,
			    *path == '[' && strcmp(path, VDSO_NAME) ? PERF_RECORD_MISC_KERNEL
								    : PERF_RECORD_MISC_USER);
	return NULL;
}

struct error *build_id_injector_start(struct build_id_injector *self, const char *known)
{
	const struct header *header = self->session->header;
	autofree char *list = known ? xstrdup(known) : NULL;

	for (char *rest = list; rest;)
		TRY(add_known(self, strsep(&rest, ",")));
	vec_each(entry, &header->build_ids)
		if (!intmap_get(&self->ids,
				(uintptr_t)strpool_add(self->session->strings, entry->path)))
			writer_add_build_id(self->writer, entry->path, &entry->id, entry->pid,
					    entry->cpumode);
	/* Of two for one path, readers take the later. */
	for (size_t i = header->build_ids.count; i--;) {
		const struct build_id_entry *entry = &header->build_ids.items[i];

		if (!intmap_get(&self->ids,
				(uintptr_t)strpool_add(self->session->strings, entry->path)))
			remember(self, entry->path, entry->id);
	}
	return NULL;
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

struct build_id build_id_injector_see(struct build_id_injector *self, const struct mmap_record *map,
				      unsigned cpumode)
{
	const char *path = strpool_intern(self->session->strings,
					  (const char *)map->path.data ?: "", map->path.size);

	if (starts_with(path, KERNEL_NAME))
		path = strpool_add(self->session->strings, KERNEL_NAME);

	const struct build_id *id = intmap_get(&self->ids, (uintptr_t)path);

	if (!id && *path == '/' && map->protection & PROT_EXEC) {
		id = remember(self, path, map->build_id.size ? map->build_id : read_id(self, path));
		if (id->size)
			writer_add_build_id(self->writer, path, id, HOST_PID, cpumode);
	}
	return map->build_id.size || !id ? map->build_id : *id;
}

void build_id_injector_free(struct build_id_injector *self)
{
	intmap_free(&self->ids);
	arena_free(&self->arena);
}
