#include <assert.h>

#include "capture/events.h"

static void check_groups(const struct event_list *list)
{
	size_t members_due = 0;

	vec_each(event, &list->all) {
		assert(event->name && event->is_member == (members_due > 0));
		members_due = event->is_member ? members_due - 1 : MAX(event->group_size, 1) - 1;
	}
	assert(!members_due);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	autofree char *text = xstrndup((const char *)data, size);
	scoped(events_free) struct event_list list = { 0 };

	/* Reading every tracepoint for each suggestion would leave no time to fuzz. */
	setenv("TRACEFS_PATH", "tests/fuzz/tracefs", 1);
	error_free(events_parse(&list, text));
	events_parse_optional(&list, text);
	error_free(events_add_filter(&list, text));
	check_groups(&list);
	if (list.all.count)
		events_remove(&list, size % list.all.count);
	check_groups(&list);
	return 0;
}
