#include "capture/branch_filter.h"

#include "base/outbuf.h"
#include "format/abi.h"

static const struct {
	const char *name;
	uint64_t bit;
} filters[] = {
	{ "any", PERF_SAMPLE_BRANCH_ANY },
	{ "any_call", PERF_SAMPLE_BRANCH_ANY_CALL },
	{ "any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN },
	{ "call", PERF_SAMPLE_BRANCH_CALL },
	{ "ind_call", PERF_SAMPLE_BRANCH_IND_CALL },
	{ "ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP },
	{ "cond", PERF_SAMPLE_BRANCH_COND },
	{ "u", PERF_SAMPLE_BRANCH_USER },
	{ "k", PERF_SAMPLE_BRANCH_KERNEL },
	{ "hv", PERF_SAMPLE_BRANCH_HV },
	{ "abort_tx", PERF_SAMPLE_BRANCH_ABORT_TX },
	{ "in_tx", PERF_SAMPLE_BRANCH_IN_TX },
	{ "no_tx", PERF_SAMPLE_BRANCH_NO_TX },
	{ "stack", PERF_SAMPLE_BRANCH_CALL_STACK },
	{ "no_flags", PERF_SAMPLE_BRANCH_NO_FLAGS },
	{ "no_cycles", PERF_SAMPLE_BRANCH_NO_CYCLES },
	{ "save_type", PERF_SAMPLE_BRANCH_TYPE_SAVE },
	{ "hw_index", PERF_SAMPLE_BRANCH_HW_INDEX },
};

static struct error *add_filter(const char *name, uint64_t *bits)
{
	scoped(outbuf_free) struct outbuf known = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
		if (!strcmp(name, filters[i].name)) {
			*bits |= filters[i].bit;
			return NULL;
		}
		out_printf(&known, "%s%s", i ? ", " : "", filters[i].name);
	}
	return error_new("there is no filter '%s'; there are %s", name, outbuf_string(&known));
}

struct error *branch_filter_parse(const char *text, uint64_t *bits)
{
	autofree char *copy = xstrdup(text);

	*bits = 0;
	for (char *rest = copy, *name; (name = strsep(&rest, ","));)
		TRY(add_filter(name, bits));
	if (!(*bits & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL))
		*bits |= PERF_SAMPLE_BRANCH_ANY;
	return NULL;
}
