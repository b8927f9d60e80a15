#include "rewrite/record/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/files.h"
#include "base/threads.h"

enum {
	PIPE_SIZE = 1 << 20,
	DISK_CHECK_STEP = 1 << 20,
	/* What is left free on the disk: a share of it, within these bounds. */
	DISK_MARGIN_SHARE = 100,
	SMALLEST_DISK_MARGIN = 64 << 10,
	LARGEST_DISK_MARGIN = 64 << 20,
};

static const char *const limit_causes[] = {
	[LIMIT_MAX_SIZE] = "--max-size is too small",
	[LIMIT_DISK] = "the disk is nearly full",
	[LIMIT_FILE_SIZE] = "'ulimit -f' allows no larger file",
};

static struct error *create_in_memory(struct atomic_file *file)
{
	int fd = memfd_create("recording", MFD_CLOEXEC);

	if (fd < 0)
		return error_errno("cannot keep a recording in memory");
	file->path = xstrdup("the recording in memory");
	file->sink = (struct sink){ fd, file->path };
	return NULL;
}

struct error *record_output_open(struct record_output *output, const struct record_options *options)
{
	if (options->series.viewer)
		TRY(create_in_memory(&output->file));
	else if (options->path)
		TRY(atomic_file_create(&output->file, options->path, RECORDING_MODE));
	output->sink = output->file.path ? &output->file.sink : options->pipe;
	output->max_size = options->max_size;
	output->writer = writer_new(&(struct writer_options){
		.sink = output->sink,
		.pipe_format = !output->file.path || output->file.in_place,
		.is_for_dwell = options->low_latency,
		.compression_level = options->compression_level,
		.make_extension = true,
	});
	fcntl(output->sink->fd, F_SETPIPE_SZ, PIPE_SIZE); /* It fails, harmlessly, on a file. */
	return NULL;
}

void record_output_divert(struct record_output *output,
			  void (*divert)(void *self, struct bytes records), void *self)
{
	static const struct sink nowhere = { -1, "the series" };

	output->sink = &nowhere;
	output->writer = writer_new(&(struct writer_options){ .divert = divert, .self = self });
}

/* Where a nameless file cannot be linked, what was committed is a copy: go on in that. */
static struct error *follow_copy(const struct atomic_file *file, const char *name)
{
	struct stat status;

	if (fstat(file->sink.fd, &status) == 0 && status.st_nlink)
		return NULL;

	scoped(close_fd) int fd = open(name, O_RDWR | O_CLOEXEC | O_NOFOLLOW);

	if (fd < 0 || lseek(fd, 0, SEEK_END) < 0 || dup3(fd, file->sink.fd, O_CLOEXEC) < 0)
		return error_errno("cannot write %s", file->path);
	return NULL;
}

/* PATH.PID, or the next number that is free. */
static char *own_name(const struct atomic_file *file)
{
	for (unsigned number = (unsigned)getpid();; number++) {
		char *name = xasprintf("%s.%u", file->path, number);
		struct stat status;

		if (lstat(name, &status))
			return name;
		free(name);
	}
}

static void *close_descriptor(void *fd)
{
	close((int)(intptr_t)fd);
	return NULL;
}

/*
 * The rings are filling meanwhile, so two slow things are kept out of the way. A thread frees the
 * blocks of the file that goes. And that file is unlinked first, as ext4 and btrfs write out the
 * whole of a file that is renamed over another.
 */
static int replace_old(struct record_output *output, const char *old)
{
	intptr_t replaced = open(old, O_PATH | O_NOFOLLOW | O_CLOEXEC);

	unlink(old); /* If this fails, the rename tells why. */

	int result = rename(output->file.path, old), cause = errno;

	if (replaced >= 0) {
		output->has_remover =
			thread_start(&output->remover, close_descriptor, (void *)replaced);
		if (!output->has_remover)
			close((int)replaced);
	}
	errno = cause;
	return result;
}

struct error *record_output_publish(struct record_output *output)
{
	struct atomic_file *file = &output->file;
	struct stat status;

	if (!file->path || file->in_place)
		return NULL;

