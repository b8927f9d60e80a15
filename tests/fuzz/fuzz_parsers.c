/* The small parsers, in one program. An input's first byte chooses one, which takes the rest. */
#include <assert.h>
#include <sys/mman.h>

#include "analysis/probes/fetches.h"
#include "analysis/probes/name_filter.h"
#include "base/text.h"
#include "capture/branch_filter.h"
#include "capture/control.h"
#include "capture/host_description.h"
#include "capture/hotspot.h"
#include "capture/inner_tids.h"
#include "capture/kernel_files.h"
#include "capture/process_maps.h"
#include "capture/process_stat.h"
#include "capture/register_choice.h"
#include "capture/scheduler_watch.h"
#include "capture/thread_snapshot.h"
#include "model/chosen_calls.h"
#include "model/time_ranges.h"
#include "query/sql/tokens.h"
#include "symbols/host.h"
#include "view/report/options.h"

// NOLINTNEXTLINE(bugprone-suspicious-include): it is in no library, and its parser is static.
#include "cli/config_file.c"

enum {
	JVM_ADDRESS = 0x10000000,
	JVM_SIZE = 1 << 16,
};

static const struct reporter silent;

const struct reporter *terminal_reporter(void)
{
	return &silent;
}

static void probe_definition(char *text)
{
	scoped(probe_request_free) struct probe_request request = { 0 };

	error_free(probe_request_parse(text, &request));
}

static void name_filter(char *text)
{
	error_free(name_filter_check(text));
	name_filter_matches(text, "main", "probe_app:main");
}

static void marker_arguments(char *text)
{
	scoped(outbuf_free) struct outbuf out = { 0 };

	for (enum arch arch = 0; arch < ARCH_COUNT; arch++)
		fetch_marker_arguments(arch, &(struct file_marker){ "app", "start", text }, &silent,
				       &out);
	/* The kernel would take a second line for a second definition. */
	assert(!strpbrk(outbuf_string(&out), "\n#"));
}

static void schedstat(char *text)
{
	scoped(scheduler_counts_free) struct scheduler_counts counts = { 0 };
	scoped(outbuf_free) struct outbuf out = { 0 };

	error_free(scheduler_counts_parse(&counts, text, &counts.before));
	vec_each(line, &counts.before.lines)
		encode_counts_line(&out, line, counts.version, counts.before.jiffies);
}

/* The first line is a value. Once it is assigned in the rest, it must be read back. */
static void configuration(char *text)
{
	scoped(config_entries_free) config_entries entries = { 0 };
	scoped(outbuf_free) struct outbuf file = { 0 };
	const char *value = strsep(&text, "\n");
	autofree char *assignment = xasprintf("report.sort=.%s", value);

	out_text(&file, text ?: "");
	error_free(assign(&file, assignment));
	parse("config", outbuf_string(&file), &silent, &entries);

	const struct config_entry *entry = config_find(&entries, "report.sort");

	assert(entry && !strcmp(entry->value + 1, value));
	vec_each(other, &entries)
		error_free(config_boolean(other, &(bool){ false }));
}

static void list_nothing(const struct live_event *events, size_t count, char flag)
{
	assert(strchr("vgF", flag));
}

static void control_commands(char *text)
{
	scoped(close_fd) int fd = nameless_file((struct bytes){ (uint8_t *)text, strlen(text) });
	autofree char *channel = xasprintf("fd:%d", fd);
	const struct control_options options = { channel, .list_events = list_nothing };
	struct live_event all[] = { { .name = "cycles:u", .group_size = 2, .is_narrowed = true },
				    { .name = "cs", .is_member = true } };
	struct event_list events = { .all = { .items = all, .count = ARRAY_SIZE(all) } };
	struct control control;

	lseek(fd, 0, SEEK_SET);
	error_free(control_open(&control, &options, &silent));
	for (struct control_command command; control_fd(&control) >= 0;)
		if (control_take(&control, &events, ARRAY_SIZE(all), &command))
			control_choose(&command, all, ARRAY_SIZE(all));
	assert(all[0].is_off == all[1].is_off);
	control_close(&control);
}

static void times(char *text)
{
	const struct header header = { .first_sample_time = 1000, .last_sample_time = 900000 };
	time_ranges ranges = { 0 };
	struct error *error = time_ranges_parse(text, &header, &ranges);
	struct call_limit limit;

	for (size_t i = 0; !error && i < ranges.count; i++)
		assert(ranges.items[i].first <= ranges.items[i].last &&
		       time_ranges_find(&ranges, ranges.items[i].first) == i);
	error_free(error);
	vec_free(&ranges);
	error_free(call_limit_parse("--slower-than", text, &limit));
	call_limit_length(limit, (const uint64_t[]){ 1, 2, 3 }, 3);
}

