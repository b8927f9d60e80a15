/* The table of each tracepoint, whose columns are its fields. */
#pragma once

#include "format/header.h"
#include "query/tables/table.h"

/*
 * Declares the tables of a recording's tracepoints. Where an earlier recording's kernel had other
 * fields, the table has those of both.
 */
struct error *tracepoints_declare(struct sql_tables *tables, const struct header *header);
/* After the last of those. */
void tracepoints_give_short_names(struct sql_tables *tables);

/* What a column holds of a field. */
struct field_source {
	const struct tp_field *field; /* NULL if this kernel lacks it */
	enum field_form {
		FORM_NUMBER, /* the field, or one element of it */
		FORM_STRING,
		FORM_BYTES, /* in hexadecimal */
		FORM_LIST,  /* as a JSON array */
	} form;
	uint32_t offset, size; /* of a number */
	size_t column;
};

/* How one event's payloads fill its table. */
struct tracepoint_plan {
	struct sql_table *table; /* NULL if the event has none, or it is not wanted */
	VEC(struct field_source) sources;
	struct outbuf text;
};

struct tracepoint_plan tracepoint_plan_of(struct sql_tables *tables, const struct event *event);
/* Sets the columns that follow those of the moment. */
void tracepoint_set_fields(struct tracepoint_plan *plan, struct bytes payload);
void tracepoint_plan_free(struct tracepoint_plan *plan);
