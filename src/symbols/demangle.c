#include "symbols/demangle.h"

#include <ctype.h>
#include <setjmp.h>

#include "base/outbuf.h"
#include "base/text.h"
#include "symbols/llvm_demangle.h"

/* Keeps out libiberty.h, whose allocators have the names of ours. */
#define LIBIBERTY_H
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/ansidecl.h>
#include <libiberty/demangle.h>
#else /* Fedora's binutils-devel */
#include <ansidecl.h>
#include <demangle.h>
#endif

enum {
	/* Back references let a short name stand for an exponentially long one. */
	LONGEST_NAME = 1 << 16
};

struct bounded_text {
	struct outbuf *out;
	jmp_buf too_long;
};

static void append_piece(const char *piece, size_t size, void *self)
{
	struct bounded_text *text = self;

	/* The callback demanglers have no other way to stop, and keep their state on the stack. */
	if (text->out->size + size > LONGEST_NAME)
		longjmp(text->too_long, 1);
	out_bytes(text->out, piece, size);
}

/* Rust comes first, since its older names are valid C++ ones; LLVM last, to spell as perf does. */
static bool demangle_with(const char *name, int cxx_options, struct outbuf *out)
{
	struct bounded_text text = { .out = out };

	if (setjmp(text.too_long))
		return false;
	if (rust_demangle_callback(name, DMGL_NO_OPTS, append_piece, &text))
		return true;
	out->size = 0;
	if (cplus_demangle_v3_callback(name, cxx_options, append_piece, &text))
		return true;
	out->size = 0;
	return llvm_demangle(name, cxx_options & DMGL_PARAMS, LONGEST_NAME, out);
}

static bool demangle_native(const char *name, struct outbuf *out)
{
	return demangle_with(name, DMGL_NO_OPTS, out);
}

char *demangle_signature(const char *name)
{
	scoped(outbuf_free) struct outbuf text = { 0 };
	bool is_mangled = demangle_with(name, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP, &text);

	return xstrdup(is_mangled ? outbuf_string(&text) : name);
}

/* camlStdlib__List__map_12 is Stdlib.List.map_12, and $2b is a plus sign. */
static bool demangle_ocaml(const char *name, struct outbuf *out)
{
	static const char prefix[] = "caml";

	if (!starts_with(name, prefix) || !isupper((uint8_t)name[strlen(prefix)]))
		return false;
	for (const char *at = name + strlen(prefix); *at; at++) {
		if (at[0] == '_' && at[1] == '_') {
			out_char(out, '.');
			at++;
		} else if (at[0] == '$' && isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2])) {
			out_char(out, (char)strtoul((char[]){ at[1], at[2], '\0' }, NULL, 16));
			at += 2;
		} else {
			out_char(out, *at);
		}
	}
	return true;
}

/* Writes the JVM type descriptor at `at`, and returns its end or NULL. */
static const char *put_java_type(const char *at, struct outbuf *out)
{
	static const char *const primitives[UINT8_MAX + 1] = {
		['B'] = "byte", ['C'] = "char", ['D'] = "double", ['F'] = "float",
		['I'] = "int",	['J'] = "long", ['S'] = "short",  ['Z'] = "boolean",
	};
	size_t dimensions = strspn(at, "[");

	at += dimensions;
	if (*at == 'L') {
		for (at++; *at && *at != ';'; at++)
			out_char(out, (char)(*at == '/' ? '.' : *at));
		if (!*at)
			return NULL;
	} else if (primitives[(uint8_t)*at]) {
		out_text(out, primitives[(uint8_t)*at]);
	} else {
		return NULL;
	}
	while (dimensions--)
		out_text(out, "[]");
	return at + 1;
}

/* Ljava/lang/String;indexOf(II)I is java.lang.String.indexOf(int, int). */
static bool demangle_java(const char *name, struct outbuf *out)
{
	const char *method = name[0] == 'L' ? put_java_type(name, out) : NULL;
	const char *open = method ? strchr(method, '(') : NULL;
	const char *at;

	if (!open)
		return false;
	out_char(out, '.');
	out_bytes(out, method, (size_t)(open + 1 - method));
	for (at = open + 1; at && *at != ')'; at = put_java_type(at, out))
		if (at > open + 1)
			out_text(out, ", ");
	out_char(out, ')');
	return at;
}

char *demangle(const char *name)
{
	static bool (*const schemes[])(const char *name, struct outbuf *out) = { demangle_native,
										 demangle_ocaml,
										 demangle_java };
	scoped(outbuf_free) struct outbuf text = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(schemes); i++) {
		text.size = 0;
		if (schemes[i](name, &text) && text.size)
			return xstrndup(text.data, text.size);
	}
	return NULL;
}
