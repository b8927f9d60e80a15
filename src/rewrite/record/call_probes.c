#include "rewrite/record/call_probes.h"

#include <sys/stat.h>

#include "analysis/sites/call_sites.h"
#include "capture/probe_definitions.h"
#include "format/call_events.h"

#define TAG_FIELD "tag"

/* Where they are at a function's first instruction, in the kernel's syntax. */
static const struct {
	const char *stack_pointer, *return_address, *word;
} conventions[ARCH_COUNT] = {
	[ARCH_X86_64] = { "%sp", "+0(%sp)", "x64" },
	[ARCH_I386] = { "%sp", "+0(%sp)", "x32" },
	[ARCH_ARM64] = { "%sp", "%x30", "x64" },
	[ARCH_S390X] = { "%r15", "%r14", "x64" },
};

struct timed_file {
	uint32_t function;
	dev_t device;
	ino_t inode;
};

struct definer {
	struct call_probes *probes;
	name_list functions; /* by number */
	VEC(struct timed_file) files;
};

static void definer_free(struct definer *definer)
{
	names_free(&definer->functions);
	vec_free(&definer->files);
}

/* Its index, after adding it if it is new. */
static uint32_t number_of(name_list *names, const char *name)
{
	vec_each(each, names)
		if (!strcmp(*each, name))
			return (uint32_t)(each - names->items);
	vec_push(names, xstrdup(name));
	return (uint32_t)names->count - 1;
}

static enum call_role role_of(const struct timed_code *code, const struct call_site *site)
{
	if (code->kind == TIMED_MARKERS)
		return site->kind == SITE_ENTRY ? CALL_BEGIN : CALL_END;
	switch (site->kind) {
	case SITE_ENTRY:
		return CALL_ENTRY;
	case SITE_RETURN:
		return CALL_RETURN;
	case SITE_CALLEE_RETURN:
		return CALL_CALLEE_RETURN;
	case SITE_TAIL_CALL:
		return CALL_TAIL_CALL;
	case SITE_MAYBE_TAIL_CALL:
		return CALL_MAYBE_TAIL_CALL;
	default:
		return CALL_LOOP;
	}
}

static struct error *describe_fields(const struct timed_code *code, char **fields)
{
	const char *word = conventions[code->arch].word, *g = code->goroutine_register;

	if (!word)
		return error_new("dwell cannot time the code of this architecture");
	if (code->kind == TIMED_MARKERS) {
		*fields = xasprintf(" " CALL_FIELD_STACK_POINTER "=%s:%s",
				    conventions[code->arch].stack_pointer, word);
		return NULL;
	}

	autofree char *go =
		g ? xasprintf(" " CALL_FIELD_GOROUTINE "=%%%s " CALL_FIELD_STACK_TOP "=+8(%%%s)", g,
			      g)
		  : NULL;

	*fields = xasprintf(" " CALL_FIELD_STACK_POINTER "=%s:%s " CALL_FIELD_RETURN_ADDRESS
			    "=%s:%s%s",
			    conventions[code->arch].stack_pointer, word,
			    conventions[code->arch].return_address, word, go ?: "");
	return NULL;
}

/* `filter` may be NULL. It adds nothing if that event is there already. */
static struct error *add_event(struct definer *definer, const char *tracepoint, const char *filter,
			       enum call_role role, uint32_t function)
{
	struct event_list *list = &definer->probes->events;
	size_t before = list->all.count;

	TRY(events_parse(list, tracepoint));
	if (list->all.count != before + 1 || !vec_last(&list->all).tracepoint)
		return error_new("%s is not one tracepoint", tracepoint);

	struct live_event *event = &vec_last(&list->all);

	free(event->name);
	event->name =
		call_event_mark(&event->attr, role, function, definer->functions.items[function]);
	event->attr.sample_period = 1;
	if (!call_role_starts(role))
		event->call_graph.mode = CALL_GRAPH_NONE;
	if (filter)
		event_add_filter(event, filter);
	for (size_t i = 0; i < before; i++) {
		const struct perf_event_attr *attr = &list->all.items[i].attr;

		if (attr->config == event->attr.config && attr->config2 == event->attr.config2) {
			events_remove(list, before);
			break;
		}
	}
	return NULL;
}

