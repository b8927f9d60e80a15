#include "rewrite/record/recent_records.h"

void record_window_init(struct record_window *window, const struct record_times *times,
			const struct recorded_events *events)
{
	*window = (struct record_window){ times, carried_state_new(times, events) };
}

void window_piece_free(struct window_piece *piece)
{
	free(piece->data);
	free(piece);
}

void record_window_free(struct record_window *window)
{
	for (struct window_piece *piece; (piece = window->oldest); window_piece_free(piece))
		window->oldest = piece->next;
	carried_state_free(window->state);
}

void record_window_add(struct record_window *window, struct window_piece *piece)
{
	piece->next = NULL;
	piece->first_time = UINT64_MAX;
	piece->last_time = 0;
	records_each(header, window_piece_records(piece)) {
		uint64_t time = record_stamp_of(window->times, header)->time;

		piece->first_time = MIN(piece->first_time, time);
		piece->last_time = MAX(piece->last_time, time);
	}
	*(window->newest ? &window->newest->next : &window->oldest) = piece;
	window->newest = piece;
	window->size += piece->size;
	window->last_time = MAX(window->last_time, piece->last_time);
}

static void retire_from(struct record_window *window, struct window_piece *piece, uint64_t before)
{
	size_t left = 0;

	piece->first_time = UINT64_MAX;
	for (size_t at = 0, size; at < piece->size; at += size) {
		const struct perf_event_header *header = (const void *)(piece->data + at);
		uint64_t time = record_stamp_of(window->times, header)->time;

		size = header->size;
		if (time < before) {
			carried_state_add(window->state, header);
			continue;
		}
		piece->first_time = MIN(piece->first_time, time);
		memmove(piece->data + left, header, size);
		left += size;
	}
	window->size -= piece->size - left;
	piece->size = left;
	if (left)
		piece->data = xreallocarray(piece->data, left, 1);
}

void record_window_advance(struct record_window *window, uint64_t time)
{
	window->start = MAX(window->start, time);
	window->newest = NULL;
	for (struct window_piece **link = &window->oldest, *piece; (piece = *link);) {
		/* Those with no time go at once. */
		if (piece->first_time < MAX(window->start, 1))
			retire_from(window, piece, MAX(window->start, 1));
		if (piece->size) {
			window->newest = piece;
			link = &piece->next;
			continue;
		}
		if (window->newest)
			window->newest->ends_round |= piece->ends_round;
		*link = piece->next;
		window_piece_free(piece);
	}
	carried_state_advance(window->state, window->start);
}

static uint64_t size_before(const struct record_window *window, uint64_t time)
{
	uint64_t size = 0;

	for (const struct window_piece *piece = window->oldest; piece; piece = piece->next) {
		if (time > piece->last_time) {
			size += piece->size;
		} else if (time > piece->first_time) {
			records_each(header, window_piece_records(piece))
				if (record_stamp_of(window->times, header)->time < time)
					size += header->size;
		}
	}
	return size;
}

void record_window_shrink(struct record_window *window, uint64_t size, uint64_t latest)
{
	/* Aiming a little past the goal spares a search for each small addition. */
	const uint64_t slack = size / 256 + 1;

	while (window->size > size && window->start < latest) {
		uint64_t low = window->start, high = latest;

		while (high - low > 1) {
			uint64_t middle = low + (high - low) / 2;
			bool is_enough = size_before(window, middle) >= window->size - size + slack;

			*(is_enough ? &high : &low) = middle;
		}
		record_window_advance(window, high);
	}
}
