#include "format/series_records.h"

#include "format/decode.h"

static bool unwrap(const struct record *record, uint16_t kind, const struct header *header,
		   struct record *sample)
{
	struct state_head head;
	struct cursor body;

	if (!record_state(record, kind, &head, &body) || head.version != SERIES_RECORD_VERSION ||
	    cursor_left(&body) < RECORD_HEADER_SIZE)
		return false;

	struct bytes bytes = cursor_bytes(&body, cursor_left(&body));

	record_start(sample, bytes.data, record->swap);
	sample->event = header_event_by_id(header, head.key);
	return sample->event && sample->type == PERF_RECORD_SAMPLE && sample->size <= bytes.size &&
	       !sample_decode(sample, record->swap);
}

bool record_earlier_wait(const struct record *record, const struct header *header,
			 struct record *sample)
{
	return unwrap(record, MISC_EARLIER_WAIT, header, sample);
}

bool record_earlier_call(const struct record *record, const struct header *header,
			 struct record *sample)
{
	return unwrap(record, MISC_EARLIER_CALL, header, sample);
}
