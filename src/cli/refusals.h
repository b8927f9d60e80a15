/*
 * What perf has and dwell has not, each with its reason. One table gives both the errors and the
 * manual's list. A command's own rows come before it, but its subcommands do not.
 */
#pragma once

#include "base/outbuf.h"

/*
 * `word` is an option with its dashes, or a subcommand. The `command` of a command, or of an option
 * before one, is "". NULL if the table does not have it.
 */
const char *refusal_reason(const char *command, const char *word);
/* Whether a refused option of the command starts with `start`, dashes included. */
bool refusal_starts_with(const char *command, const char *start);
/* The table, in Markdown. */
void refusals_describe(struct outbuf *out);
