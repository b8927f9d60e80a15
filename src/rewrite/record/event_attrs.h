/*
 * From a recording's options to each event's attr: how often it samples, and what a sample holds.
 * An event's own terms win over the options. Every sample starts as drain.c expects: an id if there
 * are several events, then an address, a thread and a time.
 */
#pragma once

#include "rewrite/record/events.h"

enum {
	DEFAULT_FREQUENCY = 4000
};

/* What is worked out once, and lasts while a recording's events are being opened. */
struct event_setup {
	struct recorded_events *events;
	const struct record_options *options;
	uint64_t highest_frequency;
	uint64_t unwind_registers, chain_registers;
	uint32_t wake_size;
	bool on_exec;
	bool has_several_events;
};

/* A group's leader comes before its members. */
struct error *setup_event_attr(const struct event_setup *setup, struct live_event *event);
/* Just what an event with no samples needs. */
void setup_common_attr(const struct event_setup *setup, struct perf_event_attr *attr);
/* With NULL, that of an event which names none. */
struct call_graph setup_call_graph(const struct event_setup *setup, const struct live_event *event);
