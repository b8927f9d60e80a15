/* The running machine, as the features of a recording describe it. */
#pragma once

#include <time.h>

#include "capture/events.h"
#include "format/writer.h"

/* Its names, CPUs, memory, topology and PMUs, dwell's version, and the command line. */
void machine_describe(struct writer *writer, char *const *command_line);
/* The clock that the records' times are on, and what it reads now beside the wall clock. */
/* Returns the wall time that the clock was tied to. */
uint64_t machine_describe_clock(struct writer *writer, clockid_t clock);
/* For counter data instead, whose times are since a start that is `delay` nanoseconds from now. */
void machine_describe_start(struct writer *writer, uint64_t delay);
/* Adds the events in order, with their ids, units and scales, and the tracepoints' formats. */
struct error *machine_describe_events(struct writer *writer, const struct event_list *list);
/* Adds those formats alone. */
struct error *machine_describe_tracepoints(struct writer *writer, const struct event_list *list);

/* What a clock reads now, in nanoseconds. */
uint64_t machine_time(clockid_t clock);
/* The same as the kernel's records have it, which no time namespace shifts. */
uint64_t machine_record_time(clockid_t clock);
/* How far the first is ahead of the second. */
uint64_t machine_clock_offset(clockid_t clock);
/* For deadlines. */
uint64_t monotonic_ms(void);
/* The same for the monotonic clock of any process. */
int64_t process_clock_offset(pid_t pid);
