/* `sql --schema`: the tables and their columns. */
#pragma once

#include "view/sql/results.h"

struct error *print_schema(const struct sql_tables *tables, enum result_form form,
			   const struct sink *sink);
