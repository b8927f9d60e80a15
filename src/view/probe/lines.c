/* probe -L */
#include <ctype.h>
#include <dwarf.h>
#include <limits.h>
#include <unistd.h>

#include "symbols/source_files.h"
#include "view/probe/probe.h"

struct line_listing {
	char *name;	      /* of the function or the file */
	unsigned first, last; /* counted from `base` */
	unsigned base;	      /* the line that names the function; 0 for a file */
	struct probeable_lines lines;
};

static void line_listing_free(struct line_listing *listing)
{
	free(listing->name);
	probeable_lines_free(&listing->lines);
}

static struct error *parse_range(const char *range, struct line_listing *listing)
{
	const char *colon = strrchr(range, ':');
	bool has_lines = colon && isdigit((unsigned char)colon[1]);
	char *end;

	listing->name = xstrndup(range, has_lines ? (size_t)(colon - range) : SIZE_MAX);
	listing->last = INT_MAX;
	if (!has_lines)
		return NULL;

	unsigned long first = strtoul(colon + 1, &end, 10), last = INT_MAX;
	char sign = *end;

	if ((sign == '+' || sign == '-') && isdigit((unsigned char)end[1]))
		last = strtoul(end + 1, &end, 10);
	if (sign == '+' && last <= INT_MAX)
		last += first - 1;
	if (*end || first > last || last > INT_MAX)
		return error_new("'%s' is not a range of lines, such as 3, 3+10 or 3-12",
				 colon + 1);
	listing->first = (unsigned)first;
	listing->last = (unsigned)last;
	return NULL;
}

/* Each copy of a function adds its lines, as the optimiser may have left out others in each. */
static struct error *add_function(void *self, struct probed_file *file, struct fetch_site *site)
{
	struct line_listing *listing = self;
	const char *path = source_file_of(&site->place.scope);
	int base;

	if (!path || dwarf_decl_line(&site->place.scope, &base))
		return NULL;
	if (listing->base && listing->base != (unsigned)base)
		return error_new("%s is more than one function: give one, as in FUNC@FILE",
				 listing->name);
	listing->base = (unsigned)base;
	return source_probeable_lines(site->source, path, &site->place, &listing->lines);
}

static struct error *add_file(const struct probe_target *target, struct line_listing *listing)
{
	scoped(probed_file_close) struct probed_file file = { 0 };
	scoped(probed_source_close) struct probed_source source = { 0 };
	const char *path;

	TRY(probe_target_file(target, &path));
	TRY(probed_file_open(path, &file));
	probed_source_open(&file, &source);
	return source_probeable_lines(&source, listing->name, NULL, &listing->lines);
}

/* The longest end of the path that is in the folder; or else the path. */
static char *find_source(const char *path, const char *folder)
{
	for (const char *end = path; folder && end; end = strchr(end + 1, '/')) {
		char *moved = xasprintf("%s/%s", folder, end + (*end == '/'));

		if (!access(moved, F_OK))
			return moved;
		free(moved);
	}
	return xstrdup(path);
}

static struct error *out_listing(const struct line_listing *listing, const char *path,
				 struct outbuf *out)
{
	scoped(source_files_free) struct source_files files = { 0 };
	const struct source_file *file = source_files_get(&files, path);
	const unsigned *code = listing->lines.numbers.items;
	const unsigned first = MAX(listing->base + listing->first, 1);
	/* A function ends with its last code. */
	const unsigned last = MIN(listing->base + listing->last,
				  listing->base ? vec_last(&listing->lines.numbers) : UINT_MAX);

	if (file->failure)
		return error_new("%s; give the sources' folder with -s", file->failure->message);
	if (first > last || !source_file_line(file, first).data)
		return error_new("%s has no line %u", listing->name, listing->first);
	out_char(out, '<');
	if (listing->base)
		out_printf(out, "%.*s@", (int)strcspn(listing->name, "@"), listing->name);
	out_printf(out, "%s:%u>\n", path, first - listing->base);
	for (unsigned number = first; number <= last; number++) {
		struct bytes text = source_file_line(file, number);

		if (!text.data)
			break;
		while (*code < number && code < &vec_last(&listing->lines.numbers))
			code++;
		if (*code == number || number == listing->base)
			out_printf(out, "%7u", number - listing->base);
		else
			out_printf(out, "%7s", "");
		out_printf(out, "  %.*s\n", (int)text.size, (const char *)text.data);
	}
	return NULL;
}

struct error *probes_show_lines(const struct probe_target *target, const char *range,
				const char *folder, struct outbuf *out)
{
	scoped(line_listing_free) struct line_listing listing = { 0 };

	TRY(parse_range(range, &listing));
	if (strpbrk(listing.name, "./") && !strchr(listing.name, '@'))
		TRY(add_file(target, &listing));
	else
		TRY(probe_visit_places(listing.name, target,
				       &(struct place_visitor){ add_function, &listing }));
	if (!listing.lines.path)
		return error_new("the debug information has no lines of %s", listing.name);

	autofree char *path = find_source(listing.lines.path, folder);

	return out_listing(&listing, path, out);
}
