#include "symbols/dwarf_declarations.h"

#include <dwarf.h>

#include "base/outbuf.h"
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/line_header.h"

enum {
	MOST_TYPE_STEPS = 4 /* from `this` to its class */
};

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static bool follow(Dwarf_Die *entry, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(entry, name, &attribute), entry);
}

/* Units reach one header by different ways, so "." and ".." are resolved. Each step starts "/". */
static void walk_path(struct outbuf *path, const char *steps)
{
	if (*steps == '/')
		path->size = 0;
	for (size_t length; *steps; steps += length + (steps[length] == '/')) {
		length = strcspn(steps, "/");
		if (length == 2 && starts_with(steps, "..")) {
			while (path->size && path->data[--path->size] != '/')
				continue;
		} else if (length && !(length == 1 && *steps == '.')) {
			out_char(path, '/');
			out_bytes(path, steps, length);
		}
	}
}

static void out_file(struct declarations *self, Dwarf_Die *unit, uint64_t number,
		     struct outbuf *path)
{
	listed_files *files = intmap_get(&self->files_by_unit, (uintptr_t)unit->addr);
	const char *start = text_of(unit, DW_AT_comp_dir) ?: "";

	if (!files) {
		files = arena_alloc(&self->arena, sizeof(*files));
		line_header_read(unit, files, &self->arena);
		intmap_put(&self->files_by_unit, (uintptr_t)unit->addr, files);
	}
	if (number >= files->count || !*files->items[number].name)
		return;
	walk_path(path, start);
	walk_path(path, files->items[number].folder);
	walk_path(path, files->items[number].name);
}

/* Returns the line. */
static uint32_t out_place(struct declarations *self, Dwarf_Die entry, Dwarf_Die *skeleton,
			  struct outbuf *path)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;
	Dwarf_Die unit;
	int line = 0;

	/* gcc gives the place of a lambda's class, and none for its function. */
	if (dwarf_decl_line(&entry, &line) && follow(&entry, DW_AT_object_pointer))
		for (int i = 0; i < MOST_TYPE_STEPS && !line && follow(&entry, DW_AT_type); i++)
			dwarf_decl_line(&entry, &line);
	if (!dwarf_formudata(dwarf_attr_integrate(&entry, DW_AT_decl_file, &attribute), &number) &&
	    dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL))
		out_file(self, skeleton ?: &unit, number, path);
	return (uint32_t)line;
}

static char *spell_signature(const char *name, const char *mangled, bool is_rust)
{
	char *signature = mangled ? demangle_signature(mangled) : xstrdup(name);
	const char *arguments = is_rust && mangled ? strchr(name, '<') : NULL;

	/* Rust's older mangling has a hash in their place, which also differs from crate to crate.
	 */
	if (!arguments || ends_with(signature, ">"))
		return signature;

	autofree char *stem = signature;

	return xasprintf("%s%s", stem, arguments);
}

/*
 * Units may see one header under several roots: through a link, installed and not, or when a
 * compiler cache reuses another tree's objects. So its name and its folder's identify it.
 */
static const char *identifying_part(const char *path)
{
	const char *name = strrchr(path, '/');

	if (!name || !starts_with(strrchr(name, '.') ?: "", ".h"))
		return path;
	return memrchr(path, '/', (size_t)(name - path)) ?: path;
}

static bool is_declaration(const void *item, const void *key)
{
	const struct declaration *a = item, *b = key;

	return a->is_global == b->is_global && !strcmp(a->signature, b->signature) &&
	       (a->is_global || (a->line == b->line &&
				 !strcmp(identifying_part(a->file), identifying_part(b->file))));
}

static struct declaration *intern(struct declarations *self, struct declaration key)
{
	const char *file = identifying_part(key.file);
	uint64_t hash = hash_bytes(key.signature, strlen(key.signature));

	if (!key.is_global)
		hash = hash_mix(hash_mix(hash, key.line), hash_bytes(file, strlen(file)));

	struct declaration *known = hashset_find(&self->all, hash, is_declaration, &key);

	if (!known) {
		key.signature = arena_string(&self->arena, key.signature, strlen(key.signature));
		key.file = arena_string(&self->arena, key.file, strlen(key.file));
		known = arena_copy(&self->arena, &key, sizeof(key));
		hashset_add(&self->all, hash, known);
	}
	return known;
}

static struct declaration *read_declaration(struct declarations *self, Dwarf_Die *origin,
					    Dwarf_Die *skeleton, int language)
{
	const char *mangled =
		text_of(origin, DW_AT_linkage_name) ?: text_of(origin, DW_AT_MIPS_linkage_name);
	const char *name = text_of(origin, DW_AT_name) ?: mangled;
	bool is_rust = language == DW_LANG_Rust;

	if (!name || language == DW_LANG_Go)
		return NULL;

	scoped(outbuf_free) struct outbuf path = { 0 };
	uint32_t line = out_place(self, *origin, skeleton, &path);
	autofree char *signature = self->keeps_mangled ? xstrdup(mangled ?: name)
						       : spell_signature(name, mangled, is_rust);
	bool is_global = mangled && !is_rust && dwarf_hasattr_integrate(origin, DW_AT_external);

	return intern(self,
		      (struct declaration){ signature, outbuf_string(&path), line, is_global });
}

const struct declaration *declarations_find(struct declarations *self, Dwarf_Die *scope,
					    Dwarf_Die *skeleton)
{
	Dwarf_Die origin = *scope, unit;

	if (!follow(&origin, DW_AT_abstract_origin))
		origin = *scope;

	struct declaration *known = intmap_get(&self->by_origin, (uintptr_t)origin.addr);

	if (!known && dwarf_diecu(scope, &unit, NULL, NULL) &&
	    (known = read_declaration(self, &origin, skeleton, dwarf_srclang(&unit))))
		intmap_put(&self->by_origin, (uintptr_t)origin.addr, known);
	return known;
}

void declarations_free(struct declarations *self)
{
	intmap_each(slot, &self->files_by_unit)
		vec_free((listed_files *)slot->value);
	intmap_free(&self->files_by_unit);
	intmap_free(&self->by_origin);
	hashset_free(&self->all);
	arena_free(&self->arena);
}
