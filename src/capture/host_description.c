#include "capture/host_description.h"

#include <fcntl.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/files.h"
#include "capture/pmu.h"
#include "capture/tracefs.h"

#define NODE_FOLDER "/sys/devices/system/node"

enum {
	CLOCK_DATA_VERSION = 1,
	KB = 1024,
};

static void put_u32(struct outbuf *out, uint64_t value)
{
	encode_u32(out, (uint32_t)value, false);
}

/* Hands over the feature, and empties the buffer for the next. */
static void set_feature(struct writer *writer, enum feature feature, struct outbuf *out)
{
	writer_set_feature(writer, feature, outbuf_bytes(out));
	out->size = 0;
}

static void set_text(struct writer *writer, enum feature feature, const char *text)
{
	scoped(outbuf_free) struct outbuf out = { 0 };

	if (!text)
		return;
	encode_string(&out, text, false);
	set_feature(writer, feature, &out);
}

static void put_strings(struct outbuf *out, char *const *strings, size_t count)
{
	put_u32(out, count);
	for (size_t i = 0; i < count; i++)
		encode_string(out, strings[i], false);
}

/* Only the first CPU's part: on a large machine the whole takes long to make. */
static char *read_cpuinfo(void)
{
	scoped(close_fd) int fd = open("/proc/cpuinfo", O_RDONLY | O_CLOEXEC);
	char text[2 * KB];
	ssize_t size = read(fd, text, sizeof(text));

	return xstrndup(text, (size_t)MAX(size, 0));
}

static char *cpu_id(const char *cpuinfo)
{
	autofree char *vendor = kernel_text_field(cpuinfo, "vendor_id");
	autofree char *family = kernel_text_field(cpuinfo, "cpu family");
	autofree char *model = kernel_text_field(cpuinfo, "model");
	autofree char *stepping = kernel_text_field(cpuinfo, "stepping");

	if (vendor && family && model && stepping)
		return xasprintf("%s,%s,%s,%s", vendor, family, model, stepping);
	return kernel_text(CPU_FOLDER "/cpu0/regs/identification/midr_el1");
}

static void describe_names(struct writer *writer)
{
	autofree char *cpuinfo = read_cpuinfo();
	autofree char *model = kernel_text_field(cpuinfo, "model name");
	autofree char *id = cpu_id(cpuinfo);
	struct utsname names;

	uname(&names);
	set_text(writer, FEATURE_HOSTNAME, names.nodename);
	set_text(writer, FEATURE_OSRELEASE, names.release);
	set_text(writer, FEATURE_VERSION, "dwell " DWELL_VERSION);
	set_text(writer, FEATURE_ARCH, names.machine);
	set_text(writer, FEATURE_CPUDESC, model);
	set_text(writer, FEATURE_CPUID, id);
}

/* The distinct sets of CPUs that one file of each CPU's topology lists. */
static void put_siblings(struct outbuf *out, const cpu_list *cpus, const char *file)
{
	scoped(names_free) name_list sets = { 0 };

	vec_each(cpu, cpus) {
		char *set = kernel_text(CPU_FOLDER "/cpu%d/topology/%s", *cpu, file);

		/* A set is taken from its first CPU. */
		if (set && strtol(set, NULL, 10) == *cpu)
			vec_push(&sets, set);
		else
			free(set);
	}
	put_strings(out, sets.items, sets.count);
}

static void encode_topology(struct outbuf *out, const cpu_list *online, int available)
{
	autofree struct cpu_place *places = xcalloc((size_t)available, sizeof(*places));

	put_siblings(out, online, "core_siblings_list");
	put_siblings(out, online, "thread_siblings_list");
	for (int cpu = 0; cpu < available; cpu++) {
		places[cpu] = cpu_place(cpu);
		put_u32(out, (uint32_t)places[cpu].core);
		put_u32(out, (uint32_t)places[cpu].socket);
	}
	if (places[online->items[0]].die < 0)
		return;
	put_siblings(out, online, "die_cpus_list");
	for (int cpu = 0; cpu < available; cpu++)
		put_u32(out, (uint32_t)places[cpu].die);
}

static void describe_cpus(struct writer *writer)
{
	scoped(outbuf_free) struct outbuf out = { 0 };
	cpu_list online = { 0 }, present = { 0 };

	error_free(cpus_online(&online));
	error_free(cpus_read(CPU_FOLDER "/present", &present));
	if (online.count) {
		int available = vec_last(present.count ? &present : &online) + 1;

		put_u32(&out, (uint32_t)available);
		put_u32(&out, online.count);
		set_feature(writer, FEATURE_NRCPUS, &out);
		encode_topology(&out, &online, available);
		set_feature(writer, FEATURE_CPU_TOPOLOGY, &out);
	}
	vec_free(&online);
	vec_free(&present);
}

static void put_node_memory(struct outbuf *out, int node, const char *meminfo, const char *what)
{
	autofree char *key = xasprintf("Node %d %s", node, what);
	autofree char *kilobytes = kernel_text_field(meminfo, key);

	encode_u64(out, kilobytes ? strtoull(kilobytes, NULL, 10) : 0, false);
}

