#include "view/script/fields.h"

enum {
	LINE_START = FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT,
	LOCATION = FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO,
	MEMORY = FIELD_ADDR | FIELD_DATA_SRC | FIELD_WEIGHT | FIELD_INS_LAT | FIELD_PHYS_ADDR |
		 FIELD_DATA_PAGE_SIZE | FIELD_CODE_PAGE_SIZE,
};

static const struct field_row {
	const char *name;
	uint64_t field;	  /* 0 if it takes an instruction decoder */
	uint64_t needs;	  /* any one of these PERF_SAMPLE_* bits */
	const char *bit;  /* as perf's error names that */
	const char *cure; /* the option of `record` that adds it */
} rows[] = {
	{ "comm", FIELD_COMM },
	{ "tid", FIELD_TID, PERF_SAMPLE_TID, "TID" },
	{ "pid", FIELD_PID, PERF_SAMPLE_TID, "TID" },
	{ "time", FIELD_TIME, PERF_SAMPLE_TIME, "TIME" },
	{ "cpu", FIELD_CPU, PERF_SAMPLE_CPU, "CPU", "--sample-cpu" },
	{ "event", FIELD_EVENT },
	{ "trace", FIELD_TRACE },
	{ "ip", FIELD_IP, PERF_SAMPLE_IP, "IP" },
	{ "sym", FIELD_SYM },
	{ "symoff", FIELD_SYMOFF },
	{ "dso", FIELD_DSO },
	{ "dsoff", FIELD_DSOFF },
	{ "srcline", FIELD_SRCLINE },
	{ "srccode", FIELD_SRCCODE, PERF_SAMPLE_IP, "IP" },
	{ "addr", FIELD_ADDR, PERF_SAMPLE_ADDR, "ADDR", "-d" },
	{ "period", FIELD_PERIOD },
	{ "iregs", FIELD_IREGS, PERF_SAMPLE_REGS_INTR, "IREGS", "-I" },
	{ "uregs", FIELD_UREGS, PERF_SAMPLE_REGS_USER, "UREGS", "--call-graph dwarf" },
	{ "brstack", FIELD_BRSTACK },
	{ "brstacksym", FIELD_BRSTACKSYM },
	{ "brstackoff", FIELD_BRSTACKOFF },
	{ "flags", FIELD_FLAGS },
	{ "data_src", FIELD_DATA_SRC, PERF_SAMPLE_DATA_SRC, "DATA_SRC", "-d" },
	{ "weight", FIELD_WEIGHT, PERF_SAMPLE_WEIGHT_TYPE, "WEIGHT", "-W" },
	{ "ins_lat", FIELD_INS_LAT, PERF_SAMPLE_WEIGHT_STRUCT, "WEIGHT_STRUCT" },
	{ "bpf-output", FIELD_BPF_OUTPUT },
	{ "phys_addr", FIELD_PHYS_ADDR, PERF_SAMPLE_PHYS_ADDR, "PHYS_ADDR", "--phys-data" },
	{ "data_page_size", FIELD_DATA_PAGE_SIZE, PERF_SAMPLE_DATA_PAGE_SIZE, "DATA_PAGE_SIZE" },
	{ "code_page_size", FIELD_CODE_PAGE_SIZE, PERF_SAMPLE_CODE_PAGE_SIZE, "CODE_PAGE_SIZE" },
	{ "cgroup", FIELD_CGROUP, PERF_SAMPLE_CGROUP, "CGROUP", "--all-cgroups" },
	{ "misc", FIELD_MISC },
	{ "tod", FIELD_TOD, PERF_SAMPLE_TIME, "TIME" },
	{ "metric", FIELD_METRIC },
	{ "insn" },
	{ "insnlen" },
	{ "brstackinsn" },
	{ "brstackinsnlen" },
	{ "callindent" },
	{ "ipc" },
	{ "synth" },
};

static const char *const class_names[FIELD_CLASSES] = {
	[PERF_TYPE_HARDWARE] = "hw",	  [PERF_TYPE_SOFTWARE] = "sw",
	[PERF_TYPE_TRACEPOINT] = "trace", [PERF_TYPE_RAW] = "raw",
	[PERF_TYPE_BREAKPOINT] = "break",
};

static struct error *find_field(const char *name, uint64_t *field)
{
	scoped(outbuf_free) struct outbuf known = { 0 };

