#include "format/call_events.h"

#include "base/text.h"

/* From the top of `config2`: 24 bits of mark, 8 of version, 8 of role and 24 of function. */
enum {
	MARK = 0xd3e13,
	VERSION = 1,
	MARK_SHIFT = 40,
	VERSION_SHIFT = 32,
	ROLE_SHIFT = 24,
};

static const char *const role_words[CALL_ROLE_COUNT] = {
	[CALL_ENTRY] = "entry",
	[CALL_RETURN] = "return",
	[CALL_TAIL_CALL] = "tail_call",
	[CALL_BEGIN] = "begin",
	[CALL_END] = "end",
	[CALL_CALLEE_RETURN] = "callee_return",
	[CALL_MAYBE_TAIL_CALL] = "jump",
	[CALL_LOOP] = "loop",
};

char *call_event_mark(struct perf_event_attr *attr, enum call_role role, uint32_t function,
		      const char *name)
{
	attr->config2 = (uint64_t)MARK << MARK_SHIFT | (uint64_t)VERSION << VERSION_SHIFT |
			(uint64_t)role << ROLE_SHIFT | function;
	return xasprintf("%s:%s", role_words[role], name);
}

bool attr_is_call_event(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_TRACEPOINT && attr->config2 >> MARK_SHIFT == MARK;
}

bool call_event_from_attr(const struct perf_event_attr *attr, const char *event_name,
			  struct call_event *call)
{
	uint8_t version = (uint8_t)(attr->config2 >> VERSION_SHIFT);
	uint8_t role = (uint8_t)(attr->config2 >> ROLE_SHIFT);

	if (!attr_is_call_event(attr) || version != VERSION || role >= CALL_ROLE_COUNT)
		return false;

	const char *colon = strchr(event_name, ':');

	*call = (struct call_event){ .role = role,
				     .function = attr->config2 & ((1U << ROLE_SHIFT) - 1),
				     .name = colon ? colon + 1 : event_name };
	return true;
}

/* Sets the fields from the event's format. */
static void call_event_find_fields(struct call_event *call, const struct tp_format *format)
{
	/* Another's tracepoint may have fields of these names. */
	if (!format || ((call->role == CALL_BEGIN || call->role == CALL_END) &&
			!starts_with(format->system, CALL_PROBE_GROUP)))
		return;
	call->stack_pointer = tp_format_field(format, CALL_FIELD_STACK_POINTER);
	call->return_address = tp_format_field(format, CALL_FIELD_RETURN_ADDRESS);
	call->goroutine = tp_format_field(format, CALL_FIELD_GOROUTINE);
	call->stack_top = tp_format_field(format, CALL_FIELD_STACK_TOP);
}

bool event_as_call_event(const struct event *event, struct call_event *call)
{
	if (!call_event_from_attr(&event->attr, event->name, call))
		return false;
	call_event_find_fields(call, event->format);
	return true;
}
