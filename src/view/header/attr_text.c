#include "view/header/attr_text.h"

struct bit_name {
	uint64_t bit;
	const char *name;
};

#define BIT(prefix, name)                                                                          \
	{                                                                                          \
		prefix##name, #name                                                                \
	}
#define SAMPLE(name) BIT(PERF_SAMPLE_, name)
#define FORMAT(name) BIT(PERF_FORMAT_, name)
#define BRANCH(name) BIT(PERF_SAMPLE_BRANCH_, name)

/* In the order that perf lists them. */
static const struct bit_name sample_bits[] = {
	SAMPLE(IP),
	SAMPLE(TID),
	SAMPLE(TIME),
	SAMPLE(ADDR),
	SAMPLE(READ),
	SAMPLE(CALLCHAIN),
	SAMPLE(ID),
	SAMPLE(CPU),
	SAMPLE(PERIOD),
	SAMPLE(STREAM_ID),
	SAMPLE(RAW),
	SAMPLE(BRANCH_STACK),
	SAMPLE(REGS_USER),
	SAMPLE(STACK_USER),
	SAMPLE(IDENTIFIER),
	SAMPLE(REGS_INTR),
	SAMPLE(DATA_SRC),
	SAMPLE(WEIGHT),
	SAMPLE(TRANSACTION),
	SAMPLE(PHYS_ADDR),
	SAMPLE(AUX),
	SAMPLE(CGROUP),
	SAMPLE(DATA_PAGE_SIZE),
	SAMPLE(CODE_PAGE_SIZE),
	SAMPLE(WEIGHT_STRUCT),
	{ 0 },
};

static const struct bit_name format_bits[] = {
	FORMAT(TOTAL_TIME_ENABLED),
	FORMAT(TOTAL_TIME_RUNNING),
	FORMAT(ID),
	FORMAT(GROUP),
	FORMAT(LOST),
	{ 0 },
};

static const struct bit_name branch_bits[] = {
	BRANCH(USER),
	BRANCH(KERNEL),
	BRANCH(HV),
	BRANCH(ANY),
	BRANCH(ANY_CALL),
	BRANCH(ANY_RETURN),
	BRANCH(IND_CALL),
	BRANCH(ABORT_TX),
	BRANCH(IN_TX),
	BRANCH(NO_TX),
	BRANCH(COND),
	BRANCH(CALL_STACK),
	BRANCH(IND_JUMP),
	BRANCH(CALL),
	BRANCH(NO_FLAGS),
	BRANCH(NO_CYCLES),
	BRANCH(TYPE_SAVE),
	BRANCH(HW_INDEX),
	BRANCH(PRIV_SAVE),
	{ BRANCH_HAS_COUNTERS, "COUNTERS" },
	{ 0 },
};

struct attribute {
	const char *name;
	uint64_t value;
	enum {
		DECIMAL,
		HEX,
		BITS
	} style;
	const struct bit_name *bits;
};

static void out_value(struct outbuf *out, const struct attribute *attribute)
{
	size_t start = out->size;

	if (attribute->style != BITS)
		out_printf(out, attribute->style == HEX ? "%#" PRIx64 : "%" PRIu64,
			   attribute->value);
	for (const struct bit_name *bit = attribute->bits; bit && bit->name; bit++)
		if (attribute->value & bit->bit)
			out_printf(out, "%s%s", out->size > start ? "|" : "", bit->name);
}

#define FIELD(name, ...)                                                                           \
	{                                                                                          \
#name, attr->name, __VA_ARGS__                                                     \
	}

void attr_describe(const struct perf_event_attr *attr, const char *separator, struct outbuf *out)
{
	const struct attribute attributes[] = {
		FIELD(type),
		FIELD(size),
		FIELD(config, HEX),
		{ "{ sample_period, sample_freq }", attr->sample_period },
		FIELD(sample_type, BITS, sample_bits),
		FIELD(read_format, BITS, format_bits),
		FIELD(disabled),
		FIELD(inherit),
		FIELD(pinned),
		FIELD(exclusive),
		FIELD(exclude_user),
		FIELD(exclude_kernel),
		FIELD(exclude_hv),
		FIELD(exclude_idle),
		FIELD(mmap),
		FIELD(comm),
		FIELD(freq),
		FIELD(inherit_stat),
		FIELD(enable_on_exec),
		FIELD(task),
		FIELD(watermark),
		FIELD(precise_ip),
		FIELD(mmap_data),
		FIELD(sample_id_all),
		FIELD(exclude_host),
		FIELD(exclude_guest),
		FIELD(exclude_callchain_kernel),
		FIELD(exclude_callchain_user),
		FIELD(mmap2),
		FIELD(comm_exec),
		FIELD(use_clockid),
		FIELD(context_switch),
		FIELD(write_backward),
		FIELD(namespaces),
		FIELD(ksymbol),
		FIELD(bpf_event),
		FIELD(aux_output),
		FIELD(cgroup),
		FIELD(text_poke),
		FIELD(build_id),
		FIELD(inherit_thread),
		FIELD(remove_on_exec),
		FIELD(sigtrap),
		{ "{ wakeup_events, wakeup_watermark }", attr->wakeup_events },
		FIELD(bp_type),
		{ "{ bp_addr, config1 }", attr->config1, HEX },
		{ "{ bp_len, config2 }", attr->config2, HEX },
		FIELD(branch_sample_type, BITS, branch_bits),
		FIELD(sample_regs_user, HEX),
		FIELD(sample_stack_user),
		{ "clockid", (uint32_t)attr->clockid },
		FIELD(sample_regs_intr, HEX),
		FIELD(aux_watermark),
		FIELD(sample_max_stack),
		FIELD(aux_sample_size),
		FIELD(sig_data),
	};
	size_t start = out->size;

	for (size_t i = 0; i < ARRAY_SIZE(attributes); i++) {
		if (!attributes[i].value)
			continue;
		out_printf(out, "%s%s%s", out->size > start ? ", " : "", attributes[i].name,
			   separator);
		out_value(out, &attributes[i]);
	}
}
