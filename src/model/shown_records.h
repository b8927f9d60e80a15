/* The records that `script` prints besides samples: its --show-*-events flags. */
#pragma once

#include "format/record.h"

struct shown_records {
	bool tasks, maps, switches, namespaces, cgroups, lost, rounds, bpf, text_pokes;
};

bool shows_record(const struct shown_records *shown, uint32_t type);
