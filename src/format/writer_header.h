/* What a writer knows of its recording, and the bytes that say it before and after the records. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "format/writer.h"

enum {
	SECTION_SIZE = 16 /* an offset and a size */
};

struct description {
	bool swap;
	VEC(struct writer_event) events;
	size_t attr_size; /* of the longest */
	bool has_feature[FEATURE_BITS];
	struct outbuf features[FEATURE_BITS];
	struct arena arena;
};

void description_add_event(struct description *description, const struct writer_event *event);
/* Empties the feature and returns it to be filled. */
struct outbuf *description_feature(struct description *description, enum feature feature);
/* Makes the features that follow from the events. */
void description_complete(struct description *description);
void description_free(struct description *description);

void encode_build_id(struct outbuf *out, const char *path, const struct build_id *id, int32_t pid,
		     uint16_t cpumode, bool swap);
/* The records that give the events their units and scales. */
void encode_units(const struct description *description, struct outbuf *out);
/* All of a pipe that comes before its records. */
struct error *encode_pipe_start(const struct description *description, bool is_for_dwell,
				struct outbuf *out);
/* The features as the records of a pipe, or of a file's extension. */
void encode_feature_records(const struct description *description, struct outbuf *out);

/* The same for a file, with the header of one that is unfinished. */
void encode_file_start(const struct description *description, struct bytes extension,
		       struct outbuf *out);
/* The table and the features that follow records that end at `data_end`. */
void encode_file_end(const struct description *description, uint64_t data_end, struct outbuf *out);
/* A `data_end` of 0 is for a file that is unfinished. */
void encode_file_header(const struct description *description, uint64_t data_offset,
			uint64_t data_end, struct outbuf *out);
