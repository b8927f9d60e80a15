#include "view/annotate/words.h"

enum {
	MNEMONIC_WIDTH = 6,
	INDENT_PER_DEPTH = 2,
	MOST_INDENTED_DEPTH = 12,
};

static void out_mnemonic(struct outbuf *out, const struct annotation_row *row)
{
	out_text(out, row->mnemonic);
	if (*row->text) {
		out_repeat(out, ' ', MNEMONIC_WIDTH - (ptrdiff_t)strlen(row->mnemonic));
		out_char(out, ' ');
	}
}

static void out_target_name(struct outbuf *out, const struct annotation_row *row)
{
	if (row->target_name) {
		out_text(out, " <");
		out_name(out, row->target_name);
		out_char(out, '>');
	}
}

static void out_remarks(struct outbuf *out, const struct annotation_row *row)
{
	if (row->flow == FLOW_CALLS && !row->target_address && row->callee &&
	    row->callee->function) {
		out_text(out, "  # mostly to ");
		out_name(out, row->callee->function);
	}
	if (row->is_doubtful)
		out_text(out, "  # may be misread");
}

void out_instruction(struct outbuf *out, const struct annotation_row *row)
{
	out_mnemonic(out, row);
	out_text(out, row->text);
	if (row->reference_address) {
		out_text(out, "        # ");
		out_hex(out, row->reference_address);
	}
	out_target_name(out, row);
	out_remarks(out, row);
}

void out_short_instruction(struct outbuf *out, const struct annotation *annotation,
			   const struct annotation_row *row)
{
	if (!row->target_address || (row->target_row == NO_ROW && !row->target_name)) {
		out_instruction(out, row);
		return;
	}
	out_mnemonic(out, row);
	out_bytes(out, row->text, row->target_column);
	if (row->target_row != NO_ROW)
		out_hex(out, annotation->rows.items[row->target_row].offset + row->target_address -
				     annotation->rows.items[row->target_row].address);
	else
		out_name(out, row->target_name);
	out_remarks(out, row);
}

void out_source_place(struct outbuf *out, const struct source_site *site, bool full_path)
{
	out_name(out, !site->file ? "??" : full_path ? site->file : basename(site->file));
	out_char(out, ':');
	out_unsigned(out, site->line);
}

void out_source_text(struct outbuf *out, const char *text)
{
	out_name(out, text + strspn(text, " "));
}

void out_source_row(struct outbuf *out, const struct annotation_row *row, bool full_path)
{
	const char *text = row->text + strspn(row->text, " ");

	out_repeat(out, ' ',
		   (ptrdiff_t)MIN(row->depth, (uint32_t)MOST_INDENTED_DEPTH) * INDENT_PER_DEPTH);
	if (*text)
		out_name(out, text);
	else
		out_source_place(out, &row->site, full_path);
	if (row->kind == ROW_INLINED) {
		out_text(out, "  [");
		out_name(out, row->site.function);
		out_text(out, "() inlined]");
	}
}
