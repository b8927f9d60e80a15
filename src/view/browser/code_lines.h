/* How the browser spells the rows of an annotation. All of it is escaped. */
#pragma once

#include "view/annotate/words.h"
#include "view/report/options.h"

enum shown_jumps {
	JUMPS_ALL,
	JUMPS_SELECTED,
	JUMPS_NONE,
	SHOWN_JUMPS_COUNT
};

/* What the user's keys have set. All zeros is the default. */
struct code_display {
	enum graph_value value;
	enum shown_jumps jumps;
	bool hides_source, hides_line_numbers, hides_summary;
	bool shows_addresses, shows_bytes, shows_paths, counts_jumps;
	bool is_global;	   /* shares are of the whole profile, and not of the function */
	bool flips_syntax; /* from that of the options */
};

/* `fancy` if the locale has such characters. */
const char *glyph(const char *fancy, const char *ascii);
/* An instruction's offset or address. */
void out_row_position(struct outbuf *out, const struct annotation_row *row,
		      const struct code_display *display);
/* All of a row but its costs and position. Lines of `own_file` go by their number alone. */
void out_code_row(struct outbuf *out, const struct annotation *annotation, uint32_t index,
		  const char *own_file, const struct code_display *display);
