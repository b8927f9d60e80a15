#include "capture/events.h"

#include "base/files.h"
#include "capture/event_lookup.h"
#include "capture/event_spread.h"
#include "capture/event_terms.h"

#define BLANKS " \t\r\n"

enum {
	MOST_EVENTS = 1 << 14
};

struct event_parser {
	struct event_list *list;
	const char *text, *at;
	bool is_optional, is_libpfm;
};

/* Up to the next comma or brace that is not among terms, without the blanks around it. */
static char *take_word(struct event_parser *parser)
{
	const char *start = parser->at + strspn(parser->at, BLANKS), *end = start;
	bool may_have_terms = !event_is_breakpoint(start), in_terms = false;

	for (; *end && (in_terms || !strchr(",{}", *end)); end++)
		in_terms ^= may_have_terms && *end == '/';
	parser->at = end;
	while (end > start && strchr(BLANKS, end[-1]))
		end--;
	return xstrndup(start, (size_t)(end - start));
}

static bool take(struct event_parser *parser, char wanted)
{
	bool is_next = *parser->at == wanted;

	parser->at += is_next;
	return is_next;
}

static struct error *expected(const struct event_parser *parser, const char *what)
{
	if (!*parser->at)
		return error_new("expected %s at the end of '%s'", what, parser->text);
	return error_new("expected %s before '%s'", what, parser->at);
}

static void truncate_list(struct event_list *list, size_t count)
{
	while (list->all.count > count)
		events_remove(list, list->all.count - 1);
}

static struct error *add_word(struct event_parser *parser, const char *word)
{
	size_t before = parser->list->all.count;

	if (!*word)
		return expected(parser, "an event");
	if (before >= MOST_EVENTS)
		return error_new("there are more events than the limit of %d", MOST_EVENTS);

	struct error *error = parser->is_libpfm
				      ? event_look_up_libpfm(parser->list, word)
				      : event_look_up(parser->list, word, parser->is_optional);

	if (!error || !parser->is_optional)
		return error;
	error_free(error);
	truncate_list(parser->list, before);
	return NULL;
}

/* What follows NAME{ */
static struct error *parse_group(struct event_parser *parser, const char *name)
{
	size_t first = parser->list->all.count;

	do {
		autofree char *word = take_word(parser);

		TRY(add_word(parser, word));
	} while (take(parser, ','));
	if (!take(parser, '}'))
		return expected(parser, "a comma or }");

	autofree char *modifiers = take_word(parser);

	events_form_groups(parser->list, first, name);
	for (size_t i = first; i < parser->list->all.count; i++)
		TRY(event_apply_modifiers(&parser->list->all.items[i],
					  modifiers + (*modifiers == ':')));
	return NULL;
}

static struct error *parse_list(struct event_parser *parser)
{
	do {
		autofree char *word = take_word(parser);

		TRY(take(parser, '{') ? parse_group(parser, word) : add_word(parser, word));
	} while (take(parser, ','));
	return *parser->at ? expected(parser, "a comma") : NULL;
}

static struct error *parse(struct event_parser parser)
{
	struct event_list *list = parser.list;
	size_t before = list->all.count;
	struct error *error = parse_list(&parser);

	if (error)
		truncate_list(list, before);
	list->latest = before;
	return error;
}

struct error *events_parse(struct event_list *list, const char *text)
{
	return parse((struct event_parser){ list, text, text });
}

struct error *events_parse_libpfm(struct event_list *list, const char *text)
{
	return parse((struct event_parser){ list, text, text, .is_libpfm = true });
}

void events_parse_optional(struct event_list *list, const char *text)
{
	error_free(parse((struct event_parser){ list, text, text, .is_optional = true }));
	for (size_t i = list->latest; i < list->all.count; i++)
		list->all.items[i].is_optional = true;
}

void event_add_filter(struct live_event *event, const char *filter)
{
	autofree char *earlier = event->filter;

	event->filter = earlier ? xasprintf("(%s) && (%s)", earlier, filter) : xstrdup(filter);
}

static struct error *check_latest_are_tracepoints(const struct event_list *list)
{
	if (list->latest >= list->all.count)
		return error_new("it must follow the -e of a tracepoint");
	for (size_t i = list->latest; i < list->all.count; i++) {
		const struct live_event *event = &list->all.items[i];

		if (!event->tracepoint)
			return error_new("only tracepoints can be filtered, and %s is not one",
					 event->name);
	}
	return NULL;
}

struct error *events_add_filter(struct event_list *list, const char *filter)
{
	TRY(check_latest_are_tracepoints(list));
	for (size_t i = list->latest; i < list->all.count; i++)
		event_add_filter(&list->all.items[i], filter);
	return NULL;
}

struct error *events_exclude_recorder(struct event_list *list)
{
	TRY(check_latest_are_tracepoints(list));
	for (size_t i = list->latest; i < list->all.count; i++)
		list->all.items[i].excludes_recorder = true;
	return NULL;
}

void event_keep_one_level(struct live_event *event, bool is_user)
{
	event->attr.exclude_kernel = is_user;
	event->attr.exclude_user = !is_user;
	event->has_privilege_levels = true;
}

void event_close(struct live_event *event)
{
	vec_each(handle, &event->handles)
		close_fd(&handle->fd);
	vec_free(&event->handles);
	event->is_open = false;
}

void event_break_group(struct live_event *leader)
{
	for (uint32_t i = 1; i < leader->group_size; i++)
		leader[i].is_member = false;
	leader->group_size = 0;
	free(leader->group_name);
	leader->group_name = NULL;
}

void events_remove(struct event_list *list, size_t index)
{
	struct live_event *event = &list->all.items[index], *leader = event_leader(event);

	if (event == leader || leader->group_size == 2)
		event_break_group(leader);
	else
		leader->group_size--;
	event_close(event);
	free(event->name);
	free(event->tracepoint);
	free(event->filter);
	free(event->unit);
	free(event->pmu);
	free(event->cgroup);
	vec_free(&event->cpus);
	memmove(event, event + 1, (--list->all.count - index) * sizeof(*event));
	list->latest -= list->latest > index;
}

void events_free(struct event_list *list)
{
	vec_each(event, &list->all)
		event_break_group(event);
	truncate_list(list, 0);
	vec_free(&list->all);
}
