#include "view/page/slices.h"

enum {
	MOST_SLICES = 1024, /* about one for each pixel */
	FIRST_CAPACITY = 2,
	FETCH_AHEAD = 8,
	MOST_LATER_SLICES = 1 << 21, /* bounds memory; it is more than a page can hold */
};

#define UNTIMED 0
#define SLICED UINT64_MAX

struct slice {
	uint64_t number; /* its times, shifted right */
	struct amount amount;
};

struct slice_list {
	struct amount untimed;
	uint32_t count, capacity;
	struct slice items[]; /* in order */
};

/* Where there are millions, most have one span, which needs no list. */
struct series {
	uint64_t time; /* of that span, or one of the two above */
	union {
		uint64_t weight;
		struct slice_list *slices;
	};
};

void slicer_free(struct slicer *slicer)
{
	vec_each(series, &slicer->sliced)
		free((*series)->slices);
	vec_free(&slicer->sliced);
	arena_free(&slicer->arena);
}

size_t slicer_count(const struct slicer *slicer)
{
	return slicer->last ? (slicer->last >> slicer->shift) - (slicer->first >> slicer->shift) + 1
			    : 0;
}

/* Halves the numbers, and joins neighbours that then have the same. Returns how many went. */
static size_t join_slices(struct slice_list *list)
{
	struct slice *slices = list->items;
	uint32_t count = list->count, kept = 0;

	for (size_t i = 0; i < count; i++) {
		struct slice slice = { slices[i].number / 2, slices[i].amount };

		if (kept && slices[kept - 1].number == slice.number)
			amount_add(&slices[kept - 1].amount, slice.amount);
		else
			slices[kept++] = slice;
	}
	list->count = kept;
	return count - kept;
}

static size_t list_size(size_t capacity)
{
	return sizeof(struct slice_list) + capacity * sizeof(struct slice);
}

/* Into a new block: one that shrank in place would pin down the room that it gave up. */
static void shrink_list(struct series *series)
{
	struct slice_list *old = series->slices;
	uint32_t capacity = MAX(old->count, FIRST_CAPACITY);

	if (capacity > old->capacity / 2)
		return;
	series->slices = xmemdup(old, list_size(capacity));
	series->slices->capacity = capacity;
	free(old);
}

void slicer_coarsen(struct slicer *slicer)
{
	slicer->shift++;
	vec_each(series, &slicer->sliced) {
		slicer->later_slices -= join_slices((*series)->slices);
		shrink_list(*series);
	}
}

static NEVER_INLINE void insert_slice(struct slicer *slicer, struct series *series,
				      struct slice slice)
{
	struct slice_list *list = series->slices;
	size_t count = list->count, low = 0;

	for (size_t high = count; low < high;) {
		size_t middle = (low + high) / 2;

		if (list->items[middle].number < slice.number)
			low = middle + 1;
		else
			high = middle;
	}
	if (low < count && list->items[low].number == slice.number) {
		amount_add(&list->items[low].amount, slice.amount);
		return;
	}
	if (count == list->capacity) {
		list->capacity += list->capacity / 2;
		list = series->slices = xreallocarray(list, 1, list_size(list->capacity));
	}
	slicer->later_slices += count > 0;
	memmove(&list->items[low + 1], &list->items[low], (count - low) * sizeof(slice));
	list->items[low] = slice;
	list->count++;
}

static inline void add_slice(struct slicer *slicer, struct series *series, struct slice slice)
{
	struct slice_list *list = series->slices;

	if (likely(list->count && list->items[list->count - 1].number == slice.number))
		amount_add(&list->items[list->count - 1].amount, slice.amount);
	else if (slice.amount.weight || slice.amount.count)
		insert_slice(slicer, series, slice);
}

static inline void add_span(struct slicer *slicer, struct series *series, uint64_t time,
			    uint64_t weight)
{
	struct amount amount = { weight, 1 };

	if (time == UNTIMED)
		amount_add(&series->slices->untimed, amount);
	else
		add_slice(slicer, series, (struct slice){ time >> slicer->shift, amount });
}

static NEVER_INLINE void give_list(struct slicer *slicer, struct series **series)
{
	struct series *only = *series;
	struct slice_list *list = xmalloc(list_size(FIRST_CAPACITY));

	*list = (struct slice_list){ .capacity = FIRST_CAPACITY };
	*series = only ?: arena_alloc(&slicer->arena, sizeof(**series));

	struct series before = **series;

	**series = (struct series){ SLICED, .slices = list };
	vec_push(&slicer->sliced, *series);
	if (only)
		add_span(slicer, only, before.time, before.weight);
}

static inline struct series *with_list(struct slicer *slicer, struct series **series)
{
	if (unlikely(!*series || (*series)->time != SLICED))
		give_list(slicer, series);
	return *series;
}

/* Adds a span that lies within one slice, or has no time. */
static inline void add_at(struct slicer *slicer, struct series **series, uint64_t time,
			  uint64_t weight)
{
	if (*series) {
		add_span(slicer, with_list(slicer, series), time, weight);
		return;
	}
	*series = arena_alloc(&slicer->arena, sizeof(**series));
	**series = (struct series){ time, .weight = weight };
}

