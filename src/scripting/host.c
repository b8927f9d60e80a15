#include "scripting/host.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "arch/syscalls.h"
#include "base/files.h"
#include "view/script/source_code.h"

static const struct script_value nothing = { .kind = VALUE_NOTHING };

struct answerer {
	const char *name;
	bool needs_sample;
	struct script_value (*answer)(struct host *host, const struct question *question);
};

static struct script_value name_or_nothing(const char *name)
{
	return name ? NAME_VALUE(NULL, name) : nothing;
}

static struct script_value whole_event(struct host *host, const struct question *question)
{
	struct script_value event;

	put_event(&host->values, host->subject, &event);
	return event;
}

static struct script_value sample_part(struct host *host, const struct question *question)
{
	struct script_value sample;

	put_sample(&host->values, host->subject, &sample);
	if (!*question->text)
		return sample;
	for (size_t i = 0; i < sample.count; i++)
		if (!strcmp(sample.items[i].key, question->text))
			return sample.items[i];
	return nothing;
}

static struct script_value call_chain(struct host *host, const struct question *question)
{
	return CALLS_VALUE(NULL, host->subject->calls);
}

static struct script_value named_field(struct host *host, const struct question *question)
{
	const struct record *record = &host->subject->sample->record;
	const struct tp_field *field = event_field(record->event, question->text);

	return field ? describe_signed_field(field, record->raw) : nothing;
}

/* The file, the number of the line, and its text. */
static struct script_value source(struct host *host, const struct question *question)
{
	struct resolver *resolver = host->subject->resolver;
	struct source_sites sites =
		resolver_sources(resolver, resolver_ip(resolver, host->subject->sample).frame);
	struct source_site site = sites.count ? sites.items[0] : (struct source_site){ 0 };
	const char *text = source_code_line(host->source_code, &site);

	host->source[0] = name_or_nothing(site.file);
	host->source[1] = UNSIGNED_VALUE(NULL, site.line);
	host->source[2] = text ? VALUE_OF(VALUE_TEXT, NULL, .text = text,
					  .count = (uint32_t)strcspn(text, "\r\n"))
			       : nothing;
	return ITEMS_VALUE(VALUE_TUPLE, NULL, host->source,
			   host->source + ARRAY_SIZE(host->source));
}

static struct script_value counter_is_supported(struct host *host, const struct question *question)
{
	return host->counter ? BOOL_VALUE(NULL, host->counter->is_supported) : nothing;
}

static struct script_value system_call_name(struct host *host, const struct question *question)
{
	const struct syscall_signature *call = syscall_by_number(
		arch_syscalls(host->values.session->header->arch, false), question->number);

	return name_or_nothing(call ? call->name : NULL);
}

static struct script_value error_name(struct host *host, const struct question *question)
{
	bool is_errno = question->number > 0 && question->number <= MAX_ERRNO;

	return name_or_nothing(is_errno ? errno_name((int)question->number) : NULL);
}

/* Adds (event, field, the delimiter if it holds flags, value, name) for each name. */
static void add_names(struct host *host, const char *event, const struct tp_field *field,
		      const struct tp_names *names)
{
	for (size_t i = 0; names && i < names->count; i++) {
		struct script_value row[] = {
			NAME_VALUE(NULL, event),
			NAME_VALUE(NULL, field->name),
			name_or_nothing(names->delimiter),
			nothing,
			NAME_VALUE(NULL, names->items[i].name),
		};

		put_narrowed(&row[3], field, names->items[i].value);

		const struct script_value *kept = arena_copy(&host->arena, row, sizeof(row));

		vec_push(&host->field_names,
			 ITEMS_VALUE(VALUE_TUPLE, NULL, kept, kept + ARRAY_SIZE(row)));
	}
}

static void add_names_of(struct host *host, const struct tp_format *format)
{
	struct tp_printer *printer = tp_printer_compile(format);
	const char *event =
		script_event_name(host->language, format, host->values.session->strings);

	vec_push(&host->printers, printer);
	for (const struct tp_field *field = format->fields;
	     field < format->fields + format->field_count; field++) {
		add_names(host, event, field, tp_printer_flags(printer, field));
		add_names(host, event, field, tp_printer_symbolic(printer, field));
	}
}

static struct script_value field_names(struct host *host, const struct question *question)
{
	if (!host->printers.count)
		vec_each(event, &host->values.session->header->events)
			if ((*event)->format)
				add_names_of(host, (*event)->format);
	return VALUE_OF(VALUE_LIST, NULL, .items = host->field_names.items,
			.count = (uint32_t)host->field_names.count);
}

static const struct answerer answerers[] = {
	{ "sample", true, sample_part },
	{ "event", true, whole_event },
	{ "field", true, named_field },
	{ "callchain", true, call_chain },
	{ "source", true, source },
	{ "counter_is_supported", false, counter_is_supported },
	{ "syscall_name", false, system_call_name },
	{ "errno_name", false, error_name },
	{ "field_names", false, field_names },
};

static const char *give_answer(struct script_host *self, const struct question *question,
			       struct script_value *answer)
{
	struct host *host = container_of(self, struct host, contract);

	for (const struct answerer *row = answerers; row < answerers + ARRAY_SIZE(answerers);
	     row++) {
		if (strcmp(row->name, question->name) != 0)
			continue;
		if (row->needs_sample && !host->subject)
			return "a context stands for the sample being handled, and there is none";
		*answer = row->answer(host, question);
		return NULL;
	}
	return "dwell knows no such question";
}

static struct script_value give_call(struct script_host *self, const struct call *call)
{
	return describe_call(&container_of(self, struct host, contract)->values, call);
}

void discard_output(void)
{
	int nowhere = open("/dev/null", O_WRONLY);

	if (nowhere != STDOUT_FILENO) {
		dup2(nowhere, STDOUT_FILENO);
		close_fd(&nowhere);
	}
}

bool output_is_closed(void)
{
	struct pollfd output = { .fd = STDOUT_FILENO };
	bool is_closed = poll(&output, 1, 0) == 1 && output.revents & (POLLERR | POLLHUP);

	if (is_closed)
		discard_output();
	return is_closed;
}

void host_init(struct host *host, const struct session *session, const struct language *language,
	       const char *support_folder)
{
	*host = (struct host){
		.contract = { give_call, give_answer, output_is_closed, xreallocarray,
			      support_folder },
		.language = language,
		.values.session = session,
		.source_code = source_code_new(),
	};
}

void host_free(struct host *host)
{
	vec_each(printer, &host->printers)
		tp_printer_free(*printer);
	vec_free(&host->printers);
	vec_free(&host->field_names);
	arena_free(&host->arena);
	source_code_free(host->source_code);
	sample_values_free(&host->values);
}
