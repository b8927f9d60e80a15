#include "analysis/probes/probe_plan.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>

#include "analysis/probes/fetches.h"
#include "analysis/sites/entry_site.h"
#include "analysis/sites/function_choice.h"
#include "base/files.h"
#include "base/text.h"

enum {
	LONGEST_EVENT_NAME = 63, /* the kernel's limit */
	MOST_SITES = 1024,
};

struct probe_planner {
	const struct probe_request *request;
	const struct probe_target *target;
	const struct reporter *reporter;
	planned_site_list *sites;
	const struct place_visitor *visitor; /* or NULL */
	char *path;
	struct probed_file file;
	struct probed_source source;
	source_place_list places;
};

static void planner_free(struct probe_planner *planner)
{
	vec_free(&planner->places);
	probed_source_close(&planner->source);
	probed_file_close(&planner->file);
	free(planner->path);
}

/* In C++'s and Go's names, a '*' or brackets may stand for themselves. */
static bool is_glob(const char *name)
{
	return strpbrk(name, "*?") && !strstr(name, "operator") && !strpbrk(name, "(<");
}

/* Takes over the text, and turns what the kernel would refuse in it into '_'. */
static char *as_identifier(char *text)
{
	for (char *at = text; *at; at++)
		if (!isalnum((unsigned char)*at))
			*at = '_';
	return text;
}

static char *event_name(const struct probe_planner *planner, const char *function)
{
	const struct probe_request *request = planner->request;
	const char *ending = request->is_return ? "__return" : "";
	const int room = LONGEST_EVENT_NAME - (int)strlen("__return_99");

	if (request->event)
		return xasprintf("%s%s", request->event, ending);
	if (request->function && request->line)
		return as_identifier(xasprintf("%.*s_L%u", room, function, request->line));
	if (starts_with(function, "0x"))
		return xasprintf("abs_%s%s", function + strlen("0x"), ending);

	int length = (int)clone_stem_length(&planner->file, function);

	return as_identifier(xasprintf("%.*s%s", length < room ? length : room, function, ending));
}

static char *group_name(const struct probe_planner *planner)
{
	if (planner->request->group || !planner->target->program)
		return xstrdup(planner->request->group ?: "probe");

	const char *name = basename(planner->path);
	int length = 0;

	while (isalnum((unsigned char)name[length]) || name[length] == '_')
		length++;
	return xasprintf("probe_%.*s", length, name);
}

static void out_raw_argument(const struct probe_argument *argument, struct outbuf *out)
{
	out_printf(out, " %s%s%s", argument->name ?: "", argument->name ? "=" : "",
		   argument->value);
}

static struct error *out_arguments(const struct probe_request *request, struct fetch_site *site,
				   bool may_use_convention, struct outbuf *out)
{
	vec_each(argument, &request->arguments) {
		if (!argument->is_variable && starts_with(argument->value, "$retval") &&
		    !request->is_return)
			return error_new("$retval is known only at %%return");
		if (!argument->is_variable)
			out_raw_argument(argument, out);
		else if (request->is_return)
			return error_new(
				"'%s' is gone at %%return: fetch it with a probe on the entry",
				argument->value);
		else if (!site)
			return error_new(
				"'%s' needs the kernel's debug information: give -k VMLINUX, "
				"or a register or $argN",
				argument->value);
		else
			TRY(fetch_variable(site, argument, may_use_convention, out));
	}
	return NULL;
}

/* Whether a probe at `body` stands for one at the entry: it is hit once, and reads no register. */
static bool may_skip_prologue(struct probe_planner *planner, struct source_place *place,
			      uint64_t body)
{
	scoped(checked_code_free) struct checked_code checked = { 0 };
	uint64_t offset;

	vec_each(argument, &planner->request->arguments)
		if (!argument->is_variable)
			return false;
	if (!body || source_place_is_optimised(place) ||
	    !segments_offset(&planner->file.segments, body, &offset))
		return false;

	struct error *error = checked_code_read(&planner->file, offset, &checked);
	bool is_hit_once = !error;

	error_free(error);
	vec_each(instruction, &checked.code.instructions)
		if (instruction->has_target && instruction->target == offset &&
		    instruction->address >= offset)
			is_hit_once = false;
	return is_hit_once;
}

