#include "cli/config_file.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/terminal.h"

#define BLANKS " \t\r"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

enum {
	LARGEST_CONFIG = 1 << 20,
	NEW_CONFIG_MODE = 0644
};

/* Each letter that may follow a backslash, and what the two stand for. */
static const char escape_letters[] = "ntb\\\"", escaped_characters[] = "\n\t\b\\\"";

static void free_entry(struct config_entry *entry)
{
	free(entry->key);
	free(entry->value);
	free(entry->place);
}

void config_entries_free(config_entries *entries)
{
	vec_each(entry, entries)
		free_entry(entry);
	vec_free(entries);
}

struct config_entry *config_find(const config_entries *entries, const char *key)
{
	vec_each(entry, entries)
		if (!strcmp(entry->key, key))
			return entry;
	return NULL;
}

/* The length of "section." */
static size_t section_length(const char *key)
{
	return (size_t)(strrchr(key, '.') - key) + 1;
}

static bool share_section(const char *key, const char *other)
{
	size_t length = section_length(key);

	return length == section_length(other) && !strncmp(key, other, length);
}

static void add_entry(config_entries *entries, struct config_entry entry)
{
	struct config_entry *same = config_find(entries, entry.key);
	size_t at = entries->count;

	if (same) {
		free_entry(same);
		*same = entry;
		return;
	}
	for (size_t i = 0; i < entries->count; i++)
		if (share_section(entry.key, entries->items[i].key))
			at = i + 1;
	vec_push(entries, entry);
	memmove(entries->items + at + 1, entries->items + at,
		(entries->count - 1 - at) * sizeof(entry));
	entries->items[at] = entry;
}

struct config_parser {
	const char *path, *text, *at;
	unsigned line;
	char *section; /* NULL before the first, and after a bad one */
	config_entries *entries;
};

/* [section], or [section "part"] for section.part */
static bool parse_section(struct config_parser *parser)
{
	const char *name = parser->at + 1;
	int length = (int)strspn(name, NAME_CHARACTERS "."), part_length = 0;
	const char *end = name + length + strspn(name + length, BLANKS), *part = end + 1;

	free(parser->section);
	parser->section = NULL;
	if (*end == '"') {
		part_length = (int)strcspn(part, "\"\n");
		end = part + part_length + (part[part_length] == '"');
	}
	if (!length || *end != ']')
		return false;
	parser->section =
		xasprintf("%.*s%s%.*s", length, name, part_length ? "." : "", part_length, part);
	for (int i = 0; i < length; i++)
		parser->section[i] = (char)tolower((unsigned char)name[i]);
	parser->at = end + 1;
	return true;
}

/* Stops after the value's last character, before any blanks or comment. */
static bool parse_value(struct config_parser *parser, struct outbuf *value)
{
	bool is_quoted = false;

	for (const char *at = parser->at; *at && *at != '\n'; parser->at = ++at) {
		size_t blanks = is_quoted ? 0 : strspn(at, BLANKS);

		at += blanks;
		if (!is_quoted && strchr("#;\n", *at))
			break;
		if (blanks && value->size)
			out_char(value, ' ');
		if (*at == '"') {
			is_quoted = !is_quoted;
		} else if (*at != '\\') {
			out_char(value, *at);
		} else if (*++at == '\n' || (*at == '\r' && *++at == '\n')) {
			parser->line++;
		} else if (*at && strchr(escape_letters, *at)) {
			out_char(value,
				 escaped_characters[strchr(escape_letters, *at) - escape_letters]);
		} else {
			return false;
		}
	}
	return !is_quoted;
}

static bool parse_entry(struct config_parser *parser)
{
	scoped(outbuf_free) struct outbuf value = { 0 };
	const char *name = parser->at;
	int length = (int)strspn(name, NAME_CHARACTERS);
	const char *next = name + length + strspn(name + length, BLANKS);
	unsigned line = parser->line;

	if (!parser->section || !isalpha((unsigned char)*name) || !strchr("=#;\n", *next))
		return false;
	parser->at = *next == '=' ? next + 1 : name + length;
	if (*next != '=')
		out_text(&value, "true");
	else if (!parse_value(parser, &value))
		return false;
	add_entry(parser->entries,
		  (struct config_entry){
			  .key = xasprintf("%s.%c%.*s", parser->section,
					   tolower((unsigned char)*name), length - 1, name + 1),
			  .value = xstrdup(outbuf_string(&value)),
			  .place = xasprintf("%s:%u", parser->path, line),
			  .start = (size_t)(name - parser->text),
			  .end = (size_t)(parser->at - parser->text),
		  });
	return true;
}

static void parse(const char *path, const char *text, const struct reporter *reporter,
		  config_entries *entries)
{
	struct config_parser parser = { path, text, after_prefix(text, BYTE_ORDER_MARK) ?: text,
					.line = 1, .entries = entries };

	while (*(parser.at += strspn(parser.at, BLANKS))) {
		if (*parser.at == '\n') {
			parser.at++;
			parser.line++;
			continue;
		}
		if (!strchr("#;", *parser.at)) {
			if (*parser.at == '[' ? parse_section(&parser) : parse_entry(&parser))
				continue;
			if (reporter)
				report_warning(reporter,
					       "%s:%u: left out, as it is neither '[section]' nor "
					       "'name = value' under one",
					       path, parser.line);
		}
		parser.at += strcspn(parser.at, "\n");
	}
	free(parser.section);
}

