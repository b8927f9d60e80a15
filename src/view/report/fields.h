/*
 * --fields and --sort. Each may name figures and keys. Together they give the keys that make a row,
 * the columns and the order of the rows.
 */
#pragma once

#include "view/report/reading.h"

/* Sets the reading's keys and layout. `usual_keys` is as for reading_choose_keys(). */
struct error *fields_choose(struct reading *reading, const struct report_options *options,
			    const char *usual_keys);
/* Unless it is there already. */
void fields_add(table_fields *fields, struct table_field field);
/* Whether they name a figure that counts a row's callees. */
bool fields_have_totals(const table_fields *fields);
