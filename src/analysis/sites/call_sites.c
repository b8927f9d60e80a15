#include "analysis/sites/call_sites.h"

#include "analysis/sites/function_choice.h"
#include "analysis/sites/function_sites.h"
#include "analysis/sites/inlined_copies.h"
#include "analysis/sites/marker_sites.h"
#include "base/text.h"

/* The first `mark` that is outside brackets and no part of "::" or an operator; or the end. */
static const char *find_outside_brackets(const char *text, char mark)
{
	const char *at = text;

	for (int depth = 0; *at; at++) {
		if (starts_with(at, "operator") && (at == text || at[-1] == ':')) {
			at += strlen("operator");
			at += strspn(at, "<>=-") - 1;
		} else if (starts_with(at, "::") || starts_with(at, "->")) {
			at++;
		} else if (*at == mark && depth <= 0) {
			break;
		} else {
			depth += !!strchr("<([{", *at) - !!strchr(">)]}", *at);
		}
	}
	return at;
}

/* Leaves `found` empty if none of the files from `first` on has the name. */
static struct error *search_files(const probed_file_list *files, size_t first, const char *name,
				  enum name_strictness strictness, struct probed_file **file,
				  file_function_list *found)
{
	for (size_t i = first; i < files->count && !found->count; i++) {
		*file = files->items[i];
		TRY(functions_named(*file, name, strictness, found));
	}
	return NULL;
}

static struct error *find_function(struct scope_files *files, const char *text,
				   struct probed_file **file, file_function_list *found)
{
	const char *colon = find_outside_brackets(text, ':');

	if (*colon) {
		autofree char *library = xstrndup(text, (size_t)(colon - text));

		if (!library[0] || !colon[1])
			return error_new("'%s' is not FUNCTION or LIBRARY:FUNCTION", text);
		TRY(scope_files_find(files, library, file));
		return probed_file_find(*file, colon + 1, found);
	}
	TRY(scope_files_open_program(files));
	*file = files->loaded.items[0];
	TRY(functions_named(*file, text, NAME_IN_FULL, found));
	if (found->count)
		return NULL;
	scope_files_open_libraries(files);
	TRY(search_files(&files->loaded, 1, text, NAME_IN_FULL, file, found));
	TRY(search_files(&files->loaded, 0, text, NAME_SHORTENED, file, found));
	return found->count
		       ? NULL
		       : explain_missing_function(files->loaded.items, files->loaded.count, text);
}

static void warn_of_untimed_calls(struct probed_file *file, const struct file_function *function,
				  const struct timed_code *timed, const struct reporter *reporter)
{
	scoped(name_offers_free) struct name_offers hosts = { 0 };

	if (reporter)
		find_inlined_copies(file, timed->name, function, &hosts);
	if (hosts.list.count)
		report_warning(reporter,
			       "'%s' is also inlined in %s, and those calls may go untimed",
			       timed->name, name_offers_text(&hosts));
	if (vec_last(&timed->sites).kind == SITE_ENTRY)
		report_warning(reporter, "'%s' never returns, so all its calls will be unfinished",
			       timed->name);
}

/* What chose among several stays in the name, so that two that were chosen differ. */
static const char *name_of(const struct probed_file *file, const struct file_function *function,
			   const char *text, struct arena *arena)
{
	const char *colon = find_outside_brackets(text, ':'), *typed = *colon ? colon + 1 : text;

	if (strchr(typed, '@') || starts_with(after_prefix(typed, function->name) ?: "", "("))
		return arena_string(arena, typed, strlen(typed));
	return arena_string(arena, function->name, clone_stem_length(file, function->name));
}

static struct error *add_function(struct scope_files *files, const char *text,
				  const struct reporter *reporter, struct arena *arena,
				  struct timed_code *timed)
{
	file_function_list clones = { 0 };
	struct probed_file *file = NULL;
	struct error *error = find_function(files, text, &file, &clones);

	if (!error) {
		timed->name = name_of(file, &clones.items[0], text, arena);
		timed->path = arena_string(arena, file->path, strlen(file->path));
		timed->arch = file->arch;
		error = function_sites_find(files, file, &clones, reporter, arena, timed);
		if (!error && !timed->sites.count)
			error = error_new("it has no entry");
		if (error)
			error = error_wrap(error, "cannot time '%s'", timed->name);
		else
			warn_of_untimed_calls(file, &clones.items[0], timed, reporter);
	}
	vec_free(&clones);
	return error;
}

static bool is_same_code(const struct timed_code *a, const struct timed_code *b)
{
	if (!a->path || !b->path)
		return !strcmp(a->name, b->name);
	return !strcmp(a->path, b->path) && a->sites.count == b->sites.count &&
	       a->sites.items[0].offset == b->sites.items[0].offset &&
	       vec_last(&a->sites).offset == vec_last(&b->sites).offset;
}

static void drop_last_if_repeated(struct timed_codes *codes)
{
	struct timed_code *last = &vec_last(&codes->list);

	for (const struct timed_code *earlier = codes->list.items; earlier < last; earlier++) {
		if (is_same_code(earlier, last)) {
			vec_free(&last->sites);
			codes->list.count--;
			return;
		}
	}
}

struct error *timed_codes_find(const char *text, const struct site_scope *scope,
			       const struct reporter *reporter, struct timed_codes *found)
{
	scoped(scope_files_free) struct scope_files files = { scope };

	for (const char *at = text, *end;; at = end + 1) {
		at += strspn(at, " ");
		end = find_outside_brackets(at, ',');

		autofree char *item = xstrndup(at, (size_t)(end - at));

		if (!item[0])
			return error_new("a function's name is missing in '%s'", text);
		vec_push(&found->list, (struct timed_code){ TIMED_FUNCTION });

		struct timed_code *timed = &vec_last(&found->list);

		TRY(pair_separator(item)
			    ? marker_sites_find(&files, item, &found->arena, timed)
			    : add_function(&files, item, reporter, &found->arena, timed));
		drop_last_if_repeated(found);
		if (!*end)
			return NULL;
	}
}

void timed_codes_free(struct timed_codes *codes)
{
	vec_each(timed, &codes->list)
		vec_free(&timed->sites);
	vec_free(&codes->list);
	arena_free(&codes->arena);
}
