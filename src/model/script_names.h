/*
 * What CPython, V8 and the JVM call a function in a perf map or a jitdump. "Script" stands for code
 * in any of their languages, compiled or not. Parts point into the name that they were read from.
 */
#pragma once

#include "base/common.h"

struct name_part {
	const char *text;
	int length;
};

struct script_name {
	enum script_language {
		SCRIPT_PYTHON,
		SCRIPT_JAVASCRIPT,
		SCRIPT_JAVA,
	} language;
	struct name_part function; /* with its class, but no package, parameters or tier */
	struct name_part file;	   /* empty for Java */
	uint32_t line;		   /* where the function starts; or 0 */
	/* It comes with the language, or is a piece of its caller, as a comprehension is. */
	bool is_incidental;
};

/* False for any other name, such as that of a virtual machine's stub. */
bool script_name_read(const char *name, struct script_name *script);
