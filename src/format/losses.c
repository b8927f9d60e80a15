#include "format/losses.h"

#include "base/text.h"

uint64_t lost_names_end(const struct record *record)
{
	struct cursor body = record_body(record);

	cursor_take(&body, 2 * sizeof(uint64_t)); /* the id and the count */
	return cursor_u64(&body);
}

bool loss_spares_samples(const struct record *record)
{
	if (record->type == PERF_RECORD_LOST)
		return record_is_lost_names(record);
	/* perf often leaves maps and threads to a dummy event, which takes no samples. */
	return record->event && record->event->attr.type == PERF_TYPE_SOFTWARE &&
	       record->event->attr.config == PERF_COUNT_SW_DUMMY;
}

/* Recorders end with LOST_SAMPLES records, which have no time, to total what each event lost. */
void loss_tally_add(struct loss_tally *tally, const struct record *record)
{
	uint64_t *sum;

	if (record->type == PERF_RECORD_LOST) {
		sum = loss_spares_samples(record) ? &tally->in_name_rings : &tally->in_rings;
	} else if (record->type != PERF_RECORD_LOST_SAMPLES || record->misc & MISC_LOST_BY_FILTER) {
		return;
	} else if (record->time && record->time != NO_TIME) {
		sum = &tally->in_hardware;
	} else {
		sum = loss_spares_samples(record) ? &tally->dummy_totals : &tally->sample_totals;
		tally->has_totals = true;
	}
	*sum += record_lost_count(record);
}

struct losses loss_tally_sum(const struct loss_tally *tally, const struct header *header)
{
	/* Both count the same overflows; only the totals include those at the very end. */
	uint64_t all = MAX(tally->in_rings, tally->sample_totals + tally->dummy_totals);
	/* dwell totals only the events that its files list, so the rest is its dummies'. */
	bool totals_every_sample = tally->has_totals && header_is_dwells(header);
	uint64_t samples = totals_every_sample ? tally->sample_totals : all - tally->dummy_totals;

	return (struct losses){ samples + tally->in_hardware,
				all - samples + tally->in_name_rings };
}
