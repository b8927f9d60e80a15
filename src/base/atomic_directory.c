#include "base/atomic_directory.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

void atomic_directory_init(struct atomic_directory *directory, const char *path, mode_t file_mode)
{
	/* Replace what a symbolic link leads to, not the link. */
	char *target = real_path(path) ?: xstrdup(path);

	for (size_t length = strlen(target); length > 1 && target[length - 1] == '/';)
		target[--length] = '\0';
	*directory =
		(struct atomic_directory){ target, xasprintf("%s.%d.tmp", target, (int)gettid()),
					   file_mode };
}

struct error *atomic_directory_add(struct atomic_directory *directory, const char *name,
				   struct sink *sink)
{
	struct atomic_file file;
	struct error *error =
		atomic_file_create(&file, directory->staging_path, directory->file_mode);

	if (error) {
		errno = error->code;
		error_free(error);
		return error_errno("cannot create %s", directory->path);
	}

	/* Named now: to run out of memory in the midst of a commit would leave half of it. */
	char *staged_path = xasprintf("%s/%s", directory->staging_path, name);

	vec_push(&directory->entries, (struct directory_entry){ staged_path, file });
	*sink = (struct sink){ file.sink.fd, directory->path };
	return NULL;
}

static struct error *remove_flat(const char *path)
{
	DIR *listing = opendir(path);

	/* An entry that stays makes rmdir() fail. */
	if (listing) {
		for (const struct dirent *entry; (entry = readdir(listing));)
			unlinkat(dirfd(listing), entry->d_name, 0);
		closedir(listing);
	}
	return rmdir(path) ? error_errno("cannot remove %s", path) : NULL;
}

static struct error *link_entries(struct atomic_directory *directory)
{
	vec_each(entry, &directory->entries)
		TRY(atomic_file_link(&entry->file, entry->staged_path));
	return NULL;
}

/* `old_path`, unless NULL, is where what was at the path goes. */
static struct error *move_in(const struct atomic_directory *directory, const char *old_path)
{
	if (old_path && rename(directory->path, old_path))
		return error_errno("cannot replace %s", directory->path);
	if (!rename(directory->staging_path, directory->path))
		return NULL;

	struct error *error = error_errno("cannot create %s", directory->path);

	if (old_path && rename(old_path, directory->path))
		return error_wrap(error, "what was there is now %s", old_path);
	return error;
}

static struct error *publish(struct atomic_directory *directory, bool replaces)
{
	mode_t readers = directory->file_mode & (S_IRGRP | S_IROTH);
	autofree char *old_path = replaces ? xasprintf("%s.old", directory->staging_path) : NULL;

	if (mkdir(directory->staging_path, S_IRWXU | readers | readers >> 2))
		return error_errno("cannot create %s", directory->path);

	struct error *error = link_entries(directory) ?: move_in(directory, old_path);

	if (error)
		return error_first(error, remove_flat(directory->staging_path));
	return old_path ? remove_flat(old_path) : NULL;
}

struct error *atomic_directory_commit(struct atomic_directory *directory, bool replaces)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);

	struct error *error = publish(directory, replaces);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error;
}

void atomic_directory_close(struct atomic_directory *directory)
{
	vec_each(entry, &directory->entries) {
		free(entry->staged_path);
		atomic_file_close(&entry->file);
	}
	vec_free(&directory->entries);
	free(directory->path);
	free(directory->staging_path);
	*directory = (struct atomic_directory){ 0 };
}
