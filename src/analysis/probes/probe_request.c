#include "analysis/probes/probe_request.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>

#include "base/text.h"

#define SPACES " \t\n"
#define MARKER_PREFIX "sdt_"

static bool is_identifier(const char *text)
{
	if (!*text || isdigit((unsigned char)*text))
		return false;
	while (isalnum((unsigned char)*text) || *text == '_')
		text++;
	return !*text;
}

/* Ends `text` at `mark`, and returns what follows; NULL if there is no mark. */
static char *cut_at(char *mark)
{
	if (!mark)
		return NULL;
	*mark = '\0';
	return mark + 1;
}

static bool read_number(const char *text, int base, uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, base);
	return isdigit((unsigned char)*text) && !*end && !errno;
}

static struct error *check_name(const char *name)
{
	if (!name || is_identifier(name))
		return NULL;
	return error_new("'%s' is a bad name: it takes letters, digits and '_', and starts with no "
			 "digit",
			 name);
}

static struct error *parse_argument(char *word, struct probe_argument *argument)
{
	char *value = cut_at(strchr(word, '='));

	argument->name = value ? word : NULL;
	argument->value = value = value ?: word;
	TRY(check_name(argument->name));
	if (!strcmp(value, "$vars"))
		return error_new("dwell has no $vars: name the variables, or use $params");
	if (!*value || strchr(word, '#') || strchr(value, '#'))
		return error_new(
			"an argument is a variable, or one of the kernel's, such as %%REGISTER");
	argument->is_variable = !strcmp(value, "$params") || !strchr("%$@+-\\", *value);
	if (!argument->is_variable)
		return NULL;
	argument->type = cut_at(strchr(value, ':'));
	if (strpbrk(value, "-.[@"))
		return error_new("dwell follows no members or elements, as in '%s': give an offset "
				 "from a register, as in +8(%%di)",
				 value);
	return NULL;
}

/* A "::" is part of a name. */
static char *find_lone_colon(char *text)
{
	for (char *at = text; (at = strchr(at, ':')); at += strspn(at, ":"))
		if (at[1] != ':')
			return at;
	return NULL;
}

static bool is_marker(char *point)
{
	const char *colon = find_lone_colon(point);

	return *point == '%' ||
	       (starts_with(point, MARKER_PREFIX) && colon && !isdigit((unsigned char)colon[1]));
}

static void parse_marker(char *point, struct probe_request *request)
{
	point += *point == '%';
	request->source = cut_at(strchr(point, '@'));

	const char *name = cut_at(strchr(point, ':'));

	request->function = name ?: point;
	request->provider = name ? after_prefix(point, MARKER_PREFIX) ?: point : "*";
}

/* Takes the last of "@SOURCE", "%return", "+OFFSET" and ":LINE" off the point. */
static bool take_suffix(char *point, struct probe_request *request)
{
	for (char *mark = point + strlen(point); --mark > point;) {
		uint64_t number;

		if (*mark == '@' && !request->source) {
			request->source = mark + 1;
		} else if (!strcmp(mark, "%return")) {
			request->is_return = true;
		} else if (*mark == '+' && !request->offset && read_number(mark + 1, 0, &number)) {
			request->offset = number;
		} else if (*mark == ':' && !request->has_line &&
			   read_number(mark + 1, 10, &number) && number <= INT_MAX / 2) {
			request->line = (unsigned)number;
			request->has_line = true;
		} else {
			continue;
		}
		*mark = '\0';
		return true;
	}
	return false;
}

static bool is_source_name(const char *name)
{
	static const char *const endings[] = {
		".c",	".h",  ".cc", ".cpp", ".cxx", ".hh", ".hpp",
		".hxx", ".rs", ".go", ".S",   ".s",   ".C",  ".zig"
	};

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		if (ends_with(name, endings[i]))
			return true;
	return false;
}

static struct error *parse_point(char *point, struct probe_request *request)
{
	if (strchr(point, ';'))
		return error_new("dwell has no lazy matching with ';': give the line's number");
	while (take_suffix(point, request))
		;
	if (*point == '@')
		request->source = point + 1;
	else if (request->has_line && !request->source && is_source_name(point))
		request->source = point;
	else
		request->function = point;
	if (!*point || (!request->function && !request->has_line))
		return error_new("a probe needs a function, or a file and a line");
	if (request->has_line + request->is_return + !!request->offset > 1)
		return error_new("a probe takes only one of a line, an offset and %%return");
	return NULL;
}

struct error *probe_request_parse(const char *definition, struct probe_request *request)
{
	char *rest, *point = strtok_r(request->words = xstrdup(definition), SPACES, &rest);

	if (!point)
		return error_new("a probe's definition is empty");

	char *equals = strchr(point, '=');

	/* The other '=' is that of a C++ operator. */
	if (equals && !memmem(point, (size_t)(equals - point), "operator", strlen("operator"))) {
		char *name = point;

		point = cut_at(equals);
		request->event = cut_at(strchr(name, ':'));
		request->group = request->event ? name : NULL;
		request->event = request->event ?: name;
		TRY(check_name(request->group));
		TRY(check_name(request->event));
	}
	request->point = xstrdup(point);
	if (is_marker(point))
		parse_marker(point, request);
	else
		TRY(parse_point(point, request));
	for (char *word; (word = strtok_r(NULL, SPACES, &rest));) {
		vec_push(&request->arguments, (struct probe_argument){ 0 });
		TRY(parse_argument(word, &vec_last(&request->arguments)));
	}
	return NULL;
}

void probe_request_free(struct probe_request *request)
{
	vec_free(&request->arguments);
	free(request->words);
	free(request->point);
}
