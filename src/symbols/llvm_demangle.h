/* LLVM's demangler, for the C++ names that libiberty does not know. Thread-safe. */
#pragma once

#include "base/outbuf.h"

/* False if it does not know the name either, the text would pass `limit`, or it was not built in.
 */
bool llvm_demangle(const char *name, bool with_parameters, size_t limit, struct outbuf *out);
