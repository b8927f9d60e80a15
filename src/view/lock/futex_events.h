/* The events that show programs' locks, on the running kernel. */
#pragma once

#include "rewrite/record/record.h"

/*
 * Appends both ends of futex calls, with whole user stacks unless `options` has a call graph, and
 * the wake-ups that tell whom each release let go on.
 */
struct error *futex_add_events(struct record_options *options);
