/* What dwell adds to SQLite's functions. docs/sql.md lists them. */
#pragma once

#include <sqlite3.h>

#include "query/tables/texts.h"

/* `texts` must outlive the connection. */
void functions_attach(sqlite3 *database, struct texts *texts);
