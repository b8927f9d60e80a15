#include "rewrite/record/sampled_names.h"

struct sampled_names {
	uint64_t sample_type;
};

struct sampled_names *sampled_names_new(uint64_t sample_type)
{
	struct sampled_names *names = xcalloc(1, sizeof(*names));

	names->sample_type = sample_type;
	return names;
}

void sampled_names_free(struct sampled_names *names)
{
	free(names);
}

void sampled_names_add(struct sampled_names *names, const struct frame *frame, uint64_t time)
{
}

void sampled_names_take(struct sampled_names *names, struct outbuf *out)
{
}
