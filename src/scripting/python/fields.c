#include "scripting/python/fields.h"

#include "scripting/python/objects.h"

struct fields {
	PyDictObject dict;
	PyObject *sample; /* NULL until it is asked for */
};

static struct mirror sample_mirror;

/* Borrowed. */
static PyObject *sample_of(PyObject *self)
{
	struct fields *fields = (struct fields *)self;

	if (!fields->sample)
		fields->sample = ask_host(&(struct question){ "sample", "" }, &sample_mirror);
	return fields->sample;
}

static bool is_sample_key(PyObject *key)
{
	return PyUnicode_Check(key) && !PyUnicode_CompareWithASCIIString(key, "sample");
}

static PyObject *find_missing(PyObject *self, PyObject *key)
{
	if (is_sample_key(key))
		return Py_XNewRef(sample_of(self));

	owned PyObject *arguments = PyTuple_Pack(1, key);

	if (arguments)
		PyErr_SetObject(PyExc_KeyError, arguments);
	return NULL;
}

static PyObject *get(PyObject *self, PyObject *arguments)
{
	PyObject *key, *otherwise = Py_None;

	if (!PyArg_UnpackTuple(arguments, "get", 1, 2, &key, &otherwise))
		return NULL;

	PyObject *found = PyDict_GetItemWithError(self, key);

	if (found || PyErr_Occurred())
		return Py_XNewRef(found);
	return Py_XNewRef(is_sample_key(key) ? sample_of(self) : otherwise);
}

/* It is pickled and copied as the plain dict that it is in perf. */
static PyObject *reduce(PyObject *self, PyObject *unused)
{
	return Py_BuildValue("O(N)", &PyDict_Type, PyDict_Copy(self));
}

static int traverse(PyObject *self, visitproc visit, void *arg)
{
	Py_VISIT(((struct fields *)self)->sample);
	return PyDict_Type.tp_traverse(self, visit, arg);
}

static int clear(PyObject *self)
{
	Py_CLEAR(((struct fields *)self)->sample);
	return PyDict_Type.tp_clear(self);
}

static void destroy(PyObject *self)
{
	PyObject_GC_UnTrack(self);
	Py_CLEAR(((struct fields *)self)->sample);
	PyDict_Type.tp_dealloc(self);
}

static PyMethodDef methods[] = {
	{ "__missing__", find_missing, METH_O },
	{ "get", get, METH_VARARGS },
	{ "__reduce__", reduce, METH_NOARGS },
	{ NULL },
};

static PyTypeObject fields_type = {
	PyVarObject_HEAD_INIT(NULL, 0).tp_name = "dwell.fields",
	.tp_basicsize = sizeof(struct fields),
	.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
	.tp_base = &PyDict_Type,
	.tp_methods = methods,
	.tp_traverse = traverse,
	.tp_clear = clear,
	.tp_dealloc = destroy,
};

bool fields_start(void)
{
	return !PyType_Ready(&fields_type);
}

void fields_stop(void)
{
	mirror_free(&sample_mirror);
}

PyObject *fields_new(void)
{
	return PyObject_CallNoArgs((PyObject *)&fields_type);
}

bool fields_leave_handler(PyObject *fields)
{
	if (Py_REFCNT(fields) > 1)
		return sample_of(fields);
	Py_CLEAR(((struct fields *)fields)->sample);
	return true;
}
