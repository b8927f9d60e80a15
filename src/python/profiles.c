/* Hands Python a recording's profiles under one weight. */
#include "python/pass.h"

#include "analysis/profile/profile.h"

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

static PyObject *new_entry(struct pass *pass, const struct weight *weight,
			   const struct profile_entry *entry)
{
	const struct thread *thread = entry->thread;

	return named_tuple(pass, "Entry",
			   Py_BuildValue("KKiiOON", (unsigned long long)entry->amount.weight,
					 (unsigned long long)entry->amount.count,
					 thread ? thread->pid : -1, thread ? thread->tid : -1,
					 name_object(pass, entry->comm ?: ""),
					 stack_object(pass, entry->stack),
					 new_labels(pass, weight, entry->labels)));
}

static PyObject *new_profile(struct pass *pass, const struct tally *tally)
{
	static const char *const units[] = {
		[UNIT_COUNT] = "count", [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_BYTES] = "bytes"
	};
	owned PyObject *entries = PyList_New(0);

	vec_each(entry, &tally->entries)
		if (!entries || !append_new(entries, new_entry(pass, tally->weight, *entry)))
			return NULL;
	return named_tuple(
		pass, "Profile",
		Py_BuildValue("OsKKO", name_object(pass, tally->event ? tally->event->name : NULL),
			      units[tally->weight->unit], (unsigned long long)tally->total.weight,
			      (unsigned long long)tally->unobserved.weight, entries));
}

static PyObject *weigh(struct pass *pass, const char *name, const char *event)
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
	    !pass_run(pass, consumers, ARRAY_SIZE(consumers)) ||
	    !pass_check(pass, profile_check(profile)))
		return NULL;

	owned PyObject *list = PyList_New(0);

	for (size_t i = 0; list && i < tallies.count; i++)
		if (!append_new(list, new_profile(pass, &tallies.items[i])))
			return NULL;
	return pass_check(pass, NULL) ? Py_XNewRef(list) : NULL;
}

PyObject *read_profiles(PyObject *module, PyObject *arguments)
{
	PyObject *options, *warnings;
	const char *weight, *event;

	if (!PyArg_ParseTuple(arguments, "O!O!sz", &PyDict_Type, &options, &PyList_Type, &warnings,
			      &weight, &event))
		return NULL;

	scoped(pass_close) struct pass pass = { 0 };

	return pass_open(&pass, options, warnings) ? weigh(&pass, weight, event) : NULL;
}
