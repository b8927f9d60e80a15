/* dwell's own records for a series of files. Each is a bare `struct state_head`, and is no state. */
#pragma once

#include "format/state_records.h"

enum {
	/* The file lasts until the record's time, though its threads may have been silent. */
	MISC_END_MARK = 0x1500,
	/* In no file: it follows the records from before the time in its key through the recorder. */
	MISC_SETTLED_MARK = 0x1508,
	SERIES_RECORD_VERSION = 1,
};
