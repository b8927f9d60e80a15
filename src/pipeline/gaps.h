/* Tells the user what a result leaves out, why, and what would cure it. */
#pragma once

#include "model/resolver_setup.h"
#include "model/session.h"

void gaps_measure(const struct resolver_tally *tally, struct quality *quality);
void gaps_report(const struct session *session, const struct resolver_tally *tally);
