#include "view/browser/code_weight.h"

#include "view/browser/controls.h"

static const section_list *sections_of(const struct code_weight *weight)
{
	return &weight->host->weighings->items[weight->weighing]->sections;
}

void code_weight_free(struct code_weight *weight)
{
	vec_each(tally, &weight->of_thread)
		vec_free(&tally->entries);
	vec_free(&weight->of_thread);
	vec_free(&weight->tallies);
}

static struct tally part_in_thread(const struct tally *whole, const struct thread *thread)
{
	struct tally part = *whole;

	memset(&part.entries, 0, sizeof(part.entries));
	vec_each(entry, &whole->entries)
		if ((*entry)->thread == thread)
			vec_push(&part.entries, *entry);
	return part;
}

static void take_tallies(struct code_weight *weight)
{
	const struct thread *thread = weight->host->view->thread;

	code_weight_free(weight);
	weight->version++;

	const struct section *section = &sections_of(weight)->items[weight->section];

	for (size_t i = 0; thread && i < section->count; i++)
		vec_push(&weight->of_thread, part_in_thread(section->tallies[i], thread));
	for (size_t i = 0; i < section->count; i++)
		vec_push(&weight->tallies,
			 thread ? &weight->of_thread.items[i] : section->tallies[i]);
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
}
