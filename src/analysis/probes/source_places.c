#include "analysis/probes/source_places.h"

#include <dwarf.h>

#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/dwarf_scopes.h"
#include "symbols/dwarf_split.h"

void probed_source_open(struct probed_file *file, struct probed_source *source)
{
	dwarf_file_open_variables(file->binary, &source->file, &source->shared);
	source->unwind_rules = dwarf_getcfi_elf(file->code.elf);
	source->arch = file->arch;
}

void probed_source_close(struct probed_source *source)
{
	if (source->unwind_rules)
		dwarf_cfi_end(source->unwind_rules);
	dwarf_file_close(&source->file);
	dwarf_file_close(&source->shared);
}

static bool next_unit(struct probed_source *source, Dwarf_CU **unit, Dwarf_Die *entry)
{
	return source->file.dwarf &&
	       !dwarf_get_units(source->file.dwarf, *unit, unit, NULL, NULL, entry, NULL);
}

const char *probed_source_cure(struct probed_source *source)
{
	Dwarf_Die unit;

	for (Dwarf_CU *at = NULL; next_unit(source, &at, &unit);)
		if (unit.addr && unit_is_skeleton(&unit))
			return "build it with -g and without split DWARF";
	return "build it with -g";
}

static struct source_place place_in(Dwarf_Die *unit, struct scope_table *table, struct scope *scope,
				    uint64_t address)
{
	struct scope *function = scope;

	while (function->host != NO_OWNER)
		function = &table->scopes.items[function->host];
	return (struct source_place){ address, true, *unit, scope->entry, function->entry };
}

struct source_place source_place_at(struct probed_source *source, uint64_t address)
{
	Dwarf_Die unit;

	for (Dwarf_CU *at = NULL; next_unit(source, &at, &unit);) {
		scoped(scope_table_free) struct scope_table table = { 0 };

		if (dwarf_haspc(&unit, address) <= 0 || !scope_table_read(&table, &unit))
			continue;

		uint32_t index = range_table_find(&table.code, address);

		if (index != NO_OWNER) {
			struct source_place place =
				place_in(&unit, &table, &table.scopes.items[index], address);

			place.scope = place.function;
			return place;
		}
	}
	return (struct source_place){ address };
}

/* 0 if it has no code. */
static uint64_t entry_address(Dwarf_Die *scope)
{
	Dwarf_Addr address, base, end;

	if (!dwarf_entrypc(scope, &address) || dwarf_ranges(scope, 0, &base, &address, &end) > 0)
		return address;
	return 0;
}

static unsigned number_of(Dwarf_Die *entry, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &number)
		       ? 0
		       : (unsigned)number;
}

static bool is_named(struct scope *scope, const char *function)
{
	const char *plain = dwarf_diename(&scope->entry), *linked = scope_name(scope);

	if (!plain || !linked)
		return false;
	if (!strcmp(linked, function))
		return true;
	if (!strstr(function, plain))
		return false;

	autofree char *demangled = demangle(linked);

	return !strcmp(demangled ?: plain, function);
}

static bool has_address(const source_place_list *places, uint64_t address)
{
	vec_each(place, places)
		if (place->address == address)
			return true;
	return false;
}

/* GCC splits a function in two, and describes the second part as a call on its first line. */
static bool is_split_part(Dwarf_Die *call)
{
	return number_of(call, DW_AT_call_line) == number_of(call, DW_AT_decl_line) &&
	       number_of(call, DW_AT_call_column) == number_of(call, DW_AT_decl_column);
}

void source_places_inlined(struct probed_source *source, const char *function,
			   source_place_list *places)
{
	Dwarf_Die unit;

	for (Dwarf_CU *at = NULL; next_unit(source, &at, &unit);) {
		scoped(scope_table_free) struct scope_table table = { 0 };

		if (!scope_table_read(&table, &unit))
			continue;
		vec_each(scope, &table.scopes) {
			if (scope->host == NO_OWNER || !is_named(scope, function) ||
			    is_split_part(&scope->entry))
				continue;

			uint64_t address = entry_address(&scope->entry);

			if (address && !has_address(places, address))
				vec_push(places, place_in(&unit, &table, scope, address));
		}
	}
}

/* libdw 0.188's own function takes file 0 for none, but in DWARF 5 it is the unit's. */
const char *source_file_of(Dwarf_Die *scope)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word index;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(scope, DW_AT_decl_file, &attribute), &index) ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL))
		return NULL;
	return dwarf_filesrc(files, index, NULL, NULL);
}

static const char *producer_of(Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute)) ?: "";
}

bool source_path_matches(const char *path, const char *name)
{
	name = after_prefix(name, "./") ?: name;
	if (!path || !ends_with(path, name))
		return false;
	return strlen(path) == strlen(name) || path[strlen(path) - strlen(name) - 1] == '/';
}

