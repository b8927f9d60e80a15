#include "analysis/profile/fading.h"

#define KEPT_EACH_STEP (7.0 / 8)
#define HALF 0.5

enum {
	OLDEST_STEP = 255 /* and all before it, of which next to nothing is left */
};

struct faded_amount {
	double weight, count;
};

struct faded_tally {
	VEC(struct faded_amount) entries; /* by index */
	struct faded_amount hidden, unobserved;
};

struct fader {
	struct span_observer observer;
	struct fading fading;
	double kept[OLDEST_STEP + 1]; /* by age */
	size_t tally_count;
	struct faded_tally tallies[];
};

uint64_t fading_age(const struct fading *fading, uint64_t time)
{
	return MIN((fading->end - MIN(time, fading->end)) / fading->step, OLDEST_STEP);
}

/* `age` is that of the span's end. */
static double mean_kept(const struct fader *fader, const struct span *span, uint64_t age)
{
	const struct fading *fading = &fader->fading;
	double sum = 0;

	for (uint64_t end = span->end; end > span->start && age <= OLDEST_STEP; age++) {
		uint64_t step_start = fading->end - MIN((age + 1) * fading->step, fading->end);
		uint64_t start = MIN(MAX(span->start, step_start), end);

		sum += fader->kept[age] * (double)(end - start);
		end = start;
	}
	return sum / (double)(span->end - span->start);
}

static void add_faded(struct faded_amount *sum, struct faded_amount more)
{
	sum->weight += more.weight;
	sum->count += more.count;
}

static struct faded_amount *sum_of(struct faded_tally *tally, const struct profile_entry *entry)
{
	if (!entry)
		return &tally->hidden;
	vec_extend(&tally->entries, (size_t)entry->index + 1);
	return &tally->entries.items[entry->index];
}

void fader_add(struct span_observer *observer, size_t tally, const struct profile_entry *entry,
	       uint64_t time, struct amount amount)
{
	struct fader *fader = container_of(observer, struct fader, observer);
	double kept = fader->kept[fading_age(&fader->fading, time)];

	add_faded(
		sum_of(&fader->tallies[tally], entry),
		(struct faded_amount){ (double)amount.weight * kept, (double)amount.count * kept });
}

static void observe(struct span_observer *observer, size_t index, const struct profile_entry *entry,
		    const struct span *span, uint64_t weight)
{
	struct fader *fader = container_of(observer, struct fader, observer);
	struct faded_tally *tally = &fader->tallies[index];
	uint64_t age = fading_age(&fader->fading, span->end);
	double kept = span->start < span->end ? mean_kept(fader, span, age) : fader->kept[age];
	const struct faded_amount amount = { (double)weight * kept, fader->kept[age] };

	add_faded(sum_of(tally, entry), amount);
	if (span->start_unobserved || span->end_unobserved)
		add_faded(&tally->unobserved, amount);
}

struct span_observer *fader_new(struct fading fading, size_t tally_count)
{
	struct fader *fader = xcalloc(1, sizeof(*fader) + tally_count * sizeof(*fader->tallies));

	fader->observer.add = observe;
	fader->fading = fading;
	fader->tally_count = tally_count;
	for (size_t age = 0; age <= OLDEST_STEP; age++)
		fader->kept[age] = age ? fader->kept[age - 1] * KEPT_EACH_STEP : 1;
	return &fader->observer;
}

void fader_free(struct span_observer *observer)
{
	struct fader *fader = container_of(observer, struct fader, observer);

	for (size_t i = 0; i < fader->tally_count; i++)
		vec_free(&fader->tallies[i].entries);
	free(fader);
}

/* The fractions go to the next entry, so that many faint entries add up to what they should. */
static struct amount take_whole(struct faded_amount *rest, struct faded_amount more)
{
	add_faded(rest, more);

	const struct amount whole = { (uint64_t)rest->weight, (uint64_t)rest->count };

	add_faded(rest, (struct faded_amount){ -(double)whole.weight, -(double)whole.count });
	return whole;
}

static void apply(const struct faded_tally *faded, struct tally *tally)
{
	struct faded_amount rest = { HALF, HALF };
	uint32_t left = 0;

	tally->unobserved = take_whole(&(struct faded_amount){ HALF, HALF }, faded->unobserved);
	tally->total = take_whole(&rest, faded->hidden);
	vec_each(item, &tally->entries) {
		struct profile_entry *entry = *item;

		entry->amount = take_whole(&rest, faded->entries.items[entry->index]);
		amount_add(&tally->total, entry->amount);
		if (entry->amount.weight || entry->amount.count) {
			entry->index = left;
			tally->entries.items[left++] = entry;
		}
	}
	tally->entries.count = left;
	tally->total.count = MAX(tally->total.count, left > 0); /* or it would have no table */
}

void fader_apply(struct span_observer *observer, struct tally *tallies)
{
	struct fader *fader = container_of(observer, struct fader, observer);

	for (size_t i = 0; i < fader->tally_count; i++)
		apply(&fader->tallies[i], &tallies[i]);
}
