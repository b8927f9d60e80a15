#include "symbols/aliases.h"

#include "base/compare.h"
#include "base/outbuf.h"
#include "base/text.h"
#include "symbols/demangle.h"

enum {
	MOST_FOLDED_NAMES = 4
};

static const char plt_suffix[] = "@plt";

static struct symbol *symbol_of_row(const struct symbol_table *table, const struct symbol_row *row)
{
	autofree char *plain = table->keep_mangled ? NULL : demangle(row->name);
	const char *suffix = row->is_plt_entry ? plt_suffix : "";
	size_t room = (plain ? strlen(plain) + sizeof(plt_suffix) : 0) +
		      (row->is_plt_entry ? strlen(row->name) + sizeof(plt_suffix) : 0);
	struct symbol *symbol = xmalloc(sizeof(*symbol) + room);
	char *text = (char *)(symbol + 1);

	*symbol = (struct symbol){ .start = row->start + table->bias,
				   .end = MAX(row->start, row->end) + table->bias,
				   .mangled = row->name,
				   .binding = row->binding,
				   .is_label = !row->has_size };
	if (row->is_plt_entry) {
		symbol->mangled = text;
		text = stpcpy(stpcpy(text, row->name), suffix) + 1;
	}
	if (plain)
		stpcpy(stpcpy(text, plain), suffix);
	symbol->name = plain ? text : symbol->mangled;
	return symbol;
}

/* Whether `a` is the better name for an address, by the preferences that perf's output shows. */
static bool is_better_alias(const struct symbol *a, const struct symbol *b)
{
	const int preferences[] = {
		ORDER(a->end != a->start, b->end != b->start),
		ORDER(a->binding != STB_WEAK, b->binding != STB_WEAK),
		ORDER(a->binding == STB_GLOBAL, b->binding == STB_GLOBAL),
		ORDER(strspn(b->name, "_"), strspn(a->name, "_")),
		ORDER(strlen(a->name), strlen(b->name)),
	};

	for (size_t i = 0; i < ARRAY_SIZE(preferences); i++)
		if (preferences[i])
			return preferences[i] > 0;
	return false;
}

/* poll is that of __poll, and calloc that of __libc_calloc. */
static bool is_outer_name(const struct symbol_row *row, const struct symbol_row *inner)
{
	size_t length = strlen(row->name), inner_length = strlen(inner->name);

	return inner->name[0] == '_' && row->name[0] != '_' && row->binding != STB_LOCAL &&
	       row->end == inner->end && length < inner_length &&
	       ends_with(inner->name, row->name) && inner->name[inner_length - length - 1] == '_';
}

static const struct symbol_row *strongest_row(const struct symbol_table *table,
					      const struct symbol_row *rows, size_t count)
{
	const struct symbol_row *strongest = &rows[count - 1];
	struct symbol *best = symbol_of_row(table, strongest);

	for (size_t i = count - 1; i--;) {
		struct symbol *earlier = symbol_of_row(table, &rows[i]);

		if (is_better_alias(best, earlier)) {
			free(earlier);
		} else {
			free(best);
			best = earlier;
			strongest = &rows[i];
		}
	}
	free(best);
	return strongest;
}

/* Such as cfree@GLIBC_2.2.5, which only old programs can call. The present version has two @. */
static bool is_old_version(const char *name)
{
	return strchr(name, '@') && !strstr(name, "@@");
}

static bool is_more_public(const struct symbol_row *a, const struct symbol_row *b,
			   const struct symbol_row *strongest)
{
	return (ORDER(is_old_version(b->name), is_old_version(a->name))
			?: ORDER(is_outer_name(a, strongest), is_outer_name(b, strongest))
			?: ORDER(a->binding != STB_WEAK, b->binding != STB_WEAK)
			?: ORDER(strlen(b->name), strlen(a->name))
			?: strcmp(b->name, a->name)) > 0;
}

static bool is_mangled(const char *name)
{
	return starts_with(name, "_Z") || starts_with(name, "_R");
}