	autofree char *old = xasprintf("%s.old", file->path);
	/* Other recorders may be doing the same, so the path is touched only by renames. */
	autofree char *own = own_name(file);

	TRY(atomic_file_link(file, own));

	struct error *error = follow_copy(file, own);

	if (!error && stat(file->path, &status) == 0 && status.st_size &&
	    replace_old(output, old) && errno != ENOENT)
		error = error_errno("cannot keep the previous recording as %s", old);
	if (!error && rename(own, file->path))
		error = error_errno("cannot create %s", file->path);
	if (error)
		unlink(own);
	output->is_published = !error;
	return error;
}

static void take_name(struct atomic_file *file, const char *name)
{
	free(file->path);
	file->sink.name = file->path = xstrdup(name);
}

struct error *record_output_keep(struct record_output *output)
{
	struct atomic_file *file = &output->file;

	if (!output->is_published || is_file_at(file->sink.fd, file->path))
		return NULL;

	autofree char *own = own_name(file);
	struct error *error = atomic_file_link(file, own);

	if (error)
		return error_wrap(error, "%s was replaced or removed, and this recording is lost",
				  file->path);
	error = error_new("%s was replaced or removed while it was written, as by another "
			  "recorder; this recording is whole in %s",
			  file->path, own);
	take_name(file, own);
	output->is_renamed = true;
	return error;
}

struct error *record_output_rename(struct record_output *output, const char *name)
{
	struct atomic_file *file = &output->file;

	if (!output->is_published || !is_file_at(file->sink.fd, file->path))
		TRY(atomic_file_link(file, name));
	else if (rename(file->path, name))
		return error_errno("cannot create %s", name);
	take_name(file, name);
	return NULL;
}

static void apply_limit(struct record_output *output, enum size_limit limit, uint64_t size)
{
	if (size < output->most_size) {
		output->most_size = size;
		output->limit = limit;
	}
}

static void find_limit(struct record_output *output)
{
	struct statvfs disk;
	struct rlimit largest;
	struct stat file;

	output->most_size = UINT64_MAX;
	apply_limit(output, LIMIT_MAX_SIZE, output->max_size ?: UINT64_MAX);
	if (fstat(output->sink->fd, &file) || !S_ISREG(file.st_mode))
		return;
	if (getrlimit(RLIMIT_FSIZE, &largest) == 0 && largest.rlim_cur != RLIM_INFINITY)
		apply_limit(output, LIMIT_FILE_SIZE, largest.rlim_cur);
	if (fstatvfs(output->sink->fd, &disk) == 0 && disk.f_blocks) {
		uint64_t share = (uint64_t)disk.f_blocks * disk.f_frsize / DISK_MARGIN_SHARE;
		uint64_t margin = MIN(MAX(share, SMALLEST_DISK_MARGIN), LARGEST_DISK_MARGIN);
		uint64_t available = (uint64_t)disk.f_bavail * disk.f_frsize;

		apply_limit(output, LIMIT_DISK,
			    (uint64_t)file.st_size + available - MIN(margin, available));
	}
}

uint64_t record_output_room(struct record_output *output)
{
	struct writer_totals totals = writer_totals(output->writer);
	uint64_t size = totals.size + totals.held_size + totals.feature_size;

	if (size >= output->next_disk_check) {
		find_limit(output);
		output->next_disk_check = size + DISK_CHECK_STEP;
	}
	return output->most_size - MIN(size, output->most_size);
}

const char *record_output_limit_cause(const struct record_output *output)
{
	return limit_causes[output->limit];
}

struct error *record_output_no_room(const struct record_output *output)
{
	return error_new("there is no room in %s for a recording to start: %s", output->sink->name,
			 record_output_limit_cause(output));
}

void record_output_close(struct record_output *output)
{
	if (output->has_remover)
		pthread_join(output->remover, NULL);
	writer_free(output->writer);
	atomic_file_close(&output->file);
	*output = (struct record_output){ 0 };
}

struct error *explain_lost_reader(struct error *error)
{
	if (!error || error->code != EPIPE)
		return error;
	error = error_wrap(error, "the recording is cut short, as its reader went away");
	error->code = EIO;
	return error;
}
