#include "view/report/fields.h"

static const struct named_figure {
	const char *name;
	struct table_field field;
} named_figures[] = {
	{ "overhead", { FIGURE_SHARE } },
	{ "overhead_children", { FIGURE_SHARE, true } },
	{ "latency", { FIGURE_LATENCY } },
	{ "latency_children", { FIGURE_LATENCY, true } },
	{ "overhead_sys", { FIGURE_IN_KERNEL } },
	{ "overhead_us", { FIGURE_IN_USER } },
	{ "overhead_guest_sys", { FIGURE_IN_GUEST_KERNEL } },
	{ "overhead_guest_us", { FIGURE_IN_GUEST_USER } },
	{ "sample", { FIGURE_COUNT } },
	{ "period", { FIGURE_PERIOD } },
};

void fields_add(table_fields *fields, struct table_field field)
{
	vec_each(known, fields)
		if (known->is_key == field.is_key && known->key == field.key &&
		    known->figure == field.figure && known->is_total == field.is_total)
			return;
	vec_push(fields, field);
}

static void add_all(table_fields *fields, const table_fields *more)
{
	vec_each(field, more)
		fields_add(fields, *field);
}

bool fields_have_totals(const table_fields *fields)
{
	vec_each(field, fields)
		if (field->is_total)
			return true;
	return false;
}

static bool has_share(const table_fields *fields)
{
	vec_each(field, fields)
		if (!field->is_key && figure_is_share(field->figure))
			return true;
	return false;
}

/* A key of the same name, such as a tracepoint's field, comes first. */
static struct error *add_word(struct reading *reading, const char *word, bool joins_level,
			      table_fields *fields)
{
	sort_keys keys = { 0 };
	struct error *error = sort_keys_parse(word, reading->session, reading->weight, &keys);

	vec_each(key, &keys) {
		key->joins_level = joins_level;
		fields_add(fields,
			   (struct table_field){ .is_key = true,
						 .key = sort_keys_add(&reading->keys, *key) });
	}
	vec_free(&keys);
	for (size_t i = 0; error && i < ARRAY_SIZE(named_figures); i++) {
		if (strcmp(word, named_figures[i].name) != 0)
			continue;
		fields_add(fields, named_figures[i].field);
		error_free(error);
		return NULL;
	}
	return error;
}

/* Keys in braces are one level of a hierarchy. */
static struct error *add_list(struct reading *reading, const char *list, table_fields *fields)
{
	bool is_in_braces = false, joins_level = false;

	while (*list) {
		size_t length = strcspn(list, ", {}");

		if (length) {
			autofree char *word = xstrndup(list, length);

			TRY(add_word(reading, word, joins_level, fields));
			joins_level = is_in_braces;
		} else if (*list == '{' || *list == '}') {
			is_in_braces = *list == '{';
			joins_level = false;
		}
		list += length ?: 1;
	}
	return NULL;
}

static struct error *add_option(struct reading *reading, const char *option, const char *list,
				table_fields *fields)
{
	if (!list)
		return NULL;
	list += *list == '+';
	if (!list[strspn(list, ", {}")])
		return error_new("%s needs at least one key", option);
	return add_list(reading, list, fields);
}

static unsigned facts_of(const table_fields *fields, const struct report_options *options)
{
	bool has_latency = options->prefers_latency, has_modes = options->shows_cpu_modes;

	vec_each(field, fields) {
		has_latency |= field->figure == FIGURE_LATENCY;
		has_modes |= field->figure > FIGURE_LATENCY;
	}
	return (has_latency ? FACT_BIT(FACT_PARALLELISM) : 0) |
	       (has_modes ? FACT_BIT(FACT_CPU_MODE) : 0);
}

static void table_fields_free(table_fields *fields)
{
	vec_free(fields);
}

struct error *fields_choose(struct reading *reading, const struct report_options *options,
			    const char *usual_keys)
{
	struct table_layout *layout = &reading->layout;
	scoped(table_fields_free) table_fields sorted = { 0 };
	bool is_exact = options->fields && *options->fields != '+';

	layout->shown.count = layout->ranking.count = 0;
	if (options->sort ? *options->sort == '+' : !is_exact)
		TRY(add_list(reading, usual_keys, &sorted));
	TRY(add_option(reading, "--sort", options->sort, &sorted));
	if (options->refinement.parent)
		TRY(add_list(reading, PARENT_KEY, &sorted));
	TRY(add_option(reading, "--fields", options->fields, &layout->shown));
	if (is_exact || has_share(&sorted)) {
		add_all(&layout->ranking, &sorted);
		add_all(&layout->ranking, &layout->shown);
	} else if (options->prefers_latency) {
		fields_add(&layout->ranking, (struct table_field){ FIGURE_LATENCY, true });
	}
	add_all(&layout->shown, &sorted);
	layout->has_own_shares = is_exact || (options->is_hierarchy && has_share(&sorted));
	layout->facts = facts_of(&layout->shown, options);
	if (options->is_live && layout->facts & FACT_BIT(FACT_PARALLELISM))
		return error_new("latency is not kept up to date in a live view; "
				 "use 'dwell record --latency' and 'dwell report --latency'");
	return NULL;
}
