#include "tracepoint/conversion.h"

#include <ctype.h>

#include "tracepoint/addresses.h"

enum {
	MOST_HEX_BYTES = 64 /* that the kernel's %ph shows */
};

static void parse_flags(const char **at, struct tp_style *style)
{
	for (; **at && strchr("-+ #0", **at); ++*at) {
		style->left |= **at == '-';
		style->zeros |= **at == '0';
		style->alternate |= **at == '#';
		if (**at == '+' || (**at == ' ' && !style->sign))
			style->sign = **at;
	}
}

/* A width or precision: digits go to `number`, and a '*' gives the argument that holds it. */
static const struct tp_node *parse_amount(struct tp_parser *parser, const char **at, int *number)
{
	*number = 0;
	if (**at == '*') {
		++*at;
		return tp_build_convert(&parser->builder, TP_INT, tp_parse_argument(parser));
	}
	for (; isdigit((unsigned char)**at); ++*at)
		*number = MIN(*number * 10 + (**at - '0'), UINT16_MAX);
	return NULL;
}

/* The size of integer that a length modifier asks for. */
static uint8_t parse_length(const char **at, uint8_t long_size)
{
	const struct {
		const char *text;
		uint8_t size;
	} modifiers[] = { { "hh", 1 },	      { "h", 2 },	  { "ll", 8 },
			  { "L", 8 },	      { "j", 8 },	  { "l", long_size },
			  { "z", long_size }, { "Z", long_size }, { "t", long_size } };

	for (size_t i = 0; i < ARRAY_SIZE(modifiers); i++) {
		size_t length = strlen(modifiers[i].text);

		if (strncmp(*at, modifiers[i].text, length) == 0) {
			*at += length;
			return modifiers[i].size;
		}
	}
	return TP_INT.size;
}

static bool is_plain(const struct tp_step *step)
{
	const struct tp_style *style = &step->style;

	return !step->width && !step->precision && !style->width && style->precision < 0 &&
	       !style->sign && !style->alternate;
}

static void plan_number(struct tp_builder *builder, struct tp_step *step)
{
	char letter = step->style.letter;

	step->value = tp_as_integer(builder, step->value);
	step->type.is_signed = letter == 'd' || letter == 'i';
	if (letter == 'c')
		step->action = TP_PUT_CHARACTER;
	else if (!is_plain(step) || letter == 'o' || letter == 'X')
		step->action = TP_PUT_NUMBER;
	else if (step->type.is_signed)
		step->action = TP_PUT_SIGNED;
	else
		step->action = letter == 'u' ? TP_PUT_UNSIGNED : TP_PUT_HEX;
}

static void plan_text(struct tp_step *step)
{
	if (!is_plain(step))
		step->action = TP_PUT_TEXT;
	else
		step->action =
			step->value->op == TP_FIELD_BYTES ? TP_PUT_STRING : TP_PUT_PLAIN_TEXT;
}

/* For the conversions whose width says how much there is to show. */
static const struct tp_node *take_width(struct tp_builder *builder, struct tp_step *step)
{
	const struct tp_node *width =
		step->width ?: tp_build_constant(builder, TP_INT, (uint64_t)step->style.width ?: 1);

	step->width = NULL;
	step->style.width = 0;
	return width;
}

static struct tp_node hex_bytes(struct tp_builder *builder, struct tp_step *step, char variant)
{
	const char *between = variant == 'C'   ? ":"
			      : variant == 'D' ? "-"
			      : variant == 'N' ? ""
					       : " ";
	const struct tp_node *count = take_width(builder, step);
	const struct tp_node *most = tp_build_constant(builder, TP_INT, MOST_HEX_BYTES);

	count = tp_build_choice(builder, tp_build_binary(builder, TP_LESS, count, most), count,
				most);
	return (struct tp_node){ TP_HEX_BYTES, .operands = { step->value, count },
				 .text = { (const uint8_t *)between, strlen(between) } };
}

