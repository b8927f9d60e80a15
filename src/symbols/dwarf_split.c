#include "symbols/dwarf_split.h"

#include <dwarf.h>
#include <libgen.h>
#include <zlib.h>

#include "base/files.h"
#include "base/text.h"
#include "symbols/binary_state.h"
#include "symbols/dwarf_file.h"

enum {
	LIST_HEADER_SIZE = 12, /* of .debug_rnglists, with 32-bit offsets */
	LONG_LIST_HEADER_SIZE = 20,
};

/* What a skeleton says of its other half. */
struct wanted_unit {
	uint64_t id;
	Dwarf_Addr base;
	const char *name, *build_folder;
	struct unit_sections in_program;
	char *refusal; /* why the first file that was there was not used, or NULL */
};

static const char *object_name(Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(unit, DW_AT_dwo_name, &attribute)
					?: dwarf_attr(unit, DW_AT_GNU_dwo_name, &attribute));
}

bool unit_is_skeleton(Dwarf_Die *unit)
{
	return object_name(unit);
}

/* Steps to the next section of this name: GCC gives each unit of types a section of its own. */
static bool next_named(Elf *elf, const char *name, const char *suffix, struct elf_section *section)
{
	while (elf_next_section(elf, section)) {
		const char *rest = after_prefix(dwarf_section_name(section->name) ?: "", name);

		if (rest && !strcmp(rest, suffix) && section->header.sh_type != SHT_NOBITS)
			return true;
	}
	return false;
}

static struct bytes named_bytes(struct split_files *files, Elf *elf, const char *name,
				const char *suffix)
{
	struct elf_section section = { 0 };

	return next_named(elf, name, suffix, &section)
		       ? dwarf_section_bytes(elf, &section, &files->unpacked)
		       : (struct bytes){ 0 };
}

/* Takes the program's section from `lead` bytes before where the skeleton's attribute points. */
static void take_share(struct split_files *files, Dwarf_Die *skeleton, unsigned name, size_t lead,
		       enum unit_section section, struct unit_sections *shares)
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	if (dwarf_formudata(dwarf_attr(skeleton, name, &attribute), &offset))
		return;

	struct bytes whole = named_bytes(files, dwarf_getelf(dwarf_cu_getdwarf(skeleton->cu)),
					 unit_section_name(section), "");

	offset -= lead;
	if (offset < whole.size)
		shares->of[section] = (struct bytes){ whole.data + offset, whole.size - offset };
}

static struct wanted_unit read_skeleton(struct split_files *files, Dwarf_Die *skeleton)
{
	struct wanted_unit wanted = { .name = object_name(skeleton) };
	struct unit_sections *shares = &wanted.in_program;
	Dwarf_Attribute attribute;
	uint8_t offset_size = 0;

	dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &wanted.id, NULL, &offset_size);
	dwarf_lowpc(skeleton, &wanted.base);
	wanted.build_folder =
		dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute)) ?: ".";
	take_share(files, skeleton, DW_AT_addr_base, 0, UNIT_ADDR, shares);
	take_share(files, skeleton, DW_AT_GNU_addr_base, 0, UNIT_ADDR, shares);
	/* The base is left out where it is 0. */
	if (!dwarf_hasattr(skeleton, DW_AT_GNU_ranges_base))
		shares->of[UNIT_RANGES] = named_bytes(
			files, dwarf_getelf(dwarf_cu_getdwarf(skeleton->cu)), "ranges", "");
	take_share(files, skeleton, DW_AT_GNU_ranges_base, 0, UNIT_RANGES, shares);
	/* Before version 11, GCC left DWARF 5's lists in the program too. */
	take_share(files, skeleton, DW_AT_rnglists_base,
		   offset_size == sizeof(uint32_t) ? LIST_HEADER_SIZE : LONG_LIST_HEADER_SIZE,
		   UNIT_RNGLISTS, shares);
	return wanted;
}

