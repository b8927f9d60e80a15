/* The names that CPU vendors give their events, through libpfm4. */
#pragma once

#include "capture/kernel_files.h"
#include "format/abi.h"

/* Sets the attr's type and configs; false if this CPU has no such event. */
bool vendor_event_encode(const char *name, struct perf_event_attr *attr);
/* As "EVENT" or "EVENT.UNIT_MASK". */
name_list vendor_event_names(void);
/* Any name that libpfm4 knows, with its own modifiers. Returns NULL, or why it cannot. */
const char *libpfm_encode(const char *name, struct perf_event_attr *attr);
