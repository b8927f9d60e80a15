/*
 * The contract between dwell and an interpreter's module. dwell decides which handler gets which
 * values; a module only turns values into its language's objects and makes the call. A module
 * links nothing of dwell's, and runs on the thread that started it.
 */
#pragma once

#include "model/resolver.h"

enum value_kind {
	VALUE_NOTHING,
	VALUE_CONTEXT, /* the cookie that scripts hand to common_pc() and its like */
	VALUE_BOOL,
	VALUE_UNSIGNED,
	VALUE_SIGNED,
	VALUE_NAME,	   /* a C string that keeps its address and its text for the session */
	VALUE_FIXED_BYTES, /* likewise, `count` bytes */

	/* From here on, `count` things that last until the call returns. */
	VALUE_TEXT,
	VALUE_BYTES,
	VALUE_BYTE_ARRAY, /* bytes that Python may change */
	VALUE_CALLS,	  /* a list, of what script_host.describe_call() makes of each */
	VALUE_TUPLE,
	VALUE_LIST,
	VALUE_DICT,
	VALUE_FIELDS, /* a dict that also has the key "sample", and hides it */
};

struct script_value {
	const char *key; /* within a dict; lasts as a VALUE_NAME does */
	union {
		uint64_t number;
		const char *text;
		const struct call *calls;
		const struct script_value *items;
	};
	uint32_t count;
	enum value_kind kind;
};

#define VALUE_OF(kind_, key_, ...)                                                                 \
	((struct script_value){ .key = (key_), .kind = (kind_), __VA_ARGS__ })
#define UNSIGNED_VALUE(key, value) VALUE_OF(VALUE_UNSIGNED, key, .number = (value))
#define SIGNED_VALUE(key, value) VALUE_OF(VALUE_SIGNED, key, .number = (uint64_t)(int64_t)(value))
#define BOOL_VALUE(key, value) VALUE_OF(VALUE_BOOL, key, .number = (bool)(value))
#define NAME_VALUE(key, name) VALUE_OF(VALUE_NAME, key, .text = (name))
#define BYTES_VALUE(kind, key, bytes)                                                              \
	VALUE_OF(kind, key, .text = (const char *)(bytes).data, .count = (uint32_t)(bytes).size)
#define ITEMS_VALUE(kind, key, first, end)                                                         \
	VALUE_OF(kind, key, .items = (first), .count = (uint32_t)((end) - (first)))

/* What the support modules ask of dwell. */
struct question {
	const char *name;
	const char *text; /* its argument, which is one of these two */
	int64_t number;
};

/* What dwell does for a module. A value that it returns lasts until the next call. */
struct script_host {
	struct script_value (*describe_call)(struct script_host *self, const struct call *call);
	/* NULL, or why there is no answer. */
	const char *(*answer)(struct script_host *self, const struct question *question,
			      struct script_value *answer);
	/* Whether the reader of standard output went away, which is no fault to be shown. */
	bool (*output_is_closed)(void);
	/* reallocarray() that never fails. */
	void *(*allocate)(void *old, size_t count, size_t size);
	const char *support_folder; /* of the modules that scripts import */
};

enum {
	MOST_PARAMETERS = 256
};

struct signature {
	const char *names[MOST_PARAMETERS]; /* without Perl's sigil */
	size_t count, required;
	bool takes_more; /* surplus arguments do no harm */
};

/* One place from which a name is called. It may keep the objects of one call for the next. */
struct handler_site;

/* After a function returns false, the script has failed or exited, and only stop() is left. */
struct script_engine {
	/* Runs the script's top level. `arguments` is its argv, with its path first. */
	bool (*start)(struct script_host *host, char *const *arguments);
	/* Returns the exit status. */
	int (*stop)(void);

	struct handler_site *(*open_site)(const char *name);
	/* The function that has the site's name now, or NULL. It is what the next two refer to. */
	const void *(*find_handler)(struct handler_site *site);
	const struct signature *(*signature)(struct handler_site *site);
	bool (*call)(struct handler_site *site, const struct script_value *arguments, size_t count);

	/* Writes out what the script has printed; returns 0 or an errno. */
	int (*flush)(void);
	/* These three may be NULL. While it is paused, the script's own threads run. */
	void (*pause)(void);
	void (*resume)(void);
	bool (*is_true)(const char *global);
};

#define SCRIPT_ENGINE_SYMBOL "dwell_script_engine"
extern const struct script_engine dwell_script_engine __attribute__((visibility("default")));
