/* The process's standard streams: the pager, colour, warnings, progress and the exit status. */
#pragma once

#include "base/reporter.h"
#include "base/sink.h"

/* Standard output and standard error. */
const struct sink *terminal_output(void);
const struct sink *terminal_errors(void);
/* Standard output, through the pager if it is a terminal. Call it before starting threads. */
const struct sink *terminal_paged_output(void);
void terminal_forbid_pager(void);

/* Shows warnings, and a progress bar once work passes a second on a terminal. */
const struct reporter *terminal_reporter(void);
void terminal_silence_warnings(void);
/* How many times -v was given. */
unsigned terminal_verbosity(void);
void terminal_raise_verbosity(void);
/* Sends the lines of terminal_detail() to the end of this file. */
struct error *terminal_log_details(const char *path);
/* A line on standard error, under -v only. */
PRINTF_LIKE(1, 2) void terminal_detail(const char *format, ...);

/* Waits for the pager, shows and frees the error if there is one, and returns an exit status. */
int terminal_finish(struct error *error);
