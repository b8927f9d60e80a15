#include "symbols/kallsyms.h"

#include "symbols/text_lines.h"

enum {
	USUAL_LINE_SIZE = 40,
	/* Some kernels list per-CPU data at 0, and the last of it must not cover all memory. */
	LONGEST_REACH = 1 << 26,
	LAST_SYMBOL_REACH = 4096
};

static const struct symbol_type {
	bool is_wanted, is_code;
	uint8_t binding;
} types[UINT8_MAX + 1] = {
	['T'] = { true, true, STB_GLOBAL },  ['t'] = { true, true, STB_LOCAL },
	['W'] = { true, true, STB_WEAK },    ['w'] = { true, true, STB_LOCAL },
	['D'] = { true, false, STB_GLOBAL }, ['d'] = { true, false, STB_LOCAL },
	['B'] = { true, false, STB_GLOBAL }, ['b'] = { true, false, STB_LOCAL },
};

/* Cuts "[module]" off the name that ends at `end`, and returns it or NULL. */
static const char *cut_module(char *name, char *end)
{
	char *blank = end[-1] == ']' ? strpbrk(name, " \t") : NULL;

	if (!blank)
		return NULL;
	*blank = '\0';
	return skip_blanks(blank + 1);
}

static void add_module_row(struct kallsyms *kallsyms, const char *name, struct symbol_row row,
			   bool is_code)
{
	struct kallsyms_module *module;

	if (!kallsyms->modules.count || strcmp(vec_last(&kallsyms->modules).name, name) != 0)
		vec_push(&kallsyms->modules,
			 (struct kallsyms_module){ .name = name,
						   .first = kallsyms->module_rows.count,
						   .lowest_code = UINT64_MAX });
	module = &vec_last(&kallsyms->modules);
	module->count++;
	if (is_code)
		module->lowest_code = MIN(module->lowest_code, row.start);
	vec_push(&kallsyms->module_rows, row);
}

static void parse_line(struct kallsyms *kallsyms, char *line, char *end)
{
	struct symbol_row row = { 0 };
	char *letter = take_hex_field(line, &row.start), *name;
	const struct symbol_type *type;
	const char *module;

	if (!letter || !types[(uint8_t)*letter].is_wanted)
		return;
	type = &types[(uint8_t)*letter];
	name = skip_blanks(letter + 1);
	/* A $ starts an assembler's mark for code or data. */
	if (name == letter + 1 || !*name || *name == '$')
		return;
	module = cut_module(name, end);
	row.end = row.start + MIN(LONGEST_REACH, UINT64_MAX - row.start);
	row.name = name;
	row.binding = type->binding;
	kallsyms->has_addresses |= row.start != 0;
	if (module)
		add_module_row(kallsyms, module, row, type->is_code);
	else
		vec_push(&kallsyms->kernel, row);
}

/* Nothing follows the last symbol to end it, so give it its own page and the next. */
static void limit_last_symbol(symbol_rows *rows, bool is_cut)
{
	struct symbol_row *last = rows->items;

	vec_each(row, rows) {
		if (row->start >= last->start)
			last = row;
	}
	if (last)
		last->end = is_cut ? last->start + 1
				   : roundup(last->start, LAST_SYMBOL_REACH) + LAST_SYMBOL_REACH;
}

const struct symbol_row *symbol_row_named(const symbol_rows *rows, const char *name)
{
	vec_each(row, rows)
		if (row->name[0] == name[0] && !strcmp(row->name, name))
			return row;
	return NULL;
}

/* Names point into the text, so they are in the order of its lines. */
static bool ends_in_module(const struct kallsyms *kallsyms)
{
	return kallsyms->module_rows.count &&
	       (!kallsyms->kernel.count ||
		vec_last(&kallsyms->module_rows).name > vec_last(&kallsyms->kernel).name);
}

/* A last line with no line end may have lost more than that. */
static void parse_unended_line(struct kallsyms *kallsyms, char *line, char *end)
{
	bool may_be_cut = line < end && end[-1] != ']' && !ends_with(line, " _etext");

	if (may_be_cut && ends_in_module(kallsyms)) {
		/* A module's symbols are in no order, so those that remain could name others' code.
		 */
		kallsyms->module_rows.count -= vec_last(&kallsyms->modules).count;
		kallsyms->modules.count--;
		kallsyms->is_cut = true;
	} else if (may_be_cut && symbol_row_named(&kallsyms->kernel, "_stext")) {
		kallsyms->is_cut = true;
	} else {
		parse_line(kallsyms, line, end);
	}
}

struct error *kallsyms_parse(struct kallsyms *kallsyms)
{
	struct text_lines lines = text_lines_over(&kallsyms->text);
	bool is_ended = lines.next == lines.end || lines.end[-1] == '\n';
	char *line, *end;

	TRY(text_lines_check(&kallsyms->text));
	vec_reserve(&kallsyms->kernel, kallsyms->text.size / USUAL_LINE_SIZE);
	while ((line = text_lines_next(&lines, &end)) && (is_ended || lines.next < lines.end))
		parse_line(kallsyms, line, end);
	if (line)
		parse_unended_line(kallsyms, line, end);

	bool lacks_code = symbol_row_named(&kallsyms->kernel, "_stext") &&
			  !symbol_row_named(&kallsyms->kernel, "_etext");

	kallsyms->is_cut |= lacks_code;
	if (kallsyms->kernel.count)
		limit_last_symbol(&kallsyms->kernel, lacks_code);
	return NULL;
}

void kallsyms_move_modules(struct kallsyms *kallsyms, uint64_t distance)
{
	vec_each(row, &kallsyms->module_rows)
		row->start += distance;
	vec_each(module, &kallsyms->modules)
		if (module->lowest_code != UINT64_MAX)
			module->lowest_code += distance;
}

uint64_t kallsyms_module_rows(const struct kallsyms *kallsyms, const char *name, symbol_rows *rows)
{
	uint64_t lowest_code = UINT64_MAX;

	vec_each(module, &kallsyms->modules) {
		if (strcmp(module->name, name) != 0)
			continue;
		lowest_code = MIN(lowest_code, module->lowest_code);
		for (size_t i = 0; i < module->count; i++)
			vec_push(rows, kallsyms->module_rows.items[module->first + i]);
	}
	return lowest_code;
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	outbuf_free(&kallsyms->text);
	vec_free(&kallsyms->kernel);
	vec_free(&kallsyms->module_rows);
	vec_free(&kallsyms->modules);
}
