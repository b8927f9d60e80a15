/*
 * --control: another program turns events on and off by lines of text. Each command is carried out
 * before it is acknowledged, so what its sender does next is wholly inside or outside the watch.
 * Nothing here blocks, whatever the other side does.
 */
#pragma once

#include <limits.h>

#include "base/reporter.h"
#include "base/sink.h"
#include "capture/open.h"

/* -D -1, as a delay in milliseconds: the events are off until a command turns them on. */
#define DELAY_UNTIL_ENABLED UINT_MAX

/* All zeros is no control. */
struct control_options {
	const char *channel;	     /* "fifo:CTL[,ACK]" or "fd:CTL[,ACK]" */
	const struct sink *messages; /* or NULL */
	/* Answers `evlist`. `flag` is v, g, F or 0. */
	void (*list_events)(const struct live_event *events, size_t count, char flag);
};

enum {
	LONGEST_COMMAND = 1024
};

struct control {
	const struct control_options *options;
	const struct reporter *reporter;
	bool is_open, owns_fds;
	int fd, ack_fd; /* each may be -1 */
	char line[LONGEST_COMMAND + 1];
};

struct control_command {
	enum control_verb {
		CONTROL_ENABLE,
		CONTROL_DISABLE,
		CONTROL_STOP,
		CONTROL_SNAPSHOT,
		CONTROL_PING,
		CONTROL_EVLIST,
	} verb;
	const char *argument; /* for the first two, an event's name or NULL for all */
};

/* Before any other descriptor is opened, which a wrong number might name. Close it in any case. */
struct error *control_open(struct control *control, const struct control_options *options,
			   const struct reporter *reporter);
void control_close(struct control *control);

/* To poll for input; -1 if no more commands can come. */
static inline int control_fd(const struct control *control)
{
	return control->is_open ? control->fd : -1;
}

/*
 * Takes a command that the caller must carry out and then acknowledge, or returns false. It answers
 * by itself those that change nothing, and mistakes. The user knows the first `listed` events.
 */
bool control_take(struct control *control, const struct event_list *events, size_t listed,
		  struct control_command *command);
/* Says what was done. */
void control_tell(const struct control *control, const struct control_command *command);
/* Likewise, and answers the sender. */
void control_acknowledge(const struct control *control, const struct control_command *command);
/* For a start with DELAY_UNTIL_ENABLED. */
void control_start_disabled(const struct control *control, struct event_list *events);

/* Sets `is_off` as an enable or a disable asks, for whole groups. False if none changes. */
bool control_choose(const struct control_command *command, struct live_event *events, size_t count);
/* Has the kernel follow `is_off`. */
void control_apply(const struct event_list *events, const struct target *target);
bool events_all_off(const struct live_event *events, size_t count);