static struct error *plan_arguments(struct probe_planner *planner, struct fetch_site *site,
				    struct outbuf *out)
{
	struct source_place *place = &site->place;
	struct error *error = out_arguments(planner->request, site, false, out);

	if (!error || error->code != EAGAIN || !source_place_is_entry(place))
		return error;
	error_free(error);
	out->size = 0;

	uint64_t body = source_place_body(place);

	if (may_skip_prologue(planner, place, body))
		place->address = body;
	return out_arguments(planner->request, site, true, out);
}

static struct error *add_place(struct probe_planner *planner, const struct source_place *place,
			       const char *function)
{
	scoped(outbuf_free) struct outbuf fetches = { 0 };
	struct fetch_site site = { &planner->source, *place, !planner->target->program };
	struct planned_site planned = { .is_return = planner->request->is_return };

	if (!segments_offset(&planner->file.segments, place->address, &planned.offset))
		return error_new("0x%" PRIx64 " is not in %s", place->address, planner->path);
	site.link_bias = place->address - planned.offset;
	if (planner->visitor && !place->has_scope)
		return error_new("%s has no debug information for %s: %s", planner->path, function,
				 probed_source_cure(&planner->source));
	if (planner->visitor)
		TRY(planner->visitor->visit(planner->visitor->self, &planner->file, &site));
	TRY(plan_arguments(planner, &site, &fetches));
	planned.offset = site.place.address - site.link_bias;
	if (site.is_kernel) {
		const struct symbol *symbol =
			binary_symbol(planner->file.binary, planned.offset, 0);

		if (!symbol)
			return error_new("no symbol covers 0x%" PRIx64, site.place.address);
		planned.symbol = xstrdup(symbol->mangled);
		planned.offset -= symbol->start;
	} else {
		planned.path = xstrdup(planner->path);
	}
	planned.group = group_name(planner);
	planned.event = event_name(planner, function);
	planned.fetches = xstrdup(outbuf_string(&fetches));
	vec_push(planner->sites, planned);
	return NULL;
}

/* Each under its own scope's name if `function` is NULL. It empties the list. */
static struct error *add_places(struct probe_planner *planner, const char *function)
{
	vec_each(place, &planner->places)
		TRY(add_place(planner, place, function ?: dwarf_diename(&place->scope) ?: "line"));
	planner->places.count = 0;
	return NULL;
}

static struct error *find_line(struct probe_planner *planner, const char *file, unsigned line)
{
	if (!planner->source.file.dwarf)
		return error_new(
			"a line needs debug information, and %s has none: build it with -g",
			planner->path);

	unsigned next = source_places_of_line(&planner->source, file, line, &planner->places);

	if (planner->places.count)
		return NULL;
	if (next && next == line)
		return error_new("%s has no debug information for line %u of %s: %s", planner->path,
				 line, file, probed_source_cure(&planner->source));
	if (next)
		return error_new("line %u of %s has no code of its own; the next that has is %u",
				 line, file, next);
	return error_new("%s has no code from %s at or after line %u", planner->path, file, line);
}

/* Replaces the entries of a function with the places of one of its lines. */
static struct error *move_to_line(struct probe_planner *planner)
{
	struct source_place entry = planner->places.items[0];
	const char *file = entry.has_scope ? source_file_of(&entry.scope) : NULL;
	int first, other;

	if (!file || dwarf_decl_line(&entry.scope, &first))
		return error_new("a line needs debug information, and %s has none: %s",
				 planner->request->function, probed_source_cure(&planner->source));
	planner->places.count = 0;
	TRY(find_line(planner, file, (unsigned)first + planner->request->line));
	vec_each(place, &planner->places)
		if (!dwarf_decl_line(&place->scope, &other) && other == first)
			return NULL;
	return error_new("%s has no line %u", planner->request->function, planner->request->line);
}