/* The time up to which `amount` of the span has been admitted. */
static uint64_t time_at_overlap(struct thread_window window, uint64_t start, uint64_t end,
				uint64_t amount)
{
	uint64_t low = start;

	while (low < end) {
		uint64_t middle = low + (end - low) / 2;

		if (window_overlap(window, start, middle) < amount)
			low = middle + 1;
		else
			end = middle;
	}
	return low;
}

/* Rounding the running sum, not each part, keeps the total exact at every slice length. */
static void spread(struct slicer *slicer, struct series *series, struct thread_window window,
		   uint64_t start, uint64_t end, uint64_t weight)
{
	uint64_t whole = window_overlap(window, start, end), given = 0;
	uint64_t number = start >> slicer->shift;

	for (; number < (end - 1) >> slicer->shift; number++) {
		uint64_t part = window_overlap(window, start, (number + 1) << slicer->shift);
		uint64_t sum = (uint64_t)((unsigned __int128)weight * part / whole);

		add_slice(slicer, series, (struct slice){ number, { sum - given } });
		given = sum;
	}
	add_slice(slicer, series, (struct slice){ number, { weight - given } });
}

void slicer_add(struct slicer *slicer, struct series **series, const struct span *span,
		uint64_t weight)
{
	struct thread_window window = span_window(slicer->filter, span);
	uint64_t start = span->start, end = span->end;

	if (unlikely(slicer->ignores_time || !start || MAX(start, end) >= OFF_CPU_TOTALS_TIME)) {
		add_at(slicer, series, UNTIMED, weight);
		return;
	}
	if (unlikely(slicer->filter) && end > start) {
		uint64_t admitted = window_overlap(window, start, end);

		if (admitted < end - start) {
			end = time_at_overlap(window, start, end, admitted);
			start = admitted ? time_at_overlap(window, start, end, 1) - 1 : end;
		}
	}

	uint64_t last = end > start ? end - 1 : start;

	slicer->first = slicer->last ? MIN(slicer->first, start) : start;
	slicer->last = MAX(slicer->last, last);
	while (unlikely((slicer->last >> slicer->shift) - (slicer->first >> slicer->shift) >=
			MOST_SLICES))
		slicer_coarsen(slicer);
	if (likely(start >> slicer->shift == last >> slicer->shift))
		add_at(slicer, series, start, weight);
	else
		spread(slicer, with_list(slicer, series), window, start, end, weight);
	while (unlikely(slicer->later_slices > MOST_LATER_SLICES && slicer_count(slicer) > 2))
		slicer_coarsen(slicer);
}

/* Slices are counted from the slicer's first. */
struct series_sum {
	uint64_t untimed;
	uint64_t has_weight[MOST_SLICES / 64];
	uint64_t weights[MOST_SLICES]; /* not set unless it has */
};

static inline void sum_slice(struct series_sum *sum, uint64_t at, uint64_t weight)
{
	uint64_t *word = &sum->has_weight[at / 64], bit = UINT64_C(1) << at % 64;

	if (!weight)
		return;
	sum->weights[at] = weight + (*word & bit ? sum->weights[at] : 0);
	*word |= bit;
}

static void sum_series(struct series_sum *sum, const struct slicer *slicer,
		       const struct series *series, bool counts_spans)
{
	uint64_t first = slicer->first >> slicer->shift;

	if (series->time == UNTIMED) {
		sum->untimed += counts_spans ? 1 : series->weight;
	} else if (series->time != SLICED) {
		sum_slice(sum, (series->time >> slicer->shift) - first,
			  counts_spans ? 1 : series->weight);
	} else {
		const struct slice_list *list = series->slices;

		sum->untimed += amount_by(list->untimed, counts_spans);
		for (uint32_t i = 0; i < list->count; i++)
			sum_slice(sum, list->items[i].number - first,
				  amount_by(list->items[i].amount, counts_spans));
	}
}

size_t out_series_by(struct outbuf *out, const struct slicer *slicer,
		     const struct series *const *series, size_t count, bool counts_spans)
{
	struct series_sum sum;
	size_t previous = 0, written = 0;

	sum.untimed = 0;
	memset(sum.has_weight, 0, sizeof(sum.has_weight));
	for (size_t i = 0; i < count; i++) {
		if (i + FETCH_AHEAD < count)
			__builtin_prefetch(series[i + FETCH_AHEAD]);
		if (series[i])
			sum_series(&sum, slicer, series[i], counts_spans);
	}
	out_unsigned(out, sum.untimed);
	for (size_t word = 0; word < ARRAY_SIZE(sum.has_weight); word++)
		for (uint64_t left = sum.has_weight[word]; left; left &= left - 1, written++) {
			size_t at = word * 64 + (size_t)__builtin_ctzll(left);

			out_char(out, ',');
			out_unsigned(out, at - previous);
			out_char(out, ',');
			out_unsigned(out, sum.weights[at]);
			previous = at;
		}
	return written;
}
