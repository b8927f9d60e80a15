#include "view/lock/contention_rows.h"

#include "base/formulas.h"
#include "base/text.h"

static const struct contention_column {
	const char *name, *heading;
	int width;
} columns[CONTENTION_FIGURE_COUNT] = {
	[FIGURE_CONTENDED] = { "contended", "contended", 10 },
	[FIGURE_WAIT_TOTAL] = { "wait_total", "total wait", 12 },
	[FIGURE_WAIT_MAX] = { "wait_max", "max wait", 12 },
	[FIGURE_WAIT_MIN] = { "wait_min", "min wait", 12 },
	[FIGURE_AVG_WAIT] = { "avg_wait", "avg wait", 12 },
};

static struct error *add_column(struct contention_layout *layout, const char *name,
				enum contention_figure *figure)
{
	for (*figure = 0; strcmp(columns[*figure].name, name) != 0;)
		if (++*figure == CONTENTION_FIGURE_COUNT)
			return error_new(
				"there is no field '%s'; choose from contended, wait_total, "
				"wait_max, wait_min and avg_wait",
				name);
	for (size_t i = 0; i < layout->column_count; i++)
		if (layout->columns[i] == *figure)
			return NULL;
	layout->columns[layout->column_count++] = *figure;
	return NULL;
}

struct error *contention_layout_parse(struct contention_layout *layout,
				      const struct contention_options *options)
{
	autofree char *list = xstrdup(options->fields ?: "contended,wait_total,wait_max,avg_wait");
	const char *separator = options->separator;

	*layout = (struct contention_layout){ options };
	if (options->by_thread && options->by_lock)
		return error_new("choose one of -t, for threads, and -l, for locks");
	if (separator && (!*separator || strpbrk(separator, ":+.")))
		return error_new("-x needs a separator with no ':', '+' or '.', which cells hold");
	for (char *rest = list, *name; (name = strsep(&rest, ", "));)
		if (*name)
			TRY(add_column(layout, name, &layout->key));
	return add_column(layout, options->key ?: "wait_total", &layout->key);
}

void contention_print_heading(const struct contention_layout *layout, struct outbuf *out)
{
	const struct contention_options *options = layout->options;
	const char *separator = options->separator;
	const char *first = options->by_thread ? "pid" : options->by_lock ? "address" : "type";
	const char *second = options->by_thread ? "comm" : options->by_lock ? "symbol" : "caller";

	out_text(out, separator ? "# output: " : "");
	for (size_t i = 0; i < layout->column_count; i++) {
		const struct contention_column *column = &columns[layout->columns[i]];

		out_printf(out, "%*s%s ", separator ? 0 : column->width, column->heading,
			   separator ?: "");
	}
	if (!separator) {
		out_printf(out, "  %*s   %s\n\n", options->by_lock ? 16 : 10, first, second);
		return;
	}
	out_printf(out, "%s%s %s", first, separator, second);
	if (options->by_lock || (options->verbosity && !options->by_thread))
		out_printf(out, "%s %s", separator, options->by_lock ? "type" : "stacktrace");
	out_char(out, '\n');
}

/* In single precision, so that the last digit is perf's. */
static void print_time(struct outbuf *out, int width, uint64_t nanoseconds)
{
	static const struct {
		float size;
		const char *name;
	} units[] = {
		{ 3600e9F, "h " }, { 60e9F, "m " }, { 1e9F, "s " }, { 1e6F, "ms" }, { 1e3F, "us" }
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if ((float)nanoseconds < units[i].size)
			continue;
		out_printf(out, "%*.2f %s", width - 3, (double)((float)nanoseconds / units[i].size),
			   units[i].name);
		return;
	}
	out_printf(out, "%*" PRIu64 " ns", width - 3, nanoseconds);
}

/* Text from the recording neither ends its cell nor starts a formula. */
static void print_text(struct outbuf *out, const char *separator, const char *text, size_t length)
{
	scoped(outbuf_free) struct outbuf cell = { 0 };

	out_escaped(&cell, text, length);
	outbuf_string(&cell);
	for (char *at = cell.data; separator && (at = strstr(at, separator)); at++)
		*at = *separator == '_' ? '-' : '_';
	out_text(out, separator && would_be_formula(cell.data) ? "'" : "");
	out_text(out, cell.data);
}

static void print_lock(struct outbuf *out, const char *separator, const struct lock_wait *wait)
{
	const char *name = wait->name ?: "";
	bool is_kernels = wait->space == LOCK_IN_KERNEL;
	const char *kind = starts_with(wait->type, "pcpu-sem") ? "percpu-rwsem" : wait->type;
	int kind_length = (int)(is_kernels ? strcspn(kind, ":") : strlen(kind));

	if (separator)
		out_printf(out, "%" PRIx64 "%s ", wait->address, separator);
	else
		out_printf(out, "  %016" PRIx64 "   ", wait->address);
	print_text(out, separator, name, is_kernels ? strcspn(name, "+") : strlen(name));
	if (separator)
		out_printf(out, "%s %.*s", separator, kind_length, kind);
	else
		out_printf(out, " (%.*s)", kind_length, kind);
}

static void print_pair(struct outbuf *out, const char *separator, const char *first,
		       const char *second)
{
	if (separator)
		out_printf(out, "%s%s ", first, separator);
	else
		out_printf(out, "  %10s   ", first);
	print_text(out, separator, second, strlen(second));
}

static void print_path(const struct contention_options *options, const struct lock_wait *wait,
		       struct strpool *strings, struct outbuf *out)
{
	const char *separator = options->separator;
	size_t depth = wait->path ? wait->path->depth : wait->stack ? wait->stack->depth : 0;

	for (size_t i = 0; i < MIN(depth, (size_t)(options->path_depth ?: LOCK_PATH_DEPTH)); i++) {
		struct call call = wait->path
					   ? wait->path->calls[i]
					   : (struct call){ .frame = wait->stack->frames[i],
							    .ip = wait->stack->frames[i]->address };
		const char *name =
			call.frame && call.frame->function ? lock_call_name(strings, call) : "";

		if (separator)
			out_printf(out, "%s %#" PRIx64 " ", i ? ":" : separator, call.ip);
		else
			out_printf(out, "\n\t\t\t%#" PRIx64 "  ", call.ip);
		print_text(out, separator, name, strlen(name));
	}
}

void contention_print_row(const struct contention_layout *layout, const struct contention_row *row,
			  struct strpool *strings, struct outbuf *out)
{
	const struct contention_options *options = layout->options;
	const char *separator = options->separator;
	const struct lock_wait *wait = &row->first;

	for (size_t i = 0; i < layout->column_count; i++) {
		enum contention_figure figure = layout->columns[i];

		if (separator || figure == FIGURE_CONTENDED)
			out_printf(out, "%*" PRIu64 "%s", separator ? 0 : columns[figure].width,
				   row->figures[figure], separator ?: "");
		else
			print_time(out, columns[figure].width, row->figures[figure]);
		out_char(out, ' ');
	}
	if (options->by_thread) {
		autofree char *tid = xasprintf("%d", wait->thread->tid);

		print_pair(out, separator, tid, wait->thread->last_comm ?: wait->comm);
	} else if (options->by_lock) {
		print_lock(out, separator, wait);
	} else {
		print_pair(out, separator, wait->type, wait->caller_name ?: "Unknown");
		if (options->verbosity)
			print_path(options, wait, strings, out);
	}
	out_char(out, '\n');
}
