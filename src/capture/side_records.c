#include "capture/side_records.h"

#include <fnmatch.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/text.h"
#include "capture/host_description.h"
#include "capture/kernel_files.h"
#include "capture/moved_text.h"
#include "format/jit_records.h"
#include "format/writer.h"

static const struct trailer before_recording;

void side_record(struct outbuf *out, const void *head, size_t head_size, const char *name,
		 uint64_t sample_type, const struct trailer *trailer)
{
	const uint32_t task[] = { trailer->pid, trailer->tid }, cpu[] = { trailer->cpu, 0 };
	const struct {
		uint64_t bit;
		const void *word;
	} fields[] = {
		{ PERF_SAMPLE_TID, task },	  { PERF_SAMPLE_TIME, &trailer->time },
		{ PERF_SAMPLE_ID, &trailer->id }, { PERF_SAMPLE_STREAM_ID, &trailer->id },
		{ PERF_SAMPLE_CPU, cpu },	  { PERF_SAMPLE_IDENTIFIER, &trailer->id },
	};
	size_t start = out->size;

	out_bytes(out, head, head_size);
	if (name)
		encode_padded(out, name, sizeof(uint64_t));
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (sample_type & fields[i].bit)
			out_bytes(out, fields[i].word, sizeof(uint64_t));
	encode_record_end(out, start, false);
}

static struct trailer trailer_at(pid_t pid, pid_t tid, uint64_t time)
{
	return time ? (struct trailer){ (uint32_t)pid, (uint32_t)tid, .time = time }
		    : before_recording;
}

static void put_comm(struct outbuf *out, const struct target_thread *thread, uint16_t misc,
		     uint64_t sample_type, const struct trailer *trailer)
{
	const struct {
		struct perf_event_header header;
		pid_t pid, tid;
	} head = { { PERF_RECORD_COMM, misc }, thread->pid, thread->tid };

	side_record(out, &head, sizeof(head), thread->comm, sample_type, trailer);
}

void describe_thread(struct outbuf *out, const struct target_thread *thread, uint64_t sample_type)
{
	put_comm(out, thread, 0, sample_type, &before_recording);
}

bool mark_thread_watched(struct outbuf *out, pid_t tid, uint64_t time, uint64_t sample_type)
{
	struct task_status task;

	if (!task_read(tid, &task) || task.has_exited)
		return false;
	put_comm(out, &task.thread, MISC_WATCH_MARK, sample_type,
		 &(struct trailer){ (uint32_t)task.thread.pid, (uint32_t)tid, .time = time });
	return true;
}

static void describe_task(struct outbuf *out, pid_t tid, uint64_t time, uint64_t sample_type)
{
	struct task_status task;

	if (!task_read(tid, &task))
		return;

	uint32_t pid = (uint32_t)task.thread.pid;
	uint32_t parent = pid == (uint32_t)tid ? (uint32_t)task.parent : pid;
	struct trailer trailer = trailer_at(task.thread.pid, tid, time);
	/* FORK_EXEC tells a reader not to copy the parent's maps. */
	struct task_head fork = {
		{ PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC }, pid, parent, (uint32_t)tid, parent
	};

	if (!time)
		side_record(out, &fork, sizeof(fork), NULL, sample_type, &before_recording);
	put_comm(out, &task.thread, 0, sample_type, &trailer);
}

/* A jitdump's times are on its process's own clock, which a reader could not work out. */
static void note_clock_offset(struct mmap2_head *map, const char *path)
{
	if (!strcmp(path, "//anon") || !fnmatch(JITDUMP_PATTERN, path, 0))
		map->inode_generation =
			generation_of_clock_offset(process_clock_offset((pid_t)map->pid));
}

static bool may_be_moved_text(const struct listed_map *map)
{
	return !strcmp(map->path, "//anon") || ends_with(map->path, " (deleted)");
}

void describe_process(struct outbuf *out, pid_t pid, uint64_t time, uint64_t sample_type,
		      bool data_maps)
{
	struct trailer trailer = trailer_at(pid, pid, time);
	pid_list tids = process_threads(pid);
	scoped(process_maps_free) struct process_maps maps = process_maps_read(pid);

	describe_task(out, pid, time, sample_type);
	vec_each(tid, &tids)
		if (*tid != pid)
			describe_task(out, *tid, time, sample_type);
	vec_free(&tids);
	vec_each(listed, &maps.all) {
		struct mmap2_head map = listed->head;
		const char *path = listed->path;
		bool is_code = map.protection & PROT_EXEC;

		map.header.misc |= is_code ? 0 : PERF_RECORD_MISC_MMAP_DATA;
		if (is_code && may_be_moved_text(listed))
			path = restore_moved_text(&maps, &map) ?: path;
		if (is_code)
			note_clock_offset(&map, path);
		if (strlen(path) < PATH_MAX && (is_code || data_maps))
			side_record(out, &map, sizeof(map), path, sample_type, &trailer);
	}
}

void describe_namespaces(struct outbuf *out, pid_t pid, uint64_t time, uint64_t sample_type)
{
	static const char *const kinds[NR_NAMESPACES] = {
		[NET_NS_INDEX] = "net",	      [UTS_NS_INDEX] = "uts",	[IPC_NS_INDEX] = "ipc",
		[PID_NS_INDEX] = "pid",	      [USER_NS_INDEX] = "user", [MNT_NS_INDEX] = "mnt",
		[CGROUP_NS_INDEX] = "cgroup",
	};
	pid_list tids = process_threads(pid);

	vec_each(tid, &tids) {
		const struct trailer trailer = trailer_at(pid, *tid, time);
		struct {
			struct perf_event_header header;
			pid_t pid, tid;
			uint64_t count;
			struct perf_ns_link_info links[NR_NAMESPACES];
		} head = { { PERF_RECORD_NAMESPACES }, pid, *tid, NR_NAMESPACES };

		for (size_t i = 0; i < NR_NAMESPACES; i++) {
			autofree char *path = xasprintf("/proc/%d/ns/%s", *tid, kinds[i] ?: "none");
			struct stat status;

			if (!stat(path, &status))
				head.links[i] =
					(struct perf_ns_link_info){ status.st_dev, status.st_ino };
		}
		side_record(out, &head, sizeof(head), NULL, sample_type, &trailer);
	}
	vec_free(&tids);
}
