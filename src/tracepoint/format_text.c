#include "tracepoint/format_text.h"

#include <ctype.h>

#include "base/vec.h"
#include "tracepoint/c_types.h"

enum {
	MOST_FIELDS = 1024,
	LONGEST_DECLARATION = 1024,
};

/* What follows `prefix` and any blanks, or NULL if `text` starts otherwise. */
static char *after(char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length + strspn(text + length, " \t")
						  : NULL;
}

static bool parse_number(const char *text, uint32_t *number)
{
	if (!isdigit((unsigned char)*text))
		return false;
	unsigned long long value = strtoull(text, NULL, 10);

	*number = (uint32_t)value;
	return value <= UINT32_MAX;
}

static bool parse_attribute(const char *attributes, const char *key, uint32_t *number)
{
	const char *at = strstr(attributes, key);

	return at && parse_number(at + strlen(key), number);
}

static size_t without_blanks(const char *text, size_t length)
{
	while (length && text[length - 1] == ' ')
		length--;
	return length;
}

/* Splits "char comm[16]" into its name and "char[16]". */
static bool split_declaration(struct arena *arena, const char *text, struct tp_field *field)
{
	size_t length = without_blanks(text, strlen(text));
	size_t end = length;

	if (length && text[length - 1] == ']')
		end = MIN(strcspn(text, "["), length);
	size_t start = end;

	while (start && (isalnum((unsigned char)text[start - 1]) || text[start - 1] == '_'))
		start--;
	size_t base = without_blanks(text, start);
	char *type = arena_alloc(arena, length + 1);

	memcpy(mempcpy(type, text, base), text + end, length - end);
	field->type = type;
	field->name = arena_string(arena, text + start, end - start);
	return start < end;
}

/* By the array's length where that is a plain number, since the type may be any typedef. */
static uint32_t element_size_of(const struct tp_field *field, struct tp_type element)
{
	const char *bracket = strchr(field->type, '[');
	char *end = NULL;
	unsigned long count = bracket ? strtoul(bracket + 1, &end, 10) : 0;
	uint32_t size = element.size;

	if (field->storage == TP_IN_PLACE && count && strcmp(end, "]") == 0 &&
	    field->size % count == 0)
		size = field->size / count;
	return size == 2 || size == 4 || size == 8 ? size : 1;
}

/* Works out from the declared type how the field is stored. */
static void classify(struct tp_field *field, struct tp_machine machine)
{
	const char *type = field->type;
	size_t base = strcspn(type, "[");
	uint32_t size = field->size;

	if (tp_type_has_word(type, base, "__data_loc"))
		field->storage = TP_DATA_LOC;
	else if (tp_type_has_word(type, base, "__rel_loc"))
		field->storage = TP_REL_LOC;
	field->is_pointer = memchr(type, '*', base) != NULL;
	field->is_long = tp_type_has_word(type, base, "long");
	field->swap = machine.swap;
	if (!type[base] && field->storage == TP_IN_PLACE &&
	    (size == 1 || size == 2 || size == 4 || size == 8)) {
		field->kind = TP_INTEGER;
		field->element_size = size;
		return;
	}
	field->element_size = element_size_of(field, tp_type_named(type, base, machine.long_size));
	bool is_text = tp_type_has_word(type, base, "char") && !field->is_pointer &&
		       !tp_type_has_word(type, base, "unsigned") && field->element_size == 1;

	field->kind = is_text ? TP_STRING : TP_ARRAY;
}

/* "int pid;	offset:24;	size:4;	signed:1;" */
static bool parse_field(struct arena *arena, char *line, struct tp_machine machine,
			struct tp_field *field)
{
	const char *declaration = strsep(&line, ";");
	uint32_t is_signed = 0;

	if (!line || strlen(declaration) > LONGEST_DECLARATION ||
	    !split_declaration(arena, declaration, field) ||
	    !parse_attribute(line, "offset:", &field->offset) ||
	    !parse_attribute(line, "size:", &field->size))
		return false;
	if (!parse_attribute(line, "signed:", &is_signed))
		is_signed = tp_type_named(field->type, strcspn(field->type, "["), machine.long_size)
				    .is_signed;
	field->is_signed = is_signed;
	classify(field, machine);
	return field->size || field->storage == TP_IN_PLACE;
}

/* The print format runs to the end of the text, since its strings may hold newlines. */
static const char *cut_print_text(struct arena *arena, char *text)
{
	static const char key[] = "\nprint fmt:";
	char *at = strstr(text, key);

	if (!at)
		return "";
	const char *start = after(at, key);
	size_t length = strlen(start);

	*at = '\0';
	while (length && isspace((unsigned char)start[length - 1]))
		length--;
	return arena_string(arena, start, length);
}

bool tp_format_parse(struct arena *arena, struct bytes text, struct tp_machine machine,
		     struct tp_format *format)
{
	autofree char *copy = xstrndup(text.size ? (const char *)text.data : "", text.size);
	VEC(struct tp_field) fields = { 0 };
	bool has_id = false;
	bool intact = true;

	*format = (struct tp_format){ .print_text = cut_print_text(arena, copy) };
	for (char *rest = copy; rest && intact;) {
		char *line = after(strsep(&rest, "\n"), "");
		char *name = after(line, "name:");
		char *id = after(line, "ID:");
		char *declaration = after(line, "field:") ?: after(line, "field special:");
		struct tp_field field = { 0 };

		if (name)
			format->name = arena_string(arena, name, strlen(name));
		if (id)
			has_id = parse_number(id, &format->id);
		if (!declaration)
			continue;
		intact = fields.count < MOST_FIELDS &&
			 parse_field(arena, declaration, machine, &field);
		if (!intact)
			break;
		if (format->common_count == fields.count &&
		    strstr(field.name, "common_") == field.name)
			format->common_count++;
		vec_push(&fields, field);
	}
	if (fields.count)
		format->fields =
			arena_copy(arena, fields.items, fields.count * sizeof(*fields.items));
	format->field_count = (uint32_t)fields.count;
	vec_free(&fields);
	return intact && has_id && format->name;
}
