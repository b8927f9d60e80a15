/* The recording under each weight that it offers. One pass gives all, since a pipe has just one. */
#pragma once

#include "view/browser/idle_versions.h"
#include "view/report/opening.h"
#include "view/report/plan.h"

struct browser_weight {
	struct report_options options; /* the user's, less any that do not suit this weight */
	struct reading reading;
	section_list sections; /* never empty */
	struct idle_versions idle;
	struct opening opening;		       /* only the first weight's is started */
	sort_keys offered_keys;		       /* those that its entries can be grouped by */
	const char *usual_sort, *usual_fields; /* what it opened with; or NULL */
	const char *grouping; /* interned: the keys that were chosen since; or NULL */
};

static inline bool weighing_has_stacks(const struct browser_weight *weighing)
{
	return header_has_stacks(weighing->reading.session->header) ||
	       weighing->reading.weight->makes_stacks;
}

struct follow_data;

typedef VEC(struct browser_weight *) weighing_list;

/*
 * The weight of the options comes first. Free the list whether or not this succeeds. With
 * `telling`, that is set to the tally to open on, or to NULL for the first. With `follow`, that is
 * filled too; free it before the list.
 */
struct error *weighings_read(weighing_list *weighings, struct session *session,
			     const struct report_options *options, const struct tally **telling,
			     struct follow_data *follow);
void weighings_free(weighing_list *weighings);
