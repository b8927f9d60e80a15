/* Names as their source spells them: C++, Rust, OCaml and Java. */
#pragma once

/* Without parameters, as perf shows them. The caller frees it. NULL if the name is not mangled. */
char *demangle(const char *name);
/* With the parameters of a C++ function; any other name as it is shown. The caller frees it. */
char *demangle_signature(const char *name);
