#include "model/choices.h"

#include <ctype.h>

#include "base/compare.h"
#include "base/files.h"
#include "base/text.h"

enum {
	LONGEST_LIST_FILE = 64 << 20,
	HIGHEST_IN_RANGE = 1 << 16,
	MOST_TOLD = 5,
};

#define FILE_PREFIX "file://"

/* A name or number to look for. */
struct chosen_value {
	struct bytes name; /* no data for a number */
	uint64_t number;
	atomic_bool has_matched;
};

/* An item as it was given, with the values that it may mean. */
struct list_item {
	const char *text;
	VEC(struct chosen_value *) values;
};

static struct chosen_value *find_name(const struct choices *choices, const char *name,
				      size_t length)
{
	return hashset_find(&choices->names, hash_bytes(name, length), has_same_bytes,
			    &(struct bytes){ (const uint8_t *)name, length });
}

static void add_name(struct choices *choices, const char *name, size_t length)
{
	struct chosen_value *value = find_name(choices, name, length);

	if (!value) {
		value = arena_alloc(&choices->arena, sizeof(*value));
		value->name = (struct bytes){ arena_copy(&choices->arena, name, length), length };
		hashset_add(&choices->names, hash_bytes(name, length), value);
		for (size_t at = 1; at < length; at++)
			if (name[at] == '(' || (name[at] == ' ' && name[at + 1] == '['))
				intmap_put(&choices->stems, hash_bytes(name, at), value);
	}
	vec_push(&vec_last(&choices->items).values, value);
}

static void add_number(struct choices *choices, uint64_t number)
{
	struct chosen_value *value = intmap_get(&choices->numbers, number);

	if (!value) {
		value = arena_alloc(&choices->arena, sizeof(*value));
		value->number = number;
		intmap_put(&choices->numbers, number, value);
	}
	vec_push(&vec_last(&choices->items).values, value);
}

static void add_item(struct choices *choices, const char *text, size_t length)
{
	vec_push(&choices->items,
		 (struct list_item){ arena_string(&choices->arena, text, length) });
}

/* A C++ name may have commas of its own, inside brackets. */
static size_t item_length(const char *text)
{
	size_t length = 0;

	for (int depth = 0; text[length] && (text[length] != ',' || depth > 0); length++)
		depth += !!strchr("<(", text[length]) - !!strchr(">)", text[length]);
	return length;
}

typedef struct error *item_parser(struct choices *choices, const char *item, const void *context);

static struct error *parse_file(struct choices *choices, const char *path, item_parser *parse,
				const void *context)
{
	scoped(outbuf_free) struct outbuf contents = { 0 };
	size_t before = choices->items.count;

	TRY(read_file(path, LONGEST_LIST_FILE, &contents));

	const char *text = outbuf_string(&contents);

	if (strlen(text) != contents.size)
		return error_new("%s is not UTF-8 text", path);
	text = after_prefix(text, BYTE_ORDER_MARK) ?: text;
	for (; *(text += strspn(text, "\r\n")); text += strcspn(text, "\r\n")) {
		add_item(choices, text, strcspn(text, "\r\n"));
		TRY(parse(choices, vec_last(&choices->items).text, context));
	}
	return choices->items.count > before ? NULL : error_new("%s lists nothing", path);
}

static struct error *parse_list(struct choices *choices, const char *text, item_parser *parse,
				const void *context)
{
	for (size_t length; *(text += strspn(text, ",")); text += length) {
		length = item_length(text);

		autofree char *item = xstrndup(text, length);
		char *rest = item;

		if (starts_with(item, FILE_PREFIX)) {
			TRY(parse_file(choices, item + strlen(FILE_PREFIX), parse, context));
			continue;
		}
		add_item(choices, item, length);
		TRY(parse(choices, item, context));
		/* The bracket may have been an operator, and the commas the list's. */
		for (char *word; (word = strtok_r(rest, ",", &rest)) && strlen(word) < length;)
			TRY(parse(choices, word, context));
	}
	return NULL;
}

/* Undoes out_escaped(). */
static void out_unescaped(struct outbuf *out, const char *text)
{
	static const char letters[] = "ntr", controls[] = "\n\t\r";

	while (*text) {
		const char *letter = *text == '\\' && text[1] ? strchr(letters, text[1]) : NULL;

		if (letter) {
			out_char(out, controls[letter - letters]);
			text += strlen("\\n");
		} else if (starts_with(text, "\\x") && isxdigit((unsigned char)text[2]) &&
			   isxdigit((unsigned char)text[3])) {
			out_char(out, (char)strtol((char[]){ text[2], text[3], 0 }, NULL, 16));
			text += strlen("\\xNN");
		} else {
			out_char(out, *text++);
		}
	}
}

