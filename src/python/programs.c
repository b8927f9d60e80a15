/* Hands Python each process's arguments. */
#include "python/pass.h"

#include "format/context_records.h"
#include "model/arguments.h"

struct program_start {
	int32_t pid;
	uint64_t time;
	const char *comm, *arguments;
};

struct program_list {
	struct consumer consumer;
	VEC(struct program_start) starts;
};

static bool wants_record(struct consumer *self, uint32_t type)
{
	return type == PERF_RECORD_READ || type == PERF_RECORD_FORK;
}

static bool starts_program(const struct sample *side)
{
	const struct record *record = &side->record;

	return record_is_arguments(record) ||
	       (record->type == PERF_RECORD_FORK && side->thread->pid == side->thread->tid &&
		!(record->misc & PERF_RECORD_MISC_FORK_EXEC));
}

static struct error *consume(struct consumer *self, const struct batch *batch, struct outbuf *out)
{
	struct program_list *list = container_of(self, struct program_list, consumer);

	batch_each(at, batch) {
		uint64_t time = at->record.time;
		const char *text =
			starts_program(at) ? thread_arguments(at->thread, time + 1) : NULL;

		if (text)
			vec_push(&list->starts,
				 (struct program_start){ at->thread->pid, time, at->comm, text });
	}
	return NULL;
}

PyObject *read_programs(PyObject *module, PyObject *arguments)
{
	struct program_list found = { { needs_no_samples, wants_record, .consume = consume } };
	PyObject *options, *warnings, *list = NULL;

	if (!PyArg_ParseTuple(arguments, "O!O!", &PyDict_Type, &options, &PyList_Type, &warnings))
		return NULL;

	scoped(pass_close) struct pass pass = { 0 };

	if (pass_open(&pass, options, warnings) &&
	    pass_run(&pass, &(struct consumer *){ &found.consumer }, 1))
		list = PyList_New(0);
	vec_each(start, &found.starts)
		if (list &&
		    !append_new(list,
				named_tuple(&pass, "Program",
					    Py_BuildValue("iKOO", start->pid,
							  (unsigned long long)start->time,
							  name_object(&pass, start->comm),
							  name_object(&pass, start->arguments)))))
			Py_CLEAR(list);
	vec_free(&found.starts);
	return list;
}
