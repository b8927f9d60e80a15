/* The fields of `script -F`, and which of them each event shows. */
#pragma once

#include "format/header.h"

enum field {
	FIELD_COMM = 1 << 0,
	FIELD_TID = 1 << 1,
	FIELD_PID = 1 << 2,
	FIELD_TIME = 1 << 3,
	FIELD_CPU = 1 << 4,
	FIELD_EVENT = 1 << 5,
	FIELD_TRACE = 1 << 6,
	FIELD_IP = 1 << 7,
	FIELD_SYM = 1 << 8,
	FIELD_SYMOFF = 1 << 9,
	FIELD_DSO = 1 << 10,
	FIELD_SRCLINE = 1 << 11,
	FIELD_DSOFF = 1 << 12,
	FIELD_ADDR = 1 << 13,
	FIELD_PERIOD = 1 << 14,
	FIELD_IREGS = 1 << 15,
	FIELD_UREGS = 1 << 16,
	FIELD_BRSTACK = 1 << 17,
	FIELD_BRSTACKSYM = 1 << 18,
	FIELD_BRSTACKOFF = 1 << 19,
	FIELD_FLAGS = 1 << 20,
	FIELD_DATA_SRC = 1 << 21,
	FIELD_WEIGHT = 1 << 22,
	FIELD_INS_LAT = 1 << 23,
	FIELD_BPF_OUTPUT = 1 << 24,
	FIELD_PHYS_ADDR = 1 << 25,
	FIELD_DATA_PAGE_SIZE = 1 << 26,
	FIELD_CODE_PAGE_SIZE = 1 << 27,
	FIELD_MISC = 1 << 28,
	FIELD_SRCCODE = 1 << 29,
	FIELD_TOD = 1 << 30,
	FIELD_METRIC = UINT64_C(1) << 31,
	FIELD_CGROUP = UINT64_C(1) << 32,
};

/* The kernel's fixed event types, and one for all other PMUs. */
enum {
	FIELD_CLASSES = PERF_TYPE_MAX + 1
};

/* What the -F options said. All zeros is the default. */
struct field_choices {
	struct {
		bool replaces_default;
		uint64_t added, removed;
	} classes[FIELD_CLASSES];
};

/* Takes in one -F: "[TYPE:]FIELD,..." or "[TYPE:]+FIELD,-FIELD...". */
struct error *field_choices_add(struct field_choices *choices, const char *list);

/* The fields that `event` shows; 0 hides it. Fails if one that was asked for was not recorded. */
struct error *fields_for_event(const struct field_choices *choices, const struct header *header,
			       const struct event *event, bool shows_stacks, uint64_t *fields);
