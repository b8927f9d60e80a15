#include "view/tasks/tasks.h"

#include <sys/mman.h>

#include "base/bisect.h"
#include "pipeline/pipeline.h"

enum {
	/* Where the names start. */
	NAME_COLUMN = 30,
	/* A chain of forks, as of a shell script that runs itself, must not square the output. */
	DEEPEST_INDENT = 256,
};

/* One of a list that runs back in time, and whose tail a child shares with its parent. */
struct recorded_map {
	uint64_t start, end, offset, inode;
	const char *path;
	char modes[5];
	const struct recorded_map *earlier;
};

struct listed_task {
	const struct thread *thread;
	struct listed_task *parent, *first_child, *last_child, *next_sibling;
	int32_t parent_tid;
	const struct recorded_map *maps; /* of a process's first thread */
};

struct task_lister {
	struct consumer consumer;
	struct session *session;
	bool with_maps;
	struct listed_task root;
	VEC(struct listed_task *) by_index;
	struct intmap by_tid; /* the latest that had it */
	struct arena arena;
};

typedef VEC(struct recorded_map) map_list;

static bool wants_record(struct consumer *self, uint32_t type)
{
	return type == PERF_RECORD_FORK || type == PERF_RECORD_COMM || type == PERF_RECORD_EXIT ||
	       is_mmap_type(type);
}

/* A thread gets its parent as it is first seen, so that no recording can make a cycle. */
static struct listed_task *task_of(struct task_lister *lister, const struct sample *sample)
{
	const struct thread *thread = sample->thread;

	vec_extend(&lister->by_index, (size_t)thread->index + 1);
	if (lister->by_index.items[thread->index])
		return lister->by_index.items[thread->index];

	struct listed_task *task = arena_alloc(&lister->arena, sizeof(*task)), *parent = NULL;

	*task = (struct listed_task){ thread, .parent_tid = -1 };
	if (sample->record.type == PERF_RECORD_FORK) {
		task->parent_tid = record_task(&sample->record).parent_tid;
		parent = intmap_get(&lister->by_tid, (uint32_t)task->parent_tid);
	}
	task->parent = parent = parent ?: &lister->root;
	*(parent->last_child ? &parent->last_child->next_sibling : &parent->first_child) = task;
	parent->last_child = lister->by_index.items[thread->index] = task;
	intmap_put(&lister->by_tid, (uint32_t)thread->tid, task);
	return task;
}

static const struct recorded_map *add_map(struct task_lister *lister, const struct record *record,
					  const struct recorded_map *earlier)
{
	struct mmap_record map = record_mmap(record);
	const struct recorded_map added = {
		map.start,
		map.start + MIN(map.size, UINT64_MAX - map.start),
		map.offset,
		map.has_build_id ? 0 : map.inode,
		strpool_intern(lister->session->strings, (const char *)map.path.data,
			       map.path.size),
		{ map.protection & PROT_READ ? 'r' : '-', map.protection & PROT_WRITE ? 'w' : '-',
		  map.protection & PROT_EXEC ? 'x' : '-', map.flags & MAP_SHARED ? 's' : 'p' },
		earlier,
	};

	return arena_copy(&lister->arena, &added, sizeof(added));
}

static void follow_maps(struct task_lister *lister, const struct sample *sample)
{
	const struct record *record = &sample->record;
	struct listed_task *leader = intmap_get(&lister->by_tid, (uint32_t)sample->thread->pid);

	if (!leader)
		return;
	if (is_mmap_type(record->type) && record_cpumode(record) != PERF_RECORD_MISC_KERNEL) {
		leader->maps = add_map(lister, record, leader->maps);
	} else if (record->type == PERF_RECORD_COMM && record_comm(record).is_exec) {
		leader->maps = NULL;
	} else if (record->type == PERF_RECORD_FORK && leader->thread == sample->thread &&
		   !(record->misc & PERF_RECORD_MISC_FORK_EXEC)) { /* made up for an old process */
		const struct listed_task *parent =
			intmap_get(&lister->by_tid, (uint32_t)record_task(record).parent_pid);

		leader->maps = parent ? parent->maps : NULL;
	}
}

