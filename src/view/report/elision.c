#include "view/report/elision.h"

static bool key_names_function(const struct sort_key *key)
{
	return key_is_of_stack(key) || (key->label && key->label->names_function);
}

static const char *sole_value(const sort_keys *keys, const struct sort_key *key,
			      const struct filter_options *filter)
{
	/* --symbols may have matched one of these instead. */
	vec_each(other, keys)
		if (key->kind == KEY_SYMBOL && key_names_function(other))
			return NULL;

	const char *list = key->kind == KEY_COMM     ? filter->comms
			   : key->kind == KEY_DSO    ? filter->dsos
			   : key->kind == KEY_SYMBOL ? filter->symbols
						     : NULL;

	return list && !strchr(list, ',') && !strstr(list, "file://") ? list : NULL;
}

bool is_key_elided(const sort_keys *keys, const struct sort_key *key,
		   const struct filter_options *filter)
{
	vec_each(other, keys)
		if (!sole_value(keys, other, filter))
			return sole_value(keys, key, filter);
	return false;
}

void print_elided_keys(const sort_keys *keys, const struct filter_options *filter,
		       struct outbuf *out)
{
	vec_each(key, keys) {
		if (!sole_value(keys, key, filter))
			continue;
		out_printf(out, "# %s: ", key->kind == KEY_SYMBOL ? "symbol" : key->name);
		out_name(out, sole_value(keys, key, filter));
		out_char(out, '\n');
	}
}
