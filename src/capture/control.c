#include "capture/control.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "capture/attach.h"

static const char *const verbs[] = {
	[CONTROL_ENABLE] = "enable",	 [CONTROL_DISABLE] = "disable", [CONTROL_STOP] = "stop",
	[CONTROL_SNAPSHOT] = "snapshot", [CONTROL_PING] = "ping",	[CONTROL_EVLIST] = "evlist",
};

/* Holding both ends lets the other side come and go. */
static struct error *open_fifo(const char *path, int unusable_mode, int *fd)
{
	struct stat status;

	if (!stat(path, &status) && !S_ISFIFO(status.st_mode))
		return error_new("%s is not a FIFO; mkfifo makes one", path);
	*fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	return *fd < 0 ? error_errno("cannot open %s", path) : NULL;
}

/* Its flags are left alone, as the shell and the workload share them. */
static struct error *adopt_descriptor(const char *text, int unusable_mode, int *fd)
{
	char *end;
	long number = strtol(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || number > INT_MAX)
		return error_new("'%s' is not the number of a descriptor", text);

	int flags = fcntl((int)number, F_GETFL);

	if (flags < 0 || (flags & O_ACCMODE) == unusable_mode)
		return error_new("descriptor %ld is not open for %s", number,
				 unusable_mode == O_WRONLY ? "reading" : "writing");
	*fd = (int)number;
	return NULL;
}

static bool are_one_fifo(int first, int second)
{
	struct stat a, b;

	return !fstat(first, &a) && !fstat(second, &b) && S_ISFIFO(a.st_mode) &&
	       is_same_inode(&a, &b);
}

static struct error *open_channel(struct control *control, const char *channel)
{
	const char *paths = after_prefix(channel, "fifo:");
	const char *ends = paths ?: after_prefix(channel, "fd:");

	if (!ends || !*ends || *ends == ',')
		return error_new("'%s' is neither fifo:CTL[,ACK] nor fd:CTL[,ACK]", channel);

	struct error *(*open_end)(const char *, int, int *) = paths ? open_fifo : adopt_descriptor;
	const char *comma = strchrnul(ends, ',');
	autofree char *first = xstrndup(ends, (size_t)(comma - ends));

	control->owns_fds = paths;
	TRY(open_end(first, O_WRONLY, &control->fd));
	if (*comma && comma[1])
		TRY(open_end(comma + 1, O_RDONLY, &control->ack_fd));
	if (are_one_fifo(control->fd, control->ack_fd))
		return error_new("commands and acknowledgements need a FIFO each");
	return NULL;
}

struct error *control_open(struct control *control, const struct control_options *options,
			   const struct reporter *reporter)
{
	*control = (struct control){ options, reporter, .is_open = true, .fd = -1, .ack_fd = -1 };

	struct error *error = options->channel ? open_channel(control, options->channel) : NULL;

	return error ? error_wrap(error, "--control") : NULL;
}

void control_close(struct control *control)
{
	if (control->owns_fds) {
		close_fd(&control->fd);
		close_fd(&control->ack_fd);
	}
	control->is_open = control->owns_fds = false;
}

/* Scripts look for these lines, so they are perf's to the letter. */
static void say(const struct control *control, const char *start, const char *name, const char *end)
{
	scoped(outbuf_free) struct outbuf out = { 0 };

	if (!control->options->messages)
		return;
	out_text(&out, start);
	out_name(&out, name);
	out_printf(&out, "%s\n", end);
	error_free(sink_flush(control->options->messages, &out));
}

static bool is_ready(int fd, short events)
{
	return poll(&(struct pollfd){ fd, events }, 1, 0) > 0;
}

/* perf sends the NUL too, and programs read five bytes. */
static void send_ack(const struct control *control)
{
	static const char ack[] = "ack\n";

	if (control->ack_fd >= 0 &&
	    (!is_ready(control->ack_fd, POLLOUT) || write(control->ack_fd, ack, sizeof(ack)) < 0))
		report_warning(control->reporter,
			       "nothing reads the acknowledgements of --control");
}

