/* dwell._native: the library, for the package in dwell/. */
#include "python/pass.h"

#include "analysis/weight.h"

void out_of_memory(void)
{
	Py_FatalError("dwell: out of memory");
}

/* Frees the list. */
static PyObject *take_strings(string_list *strings)
{
	PyObject *list = PyList_New(0);

	vec_each(string, strings)
		if (list && !append_new(list, python_string(*string)))
			Py_CLEAR(list);
	vec_free(strings);
	return list;
}

static PyObject *describe_header(const struct header *header)
{
	string_list events = { 0 }, weights = { 0 }, words = { 0 };
	weight_list offered = weights_offered(header);

	vec_each(event, &header->events)
		vec_push(&events, (*event)->name);
	vec_each(weight, &offered)
		vec_push(&weights, (*weight)->name);
	vec_each(word, &header->command_line)
		vec_push(&words, *word);
	vec_free(&offered);
	return Py_BuildValue("{sN sN sN sN sN sN}", "events", take_strings(&events), "weights",
			     take_strings(&weights), "command_line", take_strings(&words),
			     "hostname", python_string(header->hostname), "release",
			     python_string(header->release), "machine",
			     python_string(header->machine));
}

static PyObject *describe(PyObject *module, PyObject *arguments)
{
	PyObject *options, *warnings;

	if (!PyArg_ParseTuple(arguments, "O!O!", &PyDict_Type, &options, &PyList_Type, &warnings))
		return NULL;

	scoped(pass_close) struct pass pass = { 0 };

	return pass_open(&pass, options, warnings) ? describe_header(pass.session->header) : NULL;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
	static PyMethodDef functions[] = {
		{ "describe", describe, METH_VARARGS },
		{ "samples", read_samples, METH_VARARGS },
		{ "profiles", read_profiles, METH_VARARGS },
		{ "programs", read_programs, METH_VARARGS },
		{ NULL },
	};
	static PyModuleDef definition = { PyModuleDef_HEAD_INIT, "dwell._native", NULL, -1,
					  functions };
	owned PyObject *module = PyModule_Create(&definition);

	if (!module || PyModule_AddStringConstant(module, "VERSION", DWELL_VERSION))
		return NULL;
	return Py_NewRef(module);
}
