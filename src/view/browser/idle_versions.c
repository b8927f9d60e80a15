#include "view/browser/idle_versions.h"

#include "analysis/chains/idle_spans.h"

static void count_idle(struct span_observer *observer, size_t tally,
		       const struct profile_entry *entry, const struct span *span, uint64_t weight)
{
	struct idle_versions *self = container_of(observer, struct idle_versions, observer);

	if (!labels_say_idle(self->reading->weight, span->labels))
		return;
	amount_add(&self->total, (struct amount){ weight, 1 });
	if (span->start_unobserved || span->end_unobserved)
		amount_add(&self->unobserved, (struct amount){ weight, 1 });
	vec_extend(&self->is_counted, (size_t)span->thread->index + 1);
	self->thread_count += !self->is_counted.items[span->thread->index];
	self->is_counted.items[span->thread->index] = true;
}

void idle_versions_start(struct idle_versions *self, const struct reading *reading,
			 const struct report_options *options, struct profile_options *kept)
{
	if (options->is_live || !schedule_has_switches(reading->session->header))
		return;
	*self = (struct idle_versions){ { count_idle }, reading, *kept, options };
	vec_each(key, &reading->keys)
		vec_push(&self->keys, *key);
	if (reading->weight->may_be_idle) {
		kept->dimensions |= KEEP_IDLE;
		kept->observer = &self->observer;
	}
}

void idle_versions_free(struct idle_versions *self)
{
	vec_free(&self->keys);
	vec_free(&self->is_counted);
	reading_free(&self->other);
}

/* To follow every idle wait to its wakers is slow, so this is left until it is wanted. */
static struct error *weigh_again(struct idle_versions *self, enum idle_choice choice)
{
	struct session *session = self->reading->session;
	enum idle_choice before = session->idle;
	struct consumer *consumer;

	self->other = (struct reading){ session, self->reading->weight };
	vec_each(key, &self->keys)
		vec_push(&self->other.keys, *key);
	TRY(reading_prepare(&self->other, self->options, self->kept, &consumer));
	session->idle = choice;
	histories_serve_latecomer(session);
	session->idle = before;
	return profile_check(self->other.profile);
}

static const struct tally *chosen_tally(struct idle_versions *self, const struct tally *whole,
					enum idle_choice choice)
{
	if (!self->reading || !whole->weight->hides_idle_itself || choice == IDLE_UNCHOSEN ||
	    (choice == IDLE_SHOWN) == (self->reading->session->idle == IDLE_SHOWN))
		return whole;

	struct error *error = self->other.session ? NULL : weigh_again(self, choice);

	if (error) {
		report_warning(self->other.session->reporter, "%s", error->message);
		self->other.tallies.count = 0;
	}
	error_free(error);
	return self->other.tallies.count ? self->other.tallies.items[0] : whole;
}

struct tally idle_version_of(struct idle_versions *self, const struct tally *whole,
			     enum idle_choice choice)
{
	bool hides = choice == IDLE_HIDDEN && self->total.count;

	whole = chosen_tally(self, whole, choice);

	struct tally part = *whole;

	memset(&part.entries, 0, sizeof(part.entries));
	vec_each(entry, &whole->entries)
		if (!hides || !labels_say_idle(whole->weight, (*entry)->labels))
			vec_push(&part.entries, *entry);
	if (hides) {
		part.idle = (struct idle_time){ self->total.weight, self->thread_count };
		part.total = amount_less(whole->total, self->total);
		part.unobserved = amount_less(whole->unobserved, self->unobserved);
	}
	return part;
}
