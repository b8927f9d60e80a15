#include "cli/report_options.h"

#include "base/files.h"

struct error *option_set_yes(void *target, const char *value)
{
	*(enum yes_no_default *)target = CHOICE_YES;
	return NULL;
}

struct error *option_set_no(void *target, const char *value)
{
	*(enum yes_no_default *)target = CHOICE_NO;
	return NULL;
}

struct error *option_set_colour(void *target, const char *value)
{
	static const char *const names[] = {
		[CHOICE_DEFAULT] = "auto", [CHOICE_YES] = "always", [CHOICE_NO] = "never"
	};

	for (size_t choice = 0; choice < ARRAY_SIZE(names); choice++) {
		if (!strcmp(value ? value : "always", names[choice])) {
			*(enum yes_no_default *)target = choice;
			return NULL;
		}
	}
	return error_new("'%s' is not always, never or auto", value);
}

struct error *option_set_percentage(void *target, const char *value)
{
	*(bool *)target = !strcmp(value, "relative");
	if (!*(bool *)target && strcmp(value, "absolute") != 0)
		return error_new("'%s' is neither relative nor absolute", value);
	return NULL;
}

struct error *option_set_separator(void *target, const char *value)
{
	if (!*value || *value == '.')
		return error_new(
			"the separator cannot be empty or '.', which replaces it in names");
	return option_set_string(target, value);
}

struct error *option_set_widths(void *target, const char *value)
{
	for (const char *at = value;; at++) {
		size_t digits = strspn(at, "0123456789");

		at += digits;
		if (!digits || digits > 4 || (*at && *at != ','))
			return error_new("'%s' is not a list of widths under 10000, such as 8,0,20",
					 value);
		if (!*at)
			return option_set_string(target, value);
	}
}

/*
 * It is easy to leave the name out. "--html --weight wall" would then make a file that is awkward
 * to remove, and "diff --html before.data after.data" would destroy a recording.
 */
struct error *option_set_page(void *target, const char *value)
{
	char first;

	if (!*value || *value == '-')
		return error_new("give the name of a file to write, not '%s'", value);
	if (read_file_start(value, &first, 1) && first != '<')
		return error_new("%s exists and is not a page; name another file to write", value);
	return option_set_string(target, value);
}

const char *describe_weights(struct outbuf *help)
{
	weight_list known = weights_known();

	out_text(help, "what to add up (default: " DEFAULT_WEIGHT "):");
	vec_each(weight, &known) {
		out_printf(help, "\n  %s%s: %s", (*weight)->name,
			   weight_takes_argument(*weight) ? "NAME" : "", (*weight)->help);
		for (unsigned i = 0; i < (*weight)->label_count; i++)
			out_printf(help, "%s%s",
				   i ? ", " : "\n    labels: ", (*weight)->labels[i].name);
	}
	vec_free(&known);
	return outbuf_string(help);
}
