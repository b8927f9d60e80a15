#include "capture/cgroups.h"

#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <mntent.h>
#include <regex.h>
#include <stdio.h>

#include "base/files.h"
#include "capture/event_spread.h"
#include "capture/kernel_files.h"
#include "capture/side_records.h"

#define PATTERN_CHARACTERS "{}[]()|*+?^$"

/* The controller is in the unified hierarchy unless one of version 1 has taken it. */
static struct error *find_hierarchy(char **path)
{
	FILE *mounts = setmntent("/proc/self/mounts", "r");

	if (!mounts)
		return error_errno("cannot read /proc/self/mounts");
	for (const struct mntent *mount; (mount = getmntent(mounts));) {
		if ((!strcmp(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event")) ||
		    (!strcmp(mount->mnt_type, "cgroup2") && !*path)) {
			free(*path);
			*path = xstrdup(mount->mnt_dir);
		}
	}
	endmntent(mounts);
	return *path ? NULL : error_new("no cgroup2, nor cgroup with perf_event, is mounted");
}

struct error *cgroup_open(const char *name, int *fd)
{
	autofree char *hierarchy = NULL;

	TRY(find_hierarchy(&hierarchy));

	autofree char *path = xasprintf("%s/%s", hierarchy, name + strspn(name, "/"));

	*fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return *fd < 0 ? error_errno("no access to cgroup %s", path) : NULL;
}

static name_list split_names(const char *names)
{
	autofree char *text = xstrdup(names);
	name_list list = { 0 };

	for (char *rest = text; rest;)
		vec_push(&list, xstrdup(strsep(&rest, ",")));
	return list;
}

static void set_cgroup(char **cgroup, const char *name)
{
	free(*cgroup);
	*cgroup = *name ? xstrdup(name) : NULL;
}

struct error *events_assign_cgroups(struct event_list *list, const char *names)
{
	scoped(names_free) name_list all = split_names(names);
	bool is_lone = all.count == 1 && !list->cgroups_given;

	if (list->common_cgroup || (!list->all.count && !is_lone))
		return error_new("must define events before cgroups");
	if (!list->all.count) {
		list->common_cgroup = *names ? names : NULL;
		return NULL;
	}
	list->last_cgroup = names + strlen(names) - strlen(vec_last(&all));
	/* After a lone name, the next are for the events that have come since, if any have. */
	if (list->all.count > list->cgroups_spread)
		list->cgroups_given = MAX(list->cgroups_given, list->cgroups_spread);
	if (list->cgroups_given + all.count > list->all.count)
		return error_new("there are more cgroups than events; repeat an event for each");
	vec_each(name, &all)
		set_cgroup(&list->all.items[list->cgroups_given++].cgroup, *name);
	if (!is_lone)
		return NULL;
	vec_each(event, &list->all)
		set_cgroup(&event->cgroup, names);
	list->cgroups_spread = list->all.count;
	return NULL;
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static struct error *list_cgroups(name_list *names)
{
	autofree char *hierarchy = NULL;

	TRY(find_hierarchy(&hierarchy));

	FTS *walk = fts_open((char *[]){ hierarchy, NULL },
			     FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT | FTS_XDEV, compare_entries);

	if (!walk)
		return error_errno("cannot read %s", hierarchy);
	for (const FTSENT *entry; (entry = fts_read(walk));)
		if (entry->fts_info == FTS_D)
			vec_push(names,
				 xstrdup(entry->fts_level ? entry->fts_path + strlen(hierarchy) + 1
							  : "/"));
	fts_close(walk);
	return NULL;
}

/* A cgroup's id is its folder's handle. Returns false if it has gone. */
static bool read_cgroup_id(const char *name, uint64_t *id)
{
	autofree struct file_handle *handle = xcalloc(1, sizeof(*handle) + sizeof(*id));
	scoped(close_fd) int fd = -1;
	int mount;

	error_free(cgroup_open(name, &fd));
	handle->handle_bytes = sizeof(*id);
	if (name_to_handle_at(fd, "", handle, &mount, AT_EMPTY_PATH))
		return false;
	memcpy(id, handle->f_handle, sizeof(*id));
	return true;
}

struct error *describe_cgroups(struct outbuf *out, uint64_t sample_type)
{
	scoped(names_free) name_list names = { 0 };

	TRY(list_cgroups(&names));
	vec_each(name, &names) {
		autofree char *path = xasprintf("/%s", *name + (**name == '/'));
		struct {
			struct perf_event_header header;
			uint64_t id;
		} head = { { PERF_RECORD_CGROUP } };

		if (strlen(path) < PATH_MAX && read_cgroup_id(path, &head.id))
			side_record(out, &head, sizeof(head), path, sample_type,
				    &(struct trailer){ 0 });
	}
	return NULL;
}

static void choose(name_list *chosen, const char *name)
{
	vec_each(earlier, chosen)
		if (!strcmp(*earlier, name))
			return;
	vec_push(chosen, xstrdup(name));
}

static struct error *choose_matches(name_list *chosen, const char *pattern)
{
	scoped(names_free) name_list all = { 0 };
	regex_t regex;

	TRY(list_cgroups(&all));
	if (regcomp(&regex, pattern, REG_NOSUB))
		return error_new("'%s' is not a basic regular expression", pattern);
	vec_each(name, &all)
		if (!regexec(&regex, *name, 0, NULL, 0))
			choose(chosen, *name);
	regfree(&regex);
	return NULL;
}

struct error *events_repeat_for_cgroups(struct event_list *list, const char *names)
{
	scoped(names_free) name_list asked = split_names(names);
	scoped(names_free) name_list chosen = { 0 };

	if (events_have_cgroups(list))
		return error_new("--cgroup and --for-each-cgroup cannot be used together");
	vec_each(name, &asked) {
		if (**name && strpbrk(names, PATTERN_CHARACTERS))
			TRY(choose_matches(&chosen, *name));
		else if (**name)
			choose(&chosen, *name);
	}
	if (!chosen.count)
		return error_new("no cgroup matched: %s", names);

	scoped(events_free) struct event_list originals = *list;

	*list = (struct event_list){ 0 };
	vec_each(name, &chosen) {
		vec_each(event, &originals.all) {
			vec_push(&list->all, event_copy(event));
			set_cgroup(&vec_last(&list->all).cgroup, *name);
		}
	}
	return NULL;
}

void events_share_cgroup(struct event_list *list)
{
	vec_each(event, &list->all)
		if (!event->cgroup || strcmp(event->cgroup, list->last_cgroup) != 0)
			return;
	list->common_cgroup = list->common_cgroup ?: list->last_cgroup;
}

void events_spread_cgroup(struct event_list *list)
{
	vec_each(event, &list->all)
		if (list->common_cgroup && !event->cgroup)
			set_cgroup(&event->cgroup, list->common_cgroup);
}

bool events_have_cgroups(const struct event_list *list)
{
	vec_each(event, &list->all)
		if (event->cgroup)
			return true;
	return list->common_cgroup;
}

struct error *events_check_cgroups(const struct event_list *list, const struct target *target)
{
	if (target->kind != TARGET_CPUS && events_have_cgroups(list))
		return error_new("cgroup monitoring only available in system-wide mode; use -a");
	vec_each(event, &list->all)
		if (event->is_member &&
		    strcmp(event->cgroup ?: "", event_leader(event)->cgroup ?: "") != 0)
			return error_new("the events of a group need the same cgroup, and %s has "
					 "another",
					 event->name);
	return NULL;
}
