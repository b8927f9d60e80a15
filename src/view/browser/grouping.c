#include "view/browser/grouping.h"

#include "view/kept_labels.h"

/* "pid" and "tid" are one key, as are "sym" and "symbol". */
const struct sort_key *keys_find(const sort_keys *keys, const struct sort_key *wanted)
{
	bool goes_by_kind = wanted->kind == KEY_THREAD || wanted->kind == KEY_SYMBOL;

	vec_each(key, keys)
		if (key->kind == wanted->kind && (goes_by_kind || !strcmp(key->name, wanted->name)))
			return key;
	return NULL;
}

const struct sort_key *weighing_key(const struct browser_weight *weighing, const char *name)
{
	vec_each(key, &weighing->offered_keys)
		if (!strcmp(key->name, name))
			return key;
	return NULL;
}

static void offer(struct browser_weight *weighing, const char *names)
{
	sort_keys keys = { 0 };

	/* Every weight has those that are offered. */
	error_free(
		sort_keys_parse(names, weighing->reading.session, weighing->reading.weight, &keys));
	vec_each(key, &keys)
		if (!keys_find(&weighing->offered_keys, key))
			vec_push(&weighing->offered_keys, *key);
	vec_free(&keys);
}

static void find_sections(struct browser_weight *weighing)
{
	vec_free(&weighing->sections);
	weighing->sections = plan_sections(&weighing->reading, &weighing->options);
	if (!weighing->sections.count)
		vec_push(&weighing->sections,
			 (struct section){ weighing->reading.tallies.items, 1 });
}

void weighing_start_grouping(struct browser_weight *weighing)
{
	const struct weight *weight = weighing->reading.weight;

	weighing->usual_sort = weighing->options.sort;
	weighing->usual_fields = weighing->options.fields;
	vec_each(key, &weighing->reading.keys)
		vec_push(&weighing->offered_keys, *key);
	for (unsigned i = 0; i < weight->label_count; i++)
		if (labels_worth_keeping(weight) & 1U << i)
			offer(weighing, weight->labels[i].name);
	offer(weighing, "comm,tid,dso,sym");
	if (header_has_stacks(weighing->reading.session->header))
		offer(weighing, "own_sym");
	find_sections(weighing);
}

void weighing_regroup(struct browser_weight *weighing, const char *sort)
{
	struct reading *reading = &weighing->reading;
	struct report_options *options = &weighing->options;

	weighing->grouping = sort ? strpool_add(reading->session->strings, sort) : NULL;
	options->sort = weighing->grouping ?: weighing->usual_sort;
	options->fields = sort ? NULL : weighing->usual_fields;
	reading->keys.count = 0;
	error_free(plan_keys(reading, options)); /* These keys have all been parsed before. */
	if (options->is_raw_trace)
		sort_keys_make_raw(&reading->keys, reading->session);
	/* Only the keys that were read know where an entry has their text. */
	vec_each(key, &reading->keys)
		*key = *(keys_find(&weighing->offered_keys, key) ?: key);
	find_sections(weighing);
}
