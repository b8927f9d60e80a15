/* Events that count rather than sample, and their readings as records. */
#pragma once

#include "capture/residence.h"
#include "format/counter_records.h"

/* Appends perf's choice of events for the target. */
struct error *counting_add_defaults(struct event_list *list, const struct target_options *target);
/* Appends the cache and TLB events of -d, given `level` times. */
struct error *counting_add_details(struct event_list *list, unsigned level);

/* Whether some event can count only for whole CPUs, and none could count for a command. */
bool counting_needs_whole_cpus(const struct event_list *list);

/* Every thread that the system has now, each on its own. */
void counting_target_all_threads(struct target *target);

/* Makes the attrs those of counters. */
void counting_prepare(struct event_list *list);

/* The id that an event has in the records: the kernel's own change with each run. */
static inline uint64_t counting_id(const struct event_list *list, const struct live_event *event)
{
	return (uint64_t)(event - list->all.items) + 1;
}

/* The clocks of residence run while any event is on, so one that is off misses some of that. */
struct residence_share {
	uint64_t seen, missed;
};

/* For each event, CPU and thread. All zeros is a tally that has not begun. */
struct counting_tally {
	VEC(struct count) latest, earlier_runs;
	VEC(uint64_t) buffer;
	VEC(struct residence_share) shares;
	struct residence residence; /* of the present run */
};

/* Like events_open(), but an event that the machine lacks is left closed, and is no error. */
struct error *counting_open(struct event_list *list, const struct target *target, bool on_exec,
			    struct counting_tally *tally);
void counting_enable(const struct event_list *list, const struct counting_tally *tally);
/* Has the kernel follow each event's `is_off`. Read the counters just before changing those. */
void counting_switch(const struct event_list *list, const struct counting_tally *tally);
void counting_disable(const struct event_list *list, const struct counting_tally *tally);
/* Reads the counters. What they had counted in earlier runs is added. */
struct error *counting_read(const struct event_list *list, const struct target *target,
			    struct counting_tally *tally);
/* After a reading, gives the tool events these times of the present run. */
void counting_set_times(const struct event_list *list, const uint64_t times[TOOL_COUNT],
			struct counting_tally *tally);
/* Appends a STAT record for each counter that is open. */
void counting_encode(const struct event_list *list, const struct target *target,
		     const struct counting_tally *tally, struct outbuf *records);
/* Call it between runs. Events that are left open go on from what they have counted. */
void counting_end_run(const struct event_list *list, struct counting_tally *tally);
void counting_tally_free(struct counting_tally *tally);
