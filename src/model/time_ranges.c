#include "model/time_ranges.h"

#include <ctype.h>

#include "base/bisect.h"

bool take_seconds(const char **text, uint64_t *time)
{
	const char *at = *text;
	uint64_t total = 0;

	for (; isdigit((unsigned char)*at); at++)
		if (__builtin_mul_overflow(total, 10, &total) ||
		    __builtin_add_overflow(total, (uint64_t)(*at - '0') * NS_PER_SECOND, &total))
			return false;
	if (*at == '.')
		for (uint64_t unit = NS_PER_SECOND / 10; isdigit((unsigned char)*++at) && unit;
		     unit /= 10)
			total += (uint64_t)(*at - '0') * unit;
	if (at != *text)
		*time = total;
	*text = at;
	return true;
}

bool length_parse(const char *text, uint64_t *length)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t digits = strspn(text, "0123456789.");
	char *end;
	double number = strtod(text, &end);

	for (size_t i = 0; digits && end == text + digits && i < ARRAY_SIZE(units); i++) {
		if (!strcmp(end, units[i])) {
			*length = (uint64_t)MIN(number + 0.5, (double)INT64_MAX);
			return true;
		}
		number *= 1000;
	}
	return false;
}

static bool parse_seconds(const char *text, struct time_range *range)
{
	*range = (struct time_range){ 0, UINT64_MAX };
	if (!take_seconds(&text, &range->first))
		return false;
	if (*text == ',') {
		text++;
		if (!take_seconds(&text, &range->last))
			return false;
	}
	if (!range->last)
		range->last = UINT64_MAX;
	range->end = range->last;
	return !*text && range->first <= range->last;
}

static bool take_share(const char **text, double *share)
{
	char *end;

	*share = strtod(*text, &end) / 100;
	if (end == *text || *end != '%')
		return false;
	*text = end + 1;
	return *share >= 0 && *share <= 1;
}

/* "10%", "10%/2" or "30%-40%" */
static bool parse_shares(const char *text, const struct header *header, struct time_range *range)
{
	double length = (double)(header->last_sample_time - header->first_sample_time);
	double from = 0, to;

	if (!take_share(&text, &to))
		return false;
	if (*text == '-') {
		text++;
		from = to;
		if (!take_share(&text, &to))
			return false;
	} else if (*text == '/') {
		char *end;
		double slice = (double)strtol(text + 1, &end, 10);

		text = end;
		from = to * (slice - 1);
		to *= slice;
	}
	if (*text || from < 0 || from > to || to > 1 + 1e-9)
		return false;
	range->first = header->first_sample_time + (uint64_t)(from * length + 0.5);
	range->last = header->first_sample_time + (uint64_t)(MIN(to, 1) * length + 0.5);
	range->end = range->last;
	/* So that neighbouring slices share no sample. */
	if (range->last > range->first && range->last != header->last_sample_time)
		range->last--;
	/* A wait may lie before the first sample or after the last, and is in some share too. */
	if (from == 0 && to > 0)
		range->first = 0;
	if (from < 1 && to > 1 - 1e-9)
		range->last = range->end = UINT64_MAX;
	return true;
}

static int compare_ranges(const void *a, const void *b)
{
	return ORDER(((const struct time_range *)a)->first, ((const struct time_range *)b)->first);
}

static void merge_overlaps(time_ranges *ranges)
{
	size_t kept = 0;

	vec_sort(ranges, compare_ranges);
	vec_each(range, ranges) {
		struct time_range *previous = kept ? &ranges->items[kept - 1] : NULL;

		if (previous && range->first <= previous->end) {
			previous->last = MAX(previous->last, range->last);
			previous->end = MAX(previous->end, range->end);
		} else {
			ranges->items[kept++] = *range;
		}
	}
	ranges->count = kept;
}

struct error *time_ranges_parse(const char *text, const struct header *header, time_ranges *ranges)
{
	bool is_shares = strchr(text, '%');
	const char *separators = is_shares ? ", " : " ";
	autofree char *copy = xstrdup(text);
	char *rest = copy;

	if (is_shares &&
	    (!header->last_sample_time || header->last_sample_time < header->first_sample_time))
		return error_new(
			"--time in percent needs the times of the first and last samples, which %s "
			"does not state; give the range in seconds",
			header->name);
	for (const char *word; (word = strtok_r(rest, separators, &rest));) {
		struct time_range range;

		if (!(is_shares ? parse_shares(word, header, &range) : parse_seconds(word, &range)))
			return error_new(
				"--time: '%s' is not START,STOP in seconds, nor a share such as "
				"10%%/2 or 30%%-40%%",
				word);
		vec_push(ranges, range);
	}
	merge_overlaps(ranges);
	return ranges->count ? NULL : error_new("--time needs a range");
}

size_t time_ranges_find(const time_ranges *ranges, uint64_t time)
{
	return bisect(i, 0, ranges->count, ranges->items[i].last < time);
}

void time_ranges_intersect(time_ranges *ranges, const time_ranges *others)
{
	time_ranges both = { 0 };

	vec_each(range, ranges) {
		for (size_t i = time_ranges_find(others, range->first);
		     i < others->count && others->items[i].first <= range->last; i++) {
			const struct time_range *other = &others->items[i];

			vec_push(&both, (struct time_range){ MAX(range->first, other->first),
							     MIN(range->last, other->last),
							     MIN(range->end, other->end) });
		}
	}
	vec_free(ranges);
	*ranges = both;
}
