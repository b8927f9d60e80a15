/* why_ask() in parts, for a view that has a pass of its own, and profiles that it can lend. */
#pragma once

#include "analysis/profile/profile.h"
#include "view/why/answer.h"

struct inquiry;

typedef VEC(struct consumer *) consumer_list;

/* Each has been checked, or is NULL. Without those that it needs, the answer is empty. */
struct why_loan {
	const struct tally *path, *chains;
	const struct tally *samples; /* the periods of the event to speak of */
};

/* Free the inquiry whether or not this succeeds, and before the answer. */
struct error *inquiry_open(struct session *session, const struct why_question *question,
			   struct why_answer *answer, struct inquiry **inquiry);
/* Takes NULL. */
void inquiry_free(struct inquiry *inquiry);

/* Adds what the inquiry needs of this weight's profile, if it borrows it. Free `kept->texts`. */
void inquiry_add_needs(const struct inquiry *inquiry, const char *weight,
		       struct profile_options *kept);
void inquiry_add_consumers(const struct inquiry *inquiry, consumer_list *consumers);
/* After the pass. Returns whether there is an answer. */
bool inquiry_conclude(struct inquiry *inquiry, struct why_loan loan);
