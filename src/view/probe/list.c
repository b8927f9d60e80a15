#include <errno.h>

#include "analysis/probes/name_filter.h"
#include "analysis/probes/source_places.h"
#include "analysis/sites/probed_file.h"
#include "base/compare.h"
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/source_lines.h"
#include "view/probe/defined_probes.h"
#include "view/probe/probe.h"

enum {
	SHOWN_PATH_LENGTH = 32
};

static bool is_chosen(const struct defined_probe *probe, const char *filter)
{
	autofree char *name = xasprintf("%s:%s", probe->group, probe->event);

	return name_filter_matches(filter, name, probe->event);
}

struct error *probes_delete(const char *filter, bool is_dry_run, struct outbuf *out)
{
	scoped(defined_probes_free) struct defined_probes probes = { 0 };
	const struct defined_probe *last = NULL;
	struct error *failure = NULL;

	TRY(defined_probes_read(&probes));
	vec_each(probe, &probes.sites) {
		if (!is_chosen(probe, filter) || (last && !strcmp(last->group, probe->group) &&
						  !strcmp(last->event, probe->event)))
			continue;
		last = probe;

		struct error *error =
			is_dry_run ? NULL : probe_remove(probe->list, probe->group, probe->event);

		if (!error)
			out_printf(out, "Removed event: %s:%s\n", probe->group, probe->event);
		else if (error->code == EBUSY)
			error = error_wrap(error, "something is recording it");
		failure = error_first(failure, error);
	}
	return last ? failure : error_new("\"%s\" does not hit any event", filter);
}

/* The file of the probes being listed, which is kept while they share it. */
struct listed_file {
	char *path;
	bool is_readable;
	struct probed_file file;
	struct probed_source source;
	struct source_lines *lines;
};

static void listed_file_close(struct listed_file *listed)
{
	if (listed->lines)
		source_lines_free(listed->lines);
	probed_source_close(&listed->source);
	probed_file_close(&listed->file);
	free(listed->path);
	*listed = (struct listed_file){ 0 };
}

static void listed_file_open(struct listed_file *listed, const char *path)
{
	static const struct symbol_options options = { 0 };
	static const struct reporter silence = { 0 };

	if (listed->path && !strcmp(listed->path, path))
		return;
	listed_file_close(listed);
	listed->path = xstrdup(path);
	/* That named a file only to the process that defined the probe. */
	if (starts_with(path, "/proc/self/"))
		return;

	struct error *error = probed_file_open(listed->path, &listed->file);

	listed->is_readable = !error;
	error_free(error);
	if (listed->is_readable) {
		probed_source_open(&listed->file, &listed->source);
		listed->lines = source_lines_new(&options, &silence);
	}
}

static const char *shortened(const char *path)
{
	size_t length = strlen(path);
	const char *slash =
		length > SHOWN_PATH_LENGTH ? strchr(path + length - SHOWN_PATH_LENGTH, '/') : NULL;

	return slash ? slash + 1 : path;
}

static void out_place_in_file(struct listed_file *listed, uint64_t offset, bool is_return,
			      struct outbuf *out)
{
	struct binary *binary = listed->file.binary;
	const struct symbol *symbol = listed->is_readable ? binary_symbol(binary, offset, 0) : NULL;
	const char *ending = is_return ? "%return" : "";

	if (!symbol) {
		out_printf(out, "0x%" PRIx64 "%s", offset, ending);
		return;
	}

	struct source_place place =
		source_place_at(&listed->source, binary_link_address(binary, offset));
	struct source_sites sites = source_lines_find(listed->lines, binary, offset);
	const char *file = place.has_scope ? source_file_of(&place.function) : NULL;
	int first = 0, line = sites.count ? (int)sites.items[sites.count - 1].line : 0;

	if (file)
		dwarf_decl_line(&place.function, &first);
	out_text(out, symbol->name);
	if (offset > symbol->start && first && line > first)
		out_printf(out, ":%d", line - first);
	else if (offset > symbol->start)
		out_printf(out, "+%" PRIu64, offset - symbol->start);
	out_printf(out, "%s%s%s", ending, file ? "@" : "", file ? shortened(file) : "");
}

struct error *probes_list(const char *filter, struct outbuf *out)
{
	scoped(defined_probes_free) struct defined_probes probes = { 0 };
	scoped(listed_file_close) struct listed_file listed = { 0 };

	TRY(defined_probes_read(&probes));
	vec_each(probe, &probes.sites) {
		char *colon = probe->list == USER_PROBES ? strrchr(probe->place, ':') : NULL;

		if (!is_chosen(probe, filter))
			continue;
		out_probe_heading(out, probe->group, probe->event);
		if (colon) {
			*colon = '\0';
			listed_file_open(&listed, probe->place);
			out_place_in_file(&listed, strtoull(colon + 1, NULL, 16), probe->is_return,
					  out);
			out_printf(out, " in %s", probe->place);
		} else {
			out_printf(out, "%s%s", probe->place, probe->is_return ? "%return" : "");
		}
		out_text(out, *probe->arguments ? " with" : "");
		for (const char *at = probe->arguments; *at; at += strspn(at, " ")) {
			out_char(out, ' ');
			out_escaped_bytes(out,
					  (struct bytes){ (const uint8_t *)at, strcspn(at, "= ") });
			at += strcspn(at, " ");
		}
		out_text(out, ")\n");
	}
	return NULL;
}

struct error *probes_list_functions(const struct probe_target *target, const char *filter,
				    bool demangles, struct outbuf *out)
{
	scoped(probed_file_close) struct probed_file file = { 0 };
	scoped(names_free) name_list names = { 0 };
	const char *path = target->program ?: target->vmlinux;

	TRY(path ? probed_file_open(path, &file) : kernel_function_names(target->module, &names));
	vec_each(name, &names) {
		char *plain = demangles ? demangle(*name) : NULL;

		if (plain) {
			free(*name);
			*name = plain;
		}
	}
	if (path)
		vec_each(function, probed_file_functions(&file))
			vec_push(&names, xstrdup(demangles ? function->name : function->mangled));
	vec_sort(&names, compare_strings);
	vec_each(name, &names)
		if ((name == names.items || strcmp(name[-1], *name) != 0) &&
		    name_filter_matches(filter, *name, *name))
			out_printf(out, "%s\n", *name);
	return NULL;
}
