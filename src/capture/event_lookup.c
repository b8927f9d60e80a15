#include "capture/event_lookup.h"

#include <linux/hw_breakpoint.h>

#include "base/text.h"
#include "capture/core_kinds.h"
#include "capture/event_terms.h"
#include "capture/inventory.h"
#include "capture/pmu.h"
#include "capture/tracefs.h"
#include "capture/vendor_events.h"
#include "format/generic_events.h"

#define BREAKPOINT_PREFIX "mem:"

enum {
	ARM_COMMON_EVENTS = 0x40 /* The codes below this mean the same on each of Arm's cores. */
};

/* BASE[/TERMS/][:]MODIFIERS */
struct event_request {
	struct event_list *list;
	const char *text, *base, *modifiers;
	const char *terms; /* NULL with no slashes */
};

static struct live_event *add_event(struct event_list *list, char *name)
{
	vec_push(&list->all,
		 (struct live_event){ .attr = { .size = PERF_ATTR_SIZE_VER7, .exclude_guest = 1 },
				      .name = name,
				      .scale = 1 });
	return &vec_last(&list->all);
}

static struct error *qualify(const struct event_request *request, struct live_event *event)
{
	TRY(event_apply_terms(event, NULL, request->terms ?: ""));
	return event_apply_modifiers(event, request->modifiers);
}

/* Kinds of core are shown apart. The boxes of a PMU share a name, under which they are summed. */
static struct live_event *add_on_pmu(const struct event_request *request, const char *pmu,
				     const char *terms, bool is_one_of_several)
{
	struct live_event *event = add_event(
		request->list, is_one_of_several && pmu_is_core(pmu)
				       ? xasprintf("%s/%s/%s", pmu, terms, request->modifiers)
				       : xstrdup(request->text));

	pmu_take_event(pmu, event);
	event->is_one_of_several = is_one_of_several;
	return event;
}

static struct error *add_pmu_events(const struct event_request *request, const name_list *pmus,
				    const char *terms)
{
	vec_each(pmu, pmus) {
		struct live_event *event = add_on_pmu(request, *pmu, terms, pmus->count > 1);

		TRY(event_apply_terms(event, *pmu, terms));
		TRY(event_apply_modifiers(event, request->modifiers));
	}
	return NULL;
}

/* The request as the terms of a PMU. */
static char *base_and_terms(const struct event_request *request)
{
	return xasprintf("%s%s%s", request->base, request->terms ? "," : "", request->terms ?: "");
}

/* The base is an event of each of these PMUs. */
static struct error *add_named_events(const struct event_request *request, const name_list *pmus)
{
	autofree char *terms = base_and_terms(request);

	return add_pmu_events(request, pmus, terms);
}

static void set_configs(struct live_event *event, const struct perf_event_attr *attr)
{
	event->attr.config = attr->config;
	event->attr.config1 = attr->config1;
	event->attr.config2 = attr->config2;
}

static struct error *add_encoded(const struct event_request *request,
				 const struct perf_event_attr *attr)
{
	struct live_event *event = add_event(request->list, xstrdup(request->text));

	event->attr.type = attr->type;
	set_configs(event, attr);
	if (attr_is_clock(attr)) {
		event->unit = xstrdup("msec");
		event->scale = 1.0 / NS_PER_MS;
	}
	return qualify(request, event);
}

/* Each of these adds nothing, without an error, if the base is not of its kind. */

static struct error *try_generic(const struct event_request *request)
{
	struct perf_event_attr attr = { 0 };

	if (!generic_event_encode(request->base, &attr))
		return NULL;
	if (attr.type == PERF_TYPE_SOFTWARE)
		return add_encoded(request, &attr);

	/* Left to itself, the kernel would count on one kind of core and miss the rest. */
	scoped(names_free) name_list cores = core_kinds();

	return cores.count ? add_named_events(request, &cores) : add_encoded(request, &attr);
}

