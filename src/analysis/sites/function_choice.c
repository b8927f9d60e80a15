#include "analysis/sites/function_choice.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <link.h>

#include "analysis/sites/inlined_copies.h"
#include "analysis/sites/name_offers.h"
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/symbol_names.h"

size_t clone_stem_length(const struct probed_file *file, const char *symbol)
{
	static const char *const marks[] = { ".isra.", ".part.", ".constprop.", ".specialized." };

	for (const char *at = symbol; (at = strchr(at, '.')); at++) {
		/* main.cold is a function of Go's. */
		if (!file->is_go && (!strcmp(at, ".cold") || starts_with(at, ".cold.")))
			return (size_t)(at - symbol);
		for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
			if (starts_with(at, marks[i]) && isdigit((uint8_t)at[strlen(marks[i])]))
				return (size_t)(at - symbol);
	}
	return strlen(symbol);
}

bool is_cold_part(const struct probed_file *file, const struct file_function *function)
{
	return strstr(function->mangled + clone_stem_length(file, function->mangled), ".cold");
}

bool are_of_one_function(const struct probed_file *file, const struct file_function *a,
			 const struct file_function *b)
{
	size_t length = clone_stem_length(file, a->mangled);

	if (a->start == b->start)
		return true;
	return length == clone_stem_length(file, b->mangled) &&
	       !strncmp(a->mangled, b->mangled, length) && strcmp(a->mangled, b->mangled) != 0 &&
	       (!a->source || !b->source || !strcmp(a->source, b->source));
}

static char *signature_of(const struct probed_file *file, const struct file_function *function)
{
	autofree char *stem =
		xstrndup(function->mangled, clone_stem_length(file, function->mangled));

	return demangle_signature(stem);
}

static bool is_same_but_for_spaces(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, " ");
		b += strspn(b, " ");
		if (*a != *b || !*a)
			return *a == *b;
	}
}

static bool is_stem_of(const struct probed_file *file, const char *name, const char *symbol)
{
	return starts_with(symbol, name) &&
	       (!symbol[strlen(name)] || strlen(name) == clone_stem_length(file, symbol));
}

static bool is_full_name(const struct probed_file *file, const struct file_function *function,
			 const char *name)
{
	if (is_stem_of(file, name, function->name) || is_stem_of(file, name, function->mangled))
		return true;
	if (function->name == function->mangled || !starts_with(name, function->name))
		return false;

	autofree char *signature = signature_of(file, function);

	return is_same_but_for_spaces(signature, name);
}

/* "Serve" and "http.Serve" are short for "net/http.Serve", and "main.Map" for "main.Map[int]". */
static bool is_short_for_go(const char *name, const char *whole)
{
	for (const char *at = whole; (at = strstr(at, name)); at++)
		if ((at == whole || strchr("./", at[-1])) && strchr("[", at[strlen(name)]))
			return true;
	return false;
}

static bool has_name(const struct probed_file *file, const struct file_function *function,
		     const char *name, enum name_strictness strictness)
{
	if (strictness == NAME_IN_FULL)
		return is_full_name(file, function, name);
	return (file->is_go ? is_short_for_go : name_is_short_for)(name, function->name);
}

static uint64_t address_of(const struct probed_file *file, const struct file_function *function)
{
	uint64_t address = 0;

	segments_address(&file->segments, function->start, &address);
	return address;
}

static bool is_chosen(const struct probed_file *file, const struct file_function *function,
		      const char *choice)
{
	if (!choice || !strcmp(choice, "all"))
		return true;
	if (starts_with(choice, "0x"))
		return strtoull(choice, NULL, 16) == address_of(file, function);
	return function->source && !strcmp(basename(function->source), basename(choice));
}

/* The plainest spelling that means this function and none of the others. */
static char *spell_choice(const struct probed_file *file, const struct file_function *function,
			  const file_function_list *all)
{
	autofree char *signature = signature_of(file, function);
	autofree char *name = xstrndup(function->name, clone_stem_length(file, function->name));
	bool shares_name = false, shares_signature = false, shares_source = !function->source;

	vec_each(other, all) {
		if (are_of_one_function(file, function, other) ||
		    !is_stem_of(file, name, other->name))
			continue;

		autofree char *theirs = signature_of(file, other);

		shares_name = true;
		shares_signature |= !strcmp(signature, theirs);
		shares_source = shares_source || is_chosen(file, other, function->source);
	}
	if (!shares_name || !shares_signature)
		return xstrdup(shares_name ? signature : name);
	return shares_source ? xasprintf("%s@%#" PRIx64, name, address_of(file, function))
			     : xasprintf("%s@%s", name, basename(function->source));
}

