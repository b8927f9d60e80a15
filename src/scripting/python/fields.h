/* The dict of a three-argument trace_unhandled, which has the key "sample" and does not show it. */
#pragma once

#include "scripting/python/scalars.h"

bool fields_start(void);
void fields_stop(void);
PyObject *fields_new(void);
/* After its handler returns: one that the script has kept takes its sample along. */
bool fields_leave_handler(PyObject *fields);
