#include "cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

#include "base/spelling.h"
#include "base/text.h"
#include "cli/config_defaults.h"
#include "cli/refusals.h"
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

static const struct option verbose = OPTION_TUNING('v', "verbose", VALUE_NONE);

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

static _Noreturn void print_and_exit(struct outbuf *out)
{
	struct error *error = sink_flush(terminal_output(), out);

	outbuf_free(out);
	exit(terminal_finish(error));
}

/* For perf's own shell completion. */
static _Noreturn void list_options(const struct option *options)
{
	struct outbuf out = { 0 };
	struct option_use own;

	for (const struct option *option = options; option->help; option++)
		if (option->name)
			out_printf(&out, "--%s ", option->name);
	if (!option_find(options, verbose.name, &own))
		out_printf(&out, "--%s ", verbose.name);
	out_char(&out, '\n');
	print_and_exit(&out);
}

static _Noreturn void show_help(const char *usage, const struct option *options)
{
	struct outbuf out = { 0 };

	out_printf(&out, "usage: dwell %s\n%s", usage, options->set ? "\n" : "");
	for (const struct option *option = options; option->help; option++)
		if (option->set != option_ignore)
			describe(options, option, &out);
	name_tuning_options(options, &out);
	print_and_exit(&out);
}

static bool is_opposite(const char *name, const char *other)
{
	return (!strncmp(name, "no-", 3) && !strcmp(name + 3, other)) ||
	       (!strncmp(other, "no-", 3) && !strcmp(other + 3, name));
}

bool option_find(const struct option *options, const char *name, struct option_use *use)
{
	*use = (struct option_use){ 0 };
	for (const struct option *option = options; option->help; option++) {
		if (!option->name)
			continue;
		if (!strcmp(option->name, name)) {
			*use = (struct option_use){ option };
			break;
		}
		if ((option->set == option_set_flag || option->set == option_ignore) &&
		    is_opposite(option->name, name))
			*use = (struct option_use){ option, .is_negated = true };
	}
	return use->option;
}

struct error *option_use_apply(const struct option_use *use)
{
	const struct option *option = use->option;

	if (!use->is_negated)
		return option->set(option->target, use->value);
	if (option->target)
		*(bool *)option->target = false;
	return NULL;
}

static char *label_of(const struct option *option)
{
	return option->name ? xasprintf("--%s", option->name) : xasprintf("-%c", option->letter);
}

/* Options are all read before any is applied, as the defaults depend on which there are. */
struct option_parser {
	const char *usage;
	char *command; /* such as "sched latency"; empty for the options before a command */
	const struct option *options;
	char **next;
	option_uses typed;
};

static void option_parser_free(struct option_parser *parser)
{
	free(parser->command);
	vec_free(&parser->typed);
}

static char *command_in(const char *usage)
{
	size_t length = strspn(usage, "abcdefghijklmnopqrstuvwxyz -");
	const char *option = strstr(usage, " -");

	if (option)
		length = MIN(length, (size_t)(option - usage));
	return xstrndup(usage, length - (length && usage[length - 1] == ' '));
}

static struct error *unknown(const struct option_parser *parser, const char *word)
{
	const char *command = parser->command, *subject = *command ? command : "dwell";
	const char *reason = refusal_reason(command, word), *name = after_prefix(word, "--");
	struct nearest_name nearest = { name };

	if (reason)
		return error_new("%s has no option %s: %s", subject, word, reason);
	for (const struct option *option = parser->options; name && option->help; option++)
		if (option->name)
			nearest_name_consider(&nearest, option->name);
	if (nearest.name)
		return error_new("%s has no option %s; the nearest is --%s", subject, word,
				 nearest.name);
	return error_new("%s has no option %s; 'dwell %s%s--help' lists those it has", subject,
			 word, command, *command ? " " : "");
}

static struct error *take(struct option_parser *parser, struct option_use use)
{
	const struct option *option = use.option;
	autofree char *label = label_of(option);
	enum option_value takes = use.is_negated ? VALUE_NONE : option->takes;
	const char *next = *parser->next;

