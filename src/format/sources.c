#include "format/sources.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/files.h"
#include "base/spool.h"
#include "format/header_builder.h"

/* Room in the pipe lets its writer run while dwell works. */
enum {
	PIPE_CAPACITY = 1 << 20
};

static struct record_source *add_source(struct scanner *scanner)
{
	vec_extend(&scanner->sources, scanner->sources.count + 1);
	return &vec_last(&scanner->sources);
}

static struct error *map_source(struct scanner *scanner, struct record_source *source, int fd,
				off_t size)
{
	struct stream *stream = &source->plain;

	stream_close(stream, &scanner->chunks);
	TRY(chunks_map(&scanner->chunks, fd, (size_t)size, &stream->chunk));
	stream->pos = stream->chunk->data;
	stream->end = stream->pos + size;
	return NULL;
}

static struct error *map_file(struct scanner *scanner, struct record_source *source, int fd,
			      const struct stat *status)
{
	vec_push(&scanner->header->files, (struct file_identity){ status->st_dev, status->st_ino });
	return map_source(scanner, source, fd, status->st_size);
}

static struct error *copy_pipe(struct scanner *scanner, struct stream *pipe,
			       const struct sink *copy)
{
	while (stream_left(pipe)) {
		TRY(sink_write(copy, pipe->pos, stream_left(pipe)));
		pipe->pos = pipe->end;
		chunks_release(&scanner->chunks, scanner->chunks.mark);
		TRY(stream_fill(pipe, &scanner->chunks, 1));
	}
	return NULL;
}

/* A file's features lie at its end, so one that comes through a pipe is stored first. */
static struct error *spool(struct scanner *scanner, struct record_source *source)
{
	TRY(open_temporary(&scanner->copy_fd));

	int fd = scanner->copy_fd;

	TRY(copy_pipe(scanner, &source->plain, &(struct sink){ fd, "a temporary copy" }));
	return map_source(scanner, source, fd, lseek(fd, 0, SEEK_CUR));
}

static struct error *read_header(struct scanner *scanner, struct record_source *source,
				 bool stores_pipe)
{
	struct header *header = scanner->header;
	struct stream *stream = &source->plain;

	TRY(stream_fill(stream, &scanner->chunks, PIPE_HEADER_SIZE));
	TRY(header_identify(header, (struct bytes){ stream->pos, stream_left(stream) }));
	if (stream->kind == STREAM_PIPE && (stores_pipe || !header->is_pipe_format))
		TRY(spool(scanner, source));
	if (header->is_pipe_format) {
		stream->pos += PIPE_HEADER_SIZE;
		source->may_be_cut = true;
		return NULL;
	}
	TRY(header_read_file(header, (struct bytes){ stream->pos, stream_left(stream) },
			     scanner->reporter));
	stream->pos += header->data_offset;
	stream->end = stream->pos + header->data_size;
	source->may_be_cut = header->is_cut;
	return event_index_update(&scanner->events);
}

static struct error *check_owner(const struct stat *status, const struct recording_options *options)
{
	if (options->force || !options->path || !status->st_uid || status->st_uid == geteuid())
		return NULL;
	return error_new(
		"it belongs to user %u, who is neither you nor root; --force reads it anyway",
		(unsigned)status->st_uid);
}

/* An output's group may not be its input's, so only what everyone may read is shared. */
static mode_t output_mode(const struct stat *status)
{
	const mode_t shared = S_IRGRP | S_IROTH;
	bool is_public = S_ISREG(status->st_mode) && (status->st_mode & shared) == shared;

	return S_IRUSR | S_IWUSR | (is_public ? shared : 0);
}

static struct error *open_main_source(struct scanner *scanner, int fd, const struct stat *status,
				      const struct recording_options *options)
{
	struct record_source *source = add_source(scanner);

	scanner->header->modified = status->st_mtime;
	scanner->header->modified_ns = status->st_mtim.tv_nsec;
	scanner->header->output_mode = output_mode(status);
	if (S_ISREG(status->st_mode)) {
		TRY(check_owner(status, options));
		TRY(map_file(scanner, source, fd, status));
	} else if (isatty(fd)) {
		return error_new("it is a terminal");
	} else {
		fcntl(fd, F_SETPIPE_SZ, PIPE_CAPACITY);
		source->plain = (struct stream){ .kind = STREAM_PIPE, .fd = fd };
	}
	return read_header(scanner, source, options->stores_pipe);
}

/* `record --threads` writes the header to "data", and records to "data.0", "data.1" and so on. */
static struct error *open_directory(struct scanner *scanner,
				    const struct recording_options *options)
{
	scanner->header->is_directory = true;
	for (int number = -1;; number++) {
		autofree char *path = number < 0 ? xasprintf("%s/data", options->path)
						 : xasprintf("%s/data.%d", options->path, number);
		scoped(close_fd) int fd = -1;
		struct stat status;
		struct error *error = open_regular(path, &fd, &status);

		if (error && error->code == ENOENT) {
			error_free(error);
			return number < 0 ? error_new("it is a directory, and holds no recording")
					  : NULL;
		}
		TRY(error);
		if (number < 0) {
			TRY(open_main_source(scanner, fd, &status, options));
			continue;
		}

		struct record_source *source = add_source(scanner);

		source->may_be_cut = true;
		source->name = xstrdup(path);
		TRY(map_file(scanner, source, fd, &status));
	}
}

struct error *sources_open(struct scanner *scanner, const struct recording_options *options,
			   int *owned_fd)
{
	int fd = options->path ? open(options->path, O_RDONLY | O_CLOEXEC | O_NOCTTY) : options->fd;
	struct stat status;

	*owned_fd = options->path ? fd : -1;
	if (fd < 0 || fstat(fd, &status))
		return error_errno("cannot open it");
	if (S_ISDIR(status.st_mode) && options->path) {
		TRY(open_directory(scanner, options));
		if (!(status.st_mode & S_IXOTH))
			scanner->header->output_mode &= S_IRWXU;
	} else {
		TRY(open_main_source(scanner, fd, &status, options));
	}
	vec_each(source, &scanner->sources)
		if (source->plain.kind == STREAM_MAPPED)
			scanner->totals->bytes_total += stream_left(&source->plain);
	return NULL;
}