static struct error *consume(struct consumer *self, const struct batch *batch, struct outbuf *out)
{
	struct task_lister *lister = container_of(self, struct task_lister, consumer);

	batch_each(sample, batch) {
		if (!sample->thread || sample->thread->tid <= 0)
			continue;
		task_of(lister, sample);
		if (lister->with_maps && sample->record.type != PERF_RECORD_SAMPLE)
			follow_maps(lister, sample);
	}
	return NULL;
}

/* Adds the parts of `map` that those in the sorted list leave free. */
static void add_under(map_list *shown, struct recorded_map map)
{
	size_t at = bisect(i, 0, shown->count, shown->items[i].end <= map.start);

	for (; map.start < map.end; at++) {
		if (at == shown->count || map.start < shown->items[at].start) {
			struct recorded_map part = map;

			part.end =
				at < shown->count ? MIN(map.end, shown->items[at].start) : map.end;
			vec_push(shown, part);
			memmove(shown->items + at + 1, shown->items + at,
				(shown->count - at - 1) * sizeof(part));
			shown->items[at] = part;
		}
		if (map.path[0] == '/' && map.path[1] != '/') /* "//anon" has no offsets */
			map.offset += shown->items[at].end - map.start;
		map.start = shown->items[at].end;
	}
}

static void print_task(struct outbuf *out, const struct listed_task *task, int indent)
{
	map_list shown = { 0 };

	out_printf(out, "  %8" PRId32 " %8" PRId32 " %8" PRId32 " |%*s", task->thread->pid,
		   task->thread->tid, task->parent_tid, indent, "");
	out_name(out, task->thread->last_comm);
	out_char(out, '\n');
	for (const struct recorded_map *map = task->maps; map; map = map->earlier)
		add_under(&shown, *map);
	vec_each(map, &shown) {
		out_printf(out, "%*s  %" PRIx64 "-%" PRIx64 " %s %08" PRIx64 " %" PRIu64 " ",
			   NAME_COLUMN + indent, "", map->start, map->end, map->modes, map->offset,
			   map->inode);
		out_name(out, map->path);
		out_char(out, '\n');
	}
	vec_free(&shown);
}

static struct error *print_tree(const struct listed_task *root, const struct sink *sink)
{
	scoped(outbuf_free) struct outbuf out = { 0 };
	int depth = 0;

	out_text(&out, "#      pid      tid     ppid  comm\n");
	for (const struct listed_task *task = root->first_child; task;) {
		print_task(&out, task, MIN(depth, DEEPEST_INDENT));
		TRY(sink_flush_if_full(sink, &out));
		if (task->first_child) {
			task = task->first_child;
			depth++;
			continue;
		}
		for (; task != root && !task->next_sibling; depth--)
			task = task->parent;
		task = task->next_sibling;
	}
	return sink_flush(sink, &out);
}

struct error *tasks_print(struct session *session, bool with_maps, const struct sink *sink)
{
	static const struct thread idle = { .last_comm = "swapper" };
	struct task_lister lister = { { needs_every_sample, wants_record, .consume = consume },
				      session,
				      with_maps };
	struct listed_task first = { &idle, &lister.root, .parent_tid = -1 };
	struct consumer *consumer = &lister.consumer;

	if (session->filter)
		return error_new("--tasks and --mmaps list every thread, and so take no filter");
	lister.root.first_child = lister.root.last_child = &first;
	intmap_put(&lister.by_tid, 0, &first);

	struct error *error = pipeline_run(session, &consumer, 1) ?: print_tree(&lister.root, sink);

	vec_free(&lister.by_index);
	intmap_free(&lister.by_tid);
	arena_free(&lister.arena);
	return error;
}