static struct error *find_offset(struct probe_planner *planner, uint64_t offset, bool is_sure)
{
	uint64_t address;

	if (!is_sure)
		TRY(probed_file_check_offset(&planner->file, offset));
	if (!segments_address(&planner->file.segments, offset, &address))
		return error_new("%s maps nothing from offset 0x%" PRIx64, planner->path, offset);
	vec_push(&planner->places, source_place_at(&planner->source, address));
	return NULL;
}

/* A Go function starts over once its stack has grown, so its first instruction is hit twice. */
static struct error *find_go_entry(struct probe_planner *planner, uint64_t start)
{
	scoped(checked_code_free) struct checked_code checked = { 0 };
	struct entry_site entry;

	TRY(checked_code_read(&planner->file, start, &checked));
	TRY(entry_site_find(&checked, true, &entry));
	return find_offset(planner, entry.offset, true);
}

static struct error *find_in_function(struct probe_planner *planner,
				      const struct file_function *function)
{
	const uint64_t offset = planner->request->offset;

	if (!offset && planner->file.is_go)
		return find_go_entry(planner, function->start);
	if (offset && offset >= function->end - function->start)
		return error_new("%s+%" PRIu64 " is past the function's end", function->name,
				 offset);
	return find_offset(planner, function->start + offset, !offset);
}

/* These are entered by a jump from the rest of their function, and so start no call. */
static bool is_fragment(const struct probed_file *file, const struct file_function *function)
{
	return is_cold_part(file, function) ||
	       strstr(function->mangled + clone_stem_length(file, function->mangled), ".part.");
}

/* "@all" and "@0xADDRESS" choose among functions of one name, and name no file. */
static bool names_source(const struct probe_request *request)
{
	return request->source && strcmp(request->source, "all") != 0 &&
	       !starts_with(request->source, "0x");
}

static void keep_places_of_source(struct probe_planner *planner)
{
	size_t kept = 0;

	if (!names_source(planner->request))
		return;
	vec_each(place, &planner->places)
		if (!place->has_scope ? !planner->source.file.dwarf
				      : source_path_matches(source_file_of(&place->scope),
							    planner->request->source))
			planner->places.items[kept++] = *place;
	planner->places.count = kept;
}

static struct error *not_found(const struct probe_request *request, const char *where)
{
	return error_new("Probe point '%s' not found in %s", request->point, where);
}

static struct error *plan_glob(struct probe_planner *planner)
{
	const size_t before = planner->sites->count;
	uint64_t last = 0;

	if (planner->request->has_line)
		return error_new("a line needs one function, and not a glob");
	vec_each(function, probed_file_functions(&planner->file)) {
		if (function->start == last || function->is_indirect ||
		    is_fragment(&planner->file, function) ||
		    fnmatch(planner->request->function, function->name, 0))
			continue;
		last = function->start;
		TRY(find_in_function(planner, function));
		keep_places_of_source(planner);
		TRY(add_places(planner, function->name));
		if (planner->sites->count - before > MOST_SITES)
			return error_new("more than %d functions match", MOST_SITES);
	}
	return planner->sites->count > before ? NULL : not_found(planner->request, planner->path);
}

static struct error *find_entries(struct probe_planner *planner, const char **whole_name)
{
	const struct probe_request *request = planner->request;
	file_function_list found = { 0 };
	/* DWARF knows each function's file, and the symbols only that of a static one. */
	const char *choice =
		names_source(request) && planner->source.file.dwarf ? "all" : request->source;
	autofree char *name =
		xasprintf("%s%s%s", request->function, choice ? "@" : "", choice ?: "");
	struct error *error = probed_file_find(&planner->file, name, &found);

