/* The stack that an export shows for a sample. */
#pragma once

#include "format/header.h"
#include "model/resolver.h"

/* The sample's calls or, if it has none, its own ip, which is then put in `leaf`. */
static inline struct calls calls_or_ip(struct resolver *resolver, const struct sample *sample,
				       struct call *leaf)
{
	struct calls calls = { 0 };

	if (event_has_stacks(sample->record.event))
		calls = resolver_walk(resolver, sample);
	if (calls.count)
		return calls;
	*leaf = resolver_ip(resolver, sample);
	return (struct calls){ leaf, 1, calls.end };
}

/* For a consumer's `wants_kernel_symbols`. */
static inline bool may_sample_kernel(const struct header *header)
{
	vec_each(event, &header->events)
		if (!(*event)->attr.exclude_kernel)
			return true;
	return false;
}
