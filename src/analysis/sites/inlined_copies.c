#include "analysis/sites/inlined_copies.h"

#include "symbols/demangle.h"
#include "symbols/dwarf_file.h"
#include "symbols/dwarf_scopes.h"
#include "symbols/dwarf_split.h"
#include "symbols/symbol_names.h"

enum {
	QUICKLY_READ_BYTES = 4 << 20
};

static char *shown_name(struct scope *scope)
{
	const char *name = scope_name(scope) ?: "";

	return demangle(name) ?: xstrdup(name);
}

static bool is_copy_of(struct scope *scope, const char *name, const struct file_function *own)
{
	const char *plain = dwarf_diename(&scope->entry);

	/* Few pass this, and demangling is slow. */
	if (!plain ||
	    !(memmem(name, strlen(name), plain, strcspn(plain, "<")) || strstr(plain, name)))
		return false;

	const char *linked = scope_name(scope) ?: plain;
	autofree char *shown = shown_name(scope);

	if (own)
		return !strcmp(linked, own->mangled) || (linked == plain && !strcmp(plain, name));
	return !strcmp(shown, name) || name_is_short_for(name, shown);
}

static void search_unit(struct split_files *split, Dwarf_Die *unit, const char *name,
			const struct file_function *own, struct name_offers *hosts)
{
	scoped(joined_unit_close) struct joined_unit joined = { 0 };
	scoped(scope_table_free) struct scope_table table = { 0 };

	scope_table_read(&table, split_files_whole_unit(split, unit, &joined));
	vec_each(scope, &table.scopes) {
		struct scope *host = scope;

		if (scope->host == NO_OWNER || !is_copy_of(scope, name, own))
			continue;
		while (host->host != NO_OWNER)
			host = &table.scopes.items[host->host];

		autofree char *shown = shown_name(host);

		if (!is_copy_of(host, name, own))
			name_offers_add(hosts, shown, 0);
	}
}

void find_inlined_copies(struct probed_file *file, const char *name,
			 const struct file_function *own, struct name_offers *hosts)
{
	scoped(dwarf_file_close) struct dwarf_file shared = { 0 }, debug = { 0 };
	scoped(split_files_free) struct split_files split = { file->binary };
	uint64_t address = own ? binary_link_address(file->binary, own->start) : 0;
	Dwarf_Die unit;

	dwarf_file_open_units(file->binary, &debug, &shared);
	for (Dwarf_CU *at = NULL;
	     debug.dwarf && !dwarf_get_units(debug.dwarf, at, &at, NULL, NULL, &unit, NULL);)
		if (unit.addr && (!own || dwarf_dieoffset(&unit) < QUICKLY_READ_BYTES ||
				  dwarf_haspc(&unit, address) > 0))
			search_unit(&split, &unit, name, own, hosts);
}
