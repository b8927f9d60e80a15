/* The languages that scripts are written in, and where their modules and bundled scripts are. */
#pragma once

#include "base/sink.h"
#include "base/strpool.h"
#include "scripting/engine.h"

struct language {
	const char *title;	    /* "Python" */
	const char *name;	    /* "python": of its module and of its folder of scripts */
	const char *extension;	    /* "py" */
	const char *separator;	    /* in a handler's name, between system and event */
	const char *support_folder; /* within its folder of scripts */
	const char *package;	    /* Debian's, without which its module is not built */
	bool is_perl;
};

/* By title or extension, in any case. */
struct error *language_named(const char *name, const struct language **language);
/* By a file's extension; NULL if that is neither's. */
const struct language *language_of_file(const char *path);
void languages_describe(struct outbuf *out);

/* "sched__sched_switch" or "sched::sched_switch", interned. */
const char *script_event_name(const struct language *language, const struct tp_format *format,
			      struct strpool *strings);
/* `name`, with '_' for each character that cannot be in an identifier. The caller frees it. */
char *script_identifier(const char *name);
/* The name of a tracepoint's handler, which is an identifier. The caller frees it. */
char *script_handler_name(const struct language *language, const struct tp_format *format);

/* PERF_EXEC_PATH: the folder of the modules and of scripts/. The caller frees it. */
struct error *script_home(char **home);
/* Takes -s as perf does: [LANGUAGE:]FILE, or a bundled script's name. The caller frees `path`. */
struct error *script_find(const char *home, const char *wanted, const struct language **language,
			  char **path);
/*
 * A bundled script, or else one that perf installed, by its bare name; NULL if there is none. The
 * caller frees it.
 */
char *script_installed(const char *home, const char *name);
/* A line for each bundled script. */
struct error *scripts_describe(const char *home, struct outbuf *out);
struct error *language_load(const char *home, const struct language *language,
			    const struct script_engine **engine);
bool language_can_load(const char *home, const struct language *language);
