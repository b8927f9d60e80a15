#include "symbols/jit_times.h"

#include <unistd.h>

#include "capture/host_description.h"
#include "capture/process_stat.h"

/* Times here are signed. Any that a file holds is first cut to this, so sums of a few fit. */
#define FOREVER (INT64_MAX / 8 * 3)

static const int64_t FILE_TICK = 10 * NS_PER_MS; /* a file's time lags by a kernel tick */
static const int64_t DISORDER = 50 * NS_PER_MS;	 /* a first load may precede the mapping */
static const int64_t SLACK = 2 * NS_PER_SECOND;	 /* for slow steps, and coarse file systems */
static const int64_t SAME_CLOCK = 3600 * NS_PER_SECOND; /* the most from a header to a first load */
#define YEAR (INT64_C(365) * 86400 * (int64_t)NS_PER_SECOND)
#define DECADES (30 * YEAR)

struct jit_mapping jit_mapping_of(const struct mmap_record *record)
{
	int64_t offset;

	if (clock_offset_of_generation(record->inode_generation, &offset))
		return (struct jit_mapping){ .has_offset = true, .offset = offset };
	return (struct jit_mapping){ .time = record->time == NO_TIME ? 0 : record->time };
}

static int64_t bounded(uint64_t time)
{
	return (int64_t)MIN(time, (uint64_t)FOREVER);
}

static int64_t of_seconds(time_t seconds)
{
	return MIN(MAX(seconds, 0), FOREVER / (int64_t)NS_PER_SECOND) * (int64_t)NS_PER_SECOND;
}

/* No earlier than the last write, by the wall clock. */
static int64_t written_at(const struct stat *file)
{
	return of_seconds(file->st_mtime) + file->st_mtim.tv_nsec +
	       (file->st_mtim.tv_nsec ? FILE_TICK : SLACK);
}

static int64_t on_recorded_clock(const struct header *header, int64_t wall)
{
	return wall - bounded(header->clock.wall_ns) + bounded(header->clock.clock_ns);
}

/* By the wall clock; 0 if no such process runs. */
static int64_t start_of_process(int32_t pid)
{
	struct process_stat stat;

	if (!process_stat_read(pid, &stat))
		return 0;

	uint64_t start = stat.start * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));

	return (int64_t)(machine_time(CLOCK_REALTIME) - machine_time(CLOCK_BOOTTIME) + start);
}

struct error *jit_check_age(const struct header *header, int32_t pid, uint64_t mapped,
			    const char *path, const struct stat *file)
{
	int64_t written = written_at(file);

	if (mapped && header->clock.known &&
	    on_recorded_clock(header, written) + SLACK < bounded(mapped))
		return error_new(
			"%s is older than the code that it would name, so it is that of an "
			"earlier process %d: give -f to read it",
			path, pid);

	int64_t started = header->files.count ? start_of_process(pid) : 0;

	if (started > of_seconds(header->modified) + SLACK && written > started)
		return error_new("%s was written while a later process %d ran, and may be that "
				 "one's: give -f to read it",
				 path, pid);
	return NULL;
}

static struct clock_shift bounds_of_shift(const struct header *header, int64_t mapped,
					  const struct jitdump_clock *clock,
					  const struct stat *file)
{
	int64_t opened = bounded(clock->opened), first = bounded(clock->first);
	struct clock_shift shift = { -FOREVER, FOREVER };

	/* A compiler maps its dump as it opens it, and before it loads any code. */
	if (mapped)
		shift.most = first - mapped;
	/* Some put the wall clock in the header instead. */
	if (mapped && opened && opened <= first && first - opened < SAME_CLOCK)
		shift = (struct clock_shift){ opened - mapped - SLACK,
					      MIN(shift.most, opened - mapped + SLACK) };
	if (!file || !header->clock.known)
		return shift;

	/* The last load was in the file by its last write, which buffers and copies only delay. */
	int64_t least = bounded(clock->last) - on_recorded_clock(header, written_at(file));

	if (least <= shift.most)
		shift.least = MAX(shift.least, least);
	else if (least <= 0) /* This compiler mapped its dump late. */
		shift.most = 0;
	return shift;
}

/* A dump that was written during the recording, and yet tells only of times long before. */
static bool seems_behind(const struct header *header, const struct jitdump_clock *clock,
			 const struct stat *file)
{
	if (!file || !header->clock.known)
		return false;

	int64_t written = on_recorded_clock(header, written_at(file));
	int64_t start = bounded(header->first_sample_time);

	return written > start && written <= bounded(header->last_sample_time) + SLACK &&
	       bounded(clock->last) + SLACK < start;
}

static struct clock_shift monotonic_shift(const struct header *header,
					  const struct jit_mapping *mapping,
					  const struct jitdump_clock *clock,
					  const struct stat *file)
{
	if (mapping->has_offset)
		return (struct clock_shift){ mapping->offset, mapping->offset };

	int64_t mapped = bounded(mapping->time);
	struct clock_shift shift = bounds_of_shift(header, mapped, clock, file);
	bool is_narrow = shift.most - shift.least < shift.least;

	if (shift.most < -DISORDER || (shift.least > DISORDER && is_narrow))
		return shift;
	/* Weaker signs may have other causes, such as a file server's clock, so 0 stays possible.
	 */
	if (shift.least > SLACK || (mapped && shift.most > 2 * SLACK && shift.least < -SLACK))
		return (struct clock_shift){ 0, shift.most };
	if (!mapped && seems_behind(header, clock, file))
		return (struct clock_shift){ shift.least, 0 };
	return (struct clock_shift){ 0, 0 };
}

/* No clock that starts with the machine comes within years of the wall clock. */
static bool is_on_wall_clock(const struct header *header, const struct jitdump_clock *clock)
{
	return header->clock.known && header->clock.wall_ns > (uint64_t)DECADES &&
	       clock->first <= clock->last &&
	       llabs(bounded(clock->last) - bounded(header->clock.wall_ns)) < YEAR;
}

bool jit_clock_shift(const struct header *header, const struct jit_mapping *mapping,
		     const struct jitdump_clock *clock, const struct stat *file,
		     bool is_recording_monotonic, struct clock_shift *shift)
{
	if (is_on_wall_clock(header, clock)) {
		shift->least = shift->most = -on_recorded_clock(header, 0);
	} else if (is_recording_monotonic) {
		*shift = monotonic_shift(header, mapping, clock, file);
	} else {
		struct clock_shift bounds =
			bounds_of_shift(header, bounded(mapping->time), clock, file);

		if (bounds.least == -FOREVER || bounds.most == FOREVER)
			return false;
		/* Such clocks also run at slightly different rates. */
		*shift = (struct clock_shift){ bounds.least - FILE_TICK, bounds.most + FILE_TICK };
	}
	return true;
}

static uint64_t shifted(uint64_t time, int64_t shift)
{
	uint64_t sum;

	if (!__builtin_add_overflow(time, shift, &sum))
		return sum;
	return shift < 0 ? 0 : UINT64_MAX;
}

const struct jit_load *jit_load_at(const struct jit_table *table, struct clock_shift shift,
				   uint64_t address, uint64_t time)
{
	const struct jit_load *latest =
		jit_table_at_time(table, address, shifted(time, shift.most));

	if (!latest || latest->time <= shifted(time, shift.least))
		return latest;
	/* The code ran, so it had been loaded: only an earlier load leaves a choice. */
	const struct jit_load *before = jit_table_at_time(table, address, latest->time - 1);

	return !before || jit_table_sole_symbol(table, address) ? latest : NULL;
}
