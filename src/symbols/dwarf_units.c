#include "symbols/dwarf_units.h"

#include <dwarf.h>

#include "base/arena.h"
#include "base/hash.h"
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/dwarf_declarations.h"
#include "symbols/dwarf_file.h"
#include "symbols/dwarf_scopes.h"
#include "symbols/dwarf_split.h"

struct unit {
	Dwarf_Off offset; /* of its top entry */
	bool was_read, has_read_lines;
	Dwarf_Die entry;
	struct joined_unit joined; /* if the entry is a skeleton */
	struct scope_table scopes;
	Dwarf_Files *files;
	Dwarf_Lines *rows;
	size_t row_count;
};

struct dwarf_units {
	struct binary *binary;
	const struct symbol_options *options;
	const struct reporter *reporter;
	struct dwarf_file file, shared;
	struct split_files split;
	bool has_warned;
	VEC(struct unit) units;
	struct range_table code;
	struct intmap names, paths; /* ours, by the address of libdw's */
	struct declarations declarations;
	struct arena arena;
};

static void warn_of_damage(struct dwarf_units *units)
{
	if (!units->has_warned)
		report_warning(units->reporter,
			       "the debug information of %s is damaged: some inlined calls and "
			       "source lines are left out",
			       units->binary->identity.path);
	units->has_warned = true;
}

/* `indexes` holds each unit's index plus one, by its offset. */
static uint32_t unit_index(struct dwarf_units *units, struct intmap *indexes, Dwarf_Off offset)
{
	uintptr_t known = (uintptr_t)intmap_get(indexes, offset);

	if (!known) {
		vec_push(&units->units, (struct unit){ offset });
		known = units->units.count;
		intmap_put(indexes, offset, (void *)known); // NOLINT(performance-no-int-to-ptr)
	}
	return (uint32_t)known - 1;
}

static void index_by_aranges(struct dwarf_units *units, struct intmap *indexes)
{
	Dwarf_Aranges *aranges;
	size_t count;

	if (dwarf_getaranges(units->file.dwarf, &aranges, &count))
		return;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Addr start;
		Dwarf_Word size;
		Dwarf_Off offset;

		if (!dwarf_getarangeinfo(dwarf_onearange(aranges, i), &start, &size, &offset))
			range_table_add(&units->code, start, start + size,
					unit_index(units, indexes, offset));
	}
}

/* clang writes no .debug_aranges, and one binary may mix compilers. */
static void index_other_units(struct dwarf_units *units, struct intmap *indexes)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die entry;
	uint8_t type;
	int status;

	while (!(status = dwarf_get_units(units->file.dwarf, unit, &unit, NULL, &type, &entry,
					  NULL))) {
		if (!entry.addr) {
			warn_of_damage(units);
			continue;
		}

		Dwarf_Off offset = dwarf_dieoffset(&entry);

		if ((type == DW_UT_compile || unit_is_skeleton(&entry)) &&
		    !intmap_get(indexes, offset) &&
		    !range_table_add_entry(&units->code, &entry,
					   unit_index(units, indexes, offset)))
			warn_of_damage(units);
	}
	if (status < 0)
		warn_of_damage(units);
}

struct dwarf_units *dwarf_units_open(struct binary *binary, const struct symbol_options *options,
				     const struct reporter *reporter)
{
	struct dwarf_units *units = xcalloc(1, sizeof(*units));
	struct intmap indexes = { 0 };

	*units = (struct dwarf_units){ binary, options, reporter, .split = { binary, reporter } };
	units->declarations.keeps_mangled = options->keep_mangled;
	if (dwarf_file_open_units(binary, &units->file, &units->shared) == DWARF_DAMAGED)
		warn_of_damage(units);
	if (!units->file.dwarf) {
		free(units);
		return NULL;
	}
	index_by_aranges(units, &indexes);
	index_other_units(units, &indexes);
	intmap_free(&indexes);
	range_table_finish(&units->code);
	return units;
}

void dwarf_units_close(struct dwarf_units *units)
{
	vec_each(unit, &units->units) {
		scope_table_free(&unit->scopes);
		joined_unit_close(&unit->joined);
	}
	split_files_free(&units->split);
	vec_free(&units->units);
	range_table_free(&units->code);
	intmap_free(&units->names);
	intmap_free(&units->paths);
	declarations_free(&units->declarations);
	arena_free(&units->arena);
	dwarf_file_close(&units->file);
	dwarf_file_close(&units->shared);
	free(units);
}

static void read_unit(struct dwarf_units *units, struct unit *unit)
{
	unit->was_read = true;
	if (!dwarf_offdie(units->file.dwarf, unit->offset, &unit->entry)) {
		unit->entry = (Dwarf_Die){ 0 };
		warn_of_damage(units);
		return;
	}
	if (!scope_table_read(&unit->scopes,
			      split_files_whole_unit(&units->split, &unit->entry, &unit->joined)))
		warn_of_damage(units);
}

/* A function is inlined in many places, and demangled for the first. */
static const char *function_name(struct dwarf_units *units, struct scope *scope)
{
	const char *name = scope->function ?: scope_name(scope);

	if (scope->function || !name || units->options->keep_mangled)
		return scope->function = name;
	scope->function = intmap_get(&units->names, (uintptr_t)name);
	if (!scope->function) {
		autofree char *plain = demangle(name);

		scope->function = plain ? arena_string(&units->arena, plain, strlen(plain)) : name;
		intmap_put(&units->names, (uintptr_t)name, (void *)scope->function);
	}
	return scope->function;
}

