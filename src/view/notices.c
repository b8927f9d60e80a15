#include "view/notices.h"

static void pass_on(struct notices *notices)
{
	while (!notices->is_holding && notices->passed_on < notices->warnings.count)
		report_warning(notices->next, "%s", notices->warnings.items[notices->passed_on++]);
}

static bool is_repeat(const struct notices *notices, const char *message)
{
	vec_each(known, &notices->warnings)
		if (!strcmp(*known, message))
			return true;
	return false;
}

static void warn(void *self, const char *message)
{
	struct notices *notices = self;

	pthread_mutex_lock(&notices->lock);
	if (!notices->drops_repeats || !is_repeat(notices, message))
		vec_push(&notices->warnings, xstrdup(message));
	pass_on(notices);
	pthread_mutex_unlock(&notices->lock);
}

static void show_progress(void *self, uint64_t done, uint64_t total)
{
	report_progress(((struct notices *)self)->next, done, total);
}

static void show_waiting(void *self, const char *cause)
{
	const struct notices *notices = self;

	if (!notices->is_holding)
		report_waiting(notices->next, cause);
}

static void note_cut_file(void *self)
{
	report_cut_file(((struct notices *)self)->next);
}

void notices_init(struct notices *notices, const struct reporter *next)
{
	*notices = (struct notices){ { notices, warn, show_progress, show_waiting, note_cut_file },
				     next,
				     PTHREAD_MUTEX_INITIALIZER };
}

void notices_free(struct notices *notices)
{
	vec_each(warning, &notices->warnings)
		free(*warning);
	vec_free(&notices->warnings);
}

void notices_hold(struct notices *notices, bool is_holding)
{
	notices->is_holding = is_holding;
	pass_on(notices);
}
