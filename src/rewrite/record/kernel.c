#include "rewrite/record/kernel.h"

#include <sys/utsname.h>

#include "base/files.h"
#include "base/text.h"
#include "capture/kernel_files.h"
#include "capture/side_records.h"
#include "symbols/binary.h"
#include "symbols/host.h"

struct module {
	char *name;
	uint64_t start, size;
	struct build_id id;
	struct outbuf symbols;
};

typedef VEC(struct module) module_list;

static void warn_if_not_kept(const struct kernel_recording *recording, const char *what,
			     struct error *error)
{
	if (error)
		report_warning(recording->reporter, "cannot keep %s in the build-id cache: %s",
			       what, error->message);
	error_free(error);
}

static void add_build_id(const struct kernel_recording *recording, const char *name,
			 const struct build_id *id, uint16_t cpumode)
{
	if (recording->writer && id->size)
		writer_add_build_id(recording->writer, name, id, HOST_PID, cpumode);
}

void record_vdso(const struct kernel_recording *recording)
{
	scoped(close_fd) int fd = own_vdso_open();
	struct build_id id = build_id_of_fd(fd);

	add_build_id(recording, VDSO_NAME, &id, PERF_RECORD_MISC_USER);
	if (recording->cache && id.size)
		warn_if_not_kept(recording, "the vDSO",
				 cache_store_binary(recording->cache, VDSO_NAME, &id, fd));
}

static int compare_starts(const void *a, const void *b)
{
	return ORDER(((const struct module *)a)->start, ((const struct module *)b)->start);
}

/* Lines of "NAME SIZE USES USERS STATE 0xADDRESS". */
static module_list read_modules(void)
{
	autofree char *text = kernel_text("/proc/modules");
	module_list modules = { 0 };

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		const char *name = strsep(&line, " "), *address = line ? strstr(line, " 0x") : NULL;
		uint64_t start = address ? strtoull(address, NULL, 16) : 0;

		if (start)
			vec_push(&modules,
				 (struct module){ xstrdup(name), start, strtoull(line, NULL, 10),
						  build_id_of_running_module(name) });
	}
	vec_sort(&modules, compare_starts);
	/* The size counts a module's data, which since Linux 6.4 lies elsewhere. */
	for (size_t i = 1; i < modules.count; i++)
		modules.items[i - 1].size =
			MIN(modules.items[i - 1].size,
			    modules.items[i].start - modules.items[i - 1].start);
	return modules;
}

static void modules_free(module_list *modules)
{
	vec_each(module, modules) {
		free(module->name);
		outbuf_free(&module->symbols);
	}
	vec_free(modules);
}

/* While this stays the same, so does /proc/kallsyms, but for BPF programs and their like. */
static char *describe_boot(const module_list *modules)
{
	autofree char *boot = kernel_text("/proc/sys/kernel/random/boot_id");
	scoped(outbuf_free) struct outbuf text = { 0 };
	char id[BUILD_ID_TEXT_SIZE];

	if (!boot)
		return NULL;
	out_text(&text, boot);
	vec_each(module, modules)
		out_printf(&text, "\n%s %" PRIx64 " %s", module->name, module->start,
			   build_id_text(&module->id, id));
	return xstrdup(outbuf_string(&text));
}

/* 0 if the list lacks it, or hides its addresses. */
static uint64_t address_of(const char *symbols, const char *name)
{
	autofree char *ending = xasprintf(" %s\n", name);
	const char *at = symbols ? strstr(symbols, ending) : NULL;

	while (at && at > symbols && at[-1] != '\n')
		at--;
	return at ? strtoull(at, NULL, 16) : 0;
}

static int compare_to_module(const void *address, const void *item)
{
	const struct module *module = item;
	uint64_t at = *(const uint64_t *)address;

	return at < module->start ? -1 : at - module->start >= module->size;
}

/* Gives each module its lines, with offsets from its start, which hold in any boot. */
static void share_out_symbols(const char *symbols, module_list *modules)
{
	for (const char *line = symbols, *end; *line; line = end + (*end == '\n')) {
		end = strchrnul(line, '\n');
		if (end == line || end[-1] != ']')
			continue;

		char *rest;
		uint64_t address = strtoull(line, &rest, 16);
		struct module *module = bsearch(&address, modules->items, modules->count,
						sizeof(*module), compare_to_module);

		if (module)
			out_printf(&module->symbols, "%s%016" PRIx64 "%.*s",
				   module->symbols.size ? "\n" : "", address - module->start,
				   (int)(end - rest), rest);
	}
}