	for (const struct field_row *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		if (!strcmp(row->name, name)) {
			*field = row->field;
			return *field ? NULL
				      : error_new("'%s' takes an instruction decoder, which dwell "
						  "lacks",
						  name);
		}
		if (row->field)
			out_printf(&known, "%s%s", known.size ? ", " : "", row->name);
	}
	return error_new("there is no field '%s'; there are %s", name, outbuf_string(&known));
}

static struct error *find_class(const char *name, size_t *class)
{
	for (*class = 0; *class < FIELD_CLASSES; ++*class)
		if (class_names[*class] && !strcmp(class_names[*class], name))
			return NULL;
	return error_new("there is no event type '%s'; there are hw, sw, trace, raw and break",
			 name);
}

struct error *field_choices_add(struct field_choices *choices, const char *list)
{
	autofree char *copy = xstrdup(list);
	char *rest = copy;
	size_t first = 0, last = FIELD_CLASSES - 1;
	uint64_t plain = 0, added = 0, removed = 0;

	if (strchr(rest, ':')) {
		TRY(find_class(strsep(&rest, ":"), &first));
		last = first;
	}
	for (const char *name; (name = strtok_r(rest, ",", &rest));) {
		uint64_t *set = *name == '+' ? &added : *name == '-' ? &removed : &plain;
		uint64_t field = 0;

		TRY(find_field(name + (set != &plain), &field));
		*set |= field;
	}
	if (plain && (added || removed))
		return error_new(
			"a list either names every field, or changes the default with + and -");
	if (!plain && !added && !removed && first != last)
		return error_new("the list is empty");
	for (size_t at = first; at <= last; at++) {
		typeof(choices->classes[0]) *choice = &choices->classes[at];

		if (added || removed) {
			choice->added = (choice->added | added) & ~removed;
			choice->removed = (choice->removed & ~added) | removed;
		} else {
			*choice = (typeof(*choice)){ .replaces_default = true, .added = plain };
		}
	}
	return NULL;
}

static uint64_t default_fields(const struct event *event, bool shows_stacks)
{
	if (event->attr.type == PERF_TYPE_TRACEPOINT)
		return LINE_START | FIELD_TRACE | (shows_stacks ? LOCATION : 0);
	return LINE_START | FIELD_PERIOD | LOCATION | FIELD_BPF_OUTPUT |
	       (event->attr.type == PERF_TYPE_RAW ? MEMORY : 0);
}

static struct error *check_combination(const struct header *header, uint64_t fields)
{
	if (fields & FIELD_TOD && !header->clock.known)
		return error_new("-F tod needs a wall-clock reference, which %s lacks; record with "
				 "dwell, or with perf record -k",
				 header->name);
	if (fields & FIELD_SYMOFF && !(fields & FIELD_SYM))
		return error_new("-F symoff needs sym too");
	if (fields & (FIELD_SRCLINE | FIELD_SRCCODE) && !(fields & FIELD_IP))
		return error_new("-F srcline and srccode need ip too");
	return NULL;
}

struct error *fields_for_event(const struct field_choices *choices, const struct header *header,
			       const struct event *event, bool shows_stacks, uint64_t *fields)
{
	const typeof(choices->classes[0]) *choice =
		&choices->classes[MIN(event->attr.type, PERF_TYPE_MAX)];
	/* A dummy event has no samples: it only carries the side records. */
	uint64_t required = event_is_software(event, PERF_COUNT_SW_DUMMY) ? 0 : choice->added;

	/* Once a list is changed at all, a tracepoint shows its stack only if that is asked for. */
	shows_stacks &= !choice->added && !choice->removed;
	*fields = ((choice->replaces_default ? 0 : default_fields(event, shows_stacks)) |
		   choice->added) &
		  ~choice->removed;
	for (const struct field_row *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		if (!row->needs || event->attr.sample_type & row->needs)
			continue;
		/* Programs such as perf2bolt match these words, to go on without the field. */
		if (required & row->field)
			return error_new("Samples for '%s' event do not have %s attribute set. "
					 "Cannot print '%s' field.%s%s",
					 event->name, row->bit, row->name,
					 row->cure ? " Record with " : "", row->cure ?: "");
		*fields &= ~row->field;
	}
	if (!(*fields & FIELD_SYM) && !(choice->added & FIELD_SYMOFF))
		*fields &= ~FIELD_SYMOFF;
	if (*fields & FIELD_DSOFF)
		*fields |= FIELD_DSO;
	return check_combination(header, *fields);
}