	if (!error && found.items->name != found.items->mangled && !strchr(name, '('))
		*whole_name = found.items->name;
	vec_each(function, &found)
		if (!error && (!is_fragment(&planner->file, function) || strstr(name, ".part.")))
			error = find_in_function(planner, function);
	/* ENOENT is kept for a name that nothing has. */
	if (error && found.count)
		error->code = 0;
	vec_free(&found);
	return error;
}

static struct error *plan_function(struct probe_planner *planner)
{
	const struct probe_request *request = planner->request;
	const char *whole_name = request->function;
	struct error *error = find_entries(planner, &whole_name);

	if (error && error->code != ENOENT)
		return error;
	if (!request->is_return && !request->offset && !planner->target->skips_inlined &&
	    !starts_with(request->source ?: "", "0x"))
		source_places_inlined(&planner->source, whole_name, &planner->places);
	keep_places_of_source(planner);
	if (!planner->places.count)
		return error ? error_wrap(error, "Probe point '%s' not found", request->point)
			     : not_found(request, planner->path);
	error_free(error);
	if (request->line)
		TRY(move_to_line(planner));
	return add_places(planner, request->function);
}

static struct error *plan_markers(struct probe_planner *planner)
{
	const struct probe_request *request = planner->request;
	const size_t before = planner->sites->count;

	if (request->arguments.count)
		return error_new("a marker brings its own arguments, and takes no others");
	vec_each(marker, probed_file_markers(&planner->file)) {
		scoped(outbuf_free) struct outbuf fetches = { 0 };

		if (fnmatch(request->provider, marker->provider, 0) ||
		    fnmatch(request->function, marker->name, 0))
			continue;
		fetch_marker_arguments(planner->file.arch, marker, planner->reporter, &fetches);
		vec_push(planner->sites,
			 (struct planned_site){
				 .group = request->group ? xstrdup(request->group)
							 : as_identifier(xasprintf(
								   "sdt_%s", marker->provider)),
				 .event = as_identifier(xstrdup(request->event ?: marker->name)),
				 .path = xstrdup(planner->path),
				 .offset = marker->offset,
				 .semaphore = marker->semaphore,
				 .fetches = xstrdup(outbuf_string(&fetches)),
			 });
	}
	return planner->sites->count > before ? NULL : not_found(request, planner->path);
}

/* The kernel has '_' wherever the name of a module's file has '-'. */
static char *module_name(const char *typed)
{
	return as_identifier(xstrdup(typed));
}

struct error *kernel_function_names(const char *module, name_list *names)
{
	autofree char *text = kernel_text("/proc/kallsyms");
	autofree char *name = module_name(module ?: "");
	autofree char *ending = xasprintf("\t[%s]", name);

	if (!text)
		return error_errno("cannot read /proc/kallsyms");
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		const char *kind = strchr(line, ' ');

		if (kind && kind[1] && strchr("tTwW", kind[1]) && kind[2] == ' ' &&
		    (!module || ends_with(line, ending)))
			vec_push(names, xstrndup(kind + 3, strcspn(kind + 3, "\t")));
	}
	if (module && !names->count)
		return error_new("no module named '%s' is loaded; -m takes a name that lsmod shows",
				 module);
	return NULL;
}

/* The kernel itself checks that an offset is an instruction's start. */
static struct error *plan_kernel_symbols(struct probe_planner *planner)
{
	const struct probe_request *request = planner->request;
	scoped(outbuf_free) struct outbuf fetches = { 0 };
	scoped(names_free) name_list names = { 0 };
	autofree char *module =
		planner->target->module ? module_name(planner->target->module) : NULL;
	const size_t before = planner->sites->count;