	if (use.value && takes == VALUE_NONE)
		return error_new("%s takes no value", label);
	if (!use.value && next &&
	    (takes == VALUE_REQUIRED || (takes == VALUE_OPTIONAL && *next != '-')))
		use.value = *parser->next++;
	if (!use.value && takes == VALUE_REQUIRED)
		return error_new("%s needs a value: %s", label, option->value_name);
	vec_push(&parser->typed, use);
	return NULL;
}

/*
 * As in perf, a name may be cut short while it starts only one, and refused options count among
 * them. A plural wins over longer names: --comm is --comms.
 */
static const struct option *complete(const struct option_parser *parser, const char *word)
{
	const struct option *found = NULL;
	bool is_unclear = !word[2] || refusal_starts_with(parser->command, word);

	if (refusal_reason(parser->command, word))
		return NULL;
	for (const struct option *option = parser->options; option->help; option++) {
		const char *rest = option->name ? after_prefix(option->name, word + 2) : NULL;

		if (!rest)
			continue;
		if (!strcmp(rest, "s"))
			return option;
		is_unclear |= found && strcmp(found->name, option->name) != 0;
		found = found ?: option;
	}
	return is_unclear ? NULL : found;
}

static struct error *parse_long(struct option_parser *parser, const char *typed)
{
	size_t length = strcspn(typed, "=");
	autofree char *word = xstrndup(typed, length);
	const char *name = word + 2;
	struct option_use use;

	if (!option_find(parser->options, name, &use)) {
		if (!strcmp(name, "help"))
			show_help(parser->usage, parser->options);
		if (!strcmp(name, "list-opts"))
			list_options(parser->options);
		use.option = !strcmp(name, verbose.name) ? &verbose : complete(parser, word);
	}
	use.value = typed[length] ? typed + length + 1 : NULL;
	return use.option ? take(parser, use) : unknown(parser, word);
}

/* Tools pass a number as in '-F 99', in one word, or as in -z=3. */
static const char *attached_value(const struct option *option, const char *rest)
{
	if (option->set != option_set_string && (*rest == ' ' || *rest == '=') &&
	    isdigit((unsigned char)rest[1]))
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
			return unknown(parser, (char[]){ '-', *letters, 0 });
		if (option->takes != VALUE_NONE)
			return take(parser, (struct option_use){
						    option, attached_value(option, letters + 1) });
		TRY(take(parser, (struct option_use){ option }));
	}
	return NULL;
}

static struct error *apply_all(const struct option_parser *parser)
{
	/* First, so that it tells of the defaults too. */
	vec_each(use, &parser->typed)
		if (use->option == &verbose)
			terminal_raise_verbosity();
	TRY(config_apply_to_options(parser->command, parser->options, &parser->typed));
	vec_each(use, &parser->typed) {
		struct error *error = option_use_apply(use);

		if (error) {
			autofree char *label = label_of(use->option);

			return error_wrap(error, "%s", label);
		}
	}
	return NULL;
}

struct error *options_parse(const char *usage, const struct option *options, enum operands operands,
			    struct arguments *arguments)
{
	scoped(option_parser_free) struct option_parser parser = { usage, command_in(usage),
								   options, arguments->words };
	const char *unexpected = NULL;
	bool options_ended = false;
	int kept = 0;

	while (*parser.next && !unexpected) {
		char *word = *parser.next++;

		if (options_ended || word[0] != '-' || !word[1]) {
			unexpected = operands == OPERANDS_NONE ? word : NULL;
			arguments->words[kept++] = word;
			options_ended |= operands == OPERANDS_END_OPTIONS;
		} else if (!strcmp(word, "--")) {
			options_ended = true;
		} else {
			TRY(word[1] == '-' ? parse_long(&parser, word)
					   : parse_letters(&parser, word + 1));
		}
	}
	TRY(apply_all(&parser));
	if (unexpected)
		return error_new("unexpected argument '%s'", unexpected);
	arguments->words[kept] = NULL;
	arguments->count = kept;
	return NULL;
}