struct statement_row {
	uint64_t address;
	const char *file;
	int line, column;
	bool ends_prologue;
};

/* False unless a statement starts at that row. */
static bool read_statement(Dwarf_Lines *lines, size_t index, struct statement_row *row)
{
	Dwarf_Line *line = dwarf_onesrcline(lines, index);
	bool is_statement, is_end;

	row->file = dwarf_linesrc(line, NULL, NULL);
	return !dwarf_linebeginstatement(line, &is_statement) && is_statement &&
	       !dwarf_lineendsequence(line, &is_end) && !is_end &&
	       !dwarf_lineaddr(line, &row->address) && !dwarf_lineno(line, &row->line) &&
	       !dwarf_linecol(line, &row->column) &&
	       !dwarf_lineprologueend(line, &row->ends_prologue);
}

/* Whether the row's line is more likely to have been written in `scope` than in `other`. */
static bool is_nearer(struct scope *scope, struct scope *other, const struct statement_row *row)
{
	unsigned line = number_of(&scope->entry, DW_AT_decl_line);

	return line <= (unsigned)row->line &&
	       (!other || line > number_of(&other->entry, DW_AT_decl_line)) &&
	       source_path_matches(source_file_of(&scope->entry), row->file);
}

/* Of the scopes around a row's address, the one that its line was written in. */
static struct scope *scope_of_row(struct scope_table *table, const struct statement_row *row)
{
	uint32_t index = range_table_find(&table->code, row->address);
	struct scope *best = NULL, *scope = NULL;

	for (; index != NO_OWNER; index = scope->host) {
		scope = &table->scopes.items[index];
		if (is_nearer(scope, best, row))
			best = scope;
	}
	/* An inlined call may start at an instruction of its caller's. */
	vec_each(call, &table->scopes)
		if (scope && entry_address(&call->entry) == row->address &&
		    is_nearer(call, best, row))
			best = call;
	return best ?: scope;
}

struct line_copy {
	const void *scope;
	int column;
};

typedef VEC(struct line_copy) line_copy_list;

/*
 * A line has a row for each of its parts, and a probe on each would count it several times. Only an
 * optimiser copies code within a scope, and its copies start at the same column. Only GCC tells
 * those from a line that is taken up again.
 */
static bool starts_line(line_copy_list *copies, struct source_place *place, int column)
{
	vec_each(copy, copies)
		if (copy->scope == place->scope.addr)
			return copy->column == column &&
			       starts_with(producer_of(&place->unit), "GNU ") &&
			       source_place_is_optimised(place);
	vec_push(copies, (struct line_copy){ place->scope.addr, column });
	return true;
}

/* Where one inlined call follows another on the same line, clang starts no statement. */
static void add_adjoining_calls(Dwarf_Die *unit, struct scope_table *table,
				const line_copy_list *copies, const struct statement_row *wanted,
				source_place_list *places)
{
	vec_each(call, &table->scopes) {
		uint64_t address = call->host == NO_OWNER ? 0 : entry_address(&call->entry);
		Dwarf_Line *row = address ? dwarf_getsrc_die(unit, address) : NULL;
		bool is_probed = has_address(places, address);
		int line;

		vec_each(copy, copies)
			is_probed |= copy->scope == call->entry.addr;
		if (row && !is_probed && !dwarf_lineno(row, &line) && line == wanted->line &&
		    source_path_matches(dwarf_linesrc(row, NULL, NULL), wanted->file) &&
		    is_nearer(call, NULL, wanted))
			vec_push(places, place_in(unit, table, call, address));
	}
}

static void add_line_of_unit(Dwarf_Die *unit, const char *file, unsigned line,
			     source_place_list *places, unsigned *next_line)
{
	scoped(scope_table_free) struct scope_table table = { 0 };
	line_copy_list copies = { 0 };
	struct statement_row row, found = { 0 };
	Dwarf_Lines *lines;
	size_t count;

	if (dwarf_getsrclines(unit, &lines, &count))
		return;
	for (size_t i = 0; i < count; i++) {
		if (!read_statement(lines, i, &row) || (unsigned)row.line < line ||
		    !source_path_matches(row.file, file))
			continue;
		if ((unsigned)row.line > line || unit_is_skeleton(unit)) {
			if (!*next_line || (unsigned)row.line < *next_line)
				*next_line = (unsigned)row.line;
			continue;
		}
		if (!table.scopes.count && !scope_table_read(&table, unit))
			break;

		struct scope *scope = scope_of_row(&table, &row);

		if (!scope)
			continue;

		struct source_place place = place_in(unit, &table, scope, row.address);

		found = row;
		if (starts_line(&copies, &place, row.column) && !has_address(places, row.address))
			vec_push(places, place);
	}
	if (found.file && !starts_with(producer_of(unit), "GNU "))
		add_adjoining_calls(unit, &table, &copies, &found, places);
	vec_free(&copies);
}

