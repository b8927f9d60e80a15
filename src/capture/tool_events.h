/* Events that dwell measures itself. A dummy event stands in for each in the kernel and in files.
 */
#pragma once

enum tool_event {
	TOOL_NONE,
	TOOL_DURATION,
	TOOL_USER_TIME,
	TOOL_SYSTEM_TIME,
	TOOL_COUNT,
};

extern const char *const tool_event_names[TOOL_COUNT];
