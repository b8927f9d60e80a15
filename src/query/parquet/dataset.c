/*
 * data convert --to-parquet. Only a recording's own bytes name its files, so any number of machines
 * can write to one dataset with no lock.
 */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/output.h"
#include "query/convert.h"
#include "query/parquet/file.h"
#include "query/tables/fill.h"

/* Of a step that another conversion can spoil, by making or removing a folder just then. */
enum {
	MOST_ATTEMPTS = 8
};

struct dataset_file {
	struct parquet_file parquet;
	struct atomic_file file; /* opened only once there is something to write */
	char *folder, *path;
	char *staged; /* a name that readers pass over, once the file is whole */
	bool made_folder;
};

struct dataset {
	struct destination destination;
	const struct header *header;
	char *folder;
	bool made_folder;
	struct recording_id id;
	struct sql_tables tables;
	VEC(struct dataset_file) parts; /* by table */
	struct parquet_room *room;
};

static void dataset_free(struct dataset *dataset)
{
	vec_each(part, &dataset->parts) {
		parquet_file_free(&part->parquet);
		atomic_file_close(&part->file);
		free(part->staged);
		free(part->folder);
		free(part->path);
	}
	vec_free(&dataset->parts);
	free(dataset->folder);
	parquet_room_free(dataset->room);
	tables_free(&dataset->tables);
}

static struct error *check_folder(const char *path, bool *exists)
{
	struct stat status;

	*exists = stat(path, &status) == 0;
	return *exists && !S_ISDIR(status.st_mode) ? error_new("%s is not a folder", path) : NULL;
}

/* No folder is made until the end, so the nameless file lies in the nearest one that exists. */
static struct error *open_part(struct dataset *dataset, struct dataset_file *part)
{
	bool has_dataset, has_table;

	TRY(check_folder(dataset->folder, &has_dataset));
	TRY(check_folder(part->folder, &has_table));

	const char *missing = has_table ? part->path : has_dataset ? part->folder : dataset->folder;

	TRY(output_create(dataset->header, missing, &part->file));
	part->file.sink.name = part->path;
	return part->file.in_place ? error_new("%s is not a regular file", part->path) : NULL;
}

static struct error *make_folder(const char *path, bool *is_made)
{
	if (mkdir(path, ACCESSPERMS))
		return errno == EEXIST ? NULL : error_errno("cannot create %s", path);
	*is_made = true;
	return NULL;
}

/* Gives the file its hidden name, which also keeps others from removing the folders. */
static struct error *link_part(struct dataset *dataset, struct dataset_file *part)
{
	autofree char *name = xasprintf("%s/.%s.%08x%08x.tmp", part->folder, dataset->id.text,
					arc4random(), arc4random());

	TRY(make_folder(dataset->folder, &dataset->made_folder));
	TRY(make_folder(part->folder, &part->made_folder));
	TRY(atomic_file_link(&part->file, name));
	part->staged = xstrdup(name);
	return NULL;
}

static struct error *persist(struct error *(*step)(struct dataset *, struct dataset_file *),
			     struct dataset *dataset, struct dataset_file *part)
{
	for (int attempt = 1;; attempt++) {
		struct error *error = step(dataset, part);

		if (!error || (error->code != ENOENT && error->code != EISDIR) ||
		    attempt == MOST_ATTEMPTS)
			return error;
		error_free(error);
	}
}

static struct error *write_ready(struct dataset *dataset, struct dataset_file *part)
{
	if (!part->parquet.ready.size)
		return NULL;
	if (!part->file.path)
		TRY(persist(open_part, dataset, part));
	return sink_flush(&part->file.sink, &part->parquet.ready);
}

static struct error *take_chunk(struct destination *destination, const struct sql_table *table)
{
	struct dataset *dataset = container_of(destination, struct dataset, destination);
	struct dataset_file *part = &dataset->parts.items[table->index];

	TRY(parquet_file_add(&part->parquet, dataset->room));
	return write_ready(dataset, part);
}

/* One file at a time, since there may be more tracepoints than descriptors. */
static struct error *stage(struct dataset *dataset)
{
	vec_each(part, &dataset->parts) {
		parquet_file_end(&part->parquet, dataset->room);
		TRY(write_ready(dataset, part));
		TRY(persist(link_part, dataset, part));
		atomic_file_close(&part->file);
	}
	return NULL;
}

/* Backwards, so that a row in `recordings` says that the recording's other files are there. */
static struct error *publish(struct dataset *dataset)
{
	for (size_t i = dataset->parts.count; i--;) {
		struct dataset_file *part = &dataset->parts.items[i];

		if (rename(part->staged, part->path))
			return error_errno("cannot create %s", part->path);
		free(part->staged);
		part->staged = NULL;
	}
	return NULL;
}

/* A folder that another conversion has put a file in is not empty, and so it stays. */
static void withdraw(const struct dataset *dataset)
{
	vec_each(part, &dataset->parts) {
		if (part->staged)
			unlink(part->staged);
		if (part->made_folder)
			rmdir(part->folder);
	}
	if (dataset->made_folder)
		rmdir(dataset->folder);
}

/* Nothing has a name before this. Signals wait for it, as no other thread is running. */
static struct error *commit(struct dataset *dataset)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);

	struct error *error = stage(dataset) ?: publish(dataset);

	if (error)
		withdraw(dataset);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error;
}

static void begin_parts(struct dataset *dataset, const char *path)
{
	size_t length = strlen(path);

	while (length > 1 && path[length - 1] == '/')
		length--;
	dataset->folder = xstrndup(path, length);
	vec_each(table, &dataset->tables.list) {
		struct dataset_file part = { .folder = xasprintf("%s/%s", dataset->folder,
								 (*table)->name) };

		part.path = xasprintf("%s/%s.parquet", part.folder, dataset->id.text);
		parquet_file_begin(&part.parquet, *table);
		vec_push(&dataset->parts, part);
	}
}

struct error *export_parquet(struct session *session, const struct export_options *options,
			     struct export_totals *totals)
{
	scoped(dataset_free) struct dataset dataset = { { take_chunk }, session->header };

	dataset.tables.omits_source_lines = !options->source_lines;
	dataset.tables.hides_arguments = !options->arguments;
	dataset.tables.exported_weight = options->weight;
	TRY(tables_declare_whole(&dataset.tables, session));
	dataset.room = parquet_room_new();
	dataset.id = recording_id_of(session);
	begin_parts(&dataset, options->path);
	/* So that a target which cannot be written is told before the reading. */
	TRY(persist(open_part, &dataset, dataset.parts.items));
	tables_start(&dataset.tables, &dataset.destination);
	TRY(tables_fill(&dataset.tables, session, &dataset.id));
	TRY(tables_finish(&dataset.tables));
	TRY(commit(&dataset));
	vec_each(part, &dataset.parts)
		totals->bytes += part->parquet.size;
	totals->samples = session->quality.samples;
	return NULL;
}
