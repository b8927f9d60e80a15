#include "scripting/binding.h"

#define SAMPLE_PARAMETER "perf_sample_dict"

static const struct tp_field *own_field(const struct tp_format *format, const char *name)
{
	const struct tp_field *field = tp_format_field(format, name);

	return field && field >= format->fields + format->common_count ? field : NULL;
}

static bool ends_with_sample(const struct tp_format *format, const struct signature *signature,
			     size_t usual_count)
{
	const char *last = signature->count ? signature->names[signature->count - 1] : "";

	/* One that takes more gets every field whatever it declares, and then the sample. */
	if (!strcmp(last, SAMPLE_PARAMETER) && signature->count > COMMON_ARGUMENTS)
		return !signature->takes_more || asks_for_sample(signature, usual_count);
	return asks_for_sample(signature, usual_count) && !own_field(format, last);
}

/* Call chains came to perf's handlers late, and its manual still shows them without. */
static bool lacks_call_chain(const struct tp_format *format, const struct signature *signature)
{
	return !signature->takes_more && signature->count >= COMMON_ARGUMENTS &&
	       own_field(format, signature->names[COMMON_ARGUMENTS - 1]);
}

static char *describe_mismatch(const struct tp_format *format, const char *name,
			       const struct signature *signature)
{
	scoped(outbuf_free) struct outbuf out = { 0 };

	out_printf(&out, "%s takes (", name);
	for (size_t i = 0; i < signature->count; i++)
		out_printf(&out, "%s%s", i ? ", " : "", signature->names[i]);
	out_printf(&out,
		   "),\nbut this recording's %s:%s gives (event_name, context, common_cpu, "
		   "common_secs, common_nsecs, common_pid, common_comm, common_callchain",
		   format->system, format->name);
	for (size_t i = format->common_count; i < format->field_count; i++)
		out_printf(&out, ", %s", format->fields[i].name);
	out_char(&out, ')');
	return xstrdup(outbuf_string(&out));
}

/* A call that perf would make is made alike, even if a parameter's name says that it is wrong. */
static void warn_of_shift(const struct tp_format *format, const char *name,
			  const struct signature *signature, const struct reporter *reporter)
{
	for (size_t i = COMMON_ARGUMENTS; i < signature->count; i++) {
		const struct tp_field *named = own_field(format, signature->names[i]);

		if (!named ||
		    (size_t)(named - format->fields) - format->common_count == i - COMMON_ARGUMENTS)
			continue;

		autofree char *mismatch = describe_mismatch(format, name, signature);

		report_warning(reporter,
			       "%s;\nfields are passed in order, so '%s' does not get its own",
			       mismatch, named->name);
		return;
	}
}

/* Returns the first parameter that needs a value and names no field, or NULL. */
static const char *bind_by_name(struct binding *binding, const struct tp_format *format,
				const struct signature *signature)
{
	size_t count = signature->count - binding->wants_sample;
	const char *unmatched = NULL;

	while (!binding->wants_sample && count > MAX(signature->required, binding->common_count) &&
	       !own_field(format, signature->names[count - 1]))
		count--;
	for (size_t i = binding->common_count; i < count; i++) {
		vec_push(&binding->fields, own_field(format, signature->names[i]));
		if (!vec_last(&binding->fields) && i < signature->required)
			unmatched = unmatched ?: signature->names[i];
	}
	return unmatched;
}

struct error *bind_fields(struct binding *binding, const struct tp_format *format, const char *name,
			  const struct signature *signature, const struct reporter *reporter)
{
	size_t usual_count = COMMON_ARGUMENTS + format->field_count - format->common_count;

	binding->fields.count = 0;
	binding->common_count = COMMON_ARGUMENTS - lacks_call_chain(format, signature);
	binding->wants_sample = ends_with_sample(format, signature, usual_count);

	size_t count = signature->count - binding->wants_sample;
	bool fits = count == usual_count || (!binding->wants_sample && count > usual_count &&
					     signature->required <= usual_count);

	if (signature->takes_more || (fits && binding->common_count == COMMON_ARGUMENTS)) {
		for (size_t i = format->common_count; i < format->field_count; i++)
			vec_push(&binding->fields, &format->fields[i]);
		warn_of_shift(format, name, signature, reporter);
		return NULL;
	}

	autofree char *mismatch = describe_mismatch(format, name, signature);

	if (count < binding->common_count)
		return error_new("%s", mismatch);

	const char *unmatched = bind_by_name(binding, format, signature);

	if (!unmatched)
		return NULL;
	/* perf would call this one, with its fields shifted, so it must not be refused. */
	if (signature->count != usual_count && !asks_for_sample(signature, usual_count))
		return error_new("%s;\nname each parameter after a field, which '%s' is not",
				 mismatch, unmatched);
	report_warning(reporter, "%s;\nfields are passed by name, and '%s' gets no value", mismatch,
		       unmatched);
	return NULL;
}
