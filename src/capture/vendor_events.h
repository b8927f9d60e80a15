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
/* Of one of those, to be freed; or NULL. If it is long, a unit mask's follows its event's. */
char *vendor_event_description(const char *name, bool is_long);