void config_read(const char *path, config_entries *entries)
{
	scoped(outbuf_free) struct outbuf text = { 0 };
	struct stat status;

	if (stat(path, &status) || S_ISCHR(status.st_mode)) /* /dev/null */
		return;

	/* Under sudo, HOME may be that of someone who must not choose where root writes. */
	struct error *error = status.st_uid && status.st_uid != geteuid()
				      ? error_new("it belongs to neither you nor root")
				      : read_file(path, LARGEST_CONFIG, &text);

	if (error)
		report_warning(terminal_reporter(), "%s is not obeyed: %s", path, error->message);
	else
		parse(path, outbuf_string(&text), terminal_reporter(), entries);
	error_free(error);
}

char *config_user_path(void)
{
	const char *home = getenv("HOME");

	return home && *home ? xasprintf("%s/.perfconfig", home) : NULL;
}

static bool parse_boolean(const char *text, bool *value)
{
	static const char *const pairs[][2] = { { "false", "true" },
						{ "no", "yes" },
						{ "off", "on" } };
	char *end;

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		*value = !strcasecmp(text, pairs[i][true]);
		if (*value || !strcasecmp(text, pairs[i][false]))
			return true;
	}
	*value = strtol(text, &end, 0) != 0;
	return !*end;
}

struct error *config_boolean(const struct config_entry *entry, bool *value)
{
	if (parse_boolean(entry->value, value))
		return NULL;
	return error_new("%s: %s: '%s' is neither true nor false", entry->place, entry->key,
			 entry->value);
}

static bool is_turned_on(const char *variable)
{
	bool value;

	return parse_boolean(getenv(variable) ?: "", &value) && value;
}

config_entries *config_in_force(void)
{
	static config_entries entries;
	static bool is_read;

	if (is_read)
		return &entries;
	is_read = true;

	const char *only = getenv("PERF_CONFIG");
	autofree char *user = config_user_path();

	if (only)
		config_read(only, &entries);
	if (!only && !is_turned_on("PERF_CONFIG_NOSYSTEM"))
		config_read(SYSTEM_CONFIG, &entries);
	if (!only && user && !is_turned_on("PERF_CONFIG_NOGLOBAL"))
		config_read(user, &entries);
	return &entries;
}

static void out_assignment(struct outbuf *out, const char *name, const char *value)
{
	bool needs_quotes = strpbrk(value, "#;\r") || strstr(value, "  ") || *value == ' ' ||
			    ends_with(value, " ");

	out_printf(out, "%s = %s", name, needs_quotes ? "\"" : "");
	for (; *value; value++) {
		const char *special = strchr(escaped_characters, *value);

		if (special)
			out_printf(out, "\\%c", escape_letters[special - escaped_characters]);
		else
			out_char(out, *value);
	}
	out_text(out, needs_quotes ? "\"" : "");
}

static bool is_key(const char *key)
{
	const char *dot = strrchr(key, '.');

	return dot && dot != key && isalpha((unsigned char)dot[1]) &&
	       !key[strspn(key, NAME_CHARACTERS ".")];
}

/* A backslash at its end would join the next line to it. */
static void end_last_line(struct outbuf *text)
{
	if (text->size && !ends_with(outbuf_string(text), "\n"))
		out_char(text, '\n');
	if (ends_with(outbuf_string(text), "\\\n") || ends_with(outbuf_string(text), "\\\r\n"))
		out_char(text, '\n');
}

/* In place of the key's line, or after the last of its section, or else in a new section. */
static struct error *assign(struct outbuf *text, const char *assignment)
{
	autofree char *key = xstrndup(assignment, strcspn(assignment, "="));
	const char *value = assignment + strlen(key) + 1;

	if (!is_key(key))
		return error_new("'%s' is not a key such as report.children", key);
	if (!*value)
		return error_new("%s needs a value", assignment);

	scoped(config_entries_free) config_entries entries = { 0 };
	autofree char *old = xstrdup(outbuf_string(text));
	size_t section = section_length(key), last_end = 0, resume;

	parse("", old, NULL, &entries);
	vec_each(entry, &entries)
		if (share_section(key, entry->key))
			last_end = MAX(last_end, entry->end);

	const struct config_entry *same = config_find(&entries, key);

	if (same) {
		text->size = same->start;
		resume = same->end;
	} else if (last_end) {
		resume = text->size = last_end + strcspn(old + last_end, "\n");
		out_text(text, "\n\t");
	} else {
		resume = text->size = strlen(old);
		end_last_line(text);
		out_printf(text, "[%.*s]\n\t", (int)section - 1, key);
	}
	out_assignment(text, key + section, value);
	out_text(text, old[resume] ? old + resume : "\n");
	return NULL;
}

struct error *config_write(const char *path, const string_list *assignments)
{
	/* People keep such files elsewhere and link to them. */
	autofree char *real = real_path(path);
	scoped(outbuf_free) struct outbuf text = { 0 };
	scoped(atomic_file_close) struct atomic_file file = { 0 };
	struct stat status = { .st_mode = NEW_CONFIG_MODE };

	if (real && !stat(real, &status)) {
		if (status.st_uid != geteuid())
			return error_new("%s belongs to another user", path);
		TRY(read_file(real, LARGEST_CONFIG, &text));
		if (strlen(outbuf_string(&text)) != text.size)
			return error_new("%s is not text", path);
	}
	vec_each(assignment, assignments)
		TRY(assign(&text, *assignment));
	TRY(atomic_file_create(&file, real ?: path, status.st_mode & ACCESSPERMS));
	TRY(sink_flush(&file.sink, &text));
	return atomic_file_commit(&file);
}
