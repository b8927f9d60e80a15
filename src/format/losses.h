/* What a recording says it lost: samples, as against the records that go beside them. */
#pragma once

#include "format/header.h"

/*
 * dwell keeps names, maps and forks in rings of their own, and marks their LOST records with this.
 * Such a record has the time of the last record before the loss. After its count comes the time at
 * which the loss had ended, or 0 if an earlier record gave that. What still ran is then described
 * again.
 */
enum {
	MISC_LOST_NAMES = 1 << 12
};

static inline bool record_is_lost_names(const struct record *record)
{
	return record->type == PERF_RECORD_LOST && record->misc & MISC_LOST_NAMES;
}

uint64_t lost_names_end(const struct record *record);
/* Whether a LOST or LOST_SAMPLES record is known to count no samples. */
bool loss_spares_samples(const struct record *record);

/* All zeros is an empty one. */
struct loss_tally {
	uint64_t in_rings, in_name_rings, in_hardware;
	uint64_t sample_totals, dummy_totals;
	bool has_totals;
};

struct losses {
	uint64_t samples, side_records;
};

/* Takes a record of any type. */
void loss_tally_add(struct loss_tally *tally, const struct record *record);
struct losses loss_tally_sum(const struct loss_tally *tally, const struct header *header);
