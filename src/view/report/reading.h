/* The pass over a recording that tables and folded stacks are both made from. */
#pragma once

#include "view/report/options.h"

struct reading {
	struct session *session;
	const struct weight *weight;
	sort_keys keys;
	struct table_layout layout; /* set by plan_keys() */
	struct profile *profile;
	struct consumer *companions[2];	   /* others', for reading_run() to run too; or NULL */
	VEC(const struct tally *) tallies; /* of the chosen events; see reading_add_tally() */
	struct hashset tallies_by_name;
};

/* Finds the weight. Free the reading whether or not this succeeds. */
struct error *reading_start(struct reading *reading, struct session *session,
			    const struct report_options *options);
/* Parses --sort, with `usual` for when it is absent or starts with '+'. */
struct error *reading_choose_keys(struct reading *reading, const char *sort, const char *usual);
/* Builds a profile with what the keys need and what `kept` asks for. */
struct error *reading_run(struct reading *reading, const struct report_options *options,
			  struct profile_options kept);
/* The same in two halves, around a pass that others share. */
struct error *reading_prepare(struct reading *reading, const struct report_options *options,
			      struct profile_options kept, struct consumer **consumer);
struct error *reading_check(const struct reading *reading);
void reading_add_tally(struct reading *reading, const struct tally *tally);
/* The first of the chosen events with that name, or NULL. */
const struct tally *reading_tally_of(const struct reading *reading, const char *event);
void reading_free(struct reading *reading);

/* For --event: "cycles" also means "cycles:u", and "sched_switch" means "sched:sched_switch". */
bool event_goes_by(const struct event *event, const char *name);
