#include "analysis/sites/marker_sites.h"

#include <ctype.h>

#include "analysis/sites/name_offers.h"
#include "base/text.h"

/* One side of a pair. A single qualifier may be a provider, a library or a tracepoint's system. */
struct marker_spelling {
	const char *library, *qualifier, *name;
};

static bool is_word(const char *start, const char *end)
{
	for (const char *at = start; at < end; at++)
		if (!isalnum((uint8_t)*at) && *at != '_' && *at != '-')
			return false;
	return start < end;
}

static const char *last_word(const char *start, const char *end)
{
	const char *colon = memrchr(start, ':', (size_t)(end - start));

	return colon ? colon + 1 : start;
}

/* "../lib.so:f" and Go's "main.glob..func1" are not pairs. */
const char *pair_separator(const char *text)
{
	const char *end = strchr(text, '\0');

	for (const char *dots = text; (dots = strstr(dots, "..")); dots++)
		if (is_word(last_word(text, dots), dots) && is_word(last_word(dots + 2, end), end))
			return dots;
	return NULL;
}

static struct marker_spelling read_spelling(const char *text, size_t length, struct arena *arena)
{
	char *copy = arena_string(arena, text, length), *last = strrchr(copy, ':');

	if (!last)
		return (struct marker_spelling){ .name = copy };
	*last = '\0';

	char *first = strrchr(copy, ':');

	if (first)
		*first = '\0';
	return (struct marker_spelling){ first ? copy : NULL, first ? first + 1 : copy, last + 1 };
}

/* DTrace and the programs' manuals spell query__start as query-start. */
static bool is_marker_name(const char *typed, const char *name)
{
	for (; *typed; typed++, name++) {
		if (*typed == '-' && starts_with(name, "__"))
			name++;
		else if (*typed != *name)
			return false;
	}
	return !*name;
}

static bool is_of_provider(const struct file_marker *marker, const char *provider)
{
	return !provider || !strcmp(marker->provider, provider) ||
	       !strcmp(marker->provider, after_prefix(provider, "sdt_") ?: provider);
}

/* The first file with such a marker, where a NULL provider or name is any; or NULL. */
static struct probed_file *file_with(const probed_file_list *files, const char *provider,
				     const char *name)
{
	vec_each(file, files)
		vec_each(marker, probed_file_markers(*file))
			if (is_of_provider(marker, provider) &&
			    (!name || is_marker_name(name, marker->name)))
				return *file;
	return NULL;
}

static struct error *explain_missing_marker(const probed_file_list *files, const char *name)
{
	scoped(name_offers_free) struct name_offers near = { 0 }, all = { 0 };

	vec_each(file, files)
		vec_each(marker, probed_file_markers(*file)) {
			name_offers_add_if_near(&near, name, marker->name);
			name_offers_add(&all, marker->name, all.list.count);
		}
	return error_new("no USDT marker is named '%s' in %s%s; %s%s", name, files->items[0]->path,
			 files->count > 1 ? " or its libraries" : "",
			 near.list.count  ? "near it: "
			 : all.list.count ? "there are "
					  : "there are none",
			 name_offers_text(near.list.count ? &near : &all));
}

/* A marker is a nop. Anything else there means that the note does not fit the code. */
static bool is_nop(const struct probed_file *file, uint64_t offset)
{
	size_t size = 0;
	const char *image = elf_rawfile(file->code.elf, &size);
	const char *nop = file->arch == ARCH_ARM64 ? "\x1f\x20\x03\xd5" : "\x90";

	return image && offset < size && size - offset >= 4 &&
	       (!memcmp(image + offset, nop, strlen(nop)) ||
		(file->arch == ARCH_X86_64 && !memcmp(image + offset, "\x0f\x1f", 2)));
}

static struct error *add_sites(struct probed_file *file, const char *provider, const char *name,
			       enum call_site_kind kind, struct timed_code *timed)
{
	const struct file_marker *first = NULL;

	vec_each(marker, probed_file_markers(file)) {
		if (!is_of_provider(marker, provider) || !is_marker_name(name, marker->name))
			continue;
		first = first ?: marker;
		if (strcmp(first->provider, marker->provider) != 0)
			return error_new("the marker '%s' is ambiguous; choose '%s:%s' or '%s:%s'",
					 name, first->provider, name, marker->provider, name);
		if (!is_nop(file, marker->offset))
			return error_new("%s has no nop where its note puts the marker '%s'",
					 file->path, name);
		vec_each(site, &timed->sites)
			if (site->offset == marker->offset)
				return error_new("a pair needs two different markers");
		vec_push(&timed->sites,
			 (struct call_site){ kind, marker->offset, marker->semaphore });
	}
	return first ? NULL : explain_missing_marker(&(probed_file_list){ &file, 1 }, name);
}

static struct error *add_pair(const probed_file_list *files, struct marker_spelling first,
			      struct marker_spelling second, struct arena *arena,
			      struct timed_code *timed)
{
	struct probed_file *file = file_with(files, first.qualifier, first.name);

	if (!file)
		return explain_missing_marker(files, first.name);
	timed->kind = TIMED_MARKERS;
	timed->path = arena_string(arena, file->path, strlen(file->path));
	timed->arch = file->arch;
	TRY(add_sites(file, first.qualifier, first.name, SITE_ENTRY, timed));
	return add_sites(file, second.qualifier ?: first.qualifier, second.name, SITE_RETURN,
			 timed);
}

struct error *marker_sites_find(struct scope_files *files, const char *text, struct arena *arena,
				struct timed_code *timed)
{
	const char *dots = pair_separator(text), *rest = dots + 2;
	struct marker_spelling first = read_spelling(text, (size_t)(dots - text), arena);
	struct marker_spelling second = read_spelling(rest, strlen(rest), arena);
	autofree char *name = xasprintf("%s..%s", first.name, second.name);
	struct probed_file *library = NULL;
	struct error *error;

	timed->name = arena_string(arena, name, strlen(name));
	if (first.library) {
		TRY(scope_files_find(files, first.library, &library));
		return add_pair(&(probed_file_list){ &library, 1 }, first, second, arena, timed);
	}
	error = scope_files_open_program(files);
	if (!error && !file_with(&files->loaded, first.qualifier, first.name))
		scope_files_open_libraries(files);
	if (!first.qualifier || file_with(&files->loaded, first.qualifier, NULL))
		return error ?: add_pair(&files->loaded, first, second, arena, timed);
	error_free(error);
	error = scope_files_find(files, first.qualifier, &library);
	if (second.qualifier && is_word(first.qualifier, strchr(first.qualifier, '\0')) &&
	    (error || !probed_file_markers(library)->count)) {
		error_free(error);
		timed->kind = TIMED_TRACEPOINTS;
		timed->name = arena_string(arena, text, strlen(text));
		timed->first_event = arena_string(arena, text, (size_t)(dots - text));
		timed->second_event = timed->name + (rest - text);
		return NULL;
	}
	if (error)
		return error_wrap(error, "no marker has the provider '%s'", first.qualifier);
	if (second.qualifier && !strcmp(second.qualifier, first.qualifier))
		second.qualifier = NULL;
	first.qualifier = NULL;
	return add_pair(&(probed_file_list){ &library, 1 }, first, second, arena, timed);
}
