/* The recording under each weight that it offers. One pass gives all, since a pipe has just one. */
#pragma once

#include "view/report/plan.h"

struct browser_weight {
	struct report_options options; /* the user's, less any that do not suit this weight */
	struct reading reading;
	section_list sections; /* never empty */
};

typedef VEC(struct browser_weight *) weighing_list;

/* The weight of the options comes first. Free the list whether or not this succeeds. */
struct error *weighings_read(weighing_list *weighings, struct session *session,
			     const struct report_options *options);
void weighings_free(weighing_list *weighings);
