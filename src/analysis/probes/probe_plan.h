/*
 * From a request to the lines that would define it. Planning reads files and changes nothing, so a
 * request that is wrong in any part adds no probe at all.
 */
#pragma once

#include "analysis/probes/fetches.h"
#include "base/reporter.h"
#include "capture/kernel_files.h"

/* The plan owns its strings. */
struct planned_site {
	char *group, *event;
	char *path;   /* NULL in the kernel */
	char *symbol; /* in the kernel */
	uint64_t offset, semaphore;
	bool is_return;
	char *fetches; /* each after a space */
};

typedef VEC(struct planned_site) planned_site_list;

struct probe_target {
	const char *program; /* NULL for the kernel */
	const char *vmlinux; /* or NULL */
	const char *module;  /* the name of a loaded one, with neither of those; or NULL */
	bool skips_inlined;
};

/* Adds the request's sites. Those of one event are adjacent. */
struct error *probe_plan(const struct probe_request *request, const struct probe_target *target,
			 const struct reporter *reporter, planned_site_list *sites);

struct place_visitor {
	/* The site lasts only for the call. */
	struct error *(*visit)(void *self, struct probed_file *file, struct fetch_site *site);
	void *self;
};

/* Visits each place where the point would be probed. It must have debug information. */
struct error *probe_visit_places(const char *point, const struct probe_target *target,
				 const struct place_visitor *visitor);
/* The file whose debug information describes the target. */
struct error *probe_target_file(const struct probe_target *target, const char **path);
void planned_sites_free(planned_site_list *sites);
/* The running kernel's functions, with its modules'. */
struct error *kernel_function_names(const char *module, name_list *names);
