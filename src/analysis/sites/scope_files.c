#include "analysis/sites/scope_files.h"

#include <sys/mman.h>
#include <unistd.h>

#include "analysis/sites/library_search.h"
#include "analysis/sites/name_offers.h"
#include "base/files.h"
#include "base/text.h"
#include "capture/process_maps.h"

static bool is_same_file(const char *first, const char *second)
{
	struct stat a, b;

	return !stat(first, &a) && !stat(second, &b) && is_same_inode(&a, &b);
}

/* Does nothing if the file is the list's already. */
static struct error *add_file(probed_file_list *list, const char *path, struct probed_file **added)
{
	vec_each(known, list)
		if (is_same_file((*known)->path, path)) {
			*added = *known;
			return NULL;
		}

	struct probed_file *file = xmalloc(sizeof(*file));
	struct error *error = probed_file_open(path, file);

	if (error) {
		probed_file_close(file);
		free(file);
		return error;
	}
	vec_push(list, file);
	*added = file;
	return NULL;
}

static void add_library(struct scope_files *files, const char *path)
{
	struct probed_file *added;

	if (path)
		error_free(add_file(&files->loaded, path, &added));
}

/* How we reach the process's `path`. Debug files are found best from the plainest way. */
static char *path_from_here(pid_t pid, const char *path)
{
	autofree char *rooted = xasprintf("/proc/%d/root%s", pid, path);

	return xstrdup(is_same_file(path, rooted) ? path : rooted);
}

static char *program_of_process(pid_t pid)
{
	autofree char *link = xasprintf("/proc/%d/exe", pid);
	char target[PATH_MAX] = "";
	autofree char *path =
		readlink(link, target, sizeof(target) - 1) > 0 ? path_from_here(pid, target) : NULL;

	return xstrdup(path && is_same_file(path, link) ? path : link);
}

struct error *scope_files_open_program(struct scope_files *files)
{
	const struct site_scope *scope = files->scope;
	struct probed_file *program;
	char start[2];

	if (files->loaded.count)
		return NULL;
	if (scope->pid <= 0 && !scope->command)
		return error_new("with no command or process to look in, name the file too, as "
				 "PATH:FUNCTION");

	autofree char *path = scope->pid > 0 ? program_of_process(scope->pid)
					     : program_of_command(scope->command);

	if (!path)
		return error_new("cannot find the command '%s'", scope->command);
	if (read_file_start(path, start, sizeof(start)) && !memcmp(start, "#!", sizeof(start)))
		return error_new("%s is a script; name the program that it runs, as PATH:FUNCTION",
				 path);
	return add_file(&files->loaded, path, &program);
}

static void add_mapped_libraries(struct scope_files *files, pid_t pid)
{
	scoped(process_maps_free) struct process_maps maps = process_maps_read(pid);

	vec_each(map, &maps.all) {
		const char *name = map->path;
		uint64_t start = map->head.start, end = start + map->head.size;

		if (!(map->head.protection & PROT_EXEC) || !map->head.inode)
			continue;

		autofree char *path = ends_with(name, " (deleted)")
					      ? xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
							  pid, start, end)
					      : path_from_here(pid, name);

		add_library(files, path);
	}
}

static void add_needed_libraries(struct scope_files *files)
{
	const struct probed_file *program = files->loaded.items[0];
	autofree char *preloaded = xstrdup(getenv("LD_PRELOAD") ?: "");

	for (char *rest = preloaded, *name; (name = strsep(&rest, ": "));) {
		autofree char *path = name[0] ? library_search(name, program, program, 0) : NULL;

		add_library(files, path);
	}
	/* The list grows meanwhile, which gives the loader's breadth-first order. */
	for (size_t i = 0; i < files->loaded.count; i++) {
		const struct probed_file *user = files->loaded.items[i];
		const char *name;

		for (int at = 0; (name = next_dynamic_text(user, DT_NEEDED, &at));) {
			autofree char *path = library_search(name, user, program, 0);

			add_library(files, path);
		}
	}
}

void scope_files_open_libraries(struct scope_files *files)
{
	if (files->has_libraries)
		return;
	files->has_libraries = true;
	if (files->scope->pid > 0)
		add_mapped_libraries(files, files->scope->pid);
	else
		add_needed_libraries(files);
}

static bool goes_by(const struct probed_file *file, const char *name)
{
	const char *own_name = next_dynamic_text(file, DT_SONAME, &(int){ 0 });

	return library_goes_by(basename(file->path), name) ||
	       (own_name && library_goes_by(own_name, name));
}

static struct error *open_by_path(struct scope_files *files, const char *path,
				  struct probed_file **file)
{
	pid_t pid = files->scope->pid;
	autofree char *theirs = pid > 0 && path[0] == '/' ? path_from_here(pid, path) : NULL;
	autofree char *ours = real_path(path);

	/* real_path() would lead out of /proc/PID/root. */
	if (theirs && !access(theirs, F_OK))
		path = theirs;
	else if (ours && is_same_file(ours, path))
		path = ours;
	return add_file(&files->others, path, file);
}

struct error *scope_files_find(struct scope_files *files, const char *name,
			       struct probed_file **file)
{
	scoped(name_offers_free) struct name_offers offers = { 0 };

	if (strchr(name, '/'))
		return open_by_path(files, name, file);

	struct error *no_program = scope_files_open_program(files);

	if (!no_program)
		scope_files_open_libraries(files);
	error_free(no_program);
	vec_each(loaded, &files->loaded) {
		*file = *loaded;
		if (goes_by(*file, name))
			return NULL;
		name_offers_add(&offers, basename((*file)->path), offers.list.count);
	}

	const struct probed_file *program = files->loaded.count ? files->loaded.items[0] : NULL;
	autofree char *path = library_search(name, program, program, MAX(files->scope->pid, 0));

	if (!path && !access(name, F_OK))
		return open_by_path(files, name, file);
	path = path ?: program_of_command(name);
	if (path)
		return add_file(&files->others, path, file);
	return error_new("cannot find a library named '%s'; give its path%s%s", name,
			 offers.list.count ? ", or one of " : "", name_offers_text(&offers));
}

static void close_all(probed_file_list *list)
{
	vec_each(file, list) {
		probed_file_close(*file);
		free(*file);
	}
	vec_free(list);
}

void scope_files_free(struct scope_files *files)
{
	close_all(&files->loaded);
	close_all(&files->others);
}
