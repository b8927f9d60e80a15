/*
 * data convert --to-parquet. Only a recording's own bytes name its files, so any number of machines
 * can write to one dataset with no lock.
 */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/output.h"
#include "query/convert.h"
#include "query/parquet/file.h"
#include "query/tables/fill.h"

struct part {
	struct parquet_file parquet;
	struct atomic_file file; /* opened only once there is something to write */
	char *folder, *path;
	char *staged; /* a name that readers pass over, once the file is whole */
};

struct dataset {
	struct destination destination;
	const struct header *header;
	struct recording_id id;
	struct tables tables;
	VEC(struct part) parts; /* by table */
	struct parquet_room *room;
};

/* After a failure the folders stay, since another machine may be about to write to them. */
static void dataset_free(struct dataset *dataset)
{
	vec_each(part, &dataset->parts) {
		if (part->staged)
			unlink(part->staged);
		parquet_file_free(&part->parquet);
		atomic_file_close(&part->file);
		free(part->staged);
		free(part->folder);
		free(part->path);
	}
	vec_free(&dataset->parts);
	parquet_room_free(dataset->room);
	tables_free(&dataset->tables);
}

static struct error *make_folder(const char *path)
{
	struct stat status;

	if (mkdir(path, ACCESSPERMS) && errno != EEXIST)
		return error_errno("cannot create %s", path);
	if (stat(path, &status) || !S_ISDIR(status.st_mode))
		return error_new("%s is not a folder", path);
	return NULL;
}

static struct error *write_ready(struct dataset *dataset, struct part *part)
{
	if (!part->parquet.ready.size)
		return NULL;
	if (!part->file.path) {
		TRY(make_folder(part->folder));
		TRY(output_create(dataset->header, part->path, &part->file));
		if (part->file.in_place)
			return error_new("%s is not a regular file", part->path);
	}
	return sink_flush(&part->file.sink, &part->parquet.ready);
}

static struct error *take_chunk(struct destination *destination, const struct table *table)
{
	struct dataset *dataset = (struct dataset *)destination;
	struct part *part = &dataset->parts.items[table->index];

	TRY(parquet_file_add(&part->parquet, dataset->room));
	return write_ready(dataset, part);
}

/* One file at a time, since there may be more tracepoints than descriptors. */
static struct error *stage(struct dataset *dataset, struct part *part)
{
	autofree char *name = xasprintf("%s/.%s.%08x%08x.tmp", part->folder, dataset->id.text,
					arc4random(), arc4random());

	parquet_file_end(&part->parquet, dataset->room);
	TRY(write_ready(dataset, part));
	TRY(atomic_file_link(&part->file, name));
	part->staged = xstrdup(name);
	atomic_file_close(&part->file);
	return NULL;
}

/* Backwards, so that a row in `recordings` says that the recording's other files are there. */
static struct error *publish(struct dataset *dataset)
{
	for (size_t i = dataset->parts.count; i--;) {
		struct part *part = &dataset->parts.items[i];

		if (rename(part->staged, part->path))
			return error_errno("cannot create %s", part->path);
		free(part->staged);
		part->staged = NULL;
	}
	return NULL;
}

static void begin_parts(struct dataset *dataset, const char *path)
{
	vec_each(table, &dataset->tables.list) {
		struct part part = { .folder = xasprintf("%s/%s", path, (*table)->name) };

		part.path = xasprintf("%s/%s.parquet", part.folder, dataset->id.text);
		parquet_file_begin(&part.parquet, *table);
		vec_push(&dataset->parts, part);
	}
}

struct error *export_parquet(struct session *session, const struct export_options *options,
			     struct export_totals *totals)
{
	scoped(dataset_free) struct dataset dataset = { { take_chunk }, session->header };

	TRY(tables_declare_whole(&dataset.tables, session));
	TRY(make_folder(options->path));
	dataset.room = parquet_room_new();
	dataset.id = recording_id_of(session);
	begin_parts(&dataset, options->path);
	tables_start(&dataset.tables, &dataset.destination);
	TRY(tables_fill(&dataset.tables, session, &dataset.id));
	TRY(tables_finish(&dataset.tables));
	vec_each(part, &dataset.parts) {
		TRY(stage(&dataset, part));
		totals->bytes += part->parquet.size;
	}
	totals->samples = session->quality.samples;
	return publish(&dataset);
}
