#include "view/list/entry.h"

#include "base/json.h"

enum {
	NAME_WIDTH = 50
};

static void out_member(struct outbuf *out, const char *key, const char *text)
{
	if (!text)
		return;
	out_printf(out, "%s\n\t\"%s\": ", out->data[out->size - 1] == '{' ? "" : ",", key);
	out_json_text(out, text);
}

static void print_json(struct outbuf *out, const struct list_entry *entry)
{
	out_text(out, out->data[out->size - 1] == '}' ? ",\n{" : "\n{");
	if (entry->formula) {
		autofree char *unit = xasprintf("1%s", entry->formula->unit);

		out_member(out, "MetricGroup", entry->formula->group);
		out_member(out, "MetricName", entry->name);
		out_member(out, "MetricExpr", entry->encoding);
		out_member(out, "ScaleUnit", *entry->formula->unit ? unit : NULL);
	} else if (entry->label) {
		out_member(out, "Unit", entry->pmu);
		out_member(out, "EventName", entry->name);
		out_member(out, "EventAlias", entry->alias);
		out_member(out, "EventType", entry->label);
		out_member(out, "Encoding", entry->encoding);
	} else {
		out_member(out, "MetricGroup", entry->name);
	}
	out_member(out, "BriefDescription", entry->description);
	out_text(out, "\n}");
}

static void print_row(struct outbuf *out, const struct list_options *options,
		      const struct list_entry *entry)
{
	const char *alias = entry->alias;
	autofree char *names = xasprintf("%s%s%s", entry->name, alias ? " OR " : "", alias ?: "");

	out_printf(out, "  %-*s [", NAME_WIDTH, names);
	if (entry->formula)
		out_printf(out, "Metric of %s]\n", entry->formula->group);
	else
		out_printf(out, "%s]\n", entry->label ?: "Metric group");
	if (entry->description)
		out_printf(out, "       [%s]\n", entry->description);
	if (entry->encoding && options->shows_details)
		out_printf(out, "        %s\n", entry->encoding);
}

void list_entry_print(struct outbuf *out, const struct list_options *options,
		      const struct list_entry *entry)
{
	if (options->json)
		print_json(out, entry);
	else if (options->names_only)
		out_printf(out, "%s ", entry->name);
	else
		print_row(out, options, entry);
}
