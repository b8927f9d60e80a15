#include "view/report/elision.h"

static const char *sole_value(const struct sort_key *key, const struct filter_options *filter)
{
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
		if (!sole_value(other, filter))
			return sole_value(key, filter);
	return false;
}

void print_elided_keys(const sort_keys *keys, const struct filter_options *filter,
		       struct outbuf *out)
{
	vec_each(key, keys) {
		if (!sole_value(key, filter))
			continue;
		out_printf(out, "# %s: ", key->kind == KEY_SYMBOL ? "symbol" : key->name);
		out_name(out, sole_value(key, filter));
		out_char(out, '\n');
	}
}
