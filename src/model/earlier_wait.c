#include "model/earlier_wait.h"

#include "format/series_records.h"
#include "model/resolver_setup.h"

bool earlier_wait_sample(struct resolver *resolver, const struct header *header,
			 const struct sample *side, struct sample *sample)
{
	*sample = *side;
	if (!record_earlier_wait(&side->record, header, &sample->record))
		return false;
	resolver_complete(resolver, sample, true);
	return true;
}
