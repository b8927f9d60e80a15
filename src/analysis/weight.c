#include "analysis/weight.h"

#include "analysis/chains/idle_spans.h"

static int compare_names(const void *a, const void *b)
{
	return strcmp((*(const struct weight *const *)a)->name,
		      (*(const struct weight *const *)b)->name);
}

weight_list weights_known(void)
{
	weight_list known = { 0 };

	registry_each(row, dwell_weights)
		vec_push(&known, *row);
	vec_sort(&known, compare_names);
	return known;
}

struct consumer *weight_open(const struct weight *weight, struct session *session,
			     const char *argument, struct span_sink *sink)
{
	selection_attach(sink, session->filter);
	return idle_sieve_open(weight, session, argument, sink);
}

bool weight_is_recorded(const struct weight *weight, const struct header *header)
{
	struct error *lack = weight->check(header, NULL);
	bool is_recorded = !lack;

	error_free(lack);
	return is_recorded;
}

bool weight_takes_argument(const struct weight *weight)
{
	return weight->name[strlen(weight->name) - 1] == ':';
}

weight_list weights_offered(const struct header *header)
{
	weight_list known = weights_known(), offered = { 0 };

	vec_each(weight, &known)
		if (!weight_takes_argument(*weight) && weight_is_recorded(*weight, header))
			vec_push(&offered, *weight);
	vec_free(&known);
	return offered;
}

weight_list weights_with_derived_views(void)
{
	weight_list known = weights_known(), derived = { 0 };

	vec_each(weight, &known)
		if (weight_has_derived_views(*weight))
			vec_push(&derived, *weight);
	vec_free(&known);
	return derived;
}

bool weight_has_derived_views(const struct weight *weight)
{
	return !weight->has_own_views && !weight->is_per_event && !weight_takes_argument(weight);
}

bool weight_is_exported(const struct weight *weight, const char *asked_for)
{
	return !weight->looks_back || (asked_for && !strcmp(weight->name, asked_for));
}

static struct error *unknown_weight(const char *text)
{
	scoped(outbuf_free) struct outbuf names = { 0 };
	weight_list known = weights_known();

	vec_each(weight, &known)
		out_printf(&names, "%s%s%s", names.size ? ", " : "", (*weight)->name,
			   weight_takes_argument(*weight) ? "NAME" : "");
	vec_free(&known);
	return error_new("there is no weight '%s'; choose from %s", text, outbuf_string(&names));
}

struct error *weight_find(const char *text, const struct header *header,
			  const struct weight **weight, const char **argument)
{
	registry_each(row, dwell_weights) {
		size_t length = strlen((*row)->name);
		bool takes_argument = weight_takes_argument(*row);

		if (strncmp(text, (*row)->name, length) != 0 || takes_argument != !!text[length])
			continue;
		*weight = *row;
		*argument = takes_argument ? text + length : NULL;
		return (*row)->check(header, *argument);
	}
	return unknown_weight(text);
}
