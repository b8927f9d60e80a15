#include "view/header/header_text.h"

#include "format/clocks.h"
#include "view/header/attr_text.h"
#include "view/header/topology_text.h"

static void out_line(struct outbuf *out, const char *label, struct cursor *feature)
{
	out_printf(out, "# %s : ", label);
	out_feature_string(out, feature);
	out_char(out, '\n');
}

static void describe_cpu_counts(const struct header *header, struct cursor *feature,
				struct outbuf *out)
{
	out_printf(out, "# nrcpus online : %" PRIu32 "\n# nrcpus avail : %" PRIu32 "\n",
		   header->cpus_online, header->cpus_available);
}

static void describe_memory(const struct header *header, struct cursor *feature, struct outbuf *out)
{
	out_printf(out, "# total memory : %" PRIu64 " kB\n", header->memory_kb);
}

static void describe_command(const struct header *header, struct cursor *feature,
			     struct outbuf *out)
{
	out_text(out, "# cmdline : ");
	vec_each(word, &header->command_line) {
		for (const char *rest = *word; *rest;) {
			size_t length = strcspn(rest, "'");

			out_escaped(out, rest, length);
			rest += length;
			if (*rest)
				out_printf(out, "\\%c", *rest++);
		}
		out_char(out, ' ');
	}
	out_char(out, '\n');
}

static void describe_events(const struct header *header, struct cursor *feature, struct outbuf *out)
{
	vec_each(event, &header->events) {
		out_text(out, "# event : name = ");
		out_name(out, (*event)->name);
		out_text(out, ", ");
		vec_each(id, &(*event)->ids)
			out_printf(out, "%s %" PRIu64, id == (*event)->ids.items ? ", id = {" : ",",
				   *id);
		out_text(out, (*event)->ids.count ? " }, " : ", ");
		attr_describe(&(*event)->attr, " = ", out);
		out_char(out, '\n');
	}
}

static void describe_pmus(const struct header *header, struct cursor *feature, struct outbuf *out)
{
	const char *separator = "";

	out_text(out, "# pmu mappings: ");
	feature_each(feature) {
		uint32_t type = cursor_u32(feature);

		out_text(out, separator);
		out_feature_string(out, feature);
		out_printf(out, " = %" PRIu32, type);
		separator = ", ";
	}
	out_text(out, *separator ? "\n" : "not available\n");
}

void out_group(struct outbuf *out, const struct header *header, const struct event *leader)
{
	out_name(out, leader->group_name ?: "");
	for (uint32_t i = 0; i < leader->group_size; i++) {
		out_char(out, i ? ',' : '{');
		out_name(out, header->events.items[leader->index + i]->name);
	}
	out_char(out, '}');
}

static void describe_groups(const struct header *header, struct cursor *feature, struct outbuf *out)
{
	vec_each(event, &header->events) {
		if ((*event)->group_size < 2)
			continue;
		out_text(out, "# group: ");
		out_group(out, header, *event);
		out_char(out, '\n');
	}
}

static void out_seconds(struct outbuf *out, uint64_t time)
{
	out_printf(out, "%" PRIu64 ".%06" PRIu64, time / NS_PER_SECOND,
		   time % NS_PER_SECOND / NS_PER_US);
}

static void describe_times(const struct header *header, struct cursor *feature, struct outbuf *out)
{
	out_text(out, "# time of first sample : ");
	out_seconds(out, header->first_sample_time);
	out_text(out, "\n# time of last sample : ");
	out_seconds(out, header->last_sample_time);
	out_printf(out, "\n# sample duration : %10.3f ms\n",
		   (double)(header->last_sample_time - header->first_sample_time) / NS_PER_MS);
}

static void describe_clock_rate(const struct header *header, struct cursor *feature,
				struct outbuf *out)
{
	uint64_t resolution_ns = cursor_u64(feature);

	out_printf(out, "# clockid frequency: %" PRIu64 " MHz\n",
		   resolution_ns ? 1000 / resolution_ns : 0);
}

