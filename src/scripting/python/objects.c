#include "scripting/python/objects.h"

#include "base/hash.h"
#include "scripting/python/fields.h"

enum {
	CACHED_NAMES = 1 << 14
};

static struct script_host *host;
static PyObject *context;
static struct cached_name {
	const char *text;
	PyObject *object;
} names[CACHED_NAMES];

bool objects_start(struct script_host *new_host)
{
	host = new_host;
	context = PyCapsule_New(host, "perf_trace_context", NULL);
	return context && fields_start();
}

PyObject *context_object(void)
{
	return context;
}

/* Interned, so that a dict finds it by its address. */
static PyObject *name_object(const char *text)
{
	struct cached_name *name = &names[hash_pointer(0, text) % CACHED_NAMES];

	if (unlikely(name->text != text)) {
		PyObject *object = python_string(text);

		if (!object)
			return NULL;
		PyUnicode_InternInPlace(&object);
		Py_XSETREF(name->object, object);
		name->text = text;
	}
	return Py_NewRef(name->object);
}

void mirror_reserve(struct mirror *mirror, size_t count)
{
	if (unlikely(count > mirror->capacity))
		mirror->items = host->allocate(mirror->items, count, sizeof(struct mirror));
	while (mirror->capacity < count)
		mirror->items[mirror->capacity++] = (struct mirror){ 0 };
}

void mirror_free(struct mirror *mirror)
{
	for (size_t i = 0; i < mirror->capacity; i++)
		mirror_free(&mirror->items[i]);
	free(mirror->items);
	Py_XDECREF(mirror->object);
	Py_XDECREF(mirror->key);
	*mirror = (struct mirror){ 0 };
}

static bool replace(struct mirror *mirror, PyObject *object)
{
	Py_XSETREF(mirror->object, object);
	return object;
}

static bool dict_is_as_left(const struct mirror *mirror)
{
	const struct mirror *item = mirror->items;
	PyObject *key, *object;

	if (mirror->number)
		return mirror->number == dict_version(mirror->object);
	if (PyDict_GET_SIZE(mirror->object) != mirror->count)
		return false;
	for (Py_ssize_t at = 0; PyDict_Next(mirror->object, &at, &key, &object); item++)
		if (key != item->key || object != item->object)
			return false;
	return true;
}

static bool has_same_keys(const struct mirror *mirror, const struct script_value *value)
{
	bool is_same = mirror->count == value->count;

	for (size_t i = 0; is_same && i < value->count; i++)
		is_same = mirror->items[i].key_text == value->items[i].key;
	return is_same;
}

static bool mend_dict(struct mirror *mirror, const struct script_value *value)
{
	for (size_t i = 0; i < value->count; i++) {
		struct mirror *item = &mirror->items[i];
		const PyObject *before = item->object;

		if (!mirror_update(item, &value->items[i], 2) ||
		    (item->object != before &&
		     PyDict_SetItem(mirror->object, item->key, item->object)))
			return false;
	}
	return true;
}

static bool fill_dict(struct mirror *mirror, const struct script_value *value)
{
	for (size_t i = 0; i < value->count; i++) {
		struct mirror *item = &mirror->items[i];

		if (item->key_text != value->items[i].key) {
			Py_XSETREF(item->key, name_object(value->items[i].key));
			item->key_text = item->key ? value->items[i].key : NULL;
		}
		if (!item->key || !mirror_update(item, &value->items[i], 1) ||
		    PyDict_SetItem(mirror->object, item->key, item->object))
			return false;
	}
	return true;
}

static NEVER_INLINE bool update_dict(struct mirror *mirror, const struct script_value *value,
				     bool is_ours)
{
	if (is_ours && dict_is_as_left(mirror) && has_same_keys(mirror, value))
		return mend_dict(mirror, value);
	if (is_ours)
		PyDict_Clear(mirror->object);
	else if (!replace(mirror, value->kind == VALUE_FIELDS ? fields_new() : PyDict_New()))
		return false;
	mirror_reserve(mirror, value->count);
	return fill_dict(mirror, value);
}

