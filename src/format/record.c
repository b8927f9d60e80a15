/* Side records: everything but samples. */
#include "format/record.h"

#include <sys/mman.h>

#include "format/decode.h"

static const struct {
	const char *name;
	uint16_t least_body; /* the bytes that the decoders here rely on */
} types[RECORD_TYPE_COUNT] = {
	[PERF_RECORD_MMAP] = { "MMAP", 32 },
	[PERF_RECORD_LOST] = { "LOST", 16 },
	[PERF_RECORD_COMM] = { "COMM", 8 },
	[PERF_RECORD_EXIT] = { "EXIT", 16 },
	[PERF_RECORD_THROTTLE] = { "THROTTLE" },
	[PERF_RECORD_UNTHROTTLE] = { "UNTHROTTLE" },
	[PERF_RECORD_FORK] = { "FORK", 16 },
	[PERF_RECORD_READ] = { "READ" },
	[PERF_RECORD_SAMPLE] = { "SAMPLE" },
	[PERF_RECORD_MMAP2] = { "MMAP2", 64 },
	[PERF_RECORD_AUX] = { "AUX" },
	[PERF_RECORD_ITRACE_START] = { "ITRACE_START" },
	[PERF_RECORD_LOST_SAMPLES] = { "LOST_SAMPLES", 8 },
	[PERF_RECORD_SWITCH] = { "SWITCH" },
	[PERF_RECORD_SWITCH_CPU_WIDE] = { "SWITCH_CPU_WIDE", 8 },
	[PERF_RECORD_NAMESPACES] = { "NAMESPACES" },
	[PERF_RECORD_KSYMBOL] = { "KSYMBOL", 16 },
	[PERF_RECORD_BPF_EVENT] = { "BPF_EVENT" },
	[PERF_RECORD_CGROUP] = { "CGROUP" },
	[PERF_RECORD_TEXT_POKE] = { "TEXT_POKE" },
	[PERF_RECORD_AUX_OUTPUT_HW_ID] = { "AUX_OUTPUT_HW_ID" },
	[RECORD_CALLCHAIN_DEFERRED] = { "CALLCHAIN_DEFERRED", 16 },
	[RECORD_ATTR] = { "ATTR" },
	[RECORD_EVENT_TYPE] = { "EVENT_TYPE" },
	[RECORD_TRACING_DATA] = { "TRACING_DATA" },
	[RECORD_BUILD_ID] = { "BUILD_ID" },
	[RECORD_FINISHED_ROUND] = { "FINISHED_ROUND" },
	[RECORD_ID_INDEX] = { "ID_INDEX" },
	[RECORD_AUXTRACE_INFO] = { "AUXTRACE_INFO" },
	[RECORD_AUXTRACE] = { "AUXTRACE" },
	[RECORD_AUXTRACE_ERROR] = { "AUXTRACE_ERROR" },
	[RECORD_THREAD_MAP] = { "THREAD_MAP" },
	[RECORD_CPU_MAP] = { "CPU_MAP" },
	[RECORD_STAT_CONFIG] = { "STAT_CONFIG" },
	[RECORD_STAT] = { "STAT" },
	[RECORD_STAT_ROUND] = { "STAT_ROUND" },
	[RECORD_EVENT_UPDATE] = { "EVENT_UPDATE" },
	[RECORD_TIME_CONV] = { "TIME_CONV" },
	[RECORD_FEATURE] = { "FEATURE" },
	[RECORD_COMPRESSED] = { "COMPRESSED" },
	[RECORD_FINISHED_INIT] = { "FINISHED_INIT" },
	[RECORD_COMPRESSED2] = { "COMPRESSED2" },
	[RECORD_BPF_METADATA] = { "BPF_METADATA" },
	[RECORD_SCHEDSTAT_CPU] = { "SCHEDSTAT_CPU" },
	[RECORD_SCHEDSTAT_DOMAIN] = { "SCHEDSTAT_DOMAIN" },
};

const char *record_type_name(uint32_t type)
{
	return type < RECORD_TYPE_COUNT ? types[type].name : NULL;
}

const char *side_record_decode(struct record *record)
{
	if (record->size < (uint32_t)RECORD_HEADER_SIZE + types[record->type].least_body)
		return "it is too short";
	if (!record->event)
		return NULL;

	const struct event_layout *layout = &record->event->layout;
	const uint8_t *end = record->bytes + record->size;

	if (record->size < (uint32_t)RECORD_HEADER_SIZE + layout->trailer_size)
		return NULL;
	if (layout->trailer.tid) {
		record->pid = (int32_t)load_u32(end - layout->trailer.tid, record->swap);
		record->tid = (int32_t)load_u32(end - layout->trailer.tid + 4, record->swap);
	}
	if (layout->trailer.time)
		record->time = load_u64(end - layout->trailer.time, record->swap);
	if (layout->trailer.cpu)
		record->cpu = (int32_t)load_u32(end - layout->trailer.cpu, record->swap);
	if (layout->trailer.id)
		record->id = load_u64(end - layout->trailer.id, record->swap);
	return NULL;
}