static void describe_directory(const struct header *header, struct cursor *feature,
			       struct outbuf *out)
{
	out_printf(out, "# directory data version : %" PRIu64 "\n", cursor_u64(feature));
}

static void describe_compression(const struct header *header, struct cursor *feature,
				 struct outbuf *out)
{
	cursor_u32(feature); /* the version */
	uint32_t type = cursor_u32(feature), level = cursor_u32(feature),
		 ratio = cursor_u32(feature);

	out_printf(out, "# compressed : %s, level = %d, ratio = %d\n",
		   type == 1 ? "Zstd" : "Unknown", (int)level, (int)ratio);
}

/* Ends a line that names the PMU. */
static void out_capabilities(struct outbuf *out, struct cursor *feature)
{
	const char *separator = "";

	out_text(out, " pmu capabilities: ");
	feature_each(feature) {
		out_text(out, separator);
		out_feature_string(out, feature);
		out_char(out, '=');
		out_feature_string(out, feature);
		separator = ", ";
	}
	out_text(out, *separator ? "\n" : "not available\n");
}

static void describe_cpu_pmu(const struct header *header, struct cursor *feature,
			     struct outbuf *out)
{
	out_text(out, "# cpu");
	out_capabilities(out, feature);
}

static void describe_other_pmus(const struct header *header, struct cursor *feature,
				struct outbuf *out)
{
	feature_each(feature) {
		scoped(outbuf_free) struct outbuf capabilities = { 0 };

		out_capabilities(&capabilities, feature);
		out_text(out, "# ");
		out_feature_string(out, feature);
		out_bytes(out, capabilities.data, capabilities.size);
	}
}

void out_date(struct outbuf *out, uint64_t seconds)
{
	time_t when = (time_t)seconds;
	struct tm parts = { 0 };

	localtime_r(&when, &parts);
	char *to = out_reserve(out, NUMBER_ROOM);

	out_commit(out, to + strftime(to, NUMBER_ROOM, "%F %T", &parts));
}

static void describe_clock(const struct header *header, struct cursor *feature, struct outbuf *out)
{
	const struct clock_reference *clock = &header->clock;
	const char *name =
		(clock->clock_id < CLOCK_ID_COUNT ? clock_names[clock->clock_id].name : NULL)
			?: "(not found)";

	out_printf(out, "# clockid: %s (%" PRIu32 ")\n# reference time: ", name, clock->clock_id);
	out_date(out, clock->wall_ns / NS_PER_SECOND);
	out_printf(out, ".%06" PRIu64 " = ", clock->wall_ns % NS_PER_SECOND / NS_PER_US);
	out_seconds(out, clock->wall_ns);
	out_printf(out, " (TOD) = %" PRIu64 ".%09" PRIu64 " (%s)\n",
		   clock->clock_ns / NS_PER_SECOND, clock->clock_ns % NS_PER_SECOND, name);
}

