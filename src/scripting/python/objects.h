/*
 * Values as plain dicts, lists and scalars. Building those anew is most of what a call costs, so
 * the objects of one call are mended for the next. One that the script still refers to is left to
 * it and replaced, and so the script cannot tell.
 */
#pragma once

#include "scripting/python/scalars.h"

/* The object that was last made for one place in a call. All zeros has none. */
struct mirror {
	PyObject *object, *key;
	const char *key_text;
	uint64_t number; /* of the value, if it has no more to it */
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
bool mirror_rebuild(struct mirror *mirror, const struct value *value, Py_ssize_t holders);

static inline bool mirror_update(struct mirror *mirror, const struct value *value,
				 Py_ssize_t holders)
{
	return (value->kind <= VALUE_FIXED_BYTES && value->number == mirror->number &&
		value->kind == mirror->kind && mirror->object) ||
	       mirror_rebuild(mirror, value, holders);
}

/* Makes room for that many `items`. */
void mirror_reserve(struct mirror *mirror, size_t count);
void mirror_free(struct mirror *mirror);

/* dwell's answer, made through `mirror`, as a new reference. */
PyObject *ask_host(const struct question *question, struct mirror *mirror);