/* Trailer and all, since some recorders write none on the records that they make up. */
static struct cursor after_header(const struct record *record)
{
	return cursor_over(record->bytes + RECORD_HEADER_SIZE, record->size - RECORD_HEADER_SIZE,
			   record->swap);
}

struct bytes record_name(struct cursor *cursor)
{
	return cursor_bytes(cursor, strnlen((const char *)cursor->pos, cursor_left(cursor)));
}

/* A build id's size lies where a major number does. Majors 8, 16 and 20 have 256 minors. */
static bool may_be_inode(const struct mmap_record *map)
{
	bool is_usual_id_size = map->major == 8 || map->major == 16 || map->major == BUILD_ID_MAX;

	return map->major < 1 << 12 && map->minor < (is_usual_id_size ? 1 << 8 : 1 << 20) &&
	       map->inode && map->inode_generation <= UINT32_MAX;
}

/*
 * Once the kernel has given one recorder a build id, it leaves the flag set for the others, whose
 * records hold a device and an inode. So the flag alone is not believed.
 */
static void read_file_identity(struct mmap_record *map, struct cursor identity, uint16_t misc)
{
	struct build_id id = build_id_from(identity.pos + 4, identity.pos[0]);

	map->major = cursor_u32(&identity);
	map->minor = cursor_u32(&identity);
	map->inode = cursor_u64(&identity);
	map->inode_generation = cursor_u64(&identity);
	map->has_build_id = misc & PERF_RECORD_MISC_MMAP_BUILD_ID && !may_be_inode(map);
	if (map->has_build_id) {
		map->build_id = id;
		map->inode = map->inode_generation = map->major = map->minor = 0;
	} else {
		map->false_id = id;
	}
}

struct mmap_record record_mmap(const struct record *record)
{
	struct cursor body = after_header(record);
	struct mmap_record map = { .time = record->time };

	map.pid = (int32_t)cursor_u32(&body);
	map.tid = (int32_t)cursor_u32(&body);
	map.start = cursor_u64(&body);
	map.size = cursor_u64(&body);
	map.offset = cursor_u64(&body);
	if (record->type == PERF_RECORD_MMAP) {
		map.protection = record->misc & PERF_RECORD_MISC_MMAP_DATA ? 0 : PROT_EXEC;
	} else {
		read_file_identity(&map, cursor_slice(&body, 24), record->misc);
		map.protection = cursor_u32(&body);
		map.flags = cursor_u32(&body);
	}
	map.path = record_name(&body);
	return map;
}

struct comm_record record_comm(const struct record *record)
{
	struct cursor body = after_header(record);
	struct comm_record comm = { .is_exec = record->misc & PERF_RECORD_MISC_COMM_EXEC,
				    .is_watch_mark = record->misc == MISC_WATCH_MARK };

	comm.pid = (int32_t)cursor_u32(&body);
	comm.tid = (int32_t)cursor_u32(&body);
	comm.name = record_name(&body);
	return comm;
}

struct task_record record_task(const struct record *record)
{
	struct cursor body = after_header(record);
	struct task_record task;

	task.pid = (int32_t)cursor_u32(&body);
	task.parent_pid = (int32_t)cursor_u32(&body);
	task.tid = (int32_t)cursor_u32(&body);
	task.parent_tid = (int32_t)cursor_u32(&body);
	task.time = cursor_u64(&body);
	return task;
}

struct switch_record record_switch(const struct record *record)
{
	struct cursor body = after_header(record);
	struct switch_record change = {
		.is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT,
		.preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT,
		.other_pid = -1,
		.other_tid = -1,
	};

	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
		change.other_pid = (int32_t)cursor_u32(&body);
		change.other_tid = (int32_t)cursor_u32(&body);
	}
	return change;
}

struct ksymbol_record record_ksymbol(const struct record *record)
{
	struct cursor body = after_header(record);
	struct ksymbol_record symbol;

	symbol.start = cursor_u64(&body);
	symbol.size = cursor_u32(&body);
	symbol.type = cursor_u16(&body);
	symbol.flags = cursor_u16(&body);
	symbol.name = record_name(&body);
	return symbol;
}

uint64_t record_lost_count(const struct record *record)
{
	struct cursor body = after_header(record);

	if (record->type == PERF_RECORD_LOST)
		cursor_u64(&body); /* the id */
	return cursor_u64(&body);
}

struct build_id_record record_build_id(const struct record *record)
{
	struct cursor body = after_header(record);
	struct build_id_record entry = { .pid = (int32_t)cursor_u32(&body) };
	const uint8_t *id = cursor_take(&body, BUILD_ID_MAX + 4);

	if (id)
		entry.id =
			build_id_from(id, record->misc & MISC_BUILD_ID_HAS_SIZE ? id[BUILD_ID_MAX]
										: BUILD_ID_MAX);
	entry.path = record_name(&body);
	return entry;
}