/* libdw leaves a path relative to the folder that the compiler ran in. */
static const char *whole_path(struct dwarf_units *units, struct unit *unit, const char *path)
{
	Dwarf_Attribute attribute;
	const char *folder, *known;

	if (!path || path[0] == '/')
		return path;
	if ((known = intmap_get(&units->paths, (uintptr_t)path)))
		return known;
	folder = dwarf_formstring(dwarf_attr(&unit->entry, DW_AT_comp_dir, &attribute));
	known = path;
	if (folder && !starts_with(path, folder)) {
		autofree char *joined = xasprintf("%s/%s", folder, path);

		known = arena_string(&units->arena, joined, strlen(joined));
	}
	intmap_put(&units->paths, (uintptr_t)path, (void *)known);
	return known;
}

static bool read_lines(struct dwarf_units *units, struct unit *unit)
{
	Dwarf_Attribute attribute;
	Dwarf_CU *owner = NULL;
	Dwarf_Off offset, next;

	unit->has_read_lines = true;
	if (!dwarf_attr(&unit->entry, DW_AT_stmt_list, &attribute))
		return true;
	if (!dwarf_getsrclines(&unit->entry, &unit->rows, &unit->row_count))
		return !dwarf_getsrcfiles(&unit->entry, &unit->files, NULL);
	/*
	 * libdw takes a DWARF 4 skeleton with children, as under -fsplit-dwarf-inlining, for the
	 * other half. Asking by the table's offset works, but searches the units.
	 */
	return unit_is_skeleton(&unit->entry) && !dwarf_formudata(&attribute, &offset) &&
	       !dwarf_next_lines(units->file.dwarf, offset, &next, &owner, &unit->files, NULL,
				 &unit->rows, &unit->row_count);
}

/* The last row at or before the address; NULL if there is none, or it ends a sequence. */
static Dwarf_Line *row_at(const struct unit *unit, uint64_t address)
{
	size_t low = 0, high = unit->row_count;
	Dwarf_Line *row = NULL;
	bool is_end;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		Dwarf_Line *tried = dwarf_onesrcline(unit->rows, middle);
		Dwarf_Addr start;

		if (!dwarf_lineaddr(tried, &start) && start <= address) {
			row = tried;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return !dwarf_lineendsequence(row, &is_end) && !is_end ? row : NULL;
}

static void place_address(struct dwarf_units *units, struct unit *unit, uint64_t address,
			  struct source_site *site)
{
	Dwarf_Line *row = row_at(unit, address);
	int line = 0;

	if (row && !dwarf_lineno(row, &line)) {
		site->file = whole_path(units, unit, dwarf_linesrc(row, NULL, NULL));
		site->line = (uint32_t)line;
	}
}

static void place_call(struct dwarf_units *units, struct unit *unit, struct scope *inlined,
		       struct source_site *site)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	if (!dwarf_formudata(dwarf_attr(&inlined->entry, DW_AT_call_line, &attribute), &number))
		site->line = (uint32_t)number;
	if (!dwarf_formudata(dwarf_attr(&inlined->entry, DW_AT_call_file, &attribute), &number))
		site->file =
			whole_path(units, unit, dwarf_filesrc(unit->files, number, NULL, NULL));
}

static struct unit *unit_at(struct dwarf_units *units, uint64_t address)
{
	uint32_t index = range_table_find(&units->code, address);
	struct unit *unit = index == NO_OWNER ? NULL : &units->units.items[index];

	if (unit && !unit->was_read)
		read_unit(units, unit);
	return unit && unit->entry.addr ? unit : NULL;
}

const struct declaration *dwarf_units_declaration(struct dwarf_units *units, uint64_t address,
						  unsigned site)
{
	address += units->file.text_start;

	struct unit *unit = unit_at(units, address);
	uint32_t at = unit ? range_table_find(&unit->scopes.code, address) : NO_OWNER;

	if (at == NO_OWNER)
		return NULL;

	struct scope *scopes = unit->scopes.scopes.items;

	for (; site && scopes[at].host != NO_OWNER; site--)
		at = scopes[at].host;
	return declarations_find(&units->declarations, &scopes[at].entry,
				 unit->joined.dwarf ? &unit->entry : NULL);
}

struct source_sites dwarf_units_find(struct dwarf_units *units, uint64_t address, bool with_lines)
{
	address += units->file.text_start;

	struct unit *unit = unit_at(units, address);
	size_t count = 0;

	if (!unit)
		return (struct source_sites){ 0 };
	if (with_lines && !unit->has_read_lines && !read_lines(units, unit))
		warn_of_damage(units);

	struct scope *scopes = unit->scopes.scopes.items;
	uint32_t innermost = range_table_find(&unit->scopes.code, address);

	for (uint32_t at = innermost; at != NO_OWNER; at = scopes[at].host)
		count++;

	/* Assembly code has lines, and often no functions. */
	struct source_site *sites = arena_alloc(&units->arena, MAX(count, 1) * sizeof(*sites));
	struct source_site *site = sites;

	/* libdw mixes the lines of discarded code with those of whatever lies at the same address.
	 */
	if (with_lines && address >= unit->scopes.code.discarded_end)
		place_address(units, unit, address, site);
	for (uint32_t at = innermost; at != NO_OWNER; at = scopes[at].host) {
		site++->function = function_name(units, &scopes[at]);
		if (with_lines && scopes[at].host != NO_OWNER)
			place_call(units, unit, &scopes[at], site);
	}
	return (struct source_sites){ sites, count ?: sites->file != NULL };
}
