#include "cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

#include "cli/terminal.h"

enum {
	HELP_COLUMN = 30,
	HELP_WIDTH = 100
};

struct error *option_set_flag(void *target, const char *value)
{
	*(bool *)target = true;
	return NULL;
}

struct error *option_set_string(void *target, const char *value)
{
	*(const char **)target = value;
	return NULL;
}

struct error *option_set_unsigned(void *target, const char *value)
{
	char *end;
	unsigned long long number = strtoull(value, &end, 10);

	if (end == value || *end || strchr(value, '-') || number > UINT_MAX)
		return error_new("'%s' is not a whole number from 0 to %u", value, UINT_MAX);
	*(unsigned *)target = (unsigned)number;
	return NULL;
}

struct error *option_set_double(void *target, const char *value)
{
	char *end;
	double number = strtod(value, &end);

	if (end == value || *end || !isfinite(number) || number < 0)
		return error_new("'%s' is not a number of 0 or more", value);
	*(double *)target = number;
	return NULL;
}

struct error *option_set_count(void *target, const char *value)
{
	++*(unsigned *)target;
	return NULL;
}

struct error *option_append(void *target, const char *value)
{
	vec_push((string_list *)target, value);
	return NULL;
}

struct error *option_ignore(void *target, const char *value)
{
	return NULL;
}

static struct error *set_verbose(void *target, const char *value)
{
	terminal_raise_verbosity();
	return NULL;
}

static const struct option verbose = OPTION_CALL('v', "verbose", VALUE_NONE, NULL, set_verbose,
						 NULL, "say more on standard error");

/* A letter belongs to the first row that has it. */
static bool owns_letter(const struct option *options, const struct option *option)
{
	while (options->letter != option->letter)
		options++;
	return option->letter && options == option;
}

static void describe(const struct option *options, const struct option *option, struct outbuf *out)
{
	size_t start = out->size;

	if (!option->set) {
		out_printf(out, "\n%s:\n", option->help);
		return;
	}
	if (owns_letter(options, option))
		out_printf(out, "  -%c%s", option->letter, option->name ? ", " : "");
	else
		out_repeat(out, ' ', 6);
	if (option->name)
		out_printf(out, "--%s", option->name);
	if (option->takes == VALUE_REQUIRED)
		out_printf(out, " %s", option->value_name);
	else if (option->takes != VALUE_NONE)
		out_printf(out, option->takes == VALUE_OPTIONAL ? " [%s]" : "[=%s]",
			   option->value_name);
	if (out->size - start > HELP_COLUMN - 2) {
		out_char(out, '\n');
		start = out->size;
	}
	out_pad(out, start, -HELP_COLUMN);
	for (const char *at = option->help; *at; at++) {
		out_char(out, *at);
		if (*at == '\n')
			out_repeat(out, ' ', HELP_COLUMN);
	}
	out_char(out, '\n');
}

static void name_tuning_options(const struct option *options, struct outbuf *out)
{
	size_t line = 0;

	for (const struct option *option = options; option->help; option++) {
		if (option->set != option_ignore)
			continue;
		if (!line)
			out_text(out, "\nAlso taken, though they only tune perf:");
		if (!line || out->size - line > HELP_WIDTH - HELP_COLUMN) {
			line = out->size;
			out_text(out, "\n   ");
		}
		if (owns_letter(options, option))
			out_printf(out, " -%c", option->letter);
		if (option->name)
			out_printf(out, " --%s", option->name);
		if (option->takes == VALUE_REQUIRED)
			out_text(out, option->name ? "=VALUE" : " VALUE");
	}
	if (line)
		out_char(out, '\n');
}

static _Noreturn void show_help(const char *usage, const struct option *options)
{
	struct outbuf out = { 0 };

	out_printf(&out, "usage: dwell %s\n%s", usage, options->set ? "\n" : "");
	for (const struct option *option = options; option->help; option++)
		if (option->set != option_ignore)
			describe(options, option, &out);
	name_tuning_options(options, &out);

	struct error *error = sink_flush(terminal_output(), &out);

	outbuf_free(&out);
	exit(terminal_finish(error));
}

struct option_parser {
	const char *usage;
	const struct option *options;
	char **next;
};

