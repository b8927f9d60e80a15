#include "python/pass.h"

/* A message may hold text from the recording, and is on its way to a terminal. */
static PyObject *message_object(const char *message)
{
	scoped(outbuf_free) struct outbuf text = { 0 };

	out_escaped_lines(&text, message);
	return python_string(outbuf_string(&text));
}

static bool parse_options(PyObject *dict, struct pipeline_options *options)
{
	static char *keys[] = { "path",		"symfs",	"kallsyms",    "vmlinux",
				"force",	"demangle",	"inline",      "max_stack",
				"jobs",		"time",		"cpus",	       "pids",
				"tids",		"comms",	"dsos",	       "symbols",
				"debuginfod",	"focus",	"ignore",      "exclude_comms",
				"exclude_pids", "exclude_tids", "longer_than", "during",
				"slower_than",	"faster_than",	"hide_idle",   NULL };
	struct symbol_options *symbols = &options->symbols;
	struct filter_options *filter = &options->filter;
	int force = false, demangle = true, inlines = true, max_stack = 0, jobs = 0, servers = -1;
	int hides_idle = false;
	owned PyObject *none = PyTuple_New(0);

	if (!PyArg_ParseTupleAndKeywords(
		    none, dict, "y|yyypppiiyyyyyyypyyyyyyyyyp:open", keys, &options->input.path,
		    &symbols->symfs, &symbols->kallsyms, &symbols->vmlinux, &force, &demangle,
		    &inlines, &max_stack, &jobs, &filter->time, &filter->cpus, &filter->pids,
		    &filter->tids, &filter->comms, &filter->dsos, &filter->symbols, &servers,
		    &filter->focus, &filter->ignore, &filter->excluded_comms,
		    &filter->excluded_pids, &filter->excluded_tids, &filter->longer_than,
		    &filter->during, &filter->slower_than, &filter->faster_than, &hides_idle))
		return false;
	if (max_stack < 0 || jobs < 0)
		return PyErr_Format(PyExc_ValueError, "max_stack and jobs cannot be negative");
	options->input.force = force;
	options->idle = hides_idle ? IDLE_HIDDEN : IDLE_SHOWN;
	options->no_inlines = !inlines;
	options->max_stack = (unsigned)max_stack;
	options->jobs = (unsigned)jobs;
	symbols->keep_mangled = !demangle;
	if (servers >= 0)
		symbols->server_use = servers ? SERVERS_ALWAYS : SERVERS_NEVER;
	return true;
}

bool pass_open(struct pass *pass, PyObject *options, PyObject *warning_list)
{
	struct pipeline_options parsed = { .input.reporter = &pass->notices.reporter };

	*pass = (struct pass){
		.types = PyImport_ImportModule("dwell._types"),
		.warning_list = warning_list,
	};
	pass->outer_fault = faults_watch(&pass->fault);
	notices_init(&pass->notices, NULL);
	return pass->types && parse_options(options, &parsed) &&
	       pass_check(pass, pipeline_open(&parsed, &pass->session));
}

void pass_close(struct pass *pass)
{
	pipeline_close(pass->session);
	faults_unwatch(pass->outer_fault);
	vec_each(warning, &pass->notices.warnings)
		if (!PyErr_Occurred() && !append_new(pass->warning_list, message_object(*warning)))
			PyErr_WriteUnraisable(NULL);
	notices_free(&pass->notices);
	intmap_each(slot, &pass->objects)
		Py_DECREF(slot->value);
	intmap_free(&pass->objects);
	Py_XDECREF(pass->types);
}

static struct error *check_files(const struct pass *pass)
{
	struct error *change = pass->session ? pipeline_check_unchanged(pass->session) : NULL;

	return error_first(pass->fault.has_message ? error_new("%s", pass->fault.message) : NULL,
			   change);
}

bool pass_check(struct pass *pass, struct error *error)
{
	error = error_first(check_files(pass), error);
	if (error && !PyErr_Occurred()) {
		owned PyObject *type = PyObject_GetAttrString(pass->types, "Error");
		owned PyObject *message = type ? message_object(error->message) : NULL;

		if (message)
			PyErr_SetObject(type, message);
	}

	bool is_fine = !error;

	error_free(error);
	return is_fine;
}

bool pass_run(struct pass *pass, struct consumer *const *consumers, size_t count)
{
	pass->thread = PyEval_SaveThread();

	struct error *error = pipeline_run(pass->session, consumers, count);

	pass_enter(pass);
	return pass_check(pass, error);
}

void pass_enter(struct pass *pass)
{
	PyEval_RestoreThread(pass->thread);
}

struct error *pass_leave(struct pass *pass)
{
	bool has_failed = PyErr_Occurred();

	pass->thread = PyEval_SaveThread();
	return has_failed ? error_new("Python has raised an exception") : check_files(pass);
}

static PyObject *remember(struct pass *pass, const void *address, PyObject *object)
{
	if (object)
		intmap_put(&pass->objects, (uintptr_t)address, object);
	return object;
}

static PyObject *recall(const struct pass *pass, const void *address)
{
	return intmap_get(&pass->objects, (uintptr_t)address);
}

PyObject *name_object(struct pass *pass, const char *interned)
{
	if (!interned)
		return Py_None;
	return recall(pass, interned) ?: remember(pass, interned, python_string(interned));
}

PyObject *named_tuple(struct pass *pass, const char *type, PyObject *items)
{
	owned PyObject *arguments = Py_BuildValue("(N)", items);
	PyObject *name = arguments ? name_object(pass, type) : NULL;
	owned PyObject *class = name ? PyObject_GetAttr(pass->types, name) : NULL;

	/* As its _make() does, which spares a call into Python. */
	return class ? PyTuple_Type.tp_new((PyTypeObject *)class, arguments, NULL) : NULL;
}

static PyObject *new_frame(struct pass *pass, const struct frame *frame)
{
	return named_tuple(pass, "Frame",
			   Py_BuildValue("OOOKNN", name_object(pass, frame->function),
					 name_object(pass, frame->module),
					 name_object(pass, frame->path),
					 (unsigned long long)frame->address,
					 PyBool_FromLong(frame->level == 'k'),
					 PyBool_FromLong(frame->is_inlined)));
}

PyObject *frame_object(struct pass *pass, const struct frame *frame)
{
	return recall(pass, frame) ?: remember(pass, frame, new_frame(pass, frame));
}

static PyObject *new_stack(struct pass *pass, const struct stack *stack)
{
	owned PyObject *tuple = PyTuple_New(stack ? stack->depth : 0);

	for (size_t i = 0; tuple && stack && i < stack->depth; i++) {
		PyObject *object = frame_object(pass, stack->frames[i]);

		if (!object)
			return NULL;
		PyTuple_SET_ITEM(tuple, i, Py_NewRef(object));
	}
	return Py_XNewRef(tuple);
}

PyObject *stack_object(struct pass *pass, const struct stack *stack)
{
	return recall(pass, stack) ?: remember(pass, stack, new_stack(pass, stack));
}