static void describe_memory(struct writer *writer)
{
	scoped(outbuf_free) struct outbuf out = { 0 };
	cpu_list nodes = { 0 };
	struct sysinfo system = { 0 };

	sysinfo(&system);
	encode_u64(&out, (uint64_t)system.totalram * system.mem_unit / KB, false);
	set_feature(writer, FEATURE_TOTAL_MEM, &out);

	error_free(cpus_read(NODE_FOLDER "/online", &nodes));
	put_u32(&out, nodes.count);
	vec_each(node, &nodes) {
		autofree char *meminfo = kernel_text(NODE_FOLDER "/node%d/meminfo", *node);
		autofree char *cpus = kernel_text(NODE_FOLDER "/node%d/cpulist", *node);

		put_u32(&out, (uint32_t)*node);
		put_node_memory(&out, *node, meminfo, "MemTotal");
		put_node_memory(&out, *node, meminfo, "MemFree");
		encode_string(&out, cpus ?: "", false);
	}
	if (nodes.count)
		set_feature(writer, FEATURE_NUMA_TOPOLOGY, &out);
	vec_free(&nodes);
}

void machine_describe(struct writer *writer, char *const *command_line)
{
	scoped(outbuf_free) struct outbuf out = { 0 };
	scoped(names_free) name_list pmus = pmu_names();
	size_t words = 0;

	describe_names(writer);
	describe_cpus(writer);
	describe_memory(writer);

	while (command_line && command_line[words])
		words++;
	put_strings(&out, command_line, words);
	set_feature(writer, FEATURE_CMDLINE, &out);

	put_u32(&out, pmus.count);
	vec_each(pmu, &pmus) {
		put_u32(&out, (uint64_t)pmu_type(*pmu));
		encode_string(&out, *pmu, false);
	}
	if (pmus.count)
		set_feature(writer, FEATURE_PMU_MAPPINGS, &out);
}

static uint64_t nanoseconds(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

uint64_t machine_time(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return nanoseconds(now);
}

uint64_t monotonic_ms(void)
{
	return machine_time(CLOCK_MONOTONIC) / NS_PER_MS;
}

/* The file has lines of "NAME SECONDS NANOSECONDS". */
static uint64_t namespace_offset(const char *offsets, clockid_t clock)
{
	const char *name = clock == CLOCK_BOOTTIME ? "boottime" : "monotonic";
	const char *at = offsets ? strstr(offsets, name) : NULL;
	char *end;

	if (!at || clock == CLOCK_REALTIME || clock == CLOCK_TAI)
		return 0;

	uint64_t seconds = (uint64_t)strtoll(at + strlen(name), &end, 10);

	return seconds * NS_PER_SECOND + strtoull(end, NULL, 10);
}

uint64_t machine_clock_offset(clockid_t clock)
{
	autofree char *offsets = kernel_text("/proc/self/timens_offsets");

	return namespace_offset(offsets, clock);
}

int64_t process_clock_offset(pid_t pid)
{
	autofree char *offsets = kernel_text("/proc/%d/timens_offsets", pid);

	return (int64_t)namespace_offset(offsets, CLOCK_MONOTONIC);
}

uint64_t machine_record_time(clockid_t clock)
{
	uint64_t now = machine_time(clock);

	return now - machine_clock_offset(clock);
}

static void tie_to_wall_clock(struct writer *writer, clockid_t clock, uint64_t wall, uint64_t time)
{
	scoped(outbuf_free) struct outbuf out = { 0 };

	put_u32(&out, CLOCK_DATA_VERSION);
	put_u32(&out, (uint32_t)clock);
	encode_u64(&out, wall, false);
	encode_u64(&out, time, false);
	set_feature(writer, FEATURE_CLOCK_DATA, &out);
}

void machine_describe_start(struct writer *writer, uint64_t delay)
{
	tie_to_wall_clock(writer, CLOCK_MONOTONIC, machine_time(CLOCK_REALTIME) + delay, 0);
}

uint64_t machine_describe_clock(struct writer *writer, clockid_t clock)
{
	scoped(outbuf_free) struct outbuf out = { 0 };
	struct timespec resolution = { 0 };

	clock_getres(clock, &resolution);
	encode_u64(&out, nanoseconds(resolution), false);
	set_feature(writer, FEATURE_CLOCKID, &out);

	uint64_t before = machine_time(clock), wall = machine_time(CLOCK_REALTIME);
	uint64_t between = before + (machine_time(clock) - before) / 2;

	tie_to_wall_clock(writer, clock, wall, between - machine_clock_offset(clock));
	return wall;
}

static void describe_event(struct writer *writer, const struct live_event *event)
{
	VEC(uint64_t) ids = { 0 };

	vec_each(handle, &event->handles)
		if (handle->fd >= 0)
			vec_push(&ids, handle->id);
	writer_add_event(writer,
			 &(struct writer_event){
				 .attr = { (const uint8_t *)&event->attr, event->attr.size },
				 .ids = ids.items,
				 .id_count = ids.count,
				 .name = event->name,
				 .group_size = event->group_size,
				 .group_name = event->group_name,
				 .unit = event->unit,
				 .scale = event->scale,
			 });
	vec_free(&ids);
}

struct error *machine_describe_tracepoints(struct writer *writer, const struct event_list *list)
{
	scoped(outbuf_free) struct outbuf formats = { 0 };

	TRY(tracefs_encode(list, &formats));
	if (formats.size)
		set_feature(writer, FEATURE_TRACING_DATA, &formats);
	return NULL;
}

struct error *machine_describe_events(struct writer *writer, const struct event_list *list)
{
	vec_each(event, &list->all)
		describe_event(writer, event);
	return machine_describe_tracepoints(writer, list);
}