/* Blanks around a name are usually stray, but a thread's may be cut just after one. */
static struct error *parse_name(struct choices *choices, const char *item, const void *context)
{
	scoped(outbuf_free) struct outbuf plain = { 0 };

	add_name(choices, item, strlen(item));
	out_unescaped(&plain, item);

	const char *name = outbuf_string(&plain);

	name += strspn(name, " \t");
	if (name[0] == '[' && name[1] && starts_with(name + 2, "] "))
		name += strlen("[k] ");

	size_t length = strlen(name) - (ends_with(name, INLINED_MARK) ? strlen(INLINED_MARK) : 0);

	while (length && strchr(" \t", name[length - 1]))
		length--;
	add_name(choices, name, length);
	if (starts_with(name, "0x"))
		add_number(choices, strtoull(name, NULL, 16));
	return NULL;
}

struct error *choices_parse_names(struct choices *choices, const char *text)
{
	TRY(parse_list(choices, text, parse_name, NULL));
	if (!choices->items.count)
		add_item(choices, text, strlen(text));
	/* Any name may have commas, as the thread "a,b" has. If that matches, all is well. */
	add_name(choices, text, strlen(text));

	struct chosen_value *whole = find_name(choices, text, strlen(text));

	vec_each(item, &choices->items)
		vec_push(&item->values, whole);
	return NULL;
}

struct number_syntax {
	const char *option;
	bool has_ranges;
};

static struct error *parse_number(struct choices *choices, const char *item, const void *context)
{
	const struct number_syntax *syntax = context;
	char *end;
	long first = strtol(item, &end, 10), last = first;
	bool is_range = end != item && *end == '-' && syntax->has_ranges;

	if (is_range)
		last = strtol(end + 1, &end, 10);
	if (end == item || end[strspn(end, " \t")] || first < -1 || last < first ||
	    last > (is_range ? HIGHEST_IN_RANGE : INT32_MAX))
		return error_new("%s: '%s' is not a valid number%s", syntax->option, item,
				 syntax->has_ranges ? " or range" : "");
	for (long number = first; number <= last; number++)
		add_number(choices, (uint32_t)number);
	return NULL;
}

struct error *choices_parse_numbers(struct choices *choices, const char *option, const char *text,
				    bool has_ranges)
{
	return parse_list(choices, text, parse_number,
			  &(struct number_syntax){ option, has_ranges });
}

void choices_free(struct choices *choices)
{
	vec_each(item, &choices->items)
		vec_free(&item->values);
	vec_free(&choices->items);
	hashset_free(&choices->names);
	intmap_free(&choices->stems);
	intmap_free(&choices->numbers);
	arena_free(&choices->arena);
}

static bool note_match(struct chosen_value *value)
{
	if (value)
		set_flag(&value->has_matched);
	return value;
}

bool choices_match_name(const struct choices *choices, const char *name, size_t length)
{
	return note_match(find_name(choices, name, length));
}

bool choices_may_extend(const struct choices *choices, const char *name)
{
	return choices->stems.count && intmap_get(&choices->stems, hash_bytes(name, strlen(name)));
}

bool choices_match_number(const struct choices *choices, uint64_t number)
{
	return note_match(intmap_get(&choices->numbers, number));
}

void out_unmatched_choices(struct outbuf *out, const struct choices *choices)
{
	size_t count = 0;

	vec_each(item, &choices->items) {
		bool has_matched = false;

		vec_each(value, &item->values)
			has_matched |= (*value)->has_matched;
		if (!has_matched && count++ < MOST_TOLD)
			out_printf(out, "%s'%s'", count > 1 ? ", " : "", item->text);
	}
	if (count > MOST_TOLD)
		out_printf(out, " and %zu more", count - MOST_TOLD);
}

bool choices_match_near(const struct choices *choices, uint64_t number, uint64_t reach)
{
	if (reach <= 1)
		return choices_match_number(choices, number);
	vec_each(item, &choices->items)
		vec_each(value, &item->values)
			if (!(*value)->name.data && number - (*value)->number < reach)
				return choices_match_number(choices, (*value)->number);
	return false;
}
