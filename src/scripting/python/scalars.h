/* Values that hold no others, as Python's objects. Each result is a new reference, or NULL. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "scripting/engine.h"

/* For scoped(). */
static inline void release_object(PyObject **object)
{
	Py_XDECREF(*object);
}

#define owned scoped(release_object)

/* Bytes that are not UTF-8 become \xNN, so that the text can always be printed. */
static inline PyObject *python_text(const char *text, size_t length)
{
	return PyUnicode_DecodeUTF8(text, (Py_ssize_t)length, "backslashreplace");
}

/* None for NULL. */
static inline PyObject *python_string(const char *text)
{
	return text ? python_text(text, strlen(text)) : Py_NewRef(Py_None);
}

static inline PyObject *python_scalar(const struct script_value *value)
{
	switch (value->kind) {
	case VALUE_BOOL:
		return PyBool_FromLong((long)value->number);
	case VALUE_UNSIGNED:
		return PyLong_FromUnsignedLongLong(value->number);
	case VALUE_SIGNED:
		return PyLong_FromLongLong((int64_t)value->number);
	case VALUE_NAME:
		return python_string(value->text);
	case VALUE_TEXT:
		return python_text(value->text, value->count);
	case VALUE_FIXED_BYTES:
	case VALUE_BYTES:
		return PyBytes_FromStringAndSize(value->text, value->count);
	case VALUE_BYTE_ARRAY:
		return PyByteArray_FromStringAndSize(value->text, value->count);
	default:
		return Py_NewRef(Py_None);
	}
}
