/* Where a recording goes: its file's name and mode, and how large it may grow. */
#pragma once

#include <pthread.h>

#include "base/atomic_file.h"
#include "format/writer.h"
#include "rewrite/record/record.h"

enum {
	RECORDING_MODE = 0600 /* Stacks hold secrets. */
};

enum size_limit {
	LIMIT_NONE,
	LIMIT_MAX_SIZE,
	LIMIT_DISK,
	LIMIT_FILE_SIZE, /* ulimit -f */
};

struct record_output {
	struct writer *writer;
	const struct sink *sink;
	struct atomic_file file; /* all zeros for a pipe */
	bool is_published, is_renamed;
	pthread_t remover; /* of the recording before the previous one */
	bool has_remover;
	uint64_t most_size;
	enum size_limit limit;	  /* which gives `most_size` */
	uint64_t max_size;	  /* the user's, or 0 */
	uint64_t next_disk_check; /* a size */
};

/* A file has no name yet, and any that is at the path is left alone. */
struct error *record_output_open(struct record_output *output,
				 const struct record_options *options);
/* One with no file and no limit, whose records go to `divert` (see writer_options). */
void record_output_divert(struct record_output *output,
			  void (*divert)(void *self, struct bytes records), void *self);
/* Puts the file at its path, and what was there at PATH.old. */
struct error *record_output_publish(struct record_output *output);
/*
 * After writer_finish(). Fails if the path no longer leads to the file, which then gets a name of
 * its own, in `sink`.
 */
struct error *record_output_keep(struct record_output *output);
/* After writer_finish(): gives the file a name that is new, in place of its path. */
struct error *record_output_rename(struct record_output *output, const char *name);
/* How many more bytes of records may be written. */
uint64_t record_output_room(struct record_output *output);
/* Why there is no more. */
const char *record_output_limit_cause(const struct record_output *output);
struct error *record_output_no_room(const struct record_output *output);
/* Safe on all zeros, which it leaves. */
void record_output_close(struct record_output *output);

/* Text's reader may stop when it has enough, but a recording's may not. Takes NULL. */
struct error *explain_lost_reader(struct error *error);
