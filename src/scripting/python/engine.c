/* CPython as a script engine. What is easier said in Python is in _dwell_runner.py. */
#include "scripting/python/fields.h"
#include "scripting/python/objects.h"

struct handler_site {
	PyObject *name, *handler;
	uint64_t globals_version; /* when the name was last looked up */
	PyObject *parameters;	  /* owns the signature's names; NULL until it is asked for */
	struct signature signature;
	struct mirror arguments;
	PyObject **vector; /* with a free place before the arguments, for a method's `self` */
	struct handler_site *next;
};

static struct {
	struct script_host *host;
	PyObject *globals, *runner;
	PyThreadState *paused;
	struct handler_site *sites;
	int status;
} python;

/* Shows the exception, or takes the status from it. Returns false. */
static bool conclude(void)
{
	owned PyObject *type = NULL;
	owned PyObject *error = NULL;
	owned PyObject *traceback = NULL;
	owned PyObject *status = NULL;

	if (python.runner) {
		PyErr_Fetch(&type, &error, &traceback);
		PyErr_NormalizeException(&type, &error, &traceback);
		PyException_SetTraceback(error, traceback ?: Py_None);
		status = PyObject_CallMethod(python.runner, "conclude", "(O)", error);
	}
	python.status = status ? (int)PyLong_AsLong(status) : 1;
	if (PyErr_Occurred())
		PyErr_WriteUnraisable(NULL);
	return false;
}

static PyObject *ask(PyObject *module, PyObject *arguments)
{
	struct question question = { .text = "" };
	scoped(mirror_free) struct mirror mirror = { 0 };
	long long number = 0;

	if (!PyArg_ParseTuple(arguments, "s|sL", &question.name, &question.text, &number))
		return NULL;
	question.number = number;
	return ask_host(&question, &mirror);
}

static PyObject *output_is_closed(PyObject *module, PyObject *unused)
{
	return PyBool_FromLong(python.host->output_is_closed());
}

static PyObject *make_host_module(void)
{
	static PyMethodDef functions[] = {
		{ "ask", ask, METH_VARARGS },
		{ "output_is_closed", output_is_closed, METH_NOARGS },
		{ NULL },
	};
	static PyModuleDef definition = { PyModuleDef_HEAD_INIT, "_dwell_host", NULL, -1,
					  functions };
	owned PyObject *module = PyModule_Create(&definition);

	if (!module || PyModule_AddObjectRef(module, "context", context_object()))
		return NULL;
	return Py_NewRef(module);
}

static bool start_interpreter(char *const *arguments)
{
	Py_ssize_t count = 0;
	PyConfig config;

	while (arguments[count])
		count++;
	PyImport_AppendInittab("_dwell_host", make_host_module);
	PyConfig_InitPythonConfig(&config);
	config.parse_argv = 0;
	config.install_signal_handlers = 0;

	/* Else it takes its standard library from whichever python3 is first on the PATH. */
	PyStatus status = PyConfig_SetBytesString(&config, &config.program_name, PYTHON_PROGRAM);

	if (!PyStatus_Exception(status))
		status = PyConfig_SetBytesArgv(&config, count, arguments);
	if (!PyStatus_Exception(status))
		status = Py_InitializeFromConfig(&config);
	PyConfig_Clear(&config);
	if (PyStatus_Exception(status))
		fprintf(stderr, "dwell: cannot start Python: %s\n", status.err_msg);
	return !PyStatus_Exception(status);
}

static bool import_runner(void)
{
	owned PyObject *folder = PyUnicode_DecodeFSDefault(python.host->support_folder);

	return folder && !PyList_Insert(PySys_GetObject("path"), 0, folder) &&
	       (python.runner = PyImport_ImportModule("_dwell_runner"));
}

static bool run_top_level(void)
{
	owned PyObject *code = PyObject_CallMethod(python.runner, "load", NULL);
	owned PyObject *ran = code ? PyEval_EvalCode(code, python.globals, python.globals) : NULL;
	owned PyObject *told =
		ran ? PyObject_CallMethod(python.runner, "finish_loading", NULL) : NULL;

	return told;
}

static bool start(struct script_host *host, char *const *arguments)
{
	python.host = host;
	python.status = !start_interpreter(arguments);
	if (python.status)
		return false;
	python.globals = PyModule_GetDict(PyImport_AddModule("__main__"));
	return (objects_start(host) && import_runner() && run_top_level()) || conclude();
}