/* A %p that shows what is pointed at, where the payload holds that. */
static void plan_pointee(struct tp_builder *builder, struct tp_step *step, const char *extension)
{
	const struct tp_node *memory = step->value;
	struct tp_node node = { TP_ADDRESS, .operands = { memory },
				.text = { (const uint8_t *)extension, strlen(extension) } };

	step->action = TP_PUT_TEXT;
	if (extension[0] == 'E') {
		step->precision = take_width(builder, step);
		return;
	}
	if (extension[0] == 'h')
		node = hex_bytes(builder, step, extension[1]);
	else if (extension[0] == 'b')
		node = (struct tp_node){ extension[1] == 'l' ? TP_BIT_LIST : TP_BITMAP,
					 .operands = { memory, take_width(builder, step) } };
	else if (!tp_address_is_known(extension))
		node.operands[0] = tp_build_unknown(builder, memory);
	step->value = tp_build_dump(builder, node);
}

static void plan_pointer(struct tp_builder *builder, struct tp_step *step, const char **at)
{
	const char *start = *at;

	while (isalnum((unsigned char)**at))
		++*at;
	const char *extension = arena_string(builder->arena, start, (size_t)(*at - start));

	step->type = builder->unsigned_long;
	if (step->value->class != TP_IS_INTEGER) {
		plan_pointee(builder, step, extension);
		return;
	}
	switch (extension[0]) {
	case 'S':
	case 'F':
		step->action = TP_PUT_FUNCTION_OFFSET;
		break;
	case 's':
	case 'f':
		step->action = TP_PUT_FUNCTION;
		break;
	case 'B':
		step->action = TP_PUT_RETURN_ADDRESS;
		break;
	case 'e':
		step->action = TP_PUT_SIGNED;
		step->type.is_signed = true;
		break;
	default:
		step->action = TP_PUT_POINTER;
	}
}

struct tp_step tp_conversion_step(struct tp_parser *parser, const char **at)
{
	struct tp_builder *builder = &parser->builder;
	struct tp_step step = { .style.precision = TP_NO_PRECISION };

	parse_flags(at, &step.style);
	step.width = parse_amount(parser, at, &step.style.width);
	if (**at == '.') {
		++*at;
		step.precision = parse_amount(parser, at, &step.style.precision);
	}
	step.type.size = parse_length(at, builder->unsigned_long.size);
	step.style.letter = **at;
	step.value = tp_parse_argument(parser);
	if (!**at || !strchr("diuxXocsp", *(*at)++))
		tp_build_failure(builder);
	else if (step.style.letter == 's')
		plan_text(&step);
	else if (step.style.letter == 'p')
		plan_pointer(builder, &step, at);
	else
		plan_number(builder, &step);
	return step;
}

static bool holds_code_address(const struct tp_field *field)
{
	static const char *const names[] = { "ip",   "parent_ip", "call_site", "caller",
					     "func", "function",  "location",  "__probe_ip" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strcmp(field->name, names[i]) == 0)
			return field->is_pointer || field->is_long;
	return false;
}

struct tp_step tp_field_step(struct tp_builder *builder, const struct tp_field *field)
{
	const struct tp_node *value = tp_build_field(builder, field);
	struct tp_step step = { .type = value->type,
				.value = value,
				.style = { .precision = TP_NO_PRECISION, .letter = 'x' } };

	if (field->kind == TP_STRING) {
		step.action = TP_PUT_STRING;
	} else if (field->kind == TP_ARRAY) {
		const struct tp_node *all = tp_build_constant(builder, TP_INT, INT32_MAX);
		const struct tp_node *size =
			tp_build_constant(builder, TP_INT, field->element_size);

		step.action = TP_PUT_TEXT;
		step.value = tp_build_dump(
			builder,
			(struct tp_node){ TP_HEX_ARRAY, .operands = { value, all, size } });
	} else if (holds_code_address(field)) {
		step.action = TP_PUT_FUNCTION_OFFSET;
	} else if (field->is_pointer || (field->is_long && !field->is_signed)) {
		step.action = TP_PUT_NUMBER;
		step.style.alternate = true;
	} else {
		step.action = field->is_signed ? TP_PUT_SIGNED : TP_PUT_UNSIGNED;
	}
	return step;
}
