#include "base/spelling.h"

#include <ctype.h>
#include <string.h>

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

size_t edit_distance(const char *mistyped, const char *name)
{
	const char *a = mistyped, *b = name;
	size_t rows[3][LONGEST_MISTYPED + 1], width = strlen(a), height = strlen(b);

	for (size_t y = 0; y <= height; y++) {
		size_t *row = rows[y % 3], *above = rows[(y + 2) % 3], *earlier = rows[(y + 1) % 3];

		for (size_t x = 0; x <= width; x++) {
			if (!x || !y) {
				row[x] = x + y;
				continue;
			}
			row[x] = MIN(MIN(row[x - 1], above[x]) + 1,
				     above[x - 1] + !same_letter(a[x - 1], b[y - 1]));
			if (x > 1 && y > 1 && a[x - 1] == b[y - 2] && a[x - 2] == b[y - 1])
				row[x] = MIN(row[x], earlier[x - 2] + 1);
		}
	}
	return rows[height % 3][width];
}

void nearest_name_consider(struct nearest_name *nearest, const char *name)
{
	size_t length = strlen(nearest->mistyped), distance;

	if (length > LONGEST_MISTYPED)
		return;
	distance = edit_distance(nearest->mistyped, name);
	/* A part of a name is close too, however much of it is missing. */
	if (distance > (length + 1) / 3 && !(length > 2 && strstr(name, nearest->mistyped)))
		return;
	if (!nearest->name || distance < nearest->distance) {
		nearest->name = name;
		nearest->distance = distance;
	}
}
