/*
 * A packet says how many events its stream has lost so far, and readers put the increase between
 * its end and that of the packet before. So a loss ends a packet, and the next has one event.
 * Trace Compass reads no further than an empty packet, unless that is the first.
 */
#include "export/ctf/streams.h"

#include <limits.h>

#include "base/files.h"
#include "export/ctf/values.h"

enum {
	MOST_CPUS = 8192, /* that Linux can be built for */
	MOST_STREAMS_A_CPU = 64,
	PACKET_HEADER_SIZE = 3 * sizeof(uint32_t) + 5 * sizeof(uint64_t),
	EVENT_HEADER_SIZE = sizeof(uint32_t) + sizeof(uint64_t),
	FULL_PACKET = 1 << 17,
};

struct ctf_stream {
	struct sink sink;
	uint32_t cpu;
	struct outbuf packet;
	size_t full_size; /* at which the next event starts a packet; 0 if it must */
	uint64_t first_time, last_time;
	uint64_t discarded;  /* up to the end of the open packet */
	uint64_t lost_since; /* after its last event */
	uint64_t loss_time;
	bool has_packets;
	struct ctf_stream *late; /* of the same CPU, for what is older than `last_time`; or NULL */
};

static struct error *new_stream(struct ctf_streams *streams, uint32_t cpu, const char *name,
				struct ctf_stream **made)
{
	struct ctf_stream stream = { .cpu = cpu };

	allow_more_descriptors();
	TRY(atomic_directory_add(streams->directory, name, &stream.sink));
	out_repeat(&stream.packet, 0, PACKET_HEADER_SIZE);
	*made = xmemdup(&stream, sizeof(stream));
	return NULL;
}

/* Moves on to the first of a CPU's streams that has nothing after `time`. Readers merge them. */
static NEVER_INLINE struct error *find_late_stream(struct ctf_streams *streams, uint64_t time,
						   struct ctf_stream **stream)
{
	uint32_t cpu = (*stream)->cpu;

	for (int count = 1; time < (*stream)->last_time; count++, *stream = (*stream)->late) {
		if (count == MOST_STREAMS_A_CPU)
			return error_new("the times of CPU %" PRIu32 " fall over and over, and CTF "
					 "output has at most %d streams for a CPU",
					 cpu, MOST_STREAMS_A_CPU);
		if ((*stream)->late)
			continue;

		autofree char *name = xasprintf("perf_stream_%" PRIu32 "_%d", cpu, count);

		TRY(new_stream(streams, cpu, name, &(*stream)->late));
	}
	return NULL;
}

static NEVER_INLINE struct error *open_stream(struct ctf_streams *streams, uint32_t cpu)
{
	if (cpu >= MOST_CPUS)
		return error_new("a record names CPU %" PRIu32 ", and CTF output has at most %d",
				 cpu, MOST_CPUS);

	autofree char *name = xasprintf("perf_stream_%" PRIu32, cpu);

	vec_extend(&streams->by_cpu, (size_t)cpu + 1);
	return new_stream(streams, cpu, name, &streams->by_cpu.items[cpu]);
}

ALWAYS_INLINE struct error *find_stream(struct ctf_streams *streams, int32_t cpu,
					struct ctf_stream **stream)
{
	uint32_t at = (uint32_t)MAX(cpu, 0);

	if (unlikely(at >= streams->by_cpu.count || !streams->by_cpu.items[at]))
		TRY(open_stream(streams, at));
	*stream = streams->by_cpu.items[at];
	return NULL;
}

/* 0 if it is no real time. */
static uint64_t trace_time(const struct ctf_streams *streams, uint64_t time)
{
	bool is_real =
		time > streams->time_origin && time - streams->time_origin <= streams->time_limit;

	return is_real ? time - streams->time_origin : 0;
}

static void fill_header(char header[PACKET_HEADER_SIZE], const struct ctf_stream *stream,
			uint64_t end_time, size_t size)
{
	char fields[PACKET_HEADER_SIZE + sizeof(uint64_t)];
	char *to = put_little(fields, CTF_PACKET_MAGIC, sizeof(uint32_t));

	to = put_little(to, 0, sizeof(uint32_t));
	to = put_little(to, stream->first_time, sizeof(uint64_t));
	to = put_little(to, end_time, sizeof(uint64_t));
	to = put_little(to, size * CHAR_BIT, sizeof(uint64_t));
	to = put_little(to, size * CHAR_BIT, sizeof(uint64_t));
	to = put_little(to, stream->discarded, sizeof(uint64_t));
	put_little(to, stream->cpu, sizeof(uint32_t));
	memcpy(header, fields, PACKET_HEADER_SIZE);
}

