#include "symbols/source_lines.h"

#include "base/memory.h"
#include "symbols/dwarf_file.h"
#include "symbols/dwarf_units.h"
#include "symbols/go_symbols.h"
#include "symbols/jit_lines.h"
#include "symbols/per_binary.h"

struct source_lines {
	struct symbol_options options;
	const struct reporter *reporter;
	struct per_binary units, go_files;
	struct per_binary jit_sites; /* an arena for each */
};

struct source_lines *source_lines_new(const struct symbol_options *options,
				      const struct reporter *reporter)
{
	struct source_lines *lines = xcalloc(1, sizeof(*lines));

	lines->options = *options;
	lines->reporter = reporter;
	per_binary_init(&lines->units);
	per_binary_init(&lines->go_files);
	per_binary_init(&lines->jit_sites);
	return lines;
}

static void close_units(void *units)
{
	dwarf_units_close(units);
}

struct go_file {
	struct elf_handle handle;
	struct go_table table;
	struct arena sites;
};

/* NULL unless the binary has Go code. */
static struct go_file *open_go_file(struct binary *binary)
{
	struct go_file file = { 0 };

	if (!binary_is_go(binary) || !binary_open_elf(binary, ELF_CODE, &file.handle))
		return NULL;
	elf_handle_release_descriptor(&file.handle);
	go_table_open(&file.table, file.handle.elf);
	return xmemdup(&file, sizeof(file));
}

static void close_go_file(void *value)
{
	struct go_file *file = value;

	arena_free(&file->sites);
	go_table_close(&file->table);
	elf_handle_close(&file->handle);
	free(file);
}

static void free_sites(void *arena)
{
	arena_free(arena);
	free(arena);
}

void source_lines_free(struct source_lines *lines)
{
	if (!lines)
		return;
	per_binary_free(&lines->units, close_units);
	per_binary_free(&lines->go_files, close_go_file);
	per_binary_free(&lines->jit_sites, free_sites);
	free(lines);
}

static struct source_sites find_in_go(struct source_lines *lines, struct binary *binary,
				      uint64_t address)
{
	struct source_sites sites = { 0 };
	struct binary_slot *slot = per_binary_lock(&lines->go_files, binary);

	if (slot->is_new)
		slot->value = open_go_file(binary);

	struct go_file *file = slot->value;

	if (file)
		sites = go_source_sites(&file->table, binary_link_address(binary, address),
					&file->sites);
	per_binary_unlock(slot);
	return sites;
}

static struct binary_slot *lock_units(struct source_lines *lines, struct binary *binary)
{
	struct binary_slot *slot = per_binary_lock(&lines->units, binary);

	if (slot->is_new)
		slot->value = dwarf_units_open(binary, &lines->options, lines->reporter);
	return slot;
}

const struct declaration *source_lines_declaration(struct source_lines *lines,
						   struct binary *binary, uint64_t address,
						   unsigned site)
{
	const struct declaration *declaration = NULL;
	struct binary_slot *slot = lock_units(lines, binary);

	if (slot->value)
		declaration = dwarf_units_declaration(slot->value,
						      binary_link_address(binary, address), site);
	per_binary_unlock(slot);
	return declaration;
}

static struct source_sites find(struct source_lines *lines, struct binary *binary, uint64_t address,
				bool with_lines)
{
	struct source_sites sites = { 0 };
	struct binary_slot *slot = lock_units(lines, binary);

	if (slot->value)
		sites = dwarf_units_find(slot->value, binary_link_address(binary, address),
					 with_lines);
	per_binary_unlock(slot);
	return sites.count ? sites : find_in_go(lines, binary, address);
}

struct source_sites source_lines_find(struct source_lines *lines, struct binary *binary,
				      uint64_t address)
{
	return find(lines, binary, address, true);
}

static struct source_sites keep_jit_site(struct source_lines *lines, struct binary *binary,
					 const char *function, const struct jit_line *row)
{
	struct binary_slot *slot = per_binary_lock(&lines->jit_sites, binary);

	if (slot->is_new)
		slot->value = xcalloc(1, sizeof(struct arena));

	struct source_site *site = arena_alloc(slot->value, sizeof(*site));

	*site = (struct source_site){
		function, arena_string(slot->value, (const char *)row->file.data, row->file.size),
		row->line
	};
	per_binary_unlock(slot);
	return (struct source_sites){ site, 1 };
}

struct source_sites source_lines_find_in_jit(struct source_lines *lines, struct binary *binary,
					     const struct symbol *symbol, uint64_t address)
{
	struct source_sites sites = { 0 };
	const struct jit_line *found = NULL;
	struct jit_function function;

	if (!jit_function_of(binary, symbol, &function))
		return sites;

	jit_line_list rows = jit_lines_of(&function);

	vec_each(row, &rows)
		if (row->offset <= address - symbol->start)
			found = row;
	if (found && found->file.size)
		sites = keep_jit_site(lines, binary, symbol->name, found);
	vec_free(&rows);
	return sites;
}

struct source_sites source_lines_find_functions(struct source_lines *lines, struct binary *binary,
						uint64_t address)
{
	return find(lines, binary, address, false);
}
