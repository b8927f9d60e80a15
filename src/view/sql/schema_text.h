/* `sql --schema`: the tables and their columns. */
#pragma once

#include "view/sql/results.h"

struct error *print_schema(const struct tables *tables, enum result_form form,
			   const struct sink *sink);