/* Of the names that a caller in another file may write, the plainest. */
static const struct symbol_row *public_row(const struct symbol_row *rows, size_t count,
					   const struct symbol_row *strongest)
{
	const struct symbol_row *best = NULL;

	for (const struct symbol_row *row = rows; row < rows + count; row++)
		if (row->name[0] != '_' && row->binding != STB_LOCAL &&
		    row->end == strongest->end && (!best || is_more_public(row, best, strongest)))
			best = row;
	return best && !is_mangled(strongest->name) ? best : strongest;
}

/*
 * Nothing marks a folded function. A weak or reserved name of C is taken for an alias, and so is a
 * global one unless the linker is one that folds: gcc itself folds only what is static.
 */
static bool may_be_folded(const struct symbol_table *table, const struct symbol_row *row)
{
	if (!row->has_size || !row->is_function)
		return false;
	if (is_mangled(row->name))
		return true;
	if (row->name[0] == '_' || row->binding == STB_WEAK || is_old_version(row->name))
		return false;
	return (row->binding == STB_LOCAL && !row->was_global) || table->has_folding_linker;
}

/* Without a version, or what a compiler adds to a copy, such as .localalias. */
static char *function_stem(const struct symbol_table *table, const char *name)
{
	char *plain = is_mangled(name) && !table->keep_mangled ? demangle(name) : NULL;

	return plain ?: xstrndup(name, strcspn(name, is_mangled(name) ? "@" : ".@"));
}

/* Writes nothing unless the body is that of several functions. */
static void out_folded_names(struct outbuf *out, const struct symbol_table *table,
			     const struct symbol_row *rows, size_t count,
			     const struct symbol_row *chosen)
{
	VEC(char *) names = { 0 };
	size_t distinct = 0;

	for (const struct symbol_row *row = rows; row < rows + count; row++)
		if (row->end == chosen->end && may_be_folded(table, row))
			vec_push(&names, function_stem(table, row->name));
	if (names.count && chosen->name[0] != '_')
		vec_push(&names, function_stem(table, chosen->name));
	vec_sort(&names, compare_strings);
	for (size_t i = 0; i < names.count; i++)
		if ((!i || strcmp(names.items[i - 1], names.items[i]) != 0) &&
		    ++distinct <= MOST_FOLDED_NAMES)
			out_printf(out, "%s%s", i ? FOLDED_SEPARATOR : "", names.items[i]);
	if (distinct > MOST_FOLDED_NAMES)
		out_printf(out, FOLDED_SEPARATOR "%zu more", distinct - MOST_FOLDED_NAMES);
	if (distinct < 2)
		out->size = 0;
	vec_each(name, &names)
		free(*name);
	vec_free(&names);
}

static struct symbol *symbol_unless_folded(const struct symbol_table *table,
					   const struct symbol_row *rows, size_t count,
					   const struct symbol_row *chosen)
{
	struct symbol *symbol = symbol_of_row(table, chosen);
	scoped(outbuf_free) struct outbuf names = { 0 };

	if (!chosen->is_plt_entry)
		out_folded_names(&names, table, rows, count, chosen);
	if (names.size) {
		symbol = xreallocarray(symbol, 1, sizeof(*symbol) + names.size + 1);
		symbol->name = memcpy(symbol + 1, outbuf_string(&names), names.size + 1);
	}
	return symbol;
}

struct symbol *symbol_of_aliases(const struct symbol_table *table, const struct symbol_row *rows,
				 size_t count)
{
	if (count == 1)
		return symbol_of_row(table, rows);

	const struct symbol_row *strongest = strongest_row(table, rows, count);

	if (table->aliases == ALIAS_PUBLIC)
		return symbol_unless_folded(table, rows, count, public_row(rows, count, strongest));
	if (table->aliases == ALIAS_STRONGEST_OR_FOLDED)
		return symbol_unless_folded(table, rows, count, strongest);
	if (table->aliases == ALIAS_LISTED_FIRST)
		for (const struct symbol_row *row = rows; row < strongest; row++)
			if (is_outer_name(row, strongest))
				return symbol_of_row(table, row);
	return symbol_of_row(table, strongest);
}
