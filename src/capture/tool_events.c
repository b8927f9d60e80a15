#include "capture/tool_events.h"

const char *const tool_event_names[TOOL_COUNT] = {
	[TOOL_DURATION] = "duration_time",
	[TOOL_USER_TIME] = "user_time",
	[TOOL_SYSTEM_TIME] = "system_time",
};
