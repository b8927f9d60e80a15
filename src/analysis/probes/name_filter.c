#include "analysis/probes/name_filter.h"

#include <fnmatch.h>

#include "base/memory.h"

enum {
	DEEPEST_FILTER = 64
};

struct filter_reader {
	const char *at, *name, *other_name;
	bool is_bad;
};

static bool take(struct filter_reader *reader, char mark)
{
	reader->at += strspn(reader->at, " ");
	if (*reader->at != mark)
		return false;
	reader->at++;
	return true;
}

static bool read_glob(struct filter_reader *reader)
{
	const char *start = reader->at;

	/* In brackets, '!' is the glob's own. */
	while (*reader->at && !strchr(" !&|()", *reader->at))
		reader->at += *reader->at == '[' ? strcspn(reader->at, "]") : 1;
	reader->is_bad |= reader->at == start;

	autofree char *glob = xstrndup(start, (size_t)(reader->at - start));

	return !fnmatch(glob, reader->name, 0) || !fnmatch(glob, reader->other_name, 0);
}

// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_FILTER bounds it.
static bool read_alternatives(struct filter_reader *reader, unsigned depth)
{
	bool any = false;

	do {
		bool all = true;

		do {
			bool is_negated = false, matches;

			while (take(reader, '!'))
				is_negated = !is_negated;
			if (depth < DEEPEST_FILTER && take(reader, '(')) {
				matches = read_alternatives(reader, depth + 1);
				reader->is_bad |= !take(reader, ')');
			} else {
				matches = read_glob(reader);
			}
			all &= matches != is_negated;
		} while (take(reader, '&'));
		any |= all;
	} while (take(reader, '|'));
	return any;
}

struct error *name_filter_check(const char *filter)
{
	struct filter_reader reader = { filter, "", "" };

	read_alternatives(&reader, 0);
	if (reader.is_bad || *reader.at)
		return error_new("'%s' is no filter: it takes globs, joined by !, & and |", filter);
	return NULL;
}

bool name_filter_matches(const char *filter, const char *name, const char *other_name)
{
	return read_alternatives(&(struct filter_reader){ filter, name, other_name }, 0);
}
