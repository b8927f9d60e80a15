/* How the rows of an annotation are spelled, in text and in the browser. All of it is escaped. */
#pragma once

#include "analysis/annotation/annotation.h"

/* As objdump has it: "je     11b0 <leaf+0x30>". */
void out_instruction(struct outbuf *out, const struct annotation_row *row);
/* With targets as offsets in the function, or as names: "je     30", "call   leaf". */
void out_short_instruction(struct outbuf *out, const struct annotation *annotation,
			   const struct annotation_row *row);
/* "hot.c:12" */
void out_source_place(struct outbuf *out, const struct source_site *site, bool full_path);
/* A source line less its indent, which means nothing where lines are out of their order. */
void out_source_text(struct outbuf *out, const char *text);
/* A source row's text, indented by its depth; an inlined one ends in "[mix() inlined]". */
void out_source_row(struct outbuf *out, const struct annotation_row *row, bool full_path);
