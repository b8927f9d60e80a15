#include "model/script_names.h"

#include <stdlib.h>

#include "base/text.h"

#define ANONYMOUS "<anonymous>"

static struct name_part part_between(const char *start, const char *end)
{
	return (struct name_part){ start, (int)(end - start) };
}

/* `prefixes` ends with NULL. Returns what follows the first that fits, or NULL. */
static const char *after_any(const char *text, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (starts_with(text, *prefixes))
			return text + strlen(*prefixes);
	return NULL;
}

static bool is_python_library(const char *path)
{
	if (strstr(path, "/site-packages/") || strstr(path, "/dist-packages/"))
		return false;
	return starts_with(path, "<frozen ") || strstr(path, "/lib/python3.") ||
	       strstr(path, "/lib64/python3.");
}

/* py::QUALIFIED_NAME:FILE */
static bool read_python(const char *name, struct script_name *script)
{
	const char *function = after_prefix(name, "py::");
	const char *colon = function ? strchr(function, ':') : NULL;

	if (!colon)
		return false;
	*script = (struct script_name){
		SCRIPT_PYTHON,
		part_between(function, colon),
		part_between(colon + 1, strchr(colon, '\0')),
		.is_incidental = is_python_library(colon + 1) || strstr(function, "<genexpr>:"),
	};
	return true;
}

/* The colon of a ":NUMBER" that ends at `end`; or NULL. */
static const char *number_before(const char *start, const char *end)
{
	const char *at = end;

	while (at > start && at[-1] >= '0' && at[-1] <= '9')
		at--;
	return at < end && at > start && at[-1] == ':' ? at - 1 : NULL;
}

/* Both a function, as in "get size", and a path may have spaces. */
static const char *space_before_script(const char *function, const char *end)
{
	static const char *const starts[] = { "/", "file:", "node:", NULL };
	const char *last = NULL;

	for (const char *at = function; at < end; at++) {
		if (*at != ' ')
			continue;
		if (after_any(at + 1, starts))
			return at;
		last = at;
	}
	return last;
}

/* KIND:[TIER]FUNCTION SCRIPT:LINE[:COLUMN] */
static bool read_javascript(const char *name, struct script_name *script)
{
	static const char *const kinds[] = {
		"JS:", "Eval:", "Script:", "Function:", "LazyCompile:", "InterpretedFunction:", NULL
	};
	static const char *const libraries[] = { "node:", "internal/", "ext:", "[eval]-wrapper",
						 NULL };
	const char *function = after_any(name, kinds);
	const char *last = function ? number_before(function, strchr(function, '\0')) : NULL;

	if (!last)
		return false;
	function += strspn(function, "~^+*'");

	const char *line = number_before(function, last) ?: last;
	const char *space = space_before_script(function, line);

	if (!space)
		return false;
	*script = (struct script_name){
		SCRIPT_JAVASCRIPT,
		space > function ? part_between(function, space)
				 : (struct name_part){ ANONYMOUS, sizeof(ANONYMOUS) - 1 },
		part_between(space + 1, line),
		(uint32_t)strtoul(line + 1, NULL, 10),
		after_any(space + 1, libraries),
	};
	return true;
}

/* RESULT PACKAGE.CLASS.METHOD(PARAMETERS) */
static bool read_java(const char *name, struct script_name *script)
{
	static const char *const libraries[] = { "java.",    "javax.",	"jdk.",	  "sun.",
						 "com.sun.", "kotlin.", "scala.", NULL };
	const char *end = strchr(name, '(');
	const char *space = end ? memrchr(name, ' ', (size_t)(end - name)) : NULL;
	const char *method = space ? memrchr(space, '.', (size_t)(end - space)) : NULL;

	if (!method || !ends_with(end, ")") || strchr(name, ':'))
		return false;

	const char *class = memrchr(space, '.', (size_t)(method - space)) ?: space;

	*script = (struct script_name){
		SCRIPT_JAVA,
		part_between(class + 1, end),
		/* A lambda's class only passes the call on to a method of the user's. */
		.is_incidental = after_any(space + 1, libraries) || strstr(space, "$$Lambda"),
	};
	return true;
}

bool script_name_read(const char *name, struct script_name *script)
{
	return read_python(name, script) || read_javascript(name, script) ||
	       read_java(name, script);
}
