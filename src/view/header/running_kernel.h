/* The running kernel's build id, maps and symbols, in perf's words. */
#pragma once

#include "base/reporter.h"
#include "base/sink.h"

struct error *running_kernel_print_id(const struct sink *sink);
struct error *running_kernel_print_maps(const struct reporter *reporter, const struct sink *sink);
/* `names` ends with NULL. */
struct error *running_kernel_print_symbols(char *const *names, const struct sink *sink);
