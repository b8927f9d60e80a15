/* Names as their source spells them: C++, Rust, OCaml and Java. */
#pragma once

/* Without parameters, as perf shows them. The caller frees it. NULL if the name is not mangled. */
char *demangle(const char *name);