static struct error *check_one_is_meant(const struct probed_file *file, const char *name,
					const file_function_list *found)
{
	scoped(name_offers_free) struct name_offers offers = { 0 };
	bool is_one = true;

	vec_each(a, found)
		for (const struct file_function *b = found->items; is_one && b < a; b++)
			is_one = are_of_one_function(file, a, b);
	if (is_one)
		return NULL;
	vec_each(function, found) {
		autofree char *spelling = offers.list.count < MOST_OFFERS
						  ? spell_choice(file, function, found)
						  : xstrdup(function->mangled);

		name_offers_add(&offers, spelling, offers.list.count);
	}
	return error_new("'%s' is ambiguous in %s; choose among %s, or take them all with '%s@all'",
			 name, file->path, name_offers_text(&offers), name);
}

/* The choice depends on the processor, so it is ours too if we have loaded the same file. */
static struct error *resolve_indirect(struct probed_file *file, struct file_function *function)
{
	void *library = dlopen(file->path, RTLD_LAZY | RTLD_NOLOAD);
	void *chosen = library ? dlsym(library, function->mangled) : NULL;
	struct link_map *map = NULL;
	uint64_t offset = 0;
	bool is_in_file =
		chosen && !dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) &&
		segments_offset(&file->segments, (uintptr_t)chosen - map->l_addr, &offset);

	if (library)
		dlclose(library);
	if (!is_in_file)
		return error_new(
			"'%s' in %s is an indirect function (IFUNC), which %s", function->name,
			file->path,
			chosen ? "leads out of the file, as to the vDSO, where no probe can go"
			       : "chooses its code as the program loads; give the name "
				 "that `report` shows for that code");

	const struct file_function *code = probed_file_function_at(file, offset);

	function->start = offset;
	function->end = code && code->start == offset ? code->end : offset;
	function->is_indirect = false;
	return NULL;
}

struct error *functions_named(struct probed_file *file, const char *spelled,
			      enum name_strictness strictness, file_function_list *found)
{
	const char *mark = strrchr(spelled, '@'), *choice = mark ? mark + 1 : NULL;
	autofree char *name = xstrndup(spelled, mark ? (size_t)(mark - spelled) : strlen(spelled));

	found->count = 0;
	/* An old version is for programs that were linked long ago. */
	for (int takes_old = 0; name[0] && takes_old < 2 && !found->count; takes_old++)
		vec_each(function, probed_file_functions(file))
			if (function->is_old_version == takes_old &&
			    has_name(file, function, name, strictness) &&
			    !is_cold_part(file, function) && is_chosen(file, function, choice) &&
			    !(found->count && vec_last(found).start == function->start))
				vec_push(found, *function);
	if (!choice || strcmp(choice, "all") != 0)
		TRY(check_one_is_meant(file, name, found));
	vec_each(function, found)
		if (function->is_indirect)
			TRY(resolve_indirect(file, function));
	return NULL;
}

static struct error *describe_missing(struct probed_file *const *files, size_t count,
				      const char *spelled)
{
	scoped(name_offers_free) struct name_offers hosts = { 0 }, near = { 0 };
	autofree char *name = xstrndup(spelled, strcspn(spelled, "@"));
	struct probed_file *first = files[0];

	find_inlined_copies(first, name, NULL, &hosts);
	if (hosts.list.count && !strchr(spelled, '@'))
		return error_new("'%s' is only ever inlined in %s, so it has no calls to time; it "
				 "is part of %s",
				 name, first->path, name_offers_text(&hosts));
	/* The program's own names come before those of its libraries. */
	for (size_t i = 0; i < count && !near.list.count; i++)
		vec_each(function, probed_file_functions(files[i]))
			if (!is_cold_part(files[i], function))
				name_offers_add_if_near(&near, name, function->name);

	unsigned contents = elf_contents(first->code.elf);
	bool is_stripped = true;

	vec_each(function, probed_file_functions(first))
		is_stripped &= function->is_global;
	return error_new("no function is named '%s' in %s%s%s%s%s", spelled, first->path,
			 count > 1 ? " or its libraries" : "", near.list.count ? "; near it: " : "",
			 name_offers_text(&near),
			 is_stripped && !(contents & HAS_SYMBOLS)
				 ? "; the file is stripped, and its debug package would name more"
				 : "");
}

struct error *explain_missing_function(struct probed_file *const *files, size_t count,
				       const char *name)
{
	struct error *error = describe_missing(files, count, name);

	error->code = ENOENT;
	return error;
}

struct error *probed_file_find(struct probed_file *file, const char *name,
			       file_function_list *found)
{
	TRY(functions_named(file, name, NAME_IN_FULL, found));
	if (!found->count)
		TRY(functions_named(file, name, NAME_SHORTENED, found));
	return found->count ? NULL : explain_missing_function(&file, 1, name);
}