static bool join_from(struct split_files *files, struct split_file *file,
		      struct wanted_unit *wanted, struct joined_unit *unit)
{
	Elf *elf = file->found->elf;
	struct bytes index = named_bytes(files, elf, "cu_index", "");
	struct unit_sections whole = wanted->in_program;

	whole.is_big_endian = elf_getident(elf, NULL)[EI_DATA] == ELFDATA2MSB;
	for (enum unit_section i = UNIT_ABBREV; i <= UNIT_STR; i++)
		whole.of[i] = named_bytes(files, elf, unit_section_name(i), ".dwo");
	for (struct elf_section info = { 0 }; next_named(elf, "info", ".dwo", &info);) {
		struct unit_sections own = whole;

		own.of[UNIT_INFO] = dwarf_section_bytes(elf, &info, &files->unpacked);
		if (index.size && !package_select_unit(index, wanted->id, &own))
			continue;
		if (!own.of[UNIT_RNGLISTS].size)
			own.of[UNIT_RNGLISTS] = wanted->in_program.of[UNIT_RNGLISTS];
		if (joined_unit_open(unit, &own, wanted->id, wanted->base))
			return file->is_used = true;
	}
	if (!wanted->refusal)
		wanted->refusal =
			xasprintf("%s is of another build, or damaged", file->found->path);
	return false;
}

static char *path_from(const char *folder, const char *path)
{
	return *path == '/' ? xstrdup(path) : xasprintf("%s/%s", folder, path);
}

/* The binary's own folder in a build-id cache, or failing an id, a folder beside it. */
static char *archived_path(const struct file_search *search, const char *name)
{
	const struct binary_identity *identity = search->identity;
	autofree char *entry = xasprintf("/%s", name);

	if (identity->fingerprint)
		return path_in_cache("", &search->fingerprint, entry);
	if (identity->build_id.size)
		return path_in_cache("", &identity->build_id, entry);
	return xasprintf("/%s.split%s", identity->path, entry);
}

static void add_archived_places(const struct file_search *search, const char *archived,
				string_list *places)
{
	vec_each(cache, &search->setting->caches)
		vec_push(places, path_under(*cache, archived));
}

static void add_rooted(const struct file_search *search, string_list *places, char *path)
{
	vec_push(places, rooted_path(search->setting, path));
	free(path);
}

static void free_places(string_list *places)
{
	vec_each(place, places)
		free((void *)*place);
	vec_free(places);
}

static bool open_file(const char *path, const char *archived, struct split_file *file)
{
	*file = (struct split_file){ 0 };
	error_free(found_file_new(path, false, &file->found));
	if (file->found)
		file->archived_path = xstrdup(archived);
	return file->found;
}

static void close_file(struct split_file *file)
{
	found_file_free(file->found);
	free(file->archived_path);
}

static void find_packages(struct split_files *files, const struct file_search *search)
{
	autofree char *program = undeleted_path(search->identity->path);
	autofree char *debug = real_path(search->dwarf->path ?: "");
	autofree char *archived = archived_path(search, "dwp");
	scoped(free_places) string_list places = { 0 };
	struct split_file file;

	files->sought_packages = true;
	add_rooted(search, &places, xasprintf("%s.dwp", program));
	if (debug)
		vec_push(&places, xasprintf("%s.dwp", debug));
	if (debug && ends_with(debug, ".debug"))
		vec_push(&places,
			 xasprintf("%.*s.dwp", (int)(strlen(debug) - strlen(".debug")), debug));
	add_rooted(search, &places, xasprintf("/usr/lib/debug%s.dwp", program));
	add_archived_places(search, archived, &places);
	vec_each(place, &places) {
		bool is_known = false;

		if (!open_file(*place, archived, &file))
			continue;
		vec_each(package, &files->packages)
			is_known |= found_file_is_same(package->found, file.found);
		if (is_known)
			close_file(&file);
		else
			vec_push(&files->packages, file);
	}
}

