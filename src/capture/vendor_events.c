#include "capture/vendor_events.h"

#include <perfmon/pfmlib_perf_event.h>

const char *libpfm_encode(const char *name, struct perf_event_attr *attr)
{
	pfm_perf_encode_arg_t request = { .attr = attr, .size = sizeof(request) };
	int code = pfm_initialize();

	*attr = (struct perf_event_attr){ .size = sizeof(*attr) };
	if (code == PFM_SUCCESS)
		code = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
						 &request);
	return code == PFM_SUCCESS ? NULL : pfm_strerror(code);
}

bool vendor_event_encode(const char *name, struct perf_event_attr *attr)
{
	struct perf_event_attr encoded;

	if (libpfm_encode(name, &encoded))
		return false;
	/* libpfm4 has its own spellings of the kernel's events, which are no vendor's. */
	if (encoded.type == PERF_TYPE_SOFTWARE || encoded.type == PERF_TYPE_TRACEPOINT)
		return false;
	attr->type = encoded.type;
	attr->config = encoded.config;
	attr->config1 = encoded.config1;
	attr->config2 = encoded.config2;
	return true;
}

static void add_event(int index, name_list *names)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	size_t before = names->count;

	if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
		    mask.type == PFM_ATTR_UMASK)
			vec_push(names, xasprintf("%s.%s", event.name, mask.name));
	}
	if (names->count == before)
		vec_push(names, xstrdup(event.name));
}

name_list vendor_event_names(void)
{
	name_list names = { 0 };

	if (pfm_initialize() != PFM_SUCCESS)
		return names;
	for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
		pfm_pmu_info_t info = { .size = sizeof(info) };

		if (pfm_get_pmu_info(pmu, &info) != PFM_SUCCESS || !info.is_present ||
		    info.type == PFM_PMU_TYPE_OS_GENERIC)
			continue;
		for (int index = info.first_event; index != -1; index = pfm_get_event_next(index))
			add_event(index, &names);
	}
	return names;
}

char *vendor_event_description(const char *name, bool is_long)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	const char *dot = strchr(name, '.');
	int index = pfm_find_event(name);

	if (index < 0 || pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return NULL;
	for (int i = 0; dot && i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
		    !strcmp(mask.name, dot + 1))
			return is_long ? xasprintf("%s: %s", event.desc, mask.desc)
				       : xstrdup(mask.desc);
	}
	return xstrdup(event.desc);
}
