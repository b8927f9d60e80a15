#include "view/probe/defined_probes.h"

#include <errno.h>

static int compare_probes(const void *first, const void *second)
{
	const struct defined_probe *a = first, *b = second;

	return ORDER(b->list, a->list) ?: ORDER(a->is_return, b->is_return) ?: strcmp(a->group, b->group)
		?: strcmp(a->event, b->event) ?: strcmp(a->place, b->place);
}

static struct error *read_list(enum probe_list list, struct defined_probes *probes)
{
	size_t at = probes->lines.count;
	struct error *error = probes_read(list, &probes->lines);

	if (error && error->code != EOPNOTSUPP)
		return error;
	error_free(error);
	for (; at < probes->lines.count; at++) {
		char *rest = probes->lines.items[at];
		struct defined_probe probe = { list, *strsep(&rest, ":") == 'r' };

		probe.group = strsep(&rest, "/");
		probe.event = strsep(&rest, " ");
		probe.place = strsep(&rest, " ");
		probe.arguments = rest ?: "";
		if (probe.place)
			vec_push(&probes->sites, probe);
	}
	return NULL;
}

struct error *defined_probes_read(struct defined_probes *probes)
{
	TRY(read_list(KERNEL_PROBES, probes));
	TRY(read_list(USER_PROBES, probes));
	vec_sort(&probes->sites, compare_probes);
	return NULL;
}

void defined_probes_free(struct defined_probes *probes)
{
	vec_free(&probes->sites);
	names_free(&probes->lines);
}

void out_probe_heading(struct outbuf *out, const char *group, const char *event)
{
	autofree char *name = xasprintf("%s:%s", group, event);

	out_printf(out, "  %-20s (on ", name);
}