static struct error *define_role(struct definer *definer, const struct timed_code *code,
				 const char *fields, enum call_role role, uint32_t function)
{
	struct call_probes *probes = definer->probes;
	uint32_t tag = function * CALL_ROLE_COUNT + role;
	autofree char *event = xasprintf("sites%u", number_of(&probes->layouts, fields));
	autofree char *tracepoint = xasprintf("%s:%s", probes->group.name, event);
	autofree char *arguments = xasprintf(TAG_FIELD "=\\%u:u64%s", tag, fields);
	autofree char *filter = xasprintf(TAG_FIELD " == %u", tag);
	bool has_sites = false;

	vec_each(site, &code->sites) {
		if (role_of(code, site) != role)
			continue;
		TRY(uprobe_define(&(struct uprobe_definition){ .group = probes->group.name,
							       .event = event,
							       .path = site->path ?: code->path,
							       .offset = site->offset,
							       .semaphore = site->semaphore,
							       .arguments = arguments }));
		has_sites = true;
	}
	return has_sites ? add_event(definer, tracepoint, filter, role, function) : NULL;
}

static struct error *define_code(struct definer *definer, const struct timed_code *code)
{
	uint32_t function = number_of(&definer->functions, code->name);
	autofree char *fields = NULL;
	struct stat status;

	if (code->kind == TIMED_TRACEPOINTS)
		return add_event(definer, code->first_event, NULL, CALL_BEGIN, function)
			       ?: add_event(definer, code->second_event, NULL, CALL_END, function);
	if (stat(code->path, &status))
		return error_errno("cannot open %s", code->path);
	vec_each(file, &definer->files)
		if (file->function == function && file->device == status.st_dev &&
		    file->inode == status.st_ino)
			return NULL;
	vec_push(&definer->files, (struct timed_file){ function, status.st_dev, status.st_ino });
	TRY(describe_fields(code, &fields));
	if (!definer->probes->group.name)
		TRY(probe_group_open(&definer->probes->group));
	for (enum call_role role = 0; role < CALL_ROLE_COUNT; role++)
		TRY(define_role(definer, code, fields, role, function));
	return NULL;
}

/* One process for each program that the target runs. */
static pid_list distinct_programs(const struct target *target)
{
	VEC(struct timed_file) seen = { 0 };
	pid_list pids = { 0 };

	vec_each(thread, &target->threads) {
		autofree char *path = xasprintf("/proc/%d/exe", thread->tid);
		struct stat status;
		bool is_new = !stat(path, &status);

		vec_each(file, &seen)
			is_new = is_new &&
				 (file->device != status.st_dev || file->inode != status.st_ino);
		if (!is_new)
			continue;
		vec_push(&seen, (struct timed_file){ 0, status.st_dev, status.st_ino });
		vec_push(&pids, thread->tid);
	}
	vec_free(&seen);
	if (!pids.count)
		vec_push(&pids, target->threads.items->pid);
	return pids;
}

/* Of several programs, one that has the names is enough. */
static struct error *find_codes(const struct record_options *options, const struct target *target,
				struct timed_codes *codes)
{
	if (target->kind == TARGET_WORKLOAD)
		return timed_codes_find(options->calls,
					&(struct site_scope){ .command = options->workload[0] },
					options->reporter, codes);

	pid_list pids = distinct_programs(target);
	struct error *failure = NULL;
	bool has_found = false;

	vec_each(pid, &pids) {
		struct error *error =
			timed_codes_find(options->calls, &(struct site_scope){ .pid = *pid },
					 options->reporter, codes);

		has_found |= !error;
		failure = error_first(failure, error);
	}
	vec_free(&pids);
	if (!has_found)
		return failure;
	error_free(failure);
	return NULL;
}

struct error *call_probes_define(struct call_probes *probes, const struct record_options *options,
				 const struct target *target)
{
	scoped(timed_codes_free) struct timed_codes codes = { 0 };
	scoped(definer_free) struct definer definer = { probes };

	if (!options->calls)
		return NULL;
	if (target->kind == TARGET_CPUS)
		return error_new(
			"--calls slows each process that it watches, so it needs a command, "
			"-p, -t or -u, and does not go with -a");
	if (options->target.cpus)
		return error_new("--calls does not go with -C, as a call may end on another CPU");
	/* Only a pair may turn out to be of tracepoints, which need no probes. */
	if (!strstr(options->calls, ".."))
		TRY(probes_check(USER_PROBES));
	TRY(find_codes(options, target, &codes));
	vec_each(code, &codes.list) {
		struct error *error = define_code(&definer, code);

		if (error)
			return error_wrap(error, "cannot time %s", code->name);
	}
	return NULL;
}

void call_probes_close(struct call_probes *probes)
{
	events_free(&probes->events);
	probe_group_close(&probes->group);
	names_free(&probes->layouts);
}
