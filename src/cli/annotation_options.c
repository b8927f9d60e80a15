#include "cli/annotation_options.h"

struct error *annotation_set_style(void *target, const char *value)
{
	*(bool *)target = !strcmp(value, "intel");
	if (!*(bool *)target && strcmp(value, "att") != 0)
		return error_new("'%s' is neither att nor intel", value);
	return NULL;
}

struct error *annotation_set_percent_type(void *target, const char *value)
{
	static const char *const types[] = { "local-period", "local-hits", "global-period",
					     "global-hits" };
	struct annotate_options *options = target;

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (!strcmp(value, types[i])) {
			options->is_global = i / 2;
			options->by_hits = i % 2;
			return NULL;
		}
	}
	return error_new("'%s' is not local-period, local-hits, global-period or global-hits",
			 value);
}

struct error *annotation_options_check(const struct annotate_options *options)
{
	if (options->model.prefix_strip && !options->model.prefix)
		return error_new("--prefix-strip goes only with --prefix");
	return NULL;
}
