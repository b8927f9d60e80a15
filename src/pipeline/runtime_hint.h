/* Tells how to name a program's functions, where a recording shows only the runtime that ran it. */
#pragma once

#include "model/resolver_setup.h"
#include "model/session.h"

void runtime_hint_report(const struct session *session, const struct resolver_tally *tally);
