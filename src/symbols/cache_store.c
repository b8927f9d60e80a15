/*
 * An entry is the folder ROOT/PATH/BUILDID, which the link ROOT/.build-id/BU/ILDID leads to. For
 * each that dwell made there is also a link ROOT/.dwell/BUILDID, whose time is that of its last
 * use.
 */
#include "symbols/cache_store.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/files.h"
#include "base/text.h"
#include "capture/kernel_files.h"
#include "symbols/binary.h"
#include "symbols/elf_file.h"
#include "symbols/host.h"
#include "symbols/search_setting.h"

#define UNMEASURED UINT64_MAX

enum {
	FOLDER_MODE = 0700,
	FILE_MODE = 0600,
	COPY_STEP = 1 << 30,
};

/* What dwell puts in an entry. It never removes anything else. */
static const char *const own_files[] = { "elf", "vdso", "kallsyms", "boot" };

char *cache_default_root(void)
{
	const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	if (chosen && *chosen)
		return xstrdup(chosen);
	return home && *home ? xasprintf("%s/.debug", home) : NULL;
}

struct error *cache_store_open(struct cache_store *cache, const char *root, uint64_t limit)
{
	struct stat status;

	if ((mkdir(root, FOLDER_MODE) && errno != EEXIST) || stat(root, &status))
		return error_errno("cannot create %s", root);
	/* Its owner could steer the writes with links, and could not read what was written. */
	if (status.st_uid != geteuid())
		return error_new("%s belongs to another user; set PERF_BUILDID_DIR", root);
	*cache = (struct cache_store){ xstrdup(root), limit, UNMEASURED };
	return NULL;
}

void cache_store_close(struct cache_store *cache)
{
	free(cache->root);
	cache->root = NULL;
}

static char *mark_path(const struct cache_store *cache, const struct build_id *id)
{
	char text[BUILD_ID_TEXT_SIZE];

	return xasprintf("%s/.dwell/%s", cache->root, build_id_text(id, text));
}

char *cache_store_find(const struct cache_store *cache, const struct build_id *id, const char *name)
{
	autofree char *link = path_in_cache(cache->root, id, ""), *mark = mark_path(cache, id);

	utimensat(AT_FDCWD, mark, NULL, AT_SYMLINK_NOFOLLOW);
	return xasprintf("%s/%s", link, name);
}

struct own_entry {
	const char *id;
	struct timespec used;
	uint64_t size;
};

static struct own_entry measure_entry(const struct cache_store *cache, const char *id)
{
	autofree char *mark = xasprintf("%s/.dwell/%s", cache->root, id);
	struct own_entry entry = { id };
	struct stat status;

	if (lstat(mark, &status) == 0)
		entry.used = status.st_mtim;
	for (size_t i = 0; i < ARRAY_SIZE(own_files); i++) {
		autofree char *file = xasprintf("%s/%s", mark, own_files[i]);

		if (lstat(file, &status) == 0)
			entry.size += (uint64_t)status.st_size;
	}
	return entry;
}

static int compare_use(const void *a, const void *b)
{
	const struct own_entry *first = a, *second = b;

	return ORDER(first->used.tv_sec, second->used.tv_sec)
		       ?: ORDER(first->used.tv_nsec, second->used.tv_nsec);
}

static void evict(const struct cache_store *cache, const char *id)
{
	autofree char *mark = xasprintf("%s/.dwell/%s", cache->root, id);
	autofree char *link =
		xasprintf("%s/.build-id/%.2s/%s", cache->root, id, id + strnlen(id, 2));
	autofree char *folder = real_path(mark);

	for (size_t i = 0; i < ARRAY_SIZE(own_files); i++) {
		autofree char *file = xasprintf("%s/%s", mark, own_files[i]);

		unlink(file);
	}
	unlink(mark);
	/* The root is never empty, so this stops there. */
	while (folder && rmdir(folder) == 0)
		*strrchr(folder, '/') = '\0';
	if (access(link, F_OK))
		unlink(link);
}

static void evict_down_to(struct cache_store *cache, uint64_t size)
{
	scoped(names_free) name_list ids = kernel_folder("%s/.dwell", cache->root);
	VEC(struct own_entry) entries = { 0 };

	cache->in_use = 0;
	vec_each(id, &ids) {
		vec_push(&entries, measure_entry(cache, *id));
		cache->in_use += vec_last(&entries).size;
	}
	vec_sort(&entries, compare_use);
	vec_each(entry, &entries) {
		if (cache->in_use <= size)
			break;
		evict(cache, entry->id);
		cache->in_use -= entry->size;
	}
	vec_free(&entries);
}

static struct error *make_room(struct cache_store *cache, uint64_t size)
{
	struct statvfs disk;

	if (size > cache->limit)
		return error_new("it is larger than the whole cache");
	if (cache->in_use > cache->limit - size)
		evict_down_to(cache, cache->limit - size);
	/* Leave as much again, for a recording on the same disk. */
	if (statvfs(cache->root, &disk) == 0 && disk.f_blocks &&
	    (uint64_t)disk.f_bavail * disk.f_frsize < 2 * size)
		return error_new("the disk of %s is nearly full", cache->root);
	cache->in_use += size;
	return NULL;
}

