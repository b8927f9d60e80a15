/* probe -V */
#include <dwarf.h>

#include "analysis/probes/name_filter.h"
#include "base/compare.h"
#include "view/probe/probe.h"

enum {
	DEEPEST_TYPE = 32
};

struct variable_listing {
	const char *filter;
	bool with_globals;
	struct outbuf *out;
};

/* Without qualifiers, as perf names it. */
static void out_type_of(Dwarf_Die *entry, unsigned depth, struct outbuf *out)
{
	Dwarf_Attribute attribute;
	Dwarf_Die type;

	if (depth > DEEPEST_TYPE ||
	    !dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), &type)) {
		out_text(out, "void");
		return;
	}

	const int tag = dwarf_tag(&type);
	const char *name = dwarf_diename(&type);
	const char *kind = tag == DW_TAG_structure_type	    ? "struct "
			   : tag == DW_TAG_union_type	    ? "union "
			   : tag == DW_TAG_enumeration_type ? "enum "
			   : tag == DW_TAG_subroutine_type  ? "(function_type)"
							    : "";

	if (name || *kind) {
		out_printf(out, "%s%s", kind, name ?: "");
		return;
	}
	out_type_of(&type, depth + 1, out);
	out_text(out, tag == DW_TAG_pointer_type	    ? "*"
		      : tag == DW_TAG_array_type	    ? "[]"
		      : tag == DW_TAG_reference_type	    ? "&"
		      : tag == DW_TAG_rvalue_reference_type ? "&&"
							    : "");
}

static struct error *out_place(void *self, struct probed_file *file, struct fetch_site *site)
{
	const struct variable_listing *listing = self;
	const uint64_t offset = site->place.address - site->link_bias;
	const struct symbol *symbol = binary_symbol(file->binary, offset, 0);
	scoped(names_free) name_list rows = { 0 };
	scoped(outbuf_free) struct outbuf type = { 0 };
	variable_list variables = { 0 };

	fetchable_variables(site, false, &variables);
	if (listing->with_globals)
		fetchable_variables(site, true, &variables);
	vec_each(variable, &variables) {
		const char *name = dwarf_diename(variable);

		if (!name_filter_matches(listing->filter, name, name))
			continue;
		type.size = 0;
		out_type_of(variable, 0, &type);
		vec_push(&rows, xasprintf("%s\t%s", outbuf_string(&type), name));
	}
	vec_free(&variables);
	vec_sort(&rows, compare_strings);
	out_printf(listing->out, "\t@<%s+%" PRIu64 ">\n", symbol ? symbol->mangled : "",
		   offset - (symbol ? symbol->start : 0));
	vec_each(row, &rows)
		out_printf(listing->out, "\t\t%s\n", *row);
	if (!rows.count)
		out_text(listing->out, "\t\t(No matched variables)\n");
	return NULL;
}

struct error *probes_show_variables(const struct probe_target *target, const char *point,
				    const char *filter, bool with_globals, struct outbuf *out)
{
	scoped(outbuf_free) struct outbuf places = { 0 };
	struct variable_listing listing = { filter, with_globals, &places };

	TRY(probe_visit_places(point, target, &(struct place_visitor){ out_place, &listing }));
	out_printf(out, "Available variables at %s\n%s", point, outbuf_string(&places));
	return NULL;
}