/* As in perf, a command ends at a newline, at a NUL, or where its sender stopped writing. */
static size_t read_line(struct control *control)
{
	size_t length = 0;

	while (length < LONGEST_COMMAND && is_ready(control->fd, POLLIN)) {
		ssize_t size = read(control->fd, &control->line[length], 1);

		if (!size || (size < 0 && errno != EAGAIN && errno != EINTR))
			control->fd = -1;
		if (size <= 0 || !control->line[length] || control->line[length] == '\n')
			break;
		length++;
	}
	control->line[length] = '\0';
	return length;
}

/* An event that was narrowed answers to the name that the user gave it too. */
static bool is_called(const struct live_event *event, const char *name)
{
	const char *rest = after_prefix(event->name, name);

	return rest &&
	       (!*rest || (event->is_narrowed && (!strcmp(rest, ":u") || !strcmp(rest, "u"))));
}

static bool any_is_called(const struct live_event *events, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (is_called(&events[i], name))
			return true;
	return false;
}

static bool is_evlist_flag(const char *text)
{
	return !strcmp(text, "-v") || !strcmp(text, "-g") || !strcmp(text, "-F");
}

/* Returns whether that is all there is to do. `rest` is what follows the verb. */
static bool answer(const struct control *control, const struct live_event *events, size_t count,
		   const struct control_command *command, const char *rest)
{
	const char *argument = command->argument;

	if (command->verb == CONTROL_STOP || command->verb == CONTROL_SNAPSHOT)
		return false;
	if (command->verb == CONTROL_PING)
		return true;
	if ((*rest && !argument) ||
	    (command->verb == CONTROL_EVLIST && argument && !is_evlist_flag(argument)))
		say(control, "failed: wrong command", "", "");
	else if (command->verb == CONTROL_EVLIST)
		control->options->list_events(events, count, *(argument ? argument + 1 : ""));
	else if (argument && !any_is_called(events, count, argument))
		say(control, "failed: can't find '", argument, "' event");
	else
		return false;
	return true;
}

bool control_take(struct control *control, const struct event_list *events, size_t listed,
		  struct control_command *command)
{
	if (control_fd(control) < 0 || !read_line(control))
		return false;
	for (enum control_verb verb = 0; verb < ARRAY_SIZE(verbs); verb++) {
		const char *rest = after_prefix(control->line, verbs[verb]);

		if (!rest)
			continue;
		*command = (struct control_command){ verb, after_prefix(rest, " ") };
		if (!answer(control, events->all.items, listed, command, rest))
			return true;
		send_ack(control);
		return false;
	}
	report_warning(control->reporter,
		       "--control has no command '%s'; it has enable, disable, stop, snapshot, "
		       "ping and evlist",
		       control->line);
	return false;
}

void control_tell(const struct control *control, const struct control_command *command)
{
	bool enables = command->verb == CONTROL_ENABLE;

	if (enables || command->verb == CONTROL_DISABLE)
		say(control, command->argument ? "Event " : "Events", command->argument ?: "",
		    enables ? " enabled" : " disabled");
}

void control_acknowledge(const struct control *control, const struct control_command *command)
{
	control_tell(control, command);
	send_ack(control);
}

void control_start_disabled(const struct control *control, struct event_list *events)
{
	vec_each(event, &events->all)
		event->is_off = true;
	say(control, "Events disabled", "", "");
}

bool control_choose(const struct control_command *command, struct live_event *events, size_t count)
{
	bool is_off = command->verb == CONTROL_DISABLE, has_changed = false;

	for (size_t first = 0, size; first < count; first += size) {
		size = MAX(events[first].group_size, 1);
		if (command->argument && !any_is_called(&events[first], size, command->argument))
			continue;
		has_changed |= events[first].is_off != is_off;
		for (size_t i = first; i < first + size; i++)
			events[i].is_off = is_off;
	}
	return has_changed;
}

void control_apply(const struct event_list *events, const struct target *target)
{
	events_disable_those_off(events);
	if (!events_all_off(events->all.items, events->all.count))
		attach_enable(events, target);
}

bool events_all_off(const struct live_event *events, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!events[i].is_off)
			return false;
	return true;
}
