/*
 * Command lines as perf takes them. One row gives an option's parsing and its help. Every command
 * also takes -h, and -v (see terminal_verbosity) unless it has a row for that.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"

enum option_value {
	VALUE_NONE,
	VALUE_REQUIRED, /* -xVALUE, -x VALUE, --name=VALUE or --name VALUE */
	VALUE_OPTIONAL, /* likewise, but the next word is left alone if it starts with '-' */
	VALUE_ATTACHED, /* optional, and only as -xVALUE or --name=VALUE */
};

struct option {
	char letter; /* or 0 */
	/* Or NULL. A flag also answers to its name with "no-" added or removed. */
	const char *name;
	enum option_value takes;
	const char *value_name, *help;
	/* `value` is NULL if none was given, and otherwise lives as long as the process. */
	struct error *(*set)(void *target, const char *value);
	void *target;
};

struct error *option_set_flag(void *target, const char *value);	    /* bool */
struct error *option_set_string(void *target, const char *value);   /* const char * */
struct error *option_set_unsigned(void *target, const char *value); /* unsigned */
struct error *option_set_double(void *target, const char *value);   /* double, not negative */
struct error *option_set_count(void *target, const char *value);    /* unsigned, one more */
struct error *option_append(void *target, const char *value);	    /* string_list */
struct error *option_ignore(void *target, const char *value);

#define OPTION_CALL(letter, name, takes, value_name, set, target, help)                            \
	{                                                                                          \
		letter, name, takes, value_name, help, set, target                                 \
	}
#define TYPED(type, target) _Generic((target), type * : (target))
#define OPTION_FLAG(letter, name, target, help)                                                    \
	OPTION_CALL(letter, name, VALUE_NONE, NULL, option_set_flag, TYPED(bool, target), help)
#define OPTION_COUNT(letter, name, target, help)                                                   \
	OPTION_CALL(letter, name, VALUE_NONE, NULL, option_set_count, TYPED(unsigned, target), help)
#define OPTION_STRING(letter, name, value_name, target, help)                                      \
	OPTION_CALL(letter, name, VALUE_REQUIRED, value_name, option_set_string,                   \
		    TYPED(const char *, target), help)
#define OPTION_UNSIGNED(letter, name, value_name, target, help)                                    \
	OPTION_CALL(letter, name, VALUE_REQUIRED, value_name, option_set_unsigned,                 \
		    TYPED(unsigned, target), help)
#define OPTION_DOUBLE(letter, name, value_name, target, help)                                      \
	OPTION_CALL(letter, name, VALUE_REQUIRED, value_name, option_set_double,                   \
		    TYPED(double, target), help)
#define OPTION_LIST(letter, name, value_name, target, help)                                        \
	OPTION_CALL(letter, name, VALUE_REQUIRED, value_name, option_append,                       \
		    TYPED(string_list, target), help)
/* For one that only tunes how perf works, and promises no result. The help just names it. */
#define OPTION_TUNING(letter, name, takes)                                                         \
	OPTION_CALL(letter, name, takes, "VALUE", option_ignore, NULL, "")
/* Starts a section of the help. */
#define OPTION_HEADING(title)                                                                      \
	{                                                                                          \
		.help = (title)                                                                    \
	}
#define OPTION_END                                                                                 \
	{                                                                                          \
		0                                                                                  \
	}

/* An option as it was typed. */
struct option_use {
	const struct option *option;
	const char *value;
	bool is_negated;
};

typedef VEC(struct option_use) option_uses;

/* By its whole long name, or the opposite of that. */
bool option_find(const struct option *options, const char *name, struct option_use *use);
struct error *option_use_apply(const struct option_use *use);

/* Words of a command line, ended by NULL as argv is. */
struct arguments {
	char **words;
	int count;
};

enum operands {
	OPERANDS_NONE,	      /* any is an error */
	OPERANDS_ANYWHERE,    /* options may follow them */
	OPERANDS_END_OPTIONS, /* the first ends the options, as a workload or a subcommand does */
};

/*
 * Applies the defaults of ~/.perfconfig and then the options, and leaves the operands in
 * `arguments`. `usage` is what the help shows after "usage: dwell ", and starts with the command's
 * name. On -h or --help, prints the help and exits.
 */
struct error *options_parse(const char *usage, const struct option *options, enum operands operands,
			    struct arguments *arguments);
