#include "capture/ring.h"

#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "capture/open.h"
#include "capture/refusal.h"
#include "capture/side_records.h"

enum {
	KB = 1024,
	WORDS_OF_COUNT = 3,
	MOST_READ_WORDS = 2048, /* the kernel's limit on what a group's read(2) gives */
};

static struct error *cannot_map(size_t size)
{
	int code = errno;
	struct error *error =
		code != EPERM
			? error_errno("cannot make a buffer of %zuK for each CPU", size / KB)
			: error_new(
				  "buffers of %zuK for each CPU are more than this user may lock: "
				  "use a smaller -m, raise kernel.perf_event_mlock_kb (now %" PRId64
				  ") or 'ulimit -l', or run with CAP_IPC_LOCK",
				  size / KB, kernel_setting("perf_event_mlock_kb", 0));

	error->code = code;
	return error;
}

struct error *ring_share(const struct ring *ring, int fd)
{
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fds.items[0]))
		return error_errno("cannot make events share a buffer");
	return NULL;
}

static struct error *attach(struct ring *ring, int fd)
{
	size_t page = (size_t)getpagesize();

	vec_push(&ring->fds, fd);
	if (ring->control)
		return ring_share(ring, fd);

	uint8_t *map = mmap(NULL, page + ring->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (map == MAP_FAILED)
		return cannot_map(ring->size);
	ring->control = (struct perf_event_mmap_page *)map;
	ring->data = map + page;
	return NULL;
}

struct error *rings_map(ring_list *rings, const struct event_list *list,
			const struct target *target, size_t size)
{
	for (size_t cpu = 0; cpu < target->cpus.count; cpu++) {
		vec_push(rings, (struct ring){ .size = size, .cpu = target->cpus.items[cpu] });
		vec_each(event, &list->all) {
			for (size_t thread = 0; thread < target->threads.count; thread++) {
				int fd = event_handle(event, target, cpu, thread)->fd;

				if (fd >= 0)
					TRY(attach(&vec_last(rings), fd));
			}
		}
	}
	return NULL;
}

void rings_unmap(ring_list *rings)
{
	vec_each(ring, rings) {
		if (ring->control)
			munmap(ring->control, (size_t)getpagesize() + ring->size);
		vec_free(&ring->fds);
	}
	vec_free(rings);
}

int ring_fd(const struct ring *ring)
{
	return ring->live_fd < ring->fds.count ? ring->fds.items[ring->live_fd] : -1;
}

void ring_next_fd(struct ring *ring)
{
	ring->live_fd++;
}

uint64_t ring_head(const struct ring *ring)
{
	return ring->control ? __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) : 0;
}

uint64_t ring_tail(const struct ring *ring)
{
	return ring->control ? ring->control->data_tail : 0;
}

bool ring_may_have_filled(const struct ring *ring, uint64_t tail, size_t size)
{
	return ring->control && ring_head(ring) - tail + size >= ring->size;
}

struct bytes ring_peek(const struct ring *ring, uint64_t head, uint8_t *spare)
{
	if (!ring->control || ring->control->data_tail == head)
		return (struct bytes){ 0 };

	uint64_t tail = ring->control->data_tail;
	size_t start = tail & (ring->size - 1), before_end = ring->size - start;
	/* Records are whole words, so a header never wraps. */
	size_t first_size = ((const struct perf_event_header *)(ring->data + start))->size;

	if (first_size <= before_end)
		return (struct bytes){ ring->data + start, MIN(head - tail, before_end) };
	memcpy(mempcpy(spare, ring->data + start, before_end), ring->data, first_size - before_end);
	return (struct bytes){ spare, first_size };
}

void ring_release(struct ring *ring, size_t size)
{
	__atomic_store_n(&ring->control->data_tail, ring->control->data_tail + size,
			 __ATOMIC_RELEASE);
}

uint64_t handle_lost(const struct live_event *event, const struct event_handle *handle)
{
	uint64_t words[MOST_READ_WORDS], format = event->attr.read_format;

	if (handle->fd < 0 || !(format & PERF_FORMAT_ID) || !(format & PERF_FORMAT_LOST))
		return 0;

	ssize_t size = read(handle->fd, words, sizeof(words));
	/* Each id is followed by its losses, and then by the value of the group's next event. */
	ssize_t at = 1 + !!(format & PERF_FORMAT_GROUP) +
		     __builtin_popcountll(format & READ_FORMAT_TIMES);

	for (; at + 1 < size / (ssize_t)sizeof(*words); at += WORDS_OF_COUNT)
		if (words[at] == handle->id)
			return words[at + 1];
	return 0;
}

/* Makes the kernel write a record to the ring, by setting this thread's name on the ring's CPU. */
static struct error *provoke_record(const struct ring *ring, const struct live_event *event)
{
	struct target_thread self = { getpid(), gettid() };
	int cpu = ring->cpu;
	const struct target target = target_of_thread(&self, &(cpu_list){ &cpu, 1 });
	scoped(events_free) struct event_list list = { 0 };
	cpu_set_t before, there = { 0 };
	char name[COMM_SIZE];

	TRY(events_parse(&list, "dummy/period=1/u"));
	list.all.items->attr.comm = list.all.items->attr.use_clockid = 1;
	list.all.items->attr.clockid = event->attr.clockid;
	TRY(events_open(&list, &target, false));
	TRY(ring_share(ring, list.all.items->handles.items->fd));
	events_enable(&list);
	CPU_SET(cpu, &there);
	if (sched_getaffinity(0, sizeof(before), &before) ||
	    sched_setaffinity(0, sizeof(there), &there))
		return error_errno("cannot run on CPU %d", cpu);
	prctl(PR_GET_NAME, name);
	prctl(PR_SET_NAME, name);
	sched_setaffinity(0, sizeof(before), &before);
	return NULL;
}

/* The kernel tells of a loss just before the next record that it writes. */
uint64_t ring_untold_losses(struct ring *ring, const struct live_event *event)
{
	if (!ring->has_filled)
		return 0;
	error_free(provoke_record(ring, event));

	autofree uint8_t *spare = xmalloc(UINT16_MAX);
	const struct lost_head *first = (const void *)ring_peek(ring, ring_head(ring), spare).data;

	return first && first->header.type == PERF_RECORD_LOST ? first->count : 0;
}

uint64_t event_lost_on_cpu(const struct live_event *event, const struct target *target, size_t cpu)
{
	uint64_t sum = 0;

	for (size_t thread = 0; thread < target->threads.count; thread++)
		sum += handle_lost(event, event_handle(event, target, cpu, thread));
	return sum;
}