static const struct feature_text {
	const char *name;
	void (*describe)(const struct header *header, struct cursor *feature, struct outbuf *out);
	bool is_long;	   /* shown only in full */
	const char *label; /* of a feature that is one string */
	const char *line;  /* of one that says all by being there */
} features[] = {
	[FEATURE_TRACING_DATA] = { "TRACING_DATA" },
	[FEATURE_BUILD_ID] = { "BUILD_ID" },
	[FEATURE_HOSTNAME] = { "HOSTNAME", .label = "hostname" },
	[FEATURE_OSRELEASE] = { "OSRELEASE", .label = "os release" },
	[FEATURE_VERSION] = { "VERSION", .label = "perf version" },
	[FEATURE_ARCH] = { "ARCH", .label = "arch" },
	[FEATURE_NRCPUS] = { "NRCPUS", describe_cpu_counts },
	[FEATURE_CPUDESC] = { "CPUDESC", .label = "cpudesc" },
	[FEATURE_CPUID] = { "CPUID", .label = "cpuid" },
	[FEATURE_TOTAL_MEM] = { "TOTAL_MEM", describe_memory },
	[FEATURE_CMDLINE] = { "CMDLINE", describe_command },
	[FEATURE_EVENT_DESC] = { "EVENT_DESC", describe_events },
	[FEATURE_CPU_TOPOLOGY] = { "CPU_TOPOLOGY", describe_cpu_topology, true },
	[FEATURE_NUMA_TOPOLOGY] = { "NUMA_TOPOLOGY", describe_numa_topology, true },
	[FEATURE_BRANCH_STACK] = { "BRANCH_STACK", .line = "contains samples with branch stack" },
	[FEATURE_PMU_MAPPINGS] = { "PMU_MAPPINGS", describe_pmus },
	[FEATURE_GROUP_DESC] = { "GROUP_DESC", describe_groups },
	[FEATURE_AUXTRACE] = { "AUXTRACE",
			       .line = "contains AUX area data (e.g. instruction trace)" },
	[FEATURE_STAT] = { "STAT", .line = "contains stat data" },
	[FEATURE_CACHE] = { "CACHE", describe_caches, true },
	[FEATURE_SAMPLE_TIME] = { "SAMPLE_TIME", describe_times },
	[FEATURE_MEM_TOPOLOGY] = { "MEM_TOPOLOGY", describe_memory_nodes, true },
	[FEATURE_CLOCKID] = { "CLOCKID", describe_clock_rate },
	[FEATURE_DIR_FORMAT] = { "DIR_FORMAT", describe_directory },
	[FEATURE_BPF_PROG_INFO] = { "BPF_PROG_INFO" },
	[FEATURE_BPF_BTF] = { "BPF_BTF" },
	[FEATURE_COMPRESSED] = { "COMPRESSED", describe_compression },
	[FEATURE_CPU_PMU_CAPS] = { "CPU_PMU_CAPS", describe_cpu_pmu },
	[FEATURE_CLOCK_DATA] = { "CLOCK_DATA", describe_clock },
	[FEATURE_HYBRID_TOPOLOGY] = { "HYBRID_TOPOLOGY", describe_hybrid_cpus, true },
	[FEATURE_PMU_CAPS] = { "PMU_CAPS", describe_other_pmus },
};

static void describe_features(const struct header *header, bool full, struct outbuf *out)
{
	for (enum feature number = FEATURE_TRACING_DATA; number < ARRAY_SIZE(features); number++) {
		const struct feature_text *text = &features[number];
		struct cursor feature = header_feature(header, number);

		if (!header_has(header, number))
			continue;
		if (text->is_long && !full)
			out_printf(out, "# %s info available, use -I to display\n", text->name);
		else if (text->describe)
			text->describe(header, &feature, out);
		else if (text->label)
			out_line(out, text->label, &feature);
		else if (text->line)
			out_printf(out, "# %s\n", text->line);
	}
}

void header_describe(const struct header *header, bool full, struct outbuf *out)
{
	char date[NUMBER_ROOM];

	out_printf(out, "# ========\n# captured on    : %s# header version : %u\n",
		   ctime_r(&header->modified, date) ?: "unknown\n", header->version);
	out_printf(out,
		   "# data offset    : %" PRIu64 "\n# data size      : %" PRIu64
		   "\n# feat offset    : %" PRIu64 "\n",
		   header->data_offset, header->data_size, header->data_offset + header->data_size);
	/* A pipe's features arrive after its header has ended. */
	if (header->is_pipe_format)
		out_text(out, "# ========\n#\n");
	describe_features(header, full, out);
	if (header->is_pipe_format)
		return;
	out_text(out, "# missing features: ");
	for (enum feature number = FEATURE_TRACING_DATA; number < ARRAY_SIZE(features); number++)
		if (!header_has(header, number))
			out_printf(out, "%s ", features[number].name);
	out_text(out, "\n# ========\n#\n");
}
