#include "symbols/bundle.h"

#include <libgen.h>

#include "symbols/binary_state.h"
#include "symbols/dwarf_split.h"
#include "symbols/jit.h"

static void add_file(struct bundle *bundle, const char *path, struct bytes content)
{
	autofree char *absolute = path_under("", path);

	if (absolute[0])
		vec_push(&bundle->files, (struct bundle_file){ xstrdup(absolute + 1), content });
}

static void add_elf(struct bundle *bundle, const char *path, const struct found_file *file)
{
	struct bytes content = { 0 };

	content.data = (const uint8_t *)elf_rawfile(file->elf, &content.size);
	add_file(bundle, path, content);
}

static void add_under_id(struct bundle *bundle, const struct build_id *id,
			 const struct found_file *file, const char *entry)
{
	autofree char *path = path_in_cache("", id, entry);

	add_elf(bundle, path, file);
}

static void add_by_id(struct bundle *bundle, const struct found_file *file, const char *entry)
{
	struct build_id id = elf_build_id(file->elf);

	add_under_id(bundle, &id, file, entry);
}

/* One with no id came from the debug link, or is the same program with more of its symbols. */
static void add_debug_file(struct bundle *bundle, const struct file_search *search,
			   const struct found_file *file, const char *entry)
{
	uint32_t checksum;
	const char *link = found_file_debug_link(search->code, &checksum);

	if (search->id.size) {
		add_by_id(bundle, file, entry);
	} else if (search->fingerprint.size && file->contents & HAS_CODE) {
		add_under_id(bundle, &search->fingerprint, file, entry);
	} else if (link) {
		autofree char *folder = xstrdup(search->identity->path);
		autofree char *path = xasprintf("%s/.debug/%s", dirname(folder), link);

		add_elf(bundle, path, file);
	}
}

static void add_search(struct bundle *bundle, const struct file_search *search)
{
	const struct binary_identity *identity = search->identity;
	const struct found_file *first = search->code ? search->code : search->symbols;

	if (!first)
		return;
	if (is_host_kernel(identity))
		add_elf(bundle, KERNEL_IMAGE_NAME, first);
	else if (identity->fingerprint)
		add_under_id(bundle, &search->fingerprint, first, "/elf");
	else if (!identity->build_id.size)
		add_elf(bundle, identity->path, first);
	else if (!search->code)
		add_by_id(bundle, first, "/debug");
	else
		add_by_id(bundle, first, identity->kind == BINARY_VDSO ? "/vdso" : "/elf");
	if (search->dwarf && search->dwarf != first)
		add_debug_file(bundle, search, search->dwarf, search->code ? "/debug" : "/symbols");
	if (search->symbols && search->symbols != first && search->symbols != search->dwarf)
		add_debug_file(bundle, search, search->symbols, "/symbols");
	if (search->dwz)
		add_by_id(bundle, search->dwz, "/debug");
}

static void add_split_files(struct bundle *bundle, struct binary *binary,
			    const struct reporter *reporter)
{
	struct split_files *split =
		xmemdup(&(struct split_files){ binary, reporter }, sizeof(*split));

	vec_push(&bundle->split, split);
	split_files_find_all(split);
	vec_each(file, &split->packages)
		if (file->is_used)
			add_elf(bundle, file->archived_path, file->found);
	vec_each(file, &split->objects)
		add_elf(bundle, file->archived_path, file->found);
}

static void add_jit_file(void *bundle, const char *recorded_path, struct bytes content)
{
	add_file(bundle, recorded_path, content);
}

static void list_symbol(struct outbuf *out, uint64_t address, uint8_t binding, const char *name,
			const char *module)
{
	const char *type = binding == STB_GLOBAL ? "T" : binding == STB_WEAK ? "W" : "t";

	if (!strchr(name, '\n'))
		out_printf(out, "%016" PRIx64 " %s %s%s%s\n", address, type, name,
			   module ? "\t" : "", module ? module : "");
}

static void list_symbols(struct outbuf *out, struct binary_state *state, const char *module)
{
	const symbol_rows *rows = all_symbol_rows(state);

	vec_each(row, rows)
		list_symbol(out, row->start + state->table.bias, row->binding, row->name, module);
}

static int compare_starts(const void *a, const void *b)
{
	return ORDER((*(const struct binary *const *)a)->identity.start,
		     (*(const struct binary *const *)b)->identity.start);
}

/* Written anew, not copied, so that it holds no module that was refused here. */
static void add_kallsyms(struct bundle *bundle, struct binaries *binaries)
{
	struct binary_state *kernel = binaries->kernel;
	const struct binary_identity *identity = &kernel->binary.identity;
	struct outbuf *text = &bundle->kallsyms;
	VEC(struct binary_state *) modules = { 0 };
	struct bytes content;

	vec_each(state, &binaries->all) {
		if ((*state)->binary.identity.kind == BINARY_MODULE && (*state)->was_asked &&
		    (*state)->is_from_kallsyms)
			vec_push(&modules, *state);
	}
	if (!modules.count && !(kernel->was_asked && kernel->is_from_kallsyms))
		return;
	load_once(kernel);
	if (has_anchor(identity) && !kernel->is_from_kallsyms)
		list_symbol(text, identity->anchor_address, STB_GLOBAL, identity->anchor, NULL);
	list_symbols(text, kernel, NULL);
	vec_sort(&modules, compare_starts);
	vec_each(module, &modules)
		list_symbols(text, *module, (*module)->binary.short_name);
	vec_free(&modules);
	content = outbuf_bytes(text);
	add_file(bundle, KERNEL_LIST_PATH, content);
	if (identity->build_id.size && kernel->status.state == BINARY_VERIFIED) {
		autofree char *path = path_in_cache("", &identity->build_id, "/kallsyms");

		add_file(bundle, path, content);
	}
}

/* The longer of two files of one name comes first, as the richer. */
static int compare_files(const void *first, const void *second)
{
	const struct bundle_file *a = first, *b = second;
	int order = strcmp(a->name, b->name);

	return order ? order : ORDER(b->content.size, a->content.size);
}

static void drop_repeats(struct bundle *bundle)
{
	size_t kept = 0;

	vec_sort(&bundle->files, compare_files);
	vec_each(file, &bundle->files) {
		if (kept && !strcmp(file->name, bundle->files.items[kept - 1].name))
			free(file->name);
		else
			bundle->files.items[kept++] = *file;
	}
	bundle->files.count = kept;
}

void bundle_gather(struct bundle *bundle, struct binaries *binaries,
		   const struct reporter *reporter)
{
	vec_each(item, &binaries->all) {
		struct binary_state *state = *item;

		if (!state->was_asked)
			continue;
		load_once(state);
		if (state->jit) {
			jit_each_file(state->jit, add_jit_file, bundle);
		} else if (!state->is_from_kallsyms) {
			add_search(bundle, search_further(&state->binary, search_for_dwz));
			add_split_files(bundle, &state->binary, reporter);
		}
	}
	if (binaries->kernel)
		add_kallsyms(bundle, binaries);
	drop_repeats(bundle);
}

void bundle_free(struct bundle *bundle)
{
	vec_each(file, &bundle->files)
		free(file->name);
	vec_free(&bundle->files);
	outbuf_free(&bundle->kallsyms);
	vec_each(split, &bundle->split) {
		split_files_free(*split);
		free(*split);
	}
	vec_free(&bundle->split);
}
