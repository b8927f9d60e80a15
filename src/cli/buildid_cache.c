#include <unistd.h>

#include "base/files.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/terminal.h"
#include "symbols/cache_entries.h"
#include "symbols/cache_store.h"
#include "symbols/host.h"
#include "symbols/search_setting.h"

struct cache_request {
	const char *added, *removed, *purged, *updated, *recording;
	bool lists, purges_all;
	unsigned namespace_pid;
	struct input_options input;
	const char *root;
};

/* A file as the user named it, and as the cache files it. */
struct named_file {
	char *path, *cached_path;
	struct build_id id;
};

static void named_file_free(struct named_file *file)
{
	free(file->path);
	free(file->cached_path);
}

static struct named_file find_file(const struct cache_request *request, const char *name)
{
	struct named_file file = { 0 };

	if (request->namespace_pid) {
		file.cached_path = path_under("", name);
		file.path = xasprintf("/proc/%u/root%s", request->namespace_pid, file.cached_path);
	} else {
		file.path = xstrdup(name);
		file.cached_path = real_path(name) ?: xstrdup(name);
	}
	file.id = filing_id_of_file(file.path);
	return file;
}

/* Those with the id, or the path; with neither, all. */
static struct error *remove_entries(const char *root, const struct build_id *id, const char *path,
				    size_t *count)
{
	scoped(cache_entries_free) struct cache_entries entries = { 0 };
	char text[BUILD_ID_TEXT_SIZE];

	cache_entries_read(root, &entries);
	vec_each(entry, &entries.all) {
		if ((id && strcmp(entry->id, build_id_text(id, text)) != 0) ||
		    (path && strcmp(entry->path, path) != 0))
			continue;
		TRY(cache_entry_remove(root, entry));
		terminal_detail("Removing %s %s: Ok", entry->id, entry->path);
		++*count;
	}
	return NULL;
}

static struct error *add_file(const char *root, const struct named_file *file)
{
	scoped(cache_store_close) struct cache_store cache = { 0 };
	scoped(close_fd) int fd = -1;
	char text[BUILD_ID_TEXT_SIZE];
	struct stat status;

	TRY(open_regular(file->path, &fd, &status));
	if (!file->id.size)
		return error_new("%s is not an ELF file", file->path);
	TRY(cache_store_open(&cache, root, INT64_MAX));
	TRY(cache_store_for_good(&cache, file->cached_path, &file->id, fd));
	terminal_detail("Adding %s %s: Ok", build_id_text(&file->id, text), file->cached_path);
	return NULL;
}

static struct error *update_file(const char *root, const struct named_file *file)
{
	TRY(remove_entries(root, &file->id, NULL, &(size_t){ 0 }));
	return add_file(root, file);
}

static struct error *remove_file(const char *root, const struct named_file *file)
{
	size_t count = 0;

	TRY(remove_entries(root, &file->id, NULL, &count));
	return count ? NULL : error_new("the build of %s is not in the cache", file->path);
}

static struct error *purge_file(const char *root, const struct named_file *file)
{
	size_t count = 0;

	TRY(remove_entries(root, NULL, file->cached_path, &count));
	return count ? NULL : error_new("no build of %s is in the cache", file->path);
}

/* One that fails does not stop the others. */
static void for_each_file(const struct cache_request *request, const char *list,
			  struct error *(*act)(const char *root, const struct named_file *file),
			  int *status)
{
	autofree char *names = list ? xstrdup(list) : NULL;

	for (char *rest = names; rest;) {
		scoped(named_file_free) struct named_file file =
			find_file(request, strsep(&rest, ","));
		struct error *error = act(request->root, &file);

		if (error) {
			report_warning(terminal_reporter(), "%s", error->message);
			*status = EXIT_FAILURE;
		}
		error_free(error);
	}
}

static void out_entry(struct outbuf *out, const char *id, const char *path)
{
	out_name(out, id);
	out_char(out, ' ');
	out_name(out, path);
	out_char(out, '\n');
}

static struct error *print_entries(const char *root)
{
	scoped(cache_entries_free) struct cache_entries entries = { 0 };
	scoped(outbuf_free) struct outbuf out = { 0 };

	cache_entries_read(root, &entries);
	vec_each(entry, &entries.all)
		out_entry(&out, entry->id, entry->path);
	return sink_flush(terminal_output(), &out);
}

static struct error *print_missing(struct cache_request *request)
{
	scoped(close_session) struct session *session = NULL;
	scoped(outbuf_free) struct outbuf out = { 0 };
	char text[BUILD_ID_TEXT_SIZE];

	request->input.pipeline.input.path = request->recording;
	TRY(input_open(&request->input, &session));
	vec_each(entry, &session->header->build_ids) {
		autofree char *link = path_in_cache(request->root, &entry->id, "");

		if (access(link, F_OK))
			out_entry(&out, build_id_text(&entry->id, text), entry->path);
	}
	return sink_flush(terminal_output(), &out);
}

#define FILES_OPTION(letter, name, target, help)                                                   \
	OPTION_CALL(letter, name, VALUE_REQUIRED, "FILES", input_add_list, target, help)

static struct error *run(struct invocation *invocation)
{
	autofree char *root = NULL;
	struct cache_request request = { 0 };
	const struct option options[] = {
		FILES_OPTION('a', "add", &request.added, "copy these programs or debug files in"),
		FILES_OPTION('u', "update", &request.updated, "likewise, replacing what is there"),
		FILES_OPTION('r', "remove", &request.removed, "remove these files' present builds"),
		FILES_OPTION('p', "purge", &request.purged, "remove every build of these paths"),
		OPTION_FLAG('P', "purge-all", &request.purges_all, "remove every entry"),
		OPTION_FLAG('l', "list", &request.lists, "print each entry's build id and path"),
		OPTION_STRING('M', "missing", "FILE", &request.recording,
			      "print those of this recording that the cache lacks"),
		OPTION_UNSIGNED(0, "target-ns", "PID", &request.namespace_pid,
				"take FILES as whole paths under this process's root"),
		OPTION_FLAG('f', "force", &request.input.pipeline.input.force,
			    "read a recording that belongs to another user"),
		OPTION_END,
	};

	TRY(options_parse("buildid-cache OPTION...", options, OPERANDS_NONE,
			  &invocation->arguments));
	if (!request.added && !request.updated && !request.removed && !request.purged &&
	    !request.purges_all && !request.lists && !request.recording)
		return error_new(
			"buildid-cache needs something to do, such as --add FILE or --list");
	request.root = root = cache_default_root();
	if (!root)
		return error_new("there is no build-id cache; set HOME or PERF_BUILDID_DIR");
	for_each_file(&request, request.added, add_file, &invocation->status);
	for_each_file(&request, request.removed, remove_file, &invocation->status);
	for_each_file(&request, request.purged, purge_file, &invocation->status);
	if (request.purges_all)
		TRY(remove_entries(root, NULL, NULL, &(size_t){ 0 }));
	for_each_file(&request, request.updated, update_file, &invocation->status);
	if (request.recording)
		TRY(print_missing(&request));
	return request.lists ? print_entries(root) : NULL;
}

static const struct command command = { "buildid-cache",
					"add, list and remove the files of the build-id cache",
					run };
REGISTER(dwell_commands, command);
