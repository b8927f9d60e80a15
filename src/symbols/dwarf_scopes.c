#include "symbols/dwarf_scopes.h"

#include <dwarf.h>

enum {
	MAX_NESTING = 1024,
	MAX_PADDING = 64,
};

struct scope_reader {
	struct scope_table *table;
	char *last_mark;      /* that closed a list of children, if it is known */
	bool types_hold_code; /* as C++'s local classes and Rust's structures do */
};

static bool may_hold_code(const struct scope_reader *reader, int tag)
{
	switch (tag) {
	case DW_TAG_subprogram:
	case DW_TAG_inlined_subroutine:
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
	case DW_TAG_namespace:
	case DW_TAG_module:
		return true;
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return reader->types_hold_code;
	default:
		return false;
	}
}

/* Makes `*host` the new scope, if the entry has code. */
static bool add_scope(struct scope_table *table, Dwarf_Die *entry, bool is_inlined, uint32_t *host)
{
	uint32_t index = (uint32_t)table->scopes.count;
	size_t ranges_before = table->code.ranges.count;

	/* What was inlined into discarded code keeps its offset from address 0. */
	if (is_inlined && *host == NO_OWNER)
		return true;
	if (!range_table_add_entry(&table->code, entry, index))
		return false;

	bool has_code = table->code.ranges.count > ranges_before;

	/* An inlined call with no code of its own may yet be the host of others. */
	if (has_code || is_inlined)
		vec_push(&table->scopes, (struct scope){ *entry, is_inlined ? *host : NO_OWNER });
	*host = has_code || is_inlined ? index : NO_OWNER;
	return true;
}

/*
 * As dwarf_siblingof(), which would read all that is below the entry once more. `mark` closed the
 * entry's children, or is NULL.
 */
static int next_sibling(Dwarf_Die *entry, char *mark, Dwarf_Die *next)
{
	/* This also shows that the byte after the mark is in the unit. */
	if (!mark || !dwarf_die_addr_die(dwarf_cu_getdwarf(entry->cu), mark + 1, next) ||
	    next->cu != entry->cu)
		return dwarf_siblingof(entry, next);
	return !mark[1];
}

// NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds it.
static bool read_children(struct scope_reader *reader, Dwarf_Die *parent, uint32_t host,
			  unsigned depth)
{
	Dwarf_Die entry, next = { 0 };
	int status = depth < MAX_NESTING ? dwarf_child(parent, &entry) : -1;

	for (; status == 0; status = next_sibling(&entry, reader->last_mark, &next), entry = next) {
		int tag = dwarf_tag(&entry);
		bool is_inlined = tag == DW_TAG_inlined_subroutine;
		uint32_t inner = host;

		reader->last_mark = NULL;
		if (tag == DW_TAG_invalid)
			return false;
		if (!may_hold_code(reader, tag) ||
		    (tag == DW_TAG_subprogram && dwarf_hasattr(&entry, DW_AT_declaration)))
			continue;
		if ((is_inlined || tag == DW_TAG_subprogram) &&
		    !add_scope(reader->table, &entry, is_inlined, &inner))
			return false;
		if (!read_children(reader, &entry, inner, depth + 1))
			return false;
	}
	/* libdw leaves the place of the closing mark in `next`. */
	reader->last_mark = next.addr;
	return status > 0;
}

static bool is_plain_c(Dwarf_Die *unit)
{
	int language = dwarf_srclang(unit);

	return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

/* A zero closes a list of children, so a unit that was overwritten with them looks merely short. */
static bool ends_early(Dwarf_Die *unit, const char *mark)
{
	Dwarf_Off start = dwarf_dieoffset(unit), end;

	return mark &&
	       !dwarf_nextcu(dwarf_cu_getdwarf(unit->cu), start - dwarf_cuoffset(unit), &end, NULL,
			     NULL, NULL, NULL) &&
	       start + (Dwarf_Off)(mark - (const char *)unit->addr) + MAX_PADDING < end;
}

bool scope_table_read(struct scope_table *table, Dwarf_Die *unit)
{
	struct scope_reader reader = { table, .types_hold_code = !is_plain_c(unit) };

	if (!read_children(&reader, unit, NO_OWNER, 0) || ends_early(unit, reader.last_mark)) {
		scope_table_free(table);
		return false;
	}
	range_table_finish(&table->code);
	return true;
}

void scope_table_free(struct scope_table *table)
{
	vec_free(&table->scopes);
	range_table_free(&table->code);
}

const char *scope_name(struct scope *scope)
{
	static const unsigned names[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name };
	Dwarf_Attribute attribute;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (dwarf_attr_integrate(&scope->entry, names[i], &attribute))
			return dwarf_formstring(&attribute);
	return NULL;
}
