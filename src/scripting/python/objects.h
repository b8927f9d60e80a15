/*
 * Values as plain dicts, lists and scalars. Building those anew is most of what a call costs, so
 * the objects of one call are mended for the next. One that the script still refers to is left to
 * it and replaced, and so the script cannot tell.
 */
#pragma once

#include "scripting/python/shortcuts.h"

/* The object that was last made for one place in a call. All zeros has none. */
struct mirror {
	PyObject *object, *key;
	const char *key_text;
	uint64_t number; /* of the value, if it has no more to it; of a dict, its version */
	enum value_kind kind;
	uint32_t count, capacity;
	struct mirror *items;
};

/* As everywhere in this module, false and NULL come with a Python exception. */
bool objects_start(struct script_host *host);
/* The object that stands for VALUE_CONTEXT. Borrowed. */
PyObject *context_object(void);

/*
 * Makes `object` show the value. `holders` counts the references to it that are known to be ours:
 * the mirror's own, and that of a container which is being mended.
 */
bool mirror_rebuild(struct mirror *mirror, const struct script_value *value, Py_ssize_t holders);

ALWAYS_INLINE bool mirror_update(struct mirror *mirror, const struct script_value *value,
				 Py_ssize_t holders)
{
	if (value->kind == mirror->kind && likely(mirror->object)) {
		if (value->kind <= VALUE_FIXED_BYTES && value->number == mirror->number)
			return true;
		if (value->kind == VALUE_UNSIGNED && Py_REFCNT(mirror->object) == holders &&
		    int_overwrite(mirror->object, value->number)) {
			mirror->number = value->number;
			return true;
		}
		/* Most samples have no stack and no branches. */
		if (value->kind == VALUE_LIST && !value->count &&
		    !PyList_GET_SIZE(mirror->object) && Py_REFCNT(mirror->object) == holders)
			return true;
	}
	return mirror_rebuild(mirror, value, holders);
}

/* Makes room for that many `items`. */
void mirror_reserve(struct mirror *mirror, size_t count);
void mirror_free(struct mirror *mirror);

/* dwell's answer, made through `mirror`, as a new reference. */
PyObject *ask_host(const struct question *question, struct mirror *mirror);