static struct error *unknown(const struct option_parser *parser, const char *dashes,
			     const char *name, size_t length)
{
	int command_length = (int)strcspn(parser->usage, " \n");

	return error_new("%.*s has no option %s%.*s; 'dwell %.*s --help' lists those it has",
			 command_length, parser->usage, dashes, (int)length, name, command_length,
			 parser->usage);
}

static struct error *apply(struct option_parser *parser, const struct option *option,
			   const char *value)
{
	autofree char *label =
		option->name ? xasprintf("--%s", option->name) : xasprintf("-%c", option->letter);
	const char *next = *parser->next;

	if (value && option->takes == VALUE_NONE)
		return error_new("%s takes no value", label);
	if (!value && next &&
	    (option->takes == VALUE_REQUIRED || (option->takes == VALUE_OPTIONAL && *next != '-')))
		value = *parser->next++;
	if (!value && option->takes == VALUE_REQUIRED)
		return error_new("%s needs a value: %s", label, option->value_name);

	struct error *error = option->set(option->target, value);

	return error ? error_wrap(error, "%s", label) : NULL;
}

static bool is_opposite(const char *name, const char *other)
{
	return (!strncmp(name, "no-", 3) && !strcmp(name + 3, other)) ||
	       (!strncmp(other, "no-", 3) && !strcmp(other + 3, name));
}

static struct error *parse_long(struct option_parser *parser, const char *word)
{
	size_t length = strcspn(word, "=");
	const char *value = word[length] ? word + length + 1 : NULL;
	autofree char *name = xstrndup(word, length);
	const struct option *opposite = NULL, *plural = NULL;

	for (const struct option *option = parser->options; option->help; option++) {
		if (!option->name)
			continue;
		if (!strcmp(option->name, name))
			return apply(parser, option, value);
		if ((option->set == option_set_flag || option->set == option_ignore) && !value &&
		    is_opposite(option->name, name))
			opposite = option;
		/*
		 * perf takes any unique prefix, but a prefix here may be the whole name of an
		 * option that only perf has. So take just the one that people type: --comm for
		 * --comms.
		 */
		if (!strncmp(option->name, name, length) && !strcmp(option->name + length, "s"))
			plural = option;
	}
	if (opposite) {
		if (opposite->target)
			*(bool *)opposite->target = false;
		return NULL;
	}
	if (plural)
		return apply(parser, plural, value);
	if (!strcmp(name, verbose.name))
		return apply(parser, &verbose, value);
	if (!strcmp(name, "help"))
		show_help(parser->usage, parser->options);
	return unknown(parser, "--", name, length);
}

/* Tools pass '-F 99' as one word, and -z=3. Plain text, such as a separator, is left as it is. */
static const char *attached_value(const struct option *option, const char *rest)
{
	if (option->set != option_set_string &&
	    ((*rest == ' ' && isalnum((unsigned char)rest[1])) ||
	     (*rest == '=' && isdigit((unsigned char)rest[1]))))
		rest++;
	return *rest ? rest : NULL;
}

static struct error *parse_letters(struct option_parser *parser, const char *letters)
{
	for (; *letters; letters++) {
		const struct option *option = parser->options;

		while (option->help && option->letter != *letters)
			option++;
		if (!option->help && *letters == 'h')
			show_help(parser->usage, parser->options);
		if (!option->help && *letters == verbose.letter)
			option = &verbose;
		if (!option->help)
			return unknown(parser, "-", letters, 1);
		if (option->takes != VALUE_NONE)
			return apply(parser, option, attached_value(option, letters + 1));
		TRY(apply(parser, option, NULL));
	}
	return NULL;
}

struct error *options_parse(const char *usage, const struct option *options, enum operands operands,
			    struct arguments *arguments)
{
	struct option_parser parser = { usage, options, arguments->words };
	bool options_ended = false;
	int kept = 0;

	while (*parser.next) {
		char *word = *parser.next++;

		if (options_ended || word[0] != '-' || !word[1]) {
			if (operands == OPERANDS_NONE)
				return error_new("unexpected argument '%s'", word);
			arguments->words[kept++] = word;
			options_ended |= operands == OPERANDS_END_OPTIONS;
		} else if (!strcmp(word, "--")) {
			options_ended = true;
		} else {
			TRY(word[1] == '-' ? parse_long(&parser, word + 2)
					   : parse_letters(&parser, word + 1));
		}
	}
	arguments->words[kept] = NULL;
	arguments->count = kept;
	return NULL;
}