static struct error *try_tool(const struct event_request *request)
{
	for (enum tool_event tool = TOOL_DURATION; tool < TOOL_COUNT; tool++) {
		if (strcmp(request->base, tool_event_names[tool]) != 0)
			continue;

		struct live_event *event = add_event(request->list, xstrdup(request->text));

		event->tool = tool;
		event->unit = xstrdup("ns");
		event->attr.type = PERF_TYPE_SOFTWARE;
		event->attr.config = PERF_COUNT_SW_DUMMY;
		event->attr.exclude_kernel = 1;
		return qualify(request, event);
	}
	return NULL;
}

static struct error *try_pmu(const struct event_request *request)
{
	if (!request->terms)
		return NULL;

	scoped(names_free) name_list pmus = pmu_matching(request->base);

	return add_pmu_events(request, &pmus, request->terms);
}

static struct error *try_pmu_event(const struct event_request *request)
{
	scoped(names_free) name_list all = pmu_names(), owners = { 0 };

	vec_each(pmu, &all) {
		autofree char *terms = pmu_event_terms(*pmu, request->base);

		if (terms && !pmu_is_off(*pmu))
			vec_push(&owners, xstrdup(*pmu));
	}
	return add_named_events(request, &owners);
}

/* libpfm4 gives a type alone: that of the first box, unless the name says which, as in BOX::EVENT.
 */
static name_list vendor_pmus(const struct event_request *request,
			     const struct perf_event_attr *attr)
{
	autofree char *pmu = pmu_of_type(attr->type);
	name_list pmus = { 0 };

	if (pmu && !pmu_is_core(pmu) && !strstr(request->base, "::"))
		return pmu_boxes(pmu);
	if (pmu) {
		vec_push(&pmus, xstrdup(pmu));
	} else if (attr->type == PERF_TYPE_RAW) {
		scoped(names_free) name_list kinds = core_kinds();

		/* None of Arm's PMUs has that type, and libpfm4 goes by the first CPU's model. */
		vec_each(kind, &kinds)
			if (attr->config < ARM_COMMON_EVENTS || pmu_counts_on(*kind, 0))
				vec_push(&pmus, xstrdup(*kind));
	}
	return pmus;
}

static struct error *add_vendor_events(const struct event_request *request,
				       const struct perf_event_attr *attr)
{
	scoped(names_free) name_list pmus = vendor_pmus(request, attr);
	autofree char *terms = base_and_terms(request);

	vec_each(pmu, &pmus) {
		struct live_event *event = add_on_pmu(request, *pmu, terms, pmus.count > 1);

		set_configs(event, attr);
		TRY(qualify(request, event));
	}
	return pmus.count ? NULL : add_encoded(request, attr);
}

static struct error *try_vendor(const struct event_request *request)
{
	struct perf_event_attr attr = { 0 };

	return vendor_event_encode(request->base, &attr) ? add_vendor_events(request, &attr) : NULL;
}

static struct error *add_tracepoints(const struct event_request *request, const name_list *names)
{
	vec_each(name, names) {
		struct live_event *event = add_event(request->list, xstrdup(*name));
		uint64_t id;

		event->tracepoint = xstrdup(*name);
		TRY(tracefs_id(*name, &id));
		event->attr.type = PERF_TYPE_TRACEPOINT;
		event->attr.config = id;
		TRY(qualify(request, event));
	}
	return NULL;
}

static struct error *try_tracepoint(const struct event_request *request)
{
	autofree char *copy = xstrdup(request->base);
	scoped(names_free) name_list names = { 0 };
	struct perf_event_attr unused = { 0 };
	char *name = copy;
	const char *system = strsep(&name, ":");

	if (!name || strchr(name, ':'))
		return NULL;

	struct error *error = tracefs_match(system, name, &names);

	/* A vendor's EVENT:MASK looks like a tracepoint, and needs no tracefs. */
	if (error && !vendor_event_encode(request->base, &unused))
		return error;
	error_free(error);
	return add_tracepoints(request, &names);
}

bool event_is_breakpoint(const char *text)
{
	return starts_with(text, BREAKPOINT_PREFIX);
}

static uint32_t breakpoint_type(const char *access)
{
	return (strchr(access, 'r') ? HW_BREAKPOINT_R : 0) |
	       (strchr(access, 'w') ? HW_BREAKPOINT_W : 0) |
	       (strchr(access, 'x') ? HW_BREAKPOINT_X : 0);
}