static const char *last_component(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* Where the compiler wrote it, and then where it would be if it had moved with the program. */
static void list_object_places(const struct file_search *search, const char *written,
			       const char *name, string_list *places)
{
	autofree char *program = xstrdup(search->identity->path);
	autofree char *debug = real_path(search->dwarf->path ?: "");
	const char *beside = dirname(program);

	add_rooted(search, places, xstrdup(written));
	/* A reproducible build names its folder ".", which is often above the program's. */
	for (size_t length = strlen(beside); *written != '/' && length; length--)
		if (beside[length] == '/' || !beside[length])
			add_rooted(search, places,
				   xasprintf("%.*s/%s", (int)length, beside, written));
	add_rooted(search, places, path_from(beside, name));
	add_rooted(search, places, path_from(beside, last_component(name)));
	if (debug) {
		const char *folder = dirname(debug);

		vec_push(places, path_under(folder, name));
		vec_push(places, path_from(folder, last_component(name)));
	}
}

static bool join_from_object(struct split_files *files, const struct file_search *search,
			     struct wanted_unit *wanted, struct joined_unit *unit)
{
	autofree char *written = path_from(wanted->build_folder, wanted->name);
	/* Objects in different folders often have one name. */
	autofree char *entry =
		xasprintf("%08lx.dwo", crc32_z(0, (const Bytef *)written, strlen(written)));
	autofree char *archived = archived_path(search, entry);
	scoped(free_places) string_list places = { 0 };
	struct split_file file;

	list_object_places(search, written, wanted->name, &places);
	add_archived_places(search, archived, &places);
	vec_each(place, &places) {
		if (!open_file(*place, archived, &file))
			continue;
		if (join_from(files, &file, wanted, unit)) {
			vec_push(&files->objects, file);
			return true;
		}
		close_file(&file);
	}
	if (!wanted->refusal)
		wanted->refusal = xasprintf("neither %s nor a .dwp beside the program was found",
					    places.items[0]);
	return false;
}

static bool join_skeleton(struct split_files *files, Dwarf_Die *skeleton, struct joined_unit *unit)
{
	const struct file_search *search = search_further(files->binary, search_for_dwarf);
	struct wanted_unit wanted = read_skeleton(files, skeleton);
	bool is_joined = false;

	if (!files->sought_packages)
		find_packages(files, search);
	vec_each(package, &files->packages)
		is_joined = is_joined || join_from(files, package, &wanted, unit);
	is_joined = is_joined || join_from_object(files, search, &wanted, unit);
	if (!is_joined && !files->has_warned && files->reporter) {
		report_warning(files->reporter,
			       "some inlined calls of %s are left out: its debug information is "
			       "split, and %s",
			       search->identity->path, wanted.refusal);
		files->has_warned = true;
	}
	free(wanted.refusal);
	return is_joined;
}

Dwarf_Die *split_files_whole_unit(struct split_files *files, Dwarf_Die *unit,
				  struct joined_unit *joined)
{
	return unit_is_skeleton(unit) && join_skeleton(files, unit, joined) ? &joined->entry : unit;
}

void split_files_find_all(struct split_files *files)
{
	const struct found_file *debug = search_further(files->binary, search_for_dwarf)->dwarf;
	scoped(dwarf_file_close) struct dwarf_file shared = { 0 }, file = { 0 };
	struct elf_section addresses = { 0 };
	Dwarf_Die entry;

	/* Split code has its addresses there, and most files need not be decompressed. */
	if (!debug || !next_named(debug->elf, "addr", "", &addresses) ||
	    dwarf_file_open_units(files->binary, &file, &shared) != DWARF_OPENED)
		return;
	for (Dwarf_CU *at = NULL;
	     !dwarf_get_units(file.dwarf, at, &at, NULL, NULL, &entry, NULL);) {
		scoped(joined_unit_close) struct joined_unit unit = { 0 };

		if (entry.addr)
			split_files_whole_unit(files, &entry, &unit);
	}
}

void split_files_free(struct split_files *files)
{
	vec_each(file, &files->packages)
		close_file(file);
	vec_each(file, &files->objects)
		close_file(file);
	vec_free(&files->packages);
	vec_free(&files->objects);
	arena_free(&files->unpacked);
}
