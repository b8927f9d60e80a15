/* From a recording to rows. */
#pragma once

#include "model/session.h"
#include "query/tables/table.h"

enum {
	RECORDING_ID_SIZE = 17
};

struct recording_id {
	char text[RECORDING_ID_SIZE];
};

/* Reads every byte. A pipe must have been opened with `stores_pipe`. */
struct recording_id recording_id_of(const struct session *session);
/* Whether any column that is wanted holds an id. If none does, the id may be empty. */
bool tables_want_ids(const struct sql_tables *tables);

/* NULL if the recording can have rows in the table; else an error that says how to record them. */
struct error *table_check(const struct sql_table *table, const struct header *header);

/* Runs the session's pipeline, with no more work than the wanted columns need. */
struct error *tables_fill(struct sql_tables *tables, struct session *session,
			  const struct recording_id *id);
/* Declares the tables of this one recording, and wants all of them. */
struct error *tables_declare_whole(struct sql_tables *tables, const struct session *session);