static int stop(void)
{
	if (!python.globals)
		return python.status;
	for (struct handler_site *site; (site = python.sites);) {
		python.sites = site->next;
		Py_XDECREF(site->name);
		Py_XDECREF(site->handler);
		Py_XDECREF(site->parameters);
		mirror_free(&site->arguments);
		free(site->vector);
		free(site);
	}
	fields_stop();
	Py_CLEAR(python.runner);
	return Py_FinalizeEx() && !python.status ? 1 : python.status;
}

static struct handler_site *open_site(const char *name)
{
	struct handler_site *site = python.host->allocate(NULL, 1, sizeof(*site));

	*site = (struct handler_site){ .name = python_string(name), .next = python.sites };
	if (!site->name)
		Py_FatalError("out of memory");
	PyUnicode_InternInPlace(&site->name);
	return python.sites = site;
}

static const void *find_handler(struct handler_site *site)
{
	uint64_t version = dict_version(python.globals);

	if (version && version == site->globals_version)
		return site->handler;
	site->globals_version = version;

	PyObject *found = PyDict_GetItemWithError(python.globals, site->name);

	if (unlikely(found != site->handler)) {
		Py_CLEAR(site->parameters);
		Py_XSETREF(site->handler,
			   found && PyCallable_Check(found) ? Py_NewRef(found) : NULL);
	}
	return site->handler;
}

static const struct signature *signature_of(struct handler_site *site)
{
	struct signature *signature = &site->signature;
	Py_ssize_t required;
	PyObject *names;
	int takes_more;

	if (site->parameters)
		return signature;
	site->parameters = PyObject_CallMethod(python.runner, "parameters", "(O)", site->handler);
	if (!site->parameters || !PyArg_ParseTuple(site->parameters, "O!np", &PyList_Type, &names,
						   &required, &takes_more)) {
		PyErr_WriteUnraisable(site->handler);
		*signature = (struct signature){ .takes_more = true };
		return signature;
	}
	signature->count = MIN(PyList_GET_SIZE(names), MOST_PARAMETERS);
	signature->required = (size_t)required;
	signature->takes_more = takes_more;
	for (size_t i = 0; i < signature->count; i++)
		signature->names[i] = PyBytes_AS_STRING(PyList_GET_ITEM(names, i));
	return signature;
}

static bool call(struct handler_site *site, const struct script_value *arguments, size_t count)
{
	PyObject *fields = NULL;

	if (unlikely(!site->vector || count > site->arguments.capacity)) {
		site->vector = python.host->allocate(site->vector, 1 + count, sizeof(PyObject *));
		mirror_reserve(&site->arguments, count);
	}
	for (size_t i = 0; i < count; i++) {
		struct mirror *argument = &site->arguments.items[i];

		if (unlikely(!mirror_update(argument, &arguments[i], 1)))
			return conclude();
		site->vector[1 + i] = argument->object;
		if (arguments[i].kind == VALUE_FIELDS)
			fields = argument->object;
	}

	PyObject *result = PyObject_Vectorcall(site->handler, site->vector + 1,
					       count | PY_VECTORCALL_ARGUMENTS_OFFSET, NULL);

	if (unlikely(!result))
		return conclude();
	Py_DECREF(result);
	return !fields || fields_leave_handler(fields) || conclude();
}

static int flush(void)
{
	owned PyObject *code = PyObject_CallMethod(python.runner, "flush", NULL);

	if (code)
		return (int)PyLong_AsLong(code);
	PyErr_WriteUnraisable(NULL);
	return EIO;
}

static void pause_script(void)
{
	if (python.globals)
		python.paused = PyEval_SaveThread();
}

static void resume_script(void)
{
	if (python.globals)
		PyEval_RestoreThread(python.paused);
}

static bool is_true(const char *global)
{
	PyObject *value = PyDict_GetItemString(python.globals, global);

	return value && PyObject_IsTrue(value);
}

const struct script_engine dwell_script_engine = {
	.start = start,
	.stop = stop,
	.open_site = open_site,
	.find_handler = find_handler,
	.signature = signature_of,
	.call = call,
	.flush = flush,
	.pause = pause_script,
	.resume = resume_script,
	.is_true = is_true,
};