/* Those that lead to `path`, which lies under the root. */
static void make_parents(const struct cache_store *cache, char *path)
{
	for (char *slash = path + strlen(cache->root); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, FOLDER_MODE);
		*slash = '/';
	}
}

static struct error *make_link(const struct cache_store *cache, char *link, const char *up,
			       const char *folder)
{
	autofree char *target = xasprintf("%s%s", up, folder + strlen(cache->root));

	make_parents(cache, link);
	if (access(link, F_OK))
		unlink(link); /* It may dangle. */
	if (symlink(target, link) && errno != EEXIST)
		return error_errno("cannot create %s", link);
	return NULL;
}

static struct error *make_entry(const struct cache_store *cache, const char *path,
				const struct build_id *id)
{
	autofree char *link = path_in_cache(cache->root, id, ""), *mark = mark_path(cache, id);
	autofree char *parent = path_under(cache->root, path);
	char text[BUILD_ID_TEXT_SIZE];
	autofree char *folder = xasprintf("%s/%s", parent, build_id_text(id, text));

	if (access(link, F_OK) == 0)
		return NULL;
	make_parents(cache, folder);
	if (mkdir(folder, FOLDER_MODE) == 0)
		TRY(make_link(cache, mark, "..", folder));
	else if (errno != EEXIST)
		return error_errno("cannot create %s", folder);
	return make_link(cache, link, "../..", folder);
}

static struct error *create_file(struct cache_store *cache, const char *path,
				 const struct build_id *id, const char *name, uint64_t size,
				 struct atomic_file *file)
{
	autofree char *place = cache_store_find(cache, id, name);

	TRY(make_room(cache, size));
	TRY(make_entry(cache, path, id));
	return atomic_file_create(file, place, FILE_MODE);
}

struct error *cache_store_text(struct cache_store *cache, const char *path,
			       const struct build_id *id, const char *name, const char *text)
{
	scoped(atomic_file_close) struct atomic_file file = { 0 };

	TRY(create_file(cache, path, id, name, strlen(text) + 1, &file));
	TRY(sink_write(&file.sink, text, strlen(text)));
	TRY(sink_write(&file.sink, "\n", 1));
	return atomic_file_commit(&file);
}

/*
 * A smaller copy may have been stripped. perf makes hard links, which a rebuild in place would
 * write through.
 */
static bool is_held(const char *place, const struct build_id *id, off_t size)
{
	struct build_id found = filing_id_of_file(place);
	struct stat status;

	return build_id_equal(&found, id) && stat(place, &status) == 0 && status.st_size >= size &&
	       status.st_nlink == 1;
}

/* To the end of `fd`, whose size it leaves in `*offset`. */
static struct error *copy_into(struct atomic_file *file, int fd, off_t *offset)
{
	ssize_t copied;

	while ((copied = sendfile(file->sink.fd, fd, offset, COPY_STEP)) > 0)
		;
	return copied < 0 ? error_errno("cannot write %s", file->path) : NULL;
}

struct error *cache_store_copy(struct cache_store *cache, const char *path,
			       const struct build_id *id, const char *name, int fd)
{
	scoped(atomic_file_close) struct atomic_file file = { 0 };
	struct stat status;

	if (fstat(fd, &status))
		return error_errno("cannot read it");
	TRY(create_file(cache, path, id, name, (uint64_t)status.st_size, &file));
	TRY(copy_into(&file, fd, &(off_t){ 0 }));
	if (!fstat(fd, &status))
		futimens(file.sink.fd, (struct timespec[]){ status.st_atim, status.st_mtim });
	return atomic_file_commit(&file);
}

static struct error *store_file(struct cache_store *cache, const char *path,
				const struct build_id *id, const char *name, int fd)
{
	autofree char *place = cache_store_find(cache, id, name);
	scoped(atomic_file_close) struct atomic_file file = { 0 };
	struct stat status;
	off_t offset = 0;

	if (fstat(fd, &status))
		return error_errno("cannot read it");
	if (is_held(place, id, status.st_size))
		return NULL;
	TRY(create_file(cache, path, id, name, (uint64_t)status.st_size, &file));
	fchmod(file.sink.fd, FILE_MODE | (status.st_mode & S_IXUSR));
	TRY(copy_into(&file, fd, &offset));

	struct build_id found = filing_id_of_fd(file.sink.fd);

	if (!build_id_equal(&found, id) || offset != status.st_size)
		return error_new("it changed before it could be copied");
	return atomic_file_commit(&file);
}

struct error *cache_store_binary(struct cache_store *cache, const char *path,
				 const struct build_id *id, int fd)
{
	return store_file(cache, path, id, starts_with(path, "[vdso") ? "vdso" : "elf", fd);
}

struct error *cache_store_for_good(struct cache_store *cache, const char *path,
				   const struct build_id *id, int fd)
{
	autofree char *mark = mark_path(cache, id);
	Elf *elf = elf_of_fd(fd);
	bool has_code = elf_contents(elf) & HAS_CODE;

	elf_end(elf);
	TRY(store_file(cache, path, id, has_code ? "elf" : "debug", fd));
	unlink(mark);
	return NULL;
}