unsigned source_places_of_line(struct probed_source *source, const char *file, unsigned line,
			       source_place_list *places)
{
	unsigned next_line = 0;
	Dwarf_Die unit;

	for (Dwarf_CU *at = NULL; next_unit(source, &at, &unit);)
		add_line_of_unit(&unit, file, line, places, &next_line);
	return next_line;
}

static char *whole_path(Dwarf_Die *unit, const char *file)
{
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

	return folder && *file != '/' ? xasprintf("%s/%s", folder, file) : xstrdup(file);
}

/* `function_line` is where the function is declared, or 0 for any. */
static struct error *add_probeable_lines(Dwarf_Die *unit, const char *file, unsigned function_line,
					 struct probeable_lines *found)
{
	scoped(scope_table_free) struct scope_table table = { 0 };
	struct statement_row row;
	Dwarf_Lines *lines;
	size_t count;

	if (dwarf_getsrclines(unit, &lines, &count))
		return NULL;
	for (size_t i = 0; i < count; i++) {
		if (!read_statement(lines, i, &row) || row.line < 1 ||
		    !source_path_matches(row.file, file))
			continue;
		if (!table.scopes.count && !scope_table_read(&table, unit))
			break;

		struct scope *scope = scope_of_row(&table, &row);

		if (!scope ||
		    (function_line && number_of(&scope->entry, DW_AT_decl_line) != function_line))
			continue;

		autofree char *path = whole_path(unit, row.file);

		found->path = found->path ?: xstrdup(path);
		if (strcmp(path, found->path) != 0)
			return error_new("%s is both %s and %s: give more of its path", file,
					 found->path, path);
		vec_push(&found->numbers, (unsigned)row.line);
	}
	return NULL;
}

static int compare_numbers(const void *first, const void *second)
{
	return ORDER(*(const unsigned *)first, *(const unsigned *)second);
}

struct error *source_probeable_lines(struct probed_source *source, const char *file,
				     struct source_place *function, struct probeable_lines *found)
{
	Dwarf_Die unit;

	if (function)
		TRY(add_probeable_lines(&function->unit, file,
					number_of(&function->scope, DW_AT_decl_line), found));
	for (Dwarf_CU *at = NULL; !function && next_unit(source, &at, &unit);)
		TRY(add_probeable_lines(&unit, file, 0, found));
	vec_sort_distinct(&found->numbers, compare_numbers);
	return NULL;
}

void probeable_lines_free(struct probeable_lines *lines)
{
	free(lines->path);
	vec_free(&lines->numbers);
}

bool source_place_is_entry(struct source_place *place)
{
	return place->scope.addr == place->function.addr &&
	       place->address == entry_address(&place->function);
}

bool source_place_is_optimised(struct source_place *place)
{
	Dwarf_Attribute attribute;
	const char *producer = producer_of(&place->unit);
	const char *level = NULL;

	/* GCC lists its options, of which the last counts. */
	if (starts_with(producer, "GNU ") && strstr(producer, " -")) {
		for (const char *at = producer; (at = strstr(at, " -O")); at++)
			level = at;
		return level && !starts_with(level, " -O0");
	}
	/* Others describe their calls, or move variables about, only when they optimise. */
	if (dwarf_hasattr(&place->function, DW_AT_call_all_calls) ||
	    dwarf_hasattr(&place->function, DW_AT_GNU_all_call_sites))
		return true;

	Dwarf_Die child;

	for (int end = dwarf_child(&place->function, &child); !end;
	     end = dwarf_siblingof(&child, &child))
		if (dwarf_attr(&child, DW_AT_location, &attribute) &&
		    (attribute.form == DW_FORM_sec_offset || attribute.form == DW_FORM_loclistx))
			return true;
	return false;
}

uint64_t source_place_body(struct source_place *place)
{
	uint64_t entry = entry_address(&place->function), second = 0;
	struct statement_row row;
	Dwarf_Lines *lines;
	size_t count;

	if (dwarf_getsrclines(&place->unit, &lines, &count))
		return 0;
	for (size_t i = 0; i < count; i++) {
		if (!read_statement(lines, i, &row) || row.address < entry)
			continue;
		if (dwarf_haspc(&place->function, row.address) <= 0)
			break;
		if (row.ends_prologue)
			return row.address;
		if (!second && row.address > entry)
			second = row.address;
	}
	/* GCC does not mark the end, but starts a row there. */
	return second;
}
