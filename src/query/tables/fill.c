#include "query/tables/fill.h"

#include <stdio.h>

#include "analysis/allocations/allocations.h"
#include "analysis/calls/timed_calls.h"
#include "analysis/counters/counters.h"
#include "analysis/syscalls/syscalls.h"
#include "analysis/weight.h"
#include "pipeline/pipeline.h"
#include "query/tables/held_rows.h"
#include "query/tables/tracepoints.h"

/* Of the tables that have no weight. Some fill others too. */
static struct consumer *(*const makers[FIXED_TABLE_COUNT])(struct filler *) = {
	[TABLE_THREADS] = fill_threads,	  [TABLE_SAMPLES] = fill_samples,
	[TABLE_SYSCALLS] = fill_syscalls, [TABLE_ALLOCATIONS] = fill_allocations,
	[TABLE_COUNTERS] = fill_counters, [TABLE_CALLS] = fill_timed_calls,
};

struct recording_id recording_id_of(const struct session *session)
{
	struct recording_id id;

	snprintf(id.text, sizeof(id.text), "%016" PRIx64, pipeline_digest(session));
	return id;
}

static bool holds_ids(const struct sql_table *table, const struct sql_column *column)
{
	size_t place = (size_t)(column - table->columns.items);

	for (unsigned i = 0; table->weight && i < table->weight->label_count; i++)
		if (column_of_label(table, i) == place)
			return table->weight->labels[i].type == LABEL_THREAD;
	if (table->index == TABLE_WAITS && place == column_of_waker_stack(table))
		return true;
	return !strcmp(column->name, "recording") || !strcmp(column->name, "thread") ||
	       !strcmp(column->name, "stack");
}

bool tables_want_ids(const struct sql_tables *tables)
{
	vec_each(table, &tables->list)
		vec_each(column, &(*table)->columns)
			if (column->is_wanted && holds_ids(*table, column))
				return true;
	return false;
}

struct error *table_check(const struct sql_table *table, const struct header *header)
{
	if (table->weight)
		return table->weight->check(header, NULL);
	switch (table->index) {
	case TABLE_SYSCALLS:
	case TABLE_UNPAIRED_SYSCALLS:
		return syscalls_check(header);
	case TABLE_CALLS:
		return timed_calls_check(header);
	case TABLE_ALLOCATIONS:
		return allocations_check(header);
	case TABLE_COUNTERS:
		if (has_counter_data(header))
			return NULL;
		return error_new("%s holds no counter data; record some with 'dwell stat record -I "
				 "1000 -- COMMAND'",
				 header->name);
	default:
		return NULL;
	}
}

static void set_command(struct filler *filler, struct sql_table *table)
{
	scoped(outbuf_free) struct outbuf line = { 0 };

	vec_each(word, header_shown_command_line(filler->session->header)) {
		out_text(&line, line.size ? " " : "");
		out_text(&line, *word);
	}
	row_set_text(table, RECORDING_COMMAND,
		     line.size ? texts_add(&filler->tables->texts, line.data, line.size) : NULL);
}

static void add_recording(struct filler *filler)
{
	const struct header *header = filler->session->header;
	const struct quality *quality = &filler->session->quality;
	struct sql_table *table = filler_table(filler, TABLE_RECORDINGS);

	row_set_text(table, COLUMN_RECORDING, filler->recording);
	row_set_name(filler, table, RECORDING_FILE, header->name);
	row_set_name(filler, table, RECORDING_HOST, header->hostname);
	row_set_name(filler, table, RECORDING_KERNEL, header->release);
	row_set_name(filler, table, RECORDING_ARCH, header->machine);
	row_set_name(filler, table, RECORDING_CPU_MODEL, header->cpu_description);
	row_set_if(table, RECORDING_CPUS, header->cpus_online, header->cpus_online);
	row_set_if(table, RECORDING_MEMORY, header->memory_kb, header->memory_kb * 1024);
	set_command(filler, table);
	row_set_name(filler, table, RECORDING_RECORDER, header->recorder_version);
	row_set_if(table, RECORDING_CLOCK_OFFSET, header->clock.known,
		   header->clock.wall_ns - header->clock.clock_ns);
	row_set_time(table, RECORDING_FIRST_TIME, quality->first_time);
	row_set_time(table, RECORDING_LAST_TIME, quality->last_time ?: NO_TIME);
	row_set(table, RECORDING_SAMPLES, quality->samples);
	row_set(table, RECORDING_LOST, quality->lost);
	row_set(table, RECORDING_LOST_RECORDS, quality->lost_side_records);
	row_end(table);
}

static bool wants_totals(const struct sql_table *recordings)
{
	for (size_t i = RECORDING_FIRST_TIME; i < recordings->columns.count; i++)
		if (row_wants(recordings, i))
			return true;
	return false;
}

/* Stops the pass once the destination has failed. */
struct destination_check {
	struct consumer consumer;
	struct sql_tables *tables;
};

static struct error *watch(struct consumer *consumer, const struct batch *batch, struct outbuf *out)
{
	return tables_check(container_of(consumer, struct destination_check, consumer)->tables);
}

struct error *tables_fill(struct sql_tables *tables, struct session *session,
			  const struct recording_id *id)
{
	scoped(filler_free) struct filler filler = {
		tables,
		session,
		texts_add(&tables->texts, id->text, strlen(id->text)),
		.lists_stacks = tables->list.items[TABLE_STACKS]->is_wanted ||
				tables->list.items[TABLE_FRAMES]->is_wanted,
	};
	struct destination_check watcher = { { .needs = needs_no_samples, .consume = watch },
					     tables };
	autofree struct consumer **consumers =
		xcalloc(tables->list.count + 1, sizeof(struct consumer *));
	size_t count = 0;
	struct error *error = NULL;
	struct held_rows held;

	held_rows_start(&held, &filler);
	vec_each(table, &tables->list) {
		if ((*table)->weight)
			consumers[count] = fill_spans(&filler, *table);
		else if ((*table)->index < FIXED_TABLE_COUNT && makers[(*table)->index])
			consumers[count] = makers[(*table)->index](&filler);
		count += consumers[count] != NULL;
	}
	consumers[count] = &watcher.consumer;
	if (count || wants_totals(filler_table(&filler, TABLE_RECORDINGS)))
		error = pipeline_run(session, consumers, count + 1);
	add_recording(&filler);
	while (count)
		consumer_free(consumers[--count]);
	span_rows_close(&filler);
	error = held_rows_release(&held, error_first(error, tables_check(tables)));
	if (!error)
		filler_describe_stacks(&filler);
	return error_first(error, tables_check(tables));
}

struct error *tables_declare_whole(struct sql_tables *tables, const struct session *session)
{
	tables->is_export = true;
	schema_declare(tables);
	TRY(tracepoints_declare(tables, session->header));
	tracepoints_give_short_names(tables);
	tables_want_all(tables);
	return NULL;
}
