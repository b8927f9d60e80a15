/* Hands a recording's samples to Python, a list at a time. */
#include "python/pass.h"

#include "analysis/counters/counters.h"
#include "scripting/field_values.h"

struct sample_reader {
	struct consumer consumer;
	struct pass pass;
	int wants_stacks;
	PyObject *take;
};

static enum need needs(struct consumer *self, const struct event *event)
{
	const struct sample_reader *reader = container_of(self, struct sample_reader, consumer);

	if (reader->wants_stacks)
		return NEED_STACK;
	return filter_need(reader->pass.session->filter);
}

static PyObject *new_fields(struct pass *pass, const struct record *record)
{
	const struct tp_format *format = record->event->format;
	owned PyObject *fields = PyDict_New();

	if (!fields || !format || !record->raw.size)
		return Py_XNewRef(fields);
	for (size_t i = format->common_count; i < format->field_count; i++) {
		struct script_value value = describe_signed_field(&format->fields[i], record->raw);
		PyObject *key = name_object(pass, value.key);
		owned PyObject *object = key ? python_scalar(&value) : NULL;

		if (!object || PyDict_SetItem(fields, key, object))
			return NULL;
	}
	return Py_NewRef(fields);
}

static PyObject *new_sample(struct pass *pass, const struct sample *sample, bool with_stack)
{
	const struct record *record = &sample->record;
	PyObject *time = record->time == NO_TIME ? Py_NewRef(Py_None)
						 : PyLong_FromUnsignedLongLong(record->time);

	return named_tuple(
		pass, "Sample",
		Py_BuildValue("ONiiiOKKKON", name_object(pass, record->event->name), time,
			      record->pid, record->tid, record->cpu,
			      name_object(pass, sample->comm), (unsigned long long)record->period,
			      (unsigned long long)record->ip, (unsigned long long)record->addr,
			      stack_object(pass, with_stack ? sample->stack : NULL),
			      new_fields(pass, record)));
}

static void hand_over(struct sample_reader *reader, const struct batch *batch)
{
	owned PyObject *list = PyList_New(0);

	for (size_t i = 0; list && i < batch->count; i++)
		if (filter_admits(reader->pass.session->filter, &batch->samples[i]) &&
		    !append_new(list, new_sample(&reader->pass, &batch->samples[i],
						 reader->wants_stacks)))
			return;
	if (list && pass_check(&reader->pass, NULL))
		Py_XDECREF(PyObject_CallOneArg(reader->take, list));
}

static struct error *consume(struct consumer *self, const struct batch *batch, struct outbuf *out)
{
	struct sample_reader *reader = container_of(self, struct sample_reader, consumer);

	pass_enter(&reader->pass);
	hand_over(reader, batch);
	return pass_leave(&reader->pass);
}

static bool run(struct sample_reader *reader)
{
	const struct header *header = reader->pass.session->header;

	if (has_counter_data(header))
		return pass_check(&reader->pass,
				  error_new("%s holds counts and no samples: read it with "
					    "'dwell script -s' and stat__ handlers",
					    header->name));
	return pass_check(&reader->pass,
			  filter_refuse_lengths(reader->pass.session->filter, "samples")) &&
	       pass_run(&reader->pass, &(struct consumer *){ &reader->consumer }, 1);
}

PyObject *read_samples(PyObject *module, PyObject *arguments)
{
	struct sample_reader reader = { { needs, .consume = consume, .stays_on_caller = true } };
	PyObject *options, *warnings;

	if (!PyArg_ParseTuple(arguments, "O!O!pO", &PyDict_Type, &options, &PyList_Type, &warnings,
			      &reader.wants_stacks, &reader.take))
		return NULL;

	bool is_done = pass_open(&reader.pass, options, warnings) && run(&reader);

	pass_close(&reader.pass);
	return is_done ? Py_NewRef(Py_None) : NULL;
}
