/* Hands Python a recording's profiles under one weight. */
#include "python/packed_stacks.h"

#include <malloc.h>

#include "analysis/chains/idle_spans.h"
#include "analysis/profile/profile.h"
#include "base/radix.h"

/* Taking Python's lock can mean waiting for another thread's turn to end. */
enum {
	BATCHES_A_LOOK = 64
};

/* Shares the pass only to notice Ctrl-C, or a file that has shrunk. */
struct interrupt_check {
	struct consumer consumer;
	struct pass *pass;
	unsigned batches;
};

static struct error *look_for_signals(struct consumer *self, const struct batch *batch,
				      struct outbuf *out)
{
	struct interrupt_check *watcher = container_of(self, struct interrupt_check, consumer);

	if (++watcher->batches % BATCHES_A_LOOK)
		return NULL;
	pass_enter(watcher->pass);
	PyErr_CheckSignals();
	return pass_leave(watcher->pass);
}

static PyObject *new_label(struct pass *pass, const struct label *label, union label_value value)
{
	if (label->type == LABEL_TEXT)
		return Py_XNewRef(name_object(pass, value.text));
	return label->type == LABEL_ADDRESS ? PyLong_FromUnsignedLongLong(value.address)
					    : PyLong_FromLongLong(label_number(label, value));
}

static PyObject *new_labels(struct pass *pass, const struct weight *weight,
			    const union label_value *values)
{
	owned PyObject *labels = PyDict_New();

	for (unsigned i = 0; labels && i < weight->label_count; i++) {
		if (!label_is_set(&weight->labels[i], values[i]))
			continue;

		owned PyObject *value = new_label(pass, &weight->labels[i], values[i]);

		if (!value || PyDict_SetItemString(labels, weight->labels[i].name, value))
			return NULL;
	}
	return Py_XNewRef(labels);
}

static PyObject *new_owner(struct pass *pass, const struct weight *weight,
			   const struct profile_entry *entry)
{
	const struct thread *thread = entry->thread;

	return Py_BuildValue("iiON", thread ? thread->pid : -1, thread ? thread->tid : -1,
			     name_object(pass, entry->comm ?: ""),
			     new_labels(pass, weight, entry->labels));
}

/* As _ROW in dwell/_types.py. */
struct packed_entry {
	uint64_t weight, count;
	uint32_t start, depth;
};

/* Heaviest first. */
static uint32_t *order_entries(const struct tally *tally)
{
	autofree uint64_t *keys = xcalloc(tally->entries.count, sizeof(*keys));
	uint32_t *order = xcalloc(tally->entries.count, sizeof(*order));

	for (uint32_t i = 0; i < tally->entries.count; i++) {
		keys[i] = ~tally->entries.items[i]->amount.weight;
		order[i] = i;
	}
	radix_sort(keys, order, tally->entries.count);
	return order;
}

/* Fills `rows`, and returns a list of their owners. Those of a thread that has no labels are one.
 */
static PyObject *pack_entries(struct pass *pass, const struct tally *tally, const uint32_t *order,
			      struct packed_stacks *stacks, struct packed_entry *rows)
{
	owned PyObject *owners = PyList_New((Py_ssize_t)tally->entries.count);
	scoped(intmap_free) struct intmap last_of_thread = { 0 }; /* its place in `order` */

	for (const uint32_t *at = order; owners && at < order + tally->entries.count; at++) {
		const struct profile_entry *entry = tally->entries.items[*at];
		const uint32_t *last =
			intmap_put(&last_of_thread, (uintptr_t)entry->thread, (void *)at);
		bool is_alike = last && tally->entries.items[*last]->comm == entry->comm &&
				!tally->weight->label_count;
		PyObject *owner = is_alike ? Py_NewRef(PyList_GET_ITEM(owners, last - order))
					   : new_owner(pass, tally->weight, entry);

		if (!owner)
			return NULL;
		PyList_SET_ITEM(owners, at - order, owner);
		*rows++ = (struct packed_entry){ entry->amount.weight, entry->amount.count,
						 packed_stacks_add(stacks, entry->stack),
						 entry->stack ? entry->stack->depth : 0 };
	}
	return Py_XNewRef(owners);
}

/* The members of a Profile, but for its stacks. */
static PyObject *new_profile(struct pass *pass, const struct tally *tally,
			     struct packed_stacks *stacks)
{
	static const char *const units[] = {
		[UNIT_COUNT] = "count", [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_BYTES] = "bytes"
	};
	autofree uint32_t *order = order_entries(tally);

	malloc_trim(0); /* what sorting took */

	owned PyObject *rows = PyBytes_FromStringAndSize(
		NULL, (Py_ssize_t)(tally->entries.count * sizeof(struct packed_entry)));

	if (!rows)
		return NULL;
	return Py_BuildValue(
		"OsKKON", name_object(pass, tally->event ? tally->event->name : NULL),
		units[tally->weight->unit], (unsigned long long)tally->total.weight,
		(unsigned long long)tally->unobserved.weight, rows,
		pack_entries(pass, tally, order, stacks, (void *)PyBytes_AS_STRING(rows)));
}

static PyObject *weigh(struct pass *pass, const char *name, const char *event,
		       struct packed_stacks *stacks)
{
	struct profile_options kept = { KEEP_COMM | KEEP_THREAD | KEEP_STACK, ALL_LABELS,
					.chosen_event = event };
	scoped(free_profile) struct profile *profile = profile_new(pass->session, &kept);
	struct interrupt_check watcher = {
		{ needs_no_samples, .consume = look_for_signals, .stays_on_caller = true }, pass
	};
	struct consumer *consumers[] = { NULL, &watcher.consumer };
	struct tallies tallies;

	if (!pass_check(pass, profile_add_weight(profile, name, &tallies, &consumers[0])) ||
	    !pass_check(pass,
			selection_check_weight(pass->session->filter, tallies.items->weight)) ||
	    !pass_check(pass, idle_check_weight(tallies.items->weight, pass->session)) ||
	    !pass_run(pass, consumers, ARRAY_SIZE(consumers)) ||
	    !pass_check(pass, profile_check(profile)))
		return NULL;

	owned PyObject *list = PyList_New(0);

	for (size_t i = 0; list && i < tallies.count; i++)
		if (!append_new(list, new_profile(pass, &tallies.items[i], stacks)))
			return NULL;
	return Py_XNewRef(list);
}

/* The entries have been freed by the time that the stacks are copied. */
static PyObject *weigh_and_pack(PyObject *options, PyObject *warnings, const char *weight,
				const char *event)
{
	scoped(pass_close) struct pass pass = { 0 };
	scoped(packed_stacks_free) struct packed_stacks packed = { 0 };
	owned PyObject *list =
		pass_open(&pass, options, warnings) ? weigh(&pass, weight, event, &packed) : NULL;

	malloc_trim(0);

	owned PyObject *stacks = list ? packed_stacks_object(&packed, &pass) : NULL;

	return stacks && pass_check(&pass, NULL) ? PyTuple_Pack(2, list, stacks) : NULL;
}

PyObject *read_profiles(PyObject *module, PyObject *arguments)
{
	PyObject *options, *warnings;
	const char *weight, *event;

	if (!PyArg_ParseTuple(arguments, "O!O!sz", &PyDict_Type, &options, &PyList_Type, &warnings,
			      &weight, &event))
		return NULL;

	PyObject *found = weigh_and_pack(options, warnings, weight, event);

	/* Python's objects do not come from malloc(), and so could not use what it keeps. */
	malloc_trim(0);
	return found;
}
