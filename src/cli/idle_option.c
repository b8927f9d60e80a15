#include "cli/idle_option.h"

struct error *option_hide_idle(void *target, const char *value)
{
	*(enum idle_choice *)target = IDLE_HIDDEN;
	return NULL;
}

struct error *option_show_idle(void *target, const char *value)
{
	*(enum idle_choice *)target = IDLE_SHOWN;
	return NULL;
}