	if (request->line || request->source)
		return error_new("a line or a file of the kernel needs its debug information: give "
				 "-k VMLINUX");
	TRY(out_arguments(request, NULL, false, &fetches));
	TRY(kernel_function_names(planner->target->module, &names));
	vec_each(name, &names) {
		if (fnmatch(request->function, *name, 0) ||
		    (is_glob(request->function) &&
		     (strchr(*name, '.') || starts_with(*name, "__pfx_"))))
			continue;
		vec_push(planner->sites,
			 (struct planned_site){
				 .group = group_name(planner),
				 .event = event_name(planner, *name),
				 .symbol = module ? xasprintf("%s:%s", module, *name)
						  : xstrdup(*name),
				 .offset = request->offset,
				 .is_return = request->is_return,
				 .fetches = xstrdup(outbuf_string(&fetches)),
			 });
	}
	if (planner->sites->count - before > MOST_SITES)
		return error_new("more than %d functions match", MOST_SITES);
	return planner->sites->count > before
		       ? NULL
		       : not_found(
				 request,
				 module ?: "the kernel; for a program's function, give -x PROGRAM");
}

static struct error *plan_in_file(struct probe_planner *planner, const char *path)
{
	const struct probe_request *request = planner->request;

	if (!(planner->path = real_path(path)))
		return error_errno("cannot open %s", path);
	TRY(probed_file_open(planner->path, &planner->file));
	if (request->provider)
		return plan_markers(planner);
	if (request->is_return && planner->file.is_go)
		return error_new("%%return would crash a Go program, whose stacks move: time the "
				 "function with 'dwell record --calls'");
	probed_source_open(&planner->file, &planner->source);
	if (!request->function) {
		TRY(find_line(planner, request->source, request->line));
		return add_places(planner, NULL);
	}
	if (starts_with(request->function, "0x")) {
		char *end;
		uint64_t offset = strtoull(request->function, &end, 16) + request->offset;

		if (*end || request->has_line || request->is_return)
			return error_new(
				"an address is a hexadecimal number, with no line or %%return");
		TRY(find_offset(planner, offset, false));
		return add_places(planner, request->function);
	}
	return is_glob(request->function) ? plan_glob(planner) : plan_function(planner);
}

static int compare_sites(const void *first, const void *second)
{
	const struct planned_site *a = first, *b = second;

	return strcmp(a->group, b->group) ?: strcmp(a->event, b->event) ?: ORDER(a->offset, b->offset);
}

struct error *probe_plan(const struct probe_request *request, const struct probe_target *target,
			 const struct reporter *reporter, planned_site_list *sites)
{
	scoped(planner_free) struct probe_planner planner = { request, target, reporter, sites };
	const char *path = request->provider ? request->source ?: target->program
					     : target->program ?: target->vmlinux;
	const size_t before = sites->count;

	if (!path && request->provider)
		return error_new("a marker needs the program that has it: give -x PROGRAM");
	if (!path)
		return plan_kernel_symbols(&planner);
	TRY(plan_in_file(&planner, path));
	qsort(sites->items + before, sites->count - before, sizeof(*sites->items), compare_sites);
	return NULL;
}

struct error *probe_target_file(const struct probe_target *target, const char **path)
{
	*path = target->program ?: target->vmlinux;
	return *path ? NULL
		     : error_new("lines and variables need debug information: give -x PROGRAM, or "
				 "-k VMLINUX for the kernel");
}

struct error *probe_visit_places(const char *point, const struct probe_target *target,
				 const struct place_visitor *visitor)
{
	scoped(probe_request_free) struct probe_request request = { 0 };
	scoped(planned_sites_free) planned_site_list sites = { 0 };
	scoped(planner_free) struct probe_planner planner = { &request, target, NULL, &sites,
							      visitor };
	const char *path;

	TRY(probe_request_parse(point, &request));
	if (request.provider || request.is_return || request.arguments.count)
		return error_new("'%s' is more than a function or a line", point);
	TRY(probe_target_file(target, &path));
	return plan_in_file(&planner, path);
}

void planned_sites_free(planned_site_list *sites)
{
	vec_each(site, sites) {
		free(site->group);
		free(site->event);
		free(site->path);
		free(site->symbol);
		free(site->fetches);
	}
	vec_free(sites);
}