static void option_values(char *text)
{
	cpu_list cpus = { 0 };

	error_free(cpus_parse(text, &cpus));
	vec_free(&cpus);
	error_free(call_graph_parse(text, &(struct call_graph){ 0 }));
	error_free(graph_options_parse(text, &(struct graph_options){ 0 }));
	error_free(branch_filter_parse(text, &(uint64_t){ 0 }));
	error_free(registers_parse(text, &(uint64_t){ 0 }));
}

static void sql_tokens(char *text)
{
	error_free(check_comments(text));
	for (struct token token = token_at(text); token.kind != TOKEN_END;
	     token = token_at(token.end)) {
		assert(token.end > token.start);
		token_is(token, "select from");
		token_is_high_number(token, &(uint64_t){ 0 });
	}
}

/*
 * The input is a JVM's memory, which this process holds at a fixed address. Its first words point
 * to the table of fields, to that of types, and into compiled code.
 */
static void jvm_memory(struct bytes input)
{
	uint64_t *memory = mmap((void *)JVM_ADDRESS, JVM_SIZE, PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct hotspot_code code;

	assert(memory != MAP_FAILED);
	memcpy(memory, input.data, MIN(input.size, JVM_SIZE));

	struct hotspot *vm = hotspot_open(getpid(), (uintptr_t)memory, (uintptr_t)(memory + 1));

	if (vm) {
		hotspot_interpreter(vm, &(uint64_t){ 0 }, &(uint64_t){ 0 });
		if (hotspot_find_code(vm, memory[2], &code))
			free(hotspot_method_name(vm, code.method));
	}
	hotspot_close(vm);
	munmap(memory, JVM_SIZE);
}

/* If it has data, it stands for all of /proc: a file's name, a NUL, its text, a NUL, and so on. */
static struct bytes proc_files;

/* The linker sends the library's calls of read_file() here. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
typeof(read_file) __real_read_file, __wrap_read_file;

struct error *__wrap_read_file(const char *path, size_t most, struct outbuf *contents)
{
	if (!proc_files.data || !starts_with(path, "/proc/"))
		return __real_read_file(path, most, contents);

	autofree char *files = xcalloc(proc_files.size + 2, 1);

	memcpy(files, proc_files.data, proc_files.size);
	for (const char *name = files, *text; name < files + proc_files.size;
	     name = text + strlen(text) + 1) {
		text = name + strlen(name) + 1;
		if (!strcmp(name, basename(path))) {
			out_reserve(contents, 1); /* as a read does, even of an empty file */
			out_bytes(contents, text, strlen(text));
			return NULL;
		}
	}
	return error_new("there is no %s", path);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* All that is asked is about this process. */
static void process_files(struct bytes input)
{
	const pid_t self = getpid();
	scoped(thread_snapshot_free) struct thread_snapshot snapshot = { true, true, true,
									 ARCH_X86_64,
									 CLOCK_MONOTONIC };
	scoped(inner_tids_free) struct inner_tids inner = { 0 };
	struct task_status task;

	proc_files = input;

	scoped(process_maps_free) struct process_maps maps = process_maps_read(self);

	vec_each(map, &maps.all)
		assert(*map->path && !strchr(map->path, '\n'));
	if (task_read(self, &task))
		assert(strlen(task.thread.comm) < sizeof(task.thread.comm));
	process_stat_read(self, &(struct process_stat){ 0 });
	thread_snapshot_take(&snapshot, self);
	inner_tids_find(&inner, (struct target_thread){ self, self }, (uint32_t)innermost_pid(self),
			NULL);
	process_clock_offset(self);
	proc_files = (struct bytes){ 0 };
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static void (*const text_parsers[UINT8_MAX + 1])(char *text) = {
		['c'] = configuration,	  ['f'] = name_filter,	 ['k'] = control_commands,
		['m'] = marker_arguments, ['o'] = option_values, ['p'] = probe_definition,
		['q'] = sql_tokens,	  ['s'] = schedstat,	 ['t'] = times,
	};

	if (size && *data == 'j') {
		jvm_memory((struct bytes){ data + 1, size - 1 });
	} else if (size && *data == '/') {
		process_files((struct bytes){ data + 1, size - 1 });
	} else if (size && text_parsers[*data]) {
		autofree char *text = xstrndup((const char *)data + 1, size - 1);

		text_parsers[*data](text);
	}
	return 0;
}
