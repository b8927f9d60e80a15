#include "rewrite/archive/archive.h"

#include <libgen.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/text.h"
#include "capture/kernel_files.h"
#include "format/output.h"
#include "rewrite/archive/tar.h"
#include "rewrite/needed_binaries.h"
#include "symbols/bundle.h"

static bool is_excluded(const char *member, const char *ids)
{
	const char *rest = after_prefix(member, ".build-id/");
	autofree char *id =
		rest ? xasprintf("%.2s%.*s", rest, (int)strcspn(rest + 3, "/"), rest + 3) : NULL;

	return id && strstr(ids, id);
}

static struct error *add_file(struct tar *tar, const char *path, const char *name)
{
	scoped(close_fd) int fd = -1;
	struct stat status;

	TRY(open_regular(path, &fd, &status));

	size_t size = (size_t)status.st_size;
	void *bytes = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;

	if (bytes == MAP_FAILED)
		return error_errno("cannot read %s", path);

	struct error *error = tar_add(tar, name, (struct bytes){ bytes, size });

	if (bytes)
		munmap(bytes, size);
	return error;
}

static struct error *add_recording(struct tar *tar, const char *path, bool is_directory)
{
	autofree char *copy = xstrdup(path);
	const char *name = basename(copy);

	if (!is_directory)
		return add_file(tar, path, name);

	scoped(names_free) name_list parts = kernel_folder("%s", path);

	vec_each(part, &parts) {
		autofree char *file = xasprintf("%s/%s", path, *part);
		autofree char *member = xasprintf("%s/%s", name, *part);

		if (starts_with(*part, "data"))
			TRY(add_file(tar, file, member));
	}
	return NULL;
}

struct error *archive_write(struct session *session, const struct archive_options *options,
			    size_t *file_count)
{
	const struct header *header = session->header;
	scoped(atomic_file_close) struct atomic_file file = { 0 };
	scoped(bundle_free) struct bundle bundle = { 0 };
	scoped(tar_free) struct tar tar = { 0 };

	TRY(output_create(header, options->path, &file));
	TRY(mark_needed_binaries(session));
	bundle_gather(&bundle, session->binaries, session->reporter);
	tar_start(&tar, &file.sink, header->output_mode & ~(mode_t)(S_IWGRP | S_IWOTH),
		  header->modified);
	*file_count = !!options->recording;
	vec_each(member, &bundle.files) {
		if (is_excluded(member->name, options->excluded_ids))
			continue;
		TRY(tar_add(&tar, member->name, member->content));
		++*file_count;
	}
	if (options->recording)
		TRY(add_recording(&tar, options->recording, header->is_directory));
	TRY(tar_finish(&tar));
	return atomic_file_commit(&file);
}
