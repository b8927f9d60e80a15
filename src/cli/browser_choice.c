#include "cli/browser_choice.h"

#include "cli/terminal.h"
#include "view/browser/screen.h"

struct error *browser_choose(const char *text_option, bool *tui)
{
	struct error *obstacle =
		text_option ? error_new("it does not go with %s", text_option) : screen_check();

	if (obstacle && *tui)
		return error_wrap(obstacle, "--tui");
	*tui = !obstacle;
	error_free(obstacle);
	return NULL;
}

struct error *browser_open_input(struct input_options *input, struct notices *notices,
				 struct session **session)
{
	notices_init(notices, terminal_reporter());
	if (!input->quiet)
		input->pipeline.input.reporter = &notices->reporter;
	return input_open(input, session);
}
