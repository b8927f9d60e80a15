#include "view/browser/code_weight.h"

#include "view/browser/controls.h"

static const section_list *sections_of(const struct code_weight *weight)
{
	return &weight->host->weighings->items[weight->weighing]->sections;
}

void code_weight_free(struct code_weight *weight)
{
	vec_each(tally, &weight->narrowed)
		vec_free(&tally->entries);
	vec_free(&weight->narrowed);
	vec_free(&weight->tallies);
}

static void take_tallies(struct code_weight *weight)
{
	struct browser_weight *weighing = weight->host->weighings->items[weight->weighing];

	code_weight_free(weight);
	weight->version++;

	const struct section *section = &sections_of(weight)->items[weight->section];

	for (size_t i = 0; i < section->count; i++)
		vec_push(&weight->narrowed,
			 view_narrow(weight->host->view, weighing, section->tallies[i]));
	vec_each(tally, &weight->narrowed)
		vec_push(&weight->tallies, tally);
}

struct code_weight code_weight_new(const struct code_host *host)
{
	struct code_weight weight = { host, .section = host->view->section };

	while (host->weighings->items[weight.weighing] != host->view->weighing)
		weight.weighing++;
	take_tallies(&weight);
	return weight;
}

static void change_weight(struct code_weight *weight, bool is_backwards)
{
	const weighing_list *weighings = weight->host->weighings;

	weight->weighing = next_in_ring(weight->weighing, weighings->count, is_backwards);
	weight->section = weighing_section_of(weighings->items[weight->weighing],
					      weight->tallies.items[0]->event);
}

bool code_weight_answer(struct code_weight *weight, int key, const char **message)
{
	size_t events = sections_of(weight)->count;

	if (key != 'w' && key != 'W' && key != 'e')
		return false;
	if (key == 'e' ? events == 1 : weight->host->weighings->count == 1) {
		*message = key == 'e' ? "There is no other event under this weight"
				      : "There is no other weight here; change it in the table";
		return true;
	}
	if (key == 'e')
		weight->section = next_in_ring(weight->section, events, false);
	else
		change_weight(weight, key == 'W');
	take_tallies(weight);
	return true;
}

void out_code_weight(struct outbuf *out, const struct code_weight *weight)
{
	const struct thread *thread = weight->host->view->thread;
	const struct tally *first = weight->tallies.items[0];
	bool goes_by_event = first->event && !strcmp(first->weight_name, DEFAULT_WEIGHT);

	out_name(out, goes_by_event ? "" : first->weight_name);
	vec_each(tally, &weight->tallies) {
		if ((*tally)->event) {
			out_text(out, *tally != first ? ", " : goes_by_event ? "" : " of ");
			out_name(out, (*tally)->event->name);
		}
	}
	if (thread)
		out_printf(out, " in thread %" PRId32, thread->tid);
	vec_each(zoom, &weight->host->view->zooms)
		if (zoom->words)
			out_printf(out, ", %s", zoom->words);
}
