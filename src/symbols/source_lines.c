#include "symbols/source_lines.h"

#include "base/memory.h"
#include "symbols/dwarf_units.h"
#include "symbols/per_binary.h"

struct source_lines {
	struct symbol_options options;
	const struct reporter *reporter;
	struct per_binary units;
};

struct source_lines *source_lines_new(const struct symbol_options *options,
				      const struct reporter *reporter)
{
	struct source_lines *lines = xcalloc(1, sizeof(*lines));

	lines->options = *options;
	lines->reporter = reporter;
	per_binary_init(&lines->units);
	return lines;
}

static void close_units(void *units)
{
	dwarf_units_close(units);
}

void source_lines_free(struct source_lines *lines)
{
	if (lines)
		per_binary_free(&lines->units, close_units);
	free(lines);
}

static struct source_sites find(struct source_lines *lines, struct binary *binary, uint64_t address,
				bool with_lines)
{
	struct source_sites sites = { 0 };
	struct binary_slot *slot = per_binary_lock(&lines->units, binary);

	if (slot->is_new)
		slot->value = dwarf_units_open(binary, &lines->options, lines->reporter);
	if (slot->value)
		sites = dwarf_units_find(slot->value, binary_link_address(binary, address),
					 with_lines);
	per_binary_unlock(slot);
	return sites;
}

struct source_sites source_lines_find(struct source_lines *lines, struct binary *binary,
				      uint64_t address)
{
	return find(lines, binary, address, true);
}

struct source_sites source_lines_find_functions(struct source_lines *lines, struct binary *binary,
						uint64_t address)
{
	return find(lines, binary, address, false);
}