static struct error *write_packet(struct ctf_streams *streams, struct ctf_stream *stream,
				  uint64_t end_time, size_t size)
{
	fill_header(stream->packet.data, stream, end_time, size);
	streams->bytes += size;
	stream->has_packets = true;
	return sink_write(&stream->sink, stream->packet.data, size);
}

static bool has_events(const struct ctf_stream *stream)
{
	return stream->packet.size > PACKET_HEADER_SIZE;
}

/* Counts the latest loss in the open packet. A first packet's count means nothing to readers. */
static struct error *own_loss(struct ctf_streams *streams, struct ctf_stream *stream)
{
	if (stream->lost_since && !stream->has_packets)
		TRY(write_packet(streams, stream, stream->first_time, PACKET_HEADER_SIZE));
	stream->discarded += stream->lost_since;
	stream->lost_since = 0;
	return NULL;
}

static NEVER_INLINE struct error *start_packet(struct ctf_streams *streams,
					       struct ctf_stream *stream, uint64_t time)
{
	if (has_events(stream))
		TRY(write_packet(streams, stream, stream->last_time, stream->packet.size));
	stream->packet.size = PACKET_HEADER_SIZE;
	stream->first_time = time;
	stream->full_size = stream->lost_since ? 0 : FULL_PACKET;
	return own_loss(streams, stream);
}

struct error *ctf_add_event(struct ctf_streams *streams, int32_t cpu, uint32_t id, uint64_t time,
			    struct bytes fields)
{
	struct ctf_stream *stream;

	TRY(find_stream(streams, cpu, &stream));
	time = trace_time(streams, time) ?: stream->last_time;
	if (unlikely(time < stream->last_time))
		TRY(find_late_stream(streams, time, &stream));
	if (unlikely(stream->packet.size >= stream->full_size))
		TRY(start_packet(streams, stream, time));
	stream->last_time = time;

	char *to = out_reserve(&stream->packet, EVENT_HEADER_SIZE + fields.size);

	to = put_little(put_little(to, id, sizeof(id)), time, sizeof(time));
	out_commit(&stream->packet, mempcpy(to, fields.data, fields.size));
	return NULL;
}

struct error *ctf_add_loss(struct ctf_streams *streams, int32_t cpu, uint64_t time, uint64_t count)
{
	struct ctf_stream *stream;

	TRY(find_stream(streams, cpu, &stream));
	stream->lost_since += count;
	stream->loss_time = MAX(stream->loss_time, trace_time(streams, time));
	stream->full_size = 0;
	return NULL;
}

struct error *ctf_add_stray_loss(struct ctf_streams *streams, uint64_t count)
{
	const struct ctf_stream *latest = NULL;

	vec_each(stream, &streams->by_cpu)
		if (*stream && (!latest || (*stream)->last_time > latest->last_time))
			latest = *stream;
	return ctf_add_loss(streams, latest ? (int32_t)latest->cpu : 0, 0, count);
}

struct error *ctf_streams_finish(struct ctf_streams *streams)
{
	/* Readers want at least one stream. */
	if (!streams->by_cpu.count)
		TRY(open_stream(streams, 0));
	vec_each(first, &streams->by_cpu) {
		for (struct ctf_stream *stream = *first; stream; stream = stream->late) {
			if (!has_events(stream))
				stream->first_time = stream->loss_time;
			TRY(own_loss(streams, stream));
			TRY(write_packet(streams, stream, MAX(stream->last_time, stream->loss_time),
					 stream->packet.size));
		}
	}
	return NULL;
}

void ctf_streams_free(struct ctf_streams *streams)
{
	vec_each(first, &streams->by_cpu) {
		for (struct ctf_stream *stream = *first, *late; stream; stream = late) {
			late = stream->late;
			outbuf_free(&stream->packet);
			free(stream);
		}
	}
	vec_free(&streams->by_cpu);
}
