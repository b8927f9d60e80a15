#include "view/page/slices.h"

enum {
	MOST_SLICES = 1024,	     /* about one for each pixel */
	MOST_LATER_SLICES = 1 << 21, /* bounds memory; it is more than a page can hold */
};

void slicer_free(struct slicer *slicer)
{
	vec_each(series, &slicer->all)
		vec_free(&(*series)->slices);
	vec_free(&slicer->all);
	vec_free(&slicer->merged.slices);
	arena_free(&slicer->arena);
}

size_t slicer_count(const struct slicer *slicer)
{
	return slicer->last ? (slicer->last >> slicer->shift) - (slicer->first >> slicer->shift) + 1
			    : 0;
}

/* Shifts the numbers, and joins neighbours that then have the same. Returns how many went. */
static size_t join_slices(struct series *series, unsigned shift)
{
	struct slice *slices = series->slices.items;
	size_t count = series->slices.count, kept = 0;

	for (size_t i = 0; i < count; i++) {
		struct slice slice = { slices[i].number >> shift, slices[i].weight };

		if (kept && slices[kept - 1].number == slice.number)
			slices[kept - 1].weight += slice.weight;
		else
			slices[kept++] = slice;
	}
	series->slices.count = kept;
	return count - kept;
}

void slicer_coarsen(struct slicer *slicer)
{
	slicer->shift++;
	vec_each(series, &slicer->all)
		slicer->later_slices -= join_slices(*series, 1);
}

static NEVER_INLINE void insert_slice(struct slicer *slicer, struct series *series,
				      struct slice slice)
{
	size_t count = series->slices.count, low = 0;

	for (size_t high = count; low < high;) {
		size_t middle = (low + high) / 2;

		if (series->slices.items[middle].number < slice.number)
			low = middle + 1;
		else
			high = middle;
	}
	if (low < count && series->slices.items[low].number == slice.number) {
		series->slices.items[low].weight += slice.weight;
		return;
	}
	slicer->later_slices += count > 0;
	vec_push(&series->slices, slice);
	memmove(&series->slices.items[low + 1], &series->slices.items[low],
		(count - low) * sizeof(slice));
	series->slices.items[low] = slice;
}

static inline void add_slice(struct slicer *slicer, struct series *series, struct slice slice)
{
	if (likely(series->slices.count && vec_last(&series->slices).number == slice.number))
		vec_last(&series->slices).weight += slice.weight;
	else if (slice.weight)
		insert_slice(slicer, series, slice);
}

/* The time up to which `amount` of the span has been admitted. */
static uint64_t time_at_overlap(const struct filter *filter, uint64_t start, uint64_t end,
				uint64_t amount)
{
	uint64_t low = start;

	while (low < end) {
		uint64_t middle = low + (end - low) / 2;

		if (filter_overlap(filter, start, middle) < amount)
			low = middle + 1;
		else
			end = middle;
	}
	return low;
}

/* Rounding the running sum, not each part, keeps the total exact at every slice length. */
static void spread(struct slicer *slicer, struct series *series, uint64_t start, uint64_t end,
		   uint64_t weight)
{
	uint64_t whole = filter_overlap(slicer->filter, start, end), given = 0;
	uint64_t number = start >> slicer->shift;

	for (; number < (end - 1) >> slicer->shift; number++) {
		uint64_t part =
			filter_overlap(slicer->filter, start, (number + 1) << slicer->shift);
		uint64_t sum = (uint64_t)((unsigned __int128)weight * part / whole);

		add_slice(slicer, series, (struct slice){ number, sum - given });
		given = sum;
	}
	add_slice(slicer, series, (struct slice){ number, weight - given });
}

void slicer_add(struct slicer *slicer, struct series **series, uint64_t start, uint64_t end,
		uint64_t weight)
{
	if (unlikely(!*series)) {
		*series = arena_alloc(&slicer->arena, sizeof(**series));
		vec_push(&slicer->all, *series);
	}
	if (unlikely(slicer->ignores_time || !start || MAX(start, end) >= OFF_CPU_TOTALS_TIME)) {
		(*series)->untimed += weight;
		return;
	}
	if (unlikely(slicer->filter) && end > start) {
		uint64_t admitted = filter_overlap(slicer->filter, start, end);

		if (admitted < end - start) {
			end = time_at_overlap(slicer->filter, start, end, admitted);
			start = admitted ? time_at_overlap(slicer->filter, start, end, 1) - 1 : end;
		}
	}

	uint64_t last = end > start ? end - 1 : start;

	slicer->first = slicer->last ? MIN(slicer->first, start) : start;
	slicer->last = MAX(slicer->last, last);
	while (unlikely((slicer->last >> slicer->shift) - (slicer->first >> slicer->shift) >=
			MOST_SLICES))
		slicer_coarsen(slicer);
	if (likely(start >> slicer->shift == last >> slicer->shift))
		add_slice(slicer, *series, (struct slice){ start >> slicer->shift, weight });
	else
		spread(slicer, *series, start, end, weight);
	while (unlikely(slicer->later_slices > MOST_LATER_SLICES && slicer_count(slicer) > 2))
		slicer_coarsen(slicer);
}

static int compare_slices(const void *a, const void *b)
{
	return ORDER(((const struct slice *)a)->number, ((const struct slice *)b)->number);
}

void out_series(struct outbuf *out, struct slicer *slicer, const struct series *const *series,
		size_t count)
{
	struct series *sum = &slicer->merged;
	uint64_t previous = slicer->first >> slicer->shift;

	sum->untimed = sum->slices.count = 0;
	for (size_t i = 0; i < count; i++) {
		if (!series[i])
			continue;
		sum->untimed += series[i]->untimed;
		vec_each(slice, &series[i]->slices)
			vec_push(&sum->slices, *slice);
	}
	if (count > 1) {
		vec_sort(&sum->slices, compare_slices);
		join_slices(sum, 0);
	}
	out_unsigned(out, sum->untimed);
	vec_each(slice, &sum->slices) {
		out_char(out, ',');
		out_unsigned(out, slice->number - previous);
		out_char(out, ',');
		out_unsigned(out, slice->weight);
		previous = slice->number;
	}
}