static NEVER_INLINE bool update_list(struct mirror *mirror, const struct script_value *value,
				     bool is_ours)
{
	if (!is_ours && !replace(mirror, PyList_New(0)))
		return false;
	mirror_reserve(mirror, value->count);

	PyObject *list = mirror->object;

	if (PyList_GET_SIZE(list) > value->count &&
	    PyList_SetSlice(list, value->count, PY_SSIZE_T_MAX, NULL))
		return false;
	for (Py_ssize_t i = 0; i < value->count; i++) {
		struct mirror *item = &mirror->items[i];
		const PyObject *before =
			i < PyList_GET_SIZE(list) ? PyList_GET_ITEM(list, i) : NULL;
		struct script_value part = value->kind == VALUE_CALLS
						   ? host->describe_call(host, &value->calls[i])
						   : value->items[i];

		if (!mirror_update(item, &part, 1 + (before == item->object)))
			return false;
		if (item->object != before &&
		    (before ? PyList_SetItem(list, i, Py_NewRef(item->object))
			    : PyList_Append(list, item->object)))
			return false;
	}
	return true;
}

/* A tuple holds only scalars, so one that shows the right ones may be shared. */
static NEVER_INLINE bool update_tuple(struct mirror *mirror, const struct script_value *value,
				      bool is_same_kind)
{
	bool is_right = is_same_kind && mirror->count == value->count;

	mirror_reserve(mirror, value->count);
	for (size_t i = 0; i < value->count; i++) {
		if (!mirror_update(&mirror->items[i], &value->items[i], 1))
			return false;
		is_right =
			is_right && PyTuple_GET_ITEM(mirror->object, i) == mirror->items[i].object;
	}
	if (is_right)
		return true;
	if (!replace(mirror, PyTuple_New(value->count)))
		return false;
	for (size_t i = 0; i < value->count; i++)
		PyTuple_SET_ITEM(mirror->object, i, Py_NewRef(mirror->items[i].object));
	return true;
}

static bool update_byte_array(struct mirror *mirror, const struct script_value *value, bool is_ours)
{
	if (!is_ours || !value->count || PyByteArray_GET_SIZE(mirror->object) != value->count)
		return replace(mirror, python_scalar(value));
	memcpy(PyByteArray_AS_STRING(mirror->object), value->text, value->count);
	return true;
}

ALWAYS_INLINE bool update_object(struct mirror *mirror, const struct script_value *value,
				 Py_ssize_t holders)
{
	bool is_same_kind = mirror->object && mirror->kind == value->kind;
	bool is_ours = is_same_kind && Py_REFCNT(mirror->object) == holders;

	switch (value->kind) {
	case VALUE_CONTEXT:
		return replace(mirror, Py_NewRef(context));
	case VALUE_NAME:
		return replace(mirror, name_object(value->text));
	case VALUE_BYTE_ARRAY:
		return update_byte_array(mirror, value, is_ours);
	case VALUE_TUPLE:
		return update_tuple(mirror, value, is_same_kind);
	case VALUE_CALLS:
	case VALUE_LIST:
		return update_list(mirror, value, is_ours);
	case VALUE_DICT:
	case VALUE_FIELDS:
		return update_dict(mirror, value, is_ours);
	default:
		return replace(mirror, python_scalar(value));
	}
}

bool mirror_rebuild(struct mirror *mirror, const struct script_value *value, Py_ssize_t holders)
{
	if (unlikely(!update_object(mirror, value, holders)))
		return replace(mirror, NULL);
	mirror->kind = value->kind;
	mirror->number = value->number;
	/* A format may name two fields alike, and then the dict lacks one and cannot be mended. */
	if (value->kind >= VALUE_DICT)
		mirror->number = PyDict_GET_SIZE(mirror->object) == value->count
					 ? dict_version(mirror->object)
					 : 0;
	mirror->count = value->count;
	return true;
}

PyObject *ask_host(const struct question *question, struct mirror *mirror)
{
	struct script_value answer;
	const char *refusal = host->answer(host, question, &answer);

	if (refusal)
		return PyErr_Format(PyExc_RuntimeError, "%s", refusal);
	return mirror_update(mirror, &answer, 1) ? Py_NewRef(mirror->object) : NULL;
}
