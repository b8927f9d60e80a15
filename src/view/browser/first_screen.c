#include "view/browser/first_screen.h"

#include "analysis/calls/call_time.h"
#include "view/browser/grouping.h"

/* These are about events side by side, or about their periods. */
static bool asks_for_events(const struct report_options *options)
{
	return options->group != CHOICE_DEFAULT || options->leading_event ||
	       options->prefers_latency || options->shows_empty || options->is_raw_trace;
}

static void go_to(struct browser *browser, const struct tally *tally)
{
	for (size_t i = 0; i < browser->weighings.count; i++) {
		const section_list *sections = &browser->weighings.items[i]->sections;

		vec_each(section, sections) {
			for (size_t j = 0; j < section->count; j++) {
				if (section->tallies[j] != tally)
					continue;
				browser->weighing = i;
				browser->view.section = (size_t)(section - sections->items);
			}
		}
	}
}

/* A row for each system call or lock does not yet say who made the call. */
static void add_own_function(struct browser_weight *weighing)
{
	const sort_keys *keys = &weighing->reading.keys;
	scoped(outbuf_free) struct outbuf sort = { 0 };

	vec_each(key, keys) {
		if (key_is_of_frame(key) || key_is_of_stack(key))
			return;
		/* Early, since a file's name may be long. */
		out_printf(&sort, key == keys->items ? "%s,own_sym" : ",%s", key->name);
	}
	weighing->usual_sort =
		strpool_add(weighing->reading.session->strings, outbuf_string(&sort));
	weighing_regroup(weighing, NULL);
}

/* Top-down, a table of functions starts with the roots that every stack has. */
static void turn_bottom_up(struct browser_weight *weighing)
{
	struct report_options *options = &weighing->options;

	/* --symbols may name callers, which bottom-up have no rows. */
	if (weighing->reading.weight->is_per_event && !options->graph.has_order &&
	    !options->filter->symbols && sort_keys_have_frames(&weighing->reading.keys) &&
	    plan_table(&weighing->reading, options).has_children)
		options->children = CHOICE_NO;
}

static void lead_with_functions(struct browser *browser, const struct report_options *options)
{
	struct browser_weight *first = browser->weighings.items[browser->weighing];

	if (options->sort || options->fields || options->children != CHOICE_DEFAULT ||
	    !header_has_stacks(browser->session->header))
		return;
	if (!options->weight && !first->reading.weight->is_per_event &&
	    first->reading.weight != &call_time)
		add_own_function(first);
	vec_each(weighing, &browser->weighings)
		turn_bottom_up(*weighing);
}

struct error *first_screen_read(struct browser *browser, const struct report_options *options)
{
	struct session *session = browser->session;
	bool chooses = opening_is_open_to_choice(options) && !asks_for_events(options);
	const struct tally *telling = NULL;

	/* Idle spans are then marked instead of dropped, so that a key can bring them back. */
	browser->view.idle = session->idle;
	if (session->idle == IDLE_HIDDEN)
		session->idle = IDLE_UNCHOSEN;
	TRY(weighings_read(&browser->weighings, session, options, chooses ? &telling : NULL,
			   &browser->follow));
	go_to(browser, telling);
	lead_with_functions(browser, options);
	return NULL;
}
