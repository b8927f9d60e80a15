#include "analysis/sites/library_search.h"

#include <ctype.h>

#include "base/files.h"
#include "base/text.h"

#define CACHE_MAGIC "glibc-ld.so.cache1.1"

enum {
	LONGEST_READ = 1 << 26,
	CACHE_HEADER_SIZE = 48
};

struct library_query {
	const char *name, *root;
	enum arch arch; /* or unknown, if any will do */
};

const char *next_dynamic_text(const struct probed_file *file, int64_t tag, int *index)
{
	struct elf_section section;
	GElf_Dyn entry;

	if (!file || !elf_section_of_type(file->code.elf, SHT_DYNAMIC, &section))
		return NULL;
	for (Elf_Data *data = elf_getdata(section.handle, NULL);
	     data && gelf_getdyn(data, (*index)++, &entry);)
		if (entry.d_tag == tag)
			return elf_strptr(file->code.elf, section.header.sh_link, entry.d_un.d_val);
	return NULL;
}

bool library_goes_by(const char *file_name, const char *name)
{
	const char *rest = after_prefix(file_name, name);

	if (!rest && starts_with(file_name, "lib"))
		rest = after_prefix(file_name + strlen("lib"), name);
	return rest && (!rest[0] || starts_with(rest, ".so") ||
			(strchr(".-", rest[0]) && isdigit((uint8_t)rest[1])));
}

/* The loader passes over a file that is for another machine. */
static char *if_loadable(const struct library_query *query, char *path)
{
	scoped(elf_handle_close) struct elf_handle handle = { .fd = -1 };
	struct stat status;

	error_free(open_regular(path, &handle.fd, &status));
	handle.elf = elf_of_fd(handle.fd);
	if (handle.elf &&
	    (!query->arch || arch_of_elf_machine(elf_machine(handle.elf)) == query->arch))
		return path;
	free(path);
	return NULL;
}

/* `owner` is the file that $ORIGIN refers to. */
static char *search_folders(const struct library_query *query, const char *list,
			    const struct probed_file *owner)
{
	autofree char *folders = list && list[0] ? xstrdup(list) : NULL;
	char *found = NULL;

	for (char *rest = folders, *folder; !found && (folder = strsep(&rest, ":"));) {
		const char *tail =
			after_prefix(folder, "$ORIGIN") ?: after_prefix(folder, "${ORIGIN}");
		autofree char *place =
			tail && owner
				? xasprintf("%.*s.%s", (int)(basename(owner->path) - owner->path),
					    owner->path, tail)
				: xasprintf("%s%s", query->root, folder[0] ? folder : ".");

		found = if_loadable(query, xasprintf("%s/%s", place, query->name))
				?: if_loadable(query, xasprintf("%s/%s.so", place, query->name));
	}
	return found;
}

/* An entry has flags, the offsets of a name and of a path, a spare word, and capabilities. */
static char *search_cache(const struct library_query *query)
{
	autofree char *path = xasprintf("%s/etc/ld.so.cache", query->root);
	scoped(outbuf_free) struct outbuf cache = { 0 };
	char *found = NULL;

	error_free(read_file(path, LONGEST_READ, &cache));

	const char *whole = outbuf_string(&cache);
	const char *start = memmem(whole, cache.size, CACHE_MAGIC, strlen(CACHE_MAGIC));
	size_t size = start ? cache.size - (size_t)(start - whole) : 0;
	struct cursor entries = cursor_over(start, size, false);
	struct cursor header = cursor_slice(&entries, CACHE_HEADER_SIZE);

	cursor_take(&header, strlen(CACHE_MAGIC));
	for (uint32_t left = cursor_u32(&header); left && !found && !entries.overrun; left--) {
		cursor_u32(&entries);

		uint32_t name_at = cursor_u32(&entries), path_at = cursor_u32(&entries);

		cursor_u32(&entries);
		if (!cursor_u64(&entries) && name_at < size && path_at < size &&
		    library_goes_by(start + name_at, query->name))
			found = if_loadable(query, xasprintf("%s%s", query->root, start + path_at));
	}
	return found;
}

static char *library_path_of(pid_t pid)
{
	autofree char *path = xasprintf("/proc/%d/environ", pid);
	scoped(outbuf_free) struct outbuf all = { 0 };

	if (!pid)
		return xstrdup(getenv("LD_LIBRARY_PATH") ?: "");
	error_free(read_file(path, LONGEST_READ, &all));
	for (const char *at = outbuf_string(&all); at < all.data + all.size; at += strlen(at) + 1)
		if (starts_with(at, "LD_LIBRARY_PATH="))
			return xstrdup(strchr(at, '=') + 1);
	return NULL;
}

static char *search_listed(const struct library_query *query, const struct probed_file *owner,
			   int64_t tag)
{
	return search_folders(query, next_dynamic_text(owner, tag, &(int){ 0 }), owner);
}

char *library_search(const char *name, const struct probed_file *user,
		     const struct probed_file *program, pid_t pid)
{
	autofree char *root = pid ? xasprintf("/proc/%d/root", pid) : xstrdup("");
	autofree char *variable = library_path_of(pid);
	struct library_query query = { name, root, program ? program->arch : ARCH_UNKNOWN };
	char *found = NULL;

	if (strchr(name, '/'))
		return if_loadable(&query, xstrdup(name));
	if (!next_dynamic_text(user, DT_RUNPATH, &(int){ 0 }))
		found = search_listed(&query, user, DT_RPATH)
				?: search_listed(&query, program, DT_RPATH);
	found = found ?: search_folders(&query, variable, program);
	found = found ?: search_listed(&query, user, DT_RUNPATH);
	found = found ?: search_cache(&query);
	return found
		       ?: search_folders(&query, "/lib64:/usr/lib64:/lib:/usr/local/lib:/usr/lib",
					 NULL);
}
