/* One pass over a recording on behalf of Python, and the objects that it has made so far. */
#pragma once

#include "scripting/python/scalars.h"

#include "pipeline/pipeline.h"
#include "python/faults.h"
#include "view/notices.h"

/* As everywhere in this folder, false and NULL come with a Python exception. */
struct pass {
	struct session *session;
	PyObject *types; /* the module dwell._types */
	struct notices notices;
	PyObject *warning_list; /* which gets those at the end */
	struct intmap objects;	/* by the address of an interned name, frame or stack */
	PyThreadState *thread;	/* while other Python threads may run */
	struct mapped_fault fault, *outer_fault;
};

/* `options` is a dict, which must outlive the pass. Close it even if this fails. */
bool pass_open(struct pass *pass, PyObject *options, PyObject *warning_list);
void pass_close(struct pass *pass);

/*
 * Takes over the error, if any, and makes it the exception unless there is one. False if any. A
 * file that has shrunk is an error too, and the cause of any other.
 */
bool pass_check(struct pass *pass, struct error *error);
/* Other Python threads run meanwhile, and so a consumer uses Python only between the next two. */
bool pass_run(struct pass *pass, struct consumer *const *consumers, size_t count);
void pass_enter(struct pass *pass);
/* An error that stops the pipeline, if there is an exception or a file has shrunk. */
struct error *pass_leave(struct pass *pass);

/* An instance of a NamedTuple of dwell._types. Takes over `items`, which may be NULL. */
PyObject *named_tuple(struct pass *pass, const char *type, PyObject *items);
/* These three are borrowed. None for no name, and an empty tuple for no stack. */
PyObject *name_object(struct pass *pass, const char *interned);
PyObject *frame_object(struct pass *pass, const struct frame *frame);
PyObject *stack_object(struct pass *pass, const struct stack *stack);

/* Takes over `item`, which may be NULL. */
static inline bool append_new(PyObject *list, PyObject *item)
{
	owned PyObject *taken = item;

	return taken && !PyList_Append(list, taken);
}

/* The module's functions; see dwell/_native.pyi. */
PyObject *read_samples(PyObject *module, PyObject *arguments);
PyObject *read_programs(PyObject *module, PyObject *arguments);
PyObject *read_profiles(PyObject *module, PyObject *arguments);
