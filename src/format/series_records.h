/* dwell's own records for a series of files. Each starts with a `struct state_head`. */
#pragma once

#include "format/header.h"
#include "format/state_records.h"

enum {
	/* The file lasts until the record's time, though its threads may have been silent. */
	MISC_END_MARK = 0x1500,
	/* In no file: it follows the records from before the time in its key through the recorder.
	 */
	MISC_SETTLED_MARK = 0x1508,
	/*
	 * The thread is waiting as the file starts. The sample of the switch that began the wait
	 * follows, whole, and the key is its id. It is wrapped so that no reader counts it in this
	 * file too.
	 */
	MISC_EARLIER_WAIT = 0x1510,
	/* Likewise, the sample of raw_syscalls:sys_enter of a call that the thread is still in. */
	MISC_EARLIER_CALL = 0x1518,
	SERIES_RECORD_VERSION = 1,
};

/* These are false for any other record, and for one that holds no good sample. */
bool record_earlier_wait(const struct record *record, const struct header *header,
			 struct record *sample);
bool record_earlier_call(const struct record *record, const struct header *header,
			 struct record *sample);