/* mem:ADDRESS[/LENGTH][:ACCESS][:MODIFIERS] */
static struct error *add_breakpoint(struct event_list *list, const char *text)
{
	autofree char *copy = xstrdup(text + strlen(BREAKPOINT_PREFIX));
	char *rest = copy, *length = strsep(&rest, ":");
	const char *address = strsep(&length, "/");
	const char *access = rest && !are_modifiers(rest) ? strsep(&rest, ":") : "rw";
	uint32_t type = breakpoint_type(access);
	uint64_t start, size = type == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;

	if (!event_number(address, &start) || (length && !event_number(length, &size)) || !type ||
	    access[strspn(access, "rwx")])
		return error_new("a breakpoint is mem:ADDRESS[/LENGTH][:rwx]");

	struct live_event *event = add_event(list, xstrdup(text));

	event->attr.type = PERF_TYPE_BREAKPOINT;
	event->attr.bp_addr = start;
	event->attr.bp_len = size;
	event->attr.bp_type = type;
	return event_apply_modifiers(event, rest ?: "");
}

/* Cuts `copy` into the request's parts. */
static struct error *split(char *copy, struct event_request *request)
{
	char *rest = copy, *colon = strrchr(copy, ':');
	struct perf_event_attr unused = { 0 };

	request->base = strsep(&rest, "/");
	if (rest) {
		request->terms = strsep(&rest, "/");
		if (!rest)
			return error_new("its terms need a closing /");
		request->modifiers = rest + (*rest == ':');
	} else if (colon) {
		*colon = '\0';
		if (are_modifiers(colon + 1) || generic_event_encode(copy, &unused))
			request->modifiers = colon + 1;
		else
			*colon = ':';
	}
	return NULL;
}

static struct error *look_up(struct event_request *request)
{
	static struct error *(*const kinds[])(const struct event_request *request) = {
		try_generic, try_tool, try_pmu, try_tracepoint, try_pmu_event, try_vendor,
	};
	size_t before = request->list->all.count;

	for (size_t i = 0; i < ARRAY_SIZE(kinds) && request->list->all.count == before; i++)
		TRY(kinds[i](request));
	return NULL;
}

static struct error *no_such_event(const struct event_request *request)
{
	autofree char *near = inventory_suggest(request->base);

	if (near)
		return error_new("there is no event '%s'; did you mean '%s'?", request->base, near);
	return error_new("there is no event '%s'; 'dwell list' shows those there are",
			 request->base);
}

struct error *event_look_up(struct event_list *list, const char *text, bool is_optional)
{
	struct event_request request = { .list = list, .text = text, .modifiers = "" };
	autofree char *copy = xstrdup(text);
	size_t before = list->all.count;
	struct error *error = event_is_breakpoint(text) ? add_breakpoint(list, text) :
							  split(copy, &request) ?: look_up(&request);

	/* A probe's name may be made of modifiers' letters, as in GROUP:e. */
	if (!error && list->all.count == before && !request.terms && *request.modifiers)
		error_free(try_tracepoint(&(struct event_request){ list, text, text, "" }));
	if (error)
		return error_wrap(error, "%s", text);
	if (list->all.count == before && !is_optional)
		return no_such_event(&request);
	return NULL;
}

struct error *event_look_up_libpfm(struct event_list *list, const char *text)
{
	const struct event_request request = { list, text, text, "" };
	struct perf_event_attr attr;
	const char *failure = libpfm_encode(text, &attr);
	size_t first = list->all.count;

	if (failure)
		return error_new("libpfm4 cannot encode '%s': %s", text, failure);
	if (attr.type == PERF_TYPE_TRACEPOINT)
		return error_new("%s is a tracepoint; give it to -e", text);
	TRY(attr.type == PERF_TYPE_SOFTWARE ? add_encoded(&request, &attr)
					    : add_vendor_events(&request, &attr));
	for (size_t i = first; i < list->all.count; i++) {
		struct live_event *event = &list->all.items[i];

		if (attr.exclude_user != attr.exclude_kernel)
			event_keep_one_level(event, attr.exclude_kernel);
	}
	return NULL;
}
