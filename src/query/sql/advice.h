/* What to tell someone whose statement SQLite refused. */
#pragma once

#include <sqlite3.h>

#include "query/tables/table.h"

/* SQLite's last message and, after a wrong name, the nearest right one. */
struct error *advice_for(sqlite3 *database, const struct sql_tables *tables, const char *statement);
