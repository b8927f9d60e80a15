#include "view/probe/defined_probes.h"
#include "view/probe/probe.h"

struct probe_batch {
	VEC(struct probe_request) requests;
	VEC(size_t) request_of_site;
	planned_site_list sites;
	struct defined_probes existing;
};

static void batch_free(struct probe_batch *batch)
{
	vec_each(request, &batch->requests)
		probe_request_free(request);
	vec_free(&batch->requests);
	vec_free(&batch->request_of_site);
	planned_sites_free(&batch->sites);
	defined_probes_free(&batch->existing);
}

static enum probe_list list_of(const struct planned_site *site)
{
	return site->path ? USER_PROBES : KERNEL_PROBES;
}

static bool is_event(const struct planned_site *site, const char *group, const char *event)
{
	return !strcmp(site->group, group) && !strcmp(site->event, event);
}

/* The names and types of the fields, which all sites of one event must share. */
static char *fields_of(const struct planned_site *site)
{
	struct outbuf fields = { 0 };
	bool is_in_fetch = false;

	for (const char *at = site->fetches; *at; at++) {
		is_in_fetch = *at == '=' || (is_in_fetch && *at != ':' && *at != ' ');
		if (!is_in_fetch)
			out_char(&fields, *at);
	}
	out_char(&fields, '\0');
	return fields.data;
}

/* Whether the site at `index` may go by that name. */
static bool is_free(const struct probe_batch *batch, size_t index, const char *event)
{
	const struct planned_site *site = &batch->sites.items[index];
	autofree char *fields = fields_of(site);

	vec_each(probe, &batch->existing.sites)
		if (!strcmp(probe->group, site->group) && !strcmp(probe->event, event))
			return false;
	for (size_t i = 0; i < index; i++) {
		if (!is_event(&batch->sites.items[i], site->group, event))
			continue;

		autofree char *others = fields_of(&batch->sites.items[i]);

		return batch->request_of_site.items[i] == batch->request_of_site.items[index] &&
		       !strcmp(fields, others);
	}
	return true;
}

static struct error *choose_name(struct probe_batch *batch, size_t index, bool renames_duplicates)
{
	struct planned_site *site = &batch->sites.items[index];
	bool is_later_site = false;

	/* A site whose fields differ from those of its request's others needs an event of its own.
	 */
	for (size_t i = 0; i < index; i++)
		is_later_site |=
			batch->request_of_site.items[i] == batch->request_of_site.items[index] &&
			is_event(&batch->sites.items[i], site->group, site->event);
	if (is_free(batch, index, site->event))
		return NULL;
	if (!renames_duplicates && !is_later_site)
		return error_new(
			"event \"%s\" already exists: remove it with -d %s:%s, or add this one "
			"under another name with -f",
			site->event, site->group, site->event);
	for (unsigned number = 1;; number++) {
		char *name = xasprintf("%s_%u", site->event, number);

		if (is_free(batch, index, name)) {
			free(site->event);
			site->event = name;
			return NULL;
		}
		free(name);
	}
}

static char *definition_of(const struct planned_site *site)
{
	autofree char *semaphore = xasprintf("(0x%" PRIx64 ")", site->semaphore);
	autofree char *place = site->path
				       ? xasprintf("%s:0x%" PRIx64 "%s", site->path, site->offset,
						   site->semaphore ? semaphore : "")
				       : xasprintf("%s+%" PRIu64, site->symbol, site->offset);

	return xasprintf("%c:%s/%s %s%s", site->is_return ? 'r' : 'p', site->group, site->event,
			 place, site->fetches);
}

static struct error *define(const struct planned_site *site)
{
	if (site->path)
		return uprobe_define(&(struct uprobe_definition){
			site->group, site->event, site->path, site->offset, site->semaphore,
			site->is_return, *site->fetches ? site->fetches + 1 : NULL });

	autofree char *line = definition_of(site);

	return probe_define(KERNEL_PROBES, line);
}

static struct error *define_all(const planned_site_list *sites)
{
	vec_each(site, sites) {
		struct error *error = define(site);

		if (!error)
			continue;
		for (const struct planned_site *added = sites->items; added < site; added++)
			error_free(probe_remove(list_of(added), added->group, added->event));
		return error;
	}
	return NULL;
}

static void out_added(const struct probe_batch *batch, struct outbuf *out)
{
	out_printf(out, "Added new event%s:\n", batch->sites.count > 1 ? "s" : "");
	for (size_t i = 0; i < batch->sites.count; i++) {
		const struct planned_site *site = &batch->sites.items[i];
		const struct probe_request *request =
			&batch->requests.items[batch->request_of_site.items[i]];

		out_probe_heading(out, site->group, site->event);
		if (request->provider)
			out_printf(out, "%%%s", site->event);
		else
			out_printf(out, "%s%s",
				   request->function || *request->point == '@' ? "" : "@",
				   request->point);
		if (site->path)
			out_printf(out, " in %s", site->path);
		out_text(out, request->arguments.count ? " with" : "");
		vec_each(argument, &request->arguments)
			out_printf(out, " %s%s%s%s%s", argument->name ?: "",
				   argument->name ? "=" : "", argument->value,
				   argument->type ? ":" : "", argument->type ?: "");
		out_text(out, ")\n");
	}
	out_printf(out,
		   "\nYou can now use it in all perf tools, such as:\n\n"
		   "\tperf record -e %s:%s -aR sleep 1\n\n",
		   vec_last(&batch->sites).group, vec_last(&batch->sites).event);
}

struct error *probes_add(const string_list *definitions, const struct probe_addition *addition,
			 const struct reporter *reporter, struct outbuf *out)
{
	scoped(batch_free) struct probe_batch batch = { 0 };

	vec_each(definition, definitions) {
		vec_push(&batch.requests, (struct probe_request){ 0 });
		TRY(probe_request_parse(*definition, &vec_last(&batch.requests)));
		TRY(probe_plan(&vec_last(&batch.requests), &addition->target, reporter,
			       &batch.sites));
		while (batch.request_of_site.count < batch.sites.count)
			vec_push(&batch.request_of_site, batch.requests.count - 1);
	}
	if (addition->action == PROBES_PRINTED) {
		vec_each(site, &batch.sites) {
			autofree char *line = definition_of(site);

			out_printf(out, "%s\n", line);
		}
		return NULL;
	}
	TRY(defined_probes_read(&batch.existing));
	for (size_t i = 0; i < batch.sites.count; i++)
		TRY(choose_name(&batch, i, addition->renames_duplicates));
	if (addition->action == PROBES_ADDED)
		TRY(define_all(&batch.sites));
	out_added(&batch, out);
	return NULL;
}
