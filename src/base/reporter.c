#include "base/reporter.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"

void report_warning(const struct reporter *reporter, const char *format, ...)
{
	va_list arguments;
	char *message;

	if (!reporter || !reporter->warn)
		return;
	va_start(arguments, format);
	if (vasprintf(&message, format, arguments) < 0)
		out_of_memory();
	va_end(arguments);
	reporter->warn(reporter->self, message);
	free(message);
}

void report_progress(const struct reporter *reporter, uint64_t done, uint64_t total)
{
	if (reporter && reporter->progress)
		reporter->progress(reporter->self, done, total);
}

void report_waiting(const struct reporter *reporter, const char *cause)
{
	if (reporter && reporter->waiting)
		reporter->waiting(reporter->self, cause);
}

void report_cut_file(const struct reporter *reporter)
{
	if (reporter && reporter->cut_file)
		reporter->cut_file(reporter->self);
}
