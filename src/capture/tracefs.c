#include "capture/tracefs.h"

#include <errno.h>
#include <fnmatch.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/hash.h"
#include "capture/refusal.h"
#include "tracepoint/encode.h"

#define USUAL_ROOT "/sys/kernel/tracing"
#define DEBUGFS_ROOT "/sys/kernel/debug/tracing"

static struct error *not_allowed(const char *root)
{
	struct error *error =
		error_new("this user may not read the tracepoints in %s: that needs "
			  "CAP_DAC_READ_SEARCH or 'mount -o remount,mode=750,gid=%u %s'; to record "
			  "them takes %s or 'sysctl kernel.perf_event_paranoid=-1' too",
			  root, getegid(), root, refusal_capability());

	error->code = EACCES;
	return error;
}

static bool has_events(const char *root)
{
	autofree char *events = xasprintf("%s/events", root);
	struct stat status;

	return stat(events, &status) == 0;
}

struct error *tracefs_root(const char **root)
{
	const char *given = getenv("TRACEFS_PATH");

	*root = given ?: USUAL_ROOT;
	if (has_events(*root))
		return NULL;
	if (errno == EACCES)
		return not_allowed(*root);
	if (given)
		return error_errno("there are no events in TRACEFS_PATH, which is %s", given);
	if (has_events(DEBUGFS_ROOT)) {
		*root = DEBUGFS_ROOT;
		return NULL;
	}
	/* Containers and small systems leave this to the first program that needs it. */
	if (mount("tracefs", USUAL_ROOT, "tracefs", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0 ||
	    errno == EBUSY)
		return NULL;
	return error_errno("tracefs is not mounted, and 'mount -t tracefs nodev " USUAL_ROOT
			   "' takes root and a kernel with tracing");
}

/* Reading a folder of tracefs makes all its inodes, so a plain name is taken on trust. */
static name_list entries_matching(const char *folder, const char *pattern)
{
	name_list matches = { 0 };

	if (!strpbrk(pattern, "*?[")) {
		if (*pattern && *pattern != '.')
			vec_push(&matches, xstrdup(pattern));
		return matches;
	}

	scoped(names_free) name_list all = kernel_folder("%s", folder);

	vec_each(name, &all)
		if (!fnmatch(pattern, *name, 0))
			vec_push(&matches, xstrdup(*name));
	return matches;
}

struct error *tracefs_match(const char *system, const char *name, name_list *tracepoints)
{
	const char *root;

	TRY(tracefs_root(&root));
	autofree char *events = xasprintf("%s/events", root);
	scoped(names_free) name_list systems = entries_matching(events, system);

	vec_each(each_system, &systems) {
		autofree char *folder = xasprintf("%s/%s", events, *each_system);
		scoped(names_free) name_list names = entries_matching(folder, name);

		vec_each(each_name, &names) {
			autofree char *id = xasprintf("%s/%s/id", folder, *each_name);
			struct stat status;

			if (stat(id, &status) == 0)
				vec_push(tracepoints, xasprintf("%s:%s", *each_system, *each_name));
			else if (errno == EACCES)
				return not_allowed(root);
		}
	}
	return NULL;
}

static struct error *read_about(const char *tracepoint, const char *file, char **text)
{
	int length = (int)strcspn(tracepoint, ":");
	const char *root;

	TRY(tracefs_root(&root));
	*text = kernel_text("%s/events/%.*s/%s/%s", root, length, tracepoint,
			    tracepoint + length + 1, file);
	if (*text)
		return NULL;
	return errno == EACCES ? not_allowed(root)
			       : error_errno("cannot read the %s of %s", file, tracepoint);
}

struct error *tracefs_id(const char *tracepoint, uint64_t *id)
{
	autofree char *text = NULL;

	TRY(read_about(tracepoint, "id", &text));
	*id = strtoull(text, NULL, 10);
	return NULL;
}

/* kernel_text() takes off the last newline, which parsers of these texts expect. */
static struct bytes keep_text(struct arena *arena, char *text)
{
	size_t size = text && *text ? strlen(text) + 1 : 0;
	uint8_t *copy = size ? arena_copy(arena, text, size) : NULL;

	if (copy)
		copy[size - 1] = '\n';
	free(text);
	return (struct bytes){ copy, size };
}

static struct error *gather_formats(const struct event_list *list, struct arena *arena,
				    struct tp_sources *sources)
{
	struct tp_source_format *formats = arena_alloc(arena, list->all.count * sizeof(*formats));
	scoped(intmap_free) struct intmap seen = { 0 };

	sources->formats = formats;
	vec_each(event, &list->all) {
		const char *name = event->tracepoint;
		char *text;

		if (!name || intmap_put(&seen, event->attr.config, event))
			continue;
		TRY(read_about(name, "format", &text));
		formats[sources->format_count++] =
			(struct tp_source_format){ arena_string(arena, name, strcspn(name, ":")),
						   keep_text(arena, text) };
	}
	return NULL;
}

struct error *tracefs_encode(const struct event_list *list, struct outbuf *out)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct tp_sources sources = { .page_size = (uint32_t)getpagesize() };
	const char *root;

	TRY(gather_formats(list, &arena, &sources));
	if (!sources.format_count)
		return NULL;
	TRY(tracefs_root(&root));
	sources.header_page = keep_text(&arena, kernel_text("%s/events/header_page", root));
	sources.header_event = keep_text(&arena, kernel_text("%s/events/header_event", root));
	sources.printk_formats = keep_text(&arena, kernel_text("%s/printk_formats", root));
	tp_encode(&sources, out);
	return NULL;
}