/* The next boot's list replaces this one's, and moves the modules; so each gets its own too. */
static struct error *keep_symbols(struct cache_store *cache, const struct build_id *id,
				  const char *symbols, module_list *modules)
{
	if (modules->count)
		share_out_symbols(symbols, modules);
	vec_each(module, modules) {
		autofree char *name = xasprintf("[%s]", module->name);

		if (module->id.size && module->symbols.size)
			TRY(cache_store_text(cache, name, &module->id, "kallsyms",
					     outbuf_string(&module->symbols)));
	}
	return cache_store_text(cache, KERNEL_NAME, id, "kallsyms", symbols);
}

static char *read_cached(const struct cache_store *cache, const struct build_id *id,
			 const char *name)
{
	autofree char *path = cache_store_find(cache, id, name);

	return kernel_text("%s", path);
}

/* The kernel takes a tenth of a second to print its symbols, so they are read once in a boot. */
static char *read_symbols(const struct kernel_recording *recording, const struct build_id *id,
			  module_list *modules)
{
	struct cache_store *cache = id->size ? recording->cache : NULL;
	autofree char *boot = cache ? describe_boot(modules) : NULL;
	autofree char *cached_boot = boot ? read_cached(cache, id, "boot") : NULL;
	char *symbols = cached_boot && !strcmp(boot, cached_boot)
				? read_cached(cache, id, "kallsyms")
				: NULL;

	if (symbols)
		return symbols;
	symbols = kernel_text("/proc/kallsyms");
	if (cache && address_of(symbols, "_stext"))
		warn_if_not_kept(
			recording, "the kernel's symbols",
			keep_symbols(cache, id, symbols, modules)
				?: cache_store_text(cache, KERNEL_NAME, id, "boot", boot ?: ""));
	return symbols;
}

static void add_map(const struct kernel_recording *recording, const char *name, uint64_t start,
		    uint64_t size, uint64_t offset)
{
	const struct {
		struct perf_event_header header;
		int32_t pid, tid;
		uint64_t start, size, offset;
	} head = {
		{ PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL }, HOST_PID, 0, start, size, offset
	};

	side_record(recording->maps, &head, sizeof(head), name, recording->sample_type,
		    &(struct trailer){ 0 });
}

/* The map's name ends with a symbol, and its offset is where that symbol is in this boot. */
static void add_kernel_map(const struct kernel_recording *recording, const char *symbols)
{
	const char *anchor = address_of(symbols, "_text") ? "_text" : "_stext";
	uint64_t start = address_of(symbols, anchor), end = address_of(symbols, "_etext");
	autofree char *name = xasprintf(KERNEL_NAME "%s", anchor);

	if (!start)
		report_warning(
			recording->reporter,
			"kernel code will have no names: /proc/kallsyms shows its addresses "
			"only with CAP_SYSLOG and kernel.kptr_restrict under 2, or with that "
			"at 0 and kernel.perf_event_paranoid under 2");
	add_map(recording, name, start, end > start ? end - start : 0, start);
}

static bool is_file_of(const char *file, const char *module)
{
	for (; *module; file++, module++)
		if (*file != *module && (*file != '-' || *module != '_'))
			return false;
	return starts_with(file, ".ko");
}

/* `index` is modules.dep, whose lines start with "PATH:". A module that it lacks is "[NAME]". */
static char *module_path(const char *folder, const char *index, const char *module)
{
	for (const char *line = index; line && *line; line = strchr(line, '\n')) {
		line += *line == '\n';

		size_t length = strcspn(line, ":\n");
		const char *slash = memrchr(line, '/', length);

		if (is_file_of(slash ? slash + 1 : line, module))
			return xasprintf("%s%.*s", *line == '/' ? "" : folder, (int)length, line);
	}
	return xasprintf("[%s]", module);
}

static void add_modules(const struct kernel_recording *recording, const module_list *modules)
{
	struct utsname host;

	uname(&host);
	autofree char *folder = xasprintf("/lib/modules/%s/", host.release);
	autofree char *index = modules->count ? kernel_text("%smodules.dep", folder) : NULL;

	vec_each(module, modules) {
		autofree char *path = module_path(folder, index, module->name);

		add_map(recording, path, module->start, module->size, 0);
		add_build_id(recording, path, &module->id, PERF_RECORD_MISC_KERNEL);
	}
}

void record_kernel(const struct kernel_recording *recording)
{
	scoped(modules_free) module_list modules = read_modules();
	struct build_id id = build_id_of_running_kernel();
	autofree char *symbols = read_symbols(recording, &id, &modules);

	add_build_id(recording, KERNEL_NAME, &id, PERF_RECORD_MISC_KERNEL);
	add_kernel_map(recording, symbols);
	add_modules(recording, &modules);
}
