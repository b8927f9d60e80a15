#include <dwarf.h>
#include <errno.h>
#include <stdio.h>

#include "analysis/probes/fetches.h"
#include "base/text.h"

enum {
	DEEPEST_BLOCK = 256,
	LONGEST_FETCH = 128,
	WORD_SIZE = 8,
	FLOAT_REGISTERS = 8, /* that pass parameters, on both architectures */
};

/* A value that the kernel can work out: what `base` fetches, plus `offset`. */
struct fetched_value {
	char base[LONGEST_FETCH]; /* empty for a constant */
	int64_t offset;
	bool is_address;      /* of the variable, and not its value */
	bool is_file_address; /* a constant that moves with the file's mapping */
	bool is_in_caller;    /* an address in the caller's frame */
};

static bool set_register(enum arch arch, uint64_t number, struct fetched_value *value)
{
	static const char *const x86_names[] = { "ax", "dx", "cx", "bx", "si", "di", "bp", "sp" };
	const unsigned x86_count = 16, arm64_stack_pointer = 31;

	*value = (struct fetched_value){ 0 };
	if (arch == ARCH_X86_64 && number < ARRAY_SIZE(x86_names))
		snprintf(value->base, sizeof(value->base), "%%%s", x86_names[number]);
	else if (arch == ARCH_X86_64 && number < x86_count)
		snprintf(value->base, sizeof(value->base), "%%r%" PRIu64, number);
	else if (arch == ARCH_ARM64 && number < arm64_stack_pointer)
		snprintf(value->base, sizeof(value->base), "%%x%" PRIu64, number);
	else if (arch == ARCH_ARM64 && number == arm64_stack_pointer)
		strcpy(value->base, "%sp");
	return *value->base;
}

static bool dereference(struct fetched_value *value)
{
	struct fetched_value read = { 0 };
	bool fits = *value->base && snprintf(read.base, sizeof(read.base), "%+" PRId64 "(%s)",
					     value->offset, value->base) < (int)sizeof(read.base);

	*value = read;
	return fits;
}

struct frame_values {
	struct fetched_value cfa, base;
	bool has_cfa, has_base;
};

static bool apply(enum arch arch, const struct frame_values *frame, const Dwarf_Op *op,
		  struct fetched_value *value)
{
	bool is_known = true;

	switch (op->atom) {
	case DW_OP_reg0 ... DW_OP_reg31:
		return set_register(arch, op->atom - DW_OP_reg0, value);
	case DW_OP_regx:
		return set_register(arch, op->number, value);
	case DW_OP_breg0 ... DW_OP_breg31:
		is_known = set_register(arch, op->atom - DW_OP_breg0, value);
		value->offset = (int64_t)op->number;
		break;
	case DW_OP_bregx:
		is_known = set_register(arch, op->number, value);
		value->offset = (int64_t)op->number2;
		break;
	case DW_OP_call_frame_cfa:
		is_known = frame->has_cfa;
		*value = frame->cfa;
		break;
	case DW_OP_fbreg:
		is_known = frame->has_base;
		*value = frame->base;
		value->offset = (int64_t)((uint64_t)value->offset + op->number);
		value->is_in_caller &= (int64_t)op->number >= 0;
		break;
	case DW_OP_lit0 ... DW_OP_lit31:
		*value = (struct fetched_value){ .offset = op->atom - DW_OP_lit0 };
		break;
	case DW_OP_const1u ... DW_OP_consts:
	case DW_OP_addr:
		*value = (struct fetched_value){ .offset = (int64_t)op->number,
						 .is_file_address = op->atom == DW_OP_addr };
		break;
	default:
		return false;
	}
	value->is_address = true;
	return is_known;
}

/* The kernel can only add and read memory, so an expression is one operand and such steps. */
static bool evaluate(enum arch arch, const struct frame_values *frame, const Dwarf_Op *ops,
		     size_t count, struct fetched_value *value)
{
	if (!count || !apply(arch, frame, ops, value))
		return false;
	for (size_t i = 1; i < count; i++) {
		if (ops[i].atom == DW_OP_plus_uconst)
			value->offset = (int64_t)((uint64_t)value->offset + ops[i].number);
		else if (ops[i].atom == DW_OP_stack_value)
			value->is_address = false;
		else if (ops[i].atom == DW_OP_deref && dereference(value))
			value->is_address = true;
		else
			return false;
	}
	return true;
}

static bool read_cfa(struct fetch_site *site, Dwarf_CFI *rules, struct fetched_value *cfa)
{
	Dwarf_Frame *frame;
	Dwarf_Op *ops;
	size_t count;

	if (!rules || dwarf_cfi_addrframe(rules, site->place.address, &frame))
		return false;

	bool is_known = !dwarf_frame_cfa(frame, &ops, &count) &&
			evaluate(site->source->arch, &(struct frame_values){ 0 }, ops, count, cfa);

	free(frame);
	cfa->is_in_caller = true;
	return is_known;
}

static struct frame_values read_frame(struct fetch_site *site)
{
	struct frame_values frame = { 0 };
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	frame.has_cfa = read_cfa(site, site->source->unwind_rules, &frame.cfa) ||
			read_cfa(site, dwarf_getcfi(site->source->file.dwarf), &frame.cfa);
	frame.has_base =
		dwarf_attr(&site->place.function, DW_AT_frame_base, &attribute) &&
		dwarf_getlocation_addr(&attribute, site->place.address, &ops, &count, 1) > 0 &&
		evaluate(site->source->arch, &frame, ops, count, &frame.base);
	return frame;
}

static bool type_of(Dwarf_Die *entry, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), type) &&
	       !dwarf_peel_type(type, type);
}

enum variable_class {
	VARIABLE_OTHER,
	VARIABLE_ARRAY,
	VARIABLE_FLOAT,
	VARIABLE_POINTER,
	VARIABLE_SIGNED,
	VARIABLE_UNSIGNED,
};

static enum variable_class classify(Dwarf_Die *variable, int *size)
{
	Dwarf_Attribute attribute;
	Dwarf_Word encoding = DW_ATE_signed;
	Dwarf_Die type;

	*size = WORD_SIZE;
	if (!type_of(variable, &type))
		return VARIABLE_OTHER;
	switch (dwarf_tag(&type)) {
	case DW_TAG_array_type:
		return VARIABLE_ARRAY;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return VARIABLE_POINTER;
	case DW_TAG_base_type:
	case DW_TAG_enumeration_type:
		break;
	default:
		return VARIABLE_OTHER;
	}
	*size = dwarf_bytesize(&type);
	dwarf_formudata(dwarf_attr(&type, DW_AT_encoding, &attribute), &encoding);
	if (*size < 1 || *size > WORD_SIZE || encoding == DW_ATE_complex_float)
		return VARIABLE_OTHER;
	if (encoding == DW_ATE_float)
		return VARIABLE_FLOAT;
	return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char ? VARIABLE_SIGNED
									   : VARIABLE_UNSIGNED;
}

/* Whether nothing hidden, and nothing that the optimiser chose, moves the parameters. */
static bool follows_convention(struct source_place *place)
{
	const int language = dwarf_srclang(&place->unit);
	int size;

	if (language == DW_LANG_Go || language == DW_LANG_Rust ||
	    dwarf_hasattr_integrate(&place->function, DW_AT_calling_convention))
		return false;
	if (source_place_is_optimised(place) &&
	    (dwarf_hasattr(&place->function, DW_AT_abstract_origin) ||
	     !dwarf_hasattr_integrate(&place->function, DW_AT_external)))
		return false;
	return !dwarf_hasattr_integrate(&place->function, DW_AT_type) ||
	       classify(&place->function, &size) != VARIABLE_OTHER;
}

/* Where the caller puts a parameter, if it and all before it are scalars. */
static bool locate_by_convention(struct fetch_site *site, Dwarf_Die *wanted,
				 struct fetched_value *value)
{
	static const unsigned x86_order[] = { 5, 4, 1, 2, 8, 9 };
	const enum arch arch = site->source->arch;
	const unsigned registers = arch == ARCH_X86_64 ? ARRAY_SIZE(x86_order) : 8;
	unsigned integers = 0, floats = 0, stacked = 0;
	Dwarf_Die child;

	if (!follows_convention(&site->place))
		return false;
	for (int end = dwarf_child(&site->place.function, &child), size; !end;
	     end = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) != DW_TAG_formal_parameter)
			continue;

		enum variable_class class = classify(&child, &size);
		bool is_stacked = class == VARIABLE_FLOAT ? floats++ >= FLOAT_REGISTERS
							  : integers++ >= registers;

		if (class == VARIABLE_OTHER || class == VARIABLE_ARRAY)
			return false;
		if (child.addr != wanted->addr) {
			stacked += is_stacked;
		} else if (is_stacked) {
			struct frame_values frame = read_frame(site);

			*value = frame.cfa;
			value->offset += (int64_t)stacked * WORD_SIZE;
			return frame.has_cfa;
		} else {
			return class != VARIABLE_FLOAT &&
			       set_register(arch,
					    arch == ARCH_X86_64 ? x86_order[integers - 1]
								: integers - 1,
					    value);
		}
	}
	return false;
}

/* At an entry, a range of no length holds what was passed, and the next what became of it. */
static bool find_expression(Dwarf_Attribute *location, struct source_place *place, Dwarf_Op **ops,
			    size_t *count, bool *is_everywhere)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0;
	     (at = dwarf_getlocations(location, at, &base, &start, &end, ops, count)) > 0;) {
		*is_everywhere = !start && end == (Dwarf_Addr)-1;
		if ((start <= place->address && place->address < end) ||
		    (start == place->address && source_place_is_entry(place)))
			return *count;
	}
	return false;
}

/* A location that is given for a whole function holds only once the prologue has filled it. */
static bool awaits_prologue(struct source_place *place, const struct fetched_value *value)
{
	if (value->is_in_caller || !*value->base)
		return false;
	if (!value->is_address && source_place_is_optimised(place))
		return false;
	return source_place_is_entry(place) ||
	       (!source_place_is_optimised(place) && place->address < source_place_body(place));
}

static struct error *locate(struct fetch_site *site, Dwarf_Die *variable, bool may_use_convention,
			    struct fetched_value *value)
{
	struct source_place *place = &site->place;
	const struct frame_values frame = read_frame(site);
	Dwarf_Attribute attribute;
	bool is_everywhere;
	Dwarf_Sword constant;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_formsdata(dwarf_attr_integrate(variable, DW_AT_const_value, &attribute),
			     &constant)) {
		/* libdw extends the sign of a short form, which the compiler means to be unsigned.
		 */
		if (attribute.form != DW_FORM_sdata && attribute.form != DW_FORM_implicit_const)
			dwarf_formudata(&attribute, (Dwarf_Word *)&constant);
		*value = (struct fetched_value){ .offset = constant };
		return NULL;
	}
	may_use_convention &= source_place_is_entry(place);
	if (!dwarf_attr_integrate(variable, DW_AT_location, &attribute) ||
	    !find_expression(&attribute, place, &ops, &count, &is_everywhere))
		return error_new("it is optimised out there");

	Dwarf_Op global = { DW_OP_addr };
	Dwarf_Attribute address;

	if (count == 1 && ops->atom == DW_OP_addrx &&
	    !dwarf_getlocation_attr(&attribute, ops, &address) &&
	    !dwarf_formaddr(&address, &global.number))
		ops = &global;
	if (!evaluate(site->source->arch, &frame, ops, count, value))
		return error_new("it is in no general register there, and not on the stack");
	if (!is_everywhere || !awaits_prologue(place, value) ||
	    (may_use_convention && locate_by_convention(site, variable, value)))
		return NULL;

	struct error *error =
		error_new("the function has yet to store it there; probe a later line");

	error->code = EAGAIN;
	return error;
}

static bool is_string_type(const char *type)
{
	return type && (!strcmp(type, "string") || !strcmp(type, "ustring"));
}

static struct error *out_fetch(struct fetch_site *site, Dwarf_Die *variable,
			       const struct fetched_value *value, struct outbuf *out)
{
	if (value->is_address && value->is_file_address && site->is_kernel)
		out_printf(out, "@%s", dwarf_diename(variable));
	else if (value->is_address && value->is_file_address)
		out_printf(out, "@+0x%" PRIx64, (uint64_t)value->offset - site->link_bias);
	else if (value->is_address && *value->base)
		out_printf(out, "%+" PRId64 "(%s)", value->offset, value->base);
	else if (value->is_address || value->is_file_address || (*value->base && value->offset))
		return error_new("it is worked out from other values there");
	else if (*value->base)
		out_text(out, value->base);
	else
		out_printf(out, "\\%" PRId64, value->offset);
	return NULL;
}

static struct error *out_variable(struct fetch_site *site, Dwarf_Die *variable,
				  const struct probe_argument *argument, bool may_use_convention,
				  struct outbuf *out)
{
	const bool is_string = is_string_type(argument->type);
	struct fetched_value value;
	int size;
	const enum variable_class class = classify(variable, &size);

	if (is_string && class != VARIABLE_POINTER && class != VARIABLE_ARRAY)
		return error_new("it is neither a pointer nor an array, so it is no string");
	if (!argument->type && (class == VARIABLE_OTHER || class == VARIABLE_ARRAY))
		return error_new("it is no number or pointer, so it needs a type, such as :x64");
	TRY(locate(site, variable, may_use_convention, &value));

	const bool is_pointed_at = is_string && class == VARIABLE_POINTER;

	out_printf(out, " %s%s%s=%s", argument->name ?: dwarf_diename(variable),
		   !argument->name && is_string ? "_" : "",
		   !argument->name && is_string ? argument->type : "", is_pointed_at ? "+0(" : "");
	TRY(out_fetch(site, variable, &value, out));
	out_text(out, is_pointed_at ? "):" : ":");
	if (argument->type && argument->type[0] && argument->type[1])
		out_text(out, argument->type);
	else if (argument->type && *argument->type) /* "s", "u" or "x", at the variable's size */
		out_printf(out, "%s%d", argument->type, size * 8);
	else
		out_printf(out, "%c%d", class == VARIABLE_SIGNED ? 's' : 'x', size * 8);
	return NULL;
}

/* Outermost first. A declaration is passed over, since it has no location. */
static void add_visible_variables(Dwarf_Die scope, uint64_t address, variable_list *variables)
{
	bool has_inner = true;

	for (unsigned depth = 0; has_inner && depth < DEEPEST_BLOCK; depth++) {
		Dwarf_Die child;

		has_inner = false;
		for (int end = dwarf_child(&scope, &child); !end;
		     end = dwarf_siblingof(&child, &child)) {
			int tag = dwarf_tag(&child);

			if (tag == DW_TAG_lexical_block && dwarf_haspc(&child, address) > 0) {
				scope = child;
				has_inner = true;
			} else if ((tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) &&
				   !dwarf_hasattr(&child, DW_AT_declaration) &&
				   dwarf_diename(&child)) {
				vec_push(variables, child);
			}
		}
	}
}

/* The innermost of that name. */
static bool find_variable(struct source_place *place, const char *name, Dwarf_Die *found)
{
	variable_list visible = { 0 };
	bool is_found = false;

	add_visible_variables(place->unit, place->address, &visible);
	add_visible_variables(place->scope, place->address, &visible);
	vec_each(variable, &visible) {
		if (!strcmp(dwarf_diename(variable), name)) {
			*found = *variable;
			is_found = true;
		}
	}
	vec_free(&visible);
	return is_found;
}

void fetchable_variables(struct fetch_site *site, bool of_file, variable_list *variables)
{
	struct source_place *place = &site->place;
	scoped(outbuf_free) struct outbuf unused = { 0 };
	variable_list visible = { 0 };

	add_visible_variables(of_file ? place->unit : place->scope, place->address, &visible);
	vec_each(variable, &visible) {
		Dwarf_Die meant;

		if (!find_variable(place, dwarf_diename(variable), &meant) ||
		    meant.addr != variable->addr)
			continue;

		struct error *error = out_variable(
			site, variable, &(struct probe_argument){ .type = "x64" }, true, &unused);

		/* A probe that names a parameter moves past the prologue that stores it. */
		if (!error || (error->code == EAGAIN && !source_place_is_optimised(place) &&
			       source_place_is_entry(place) &&
			       dwarf_tag(variable) == DW_TAG_formal_parameter))
			vec_push(variables, *variable);
		error_free(error);
	}
	vec_free(&visible);
}

static struct error *cannot_fetch(struct fetch_site *site, const char *name, struct error *cause)
{
	if (!cause)
		return NULL;
	return error_wrap(cause, "cannot fetch '%s' at 0x%" PRIx64 " in %s", name,
			  site->place.address, dwarf_diename(&site->place.scope) ?: "the function");
}

static struct error *out_parameters(struct fetch_site *site, bool may_use_convention,
				    struct outbuf *out)
{
	Dwarf_Die child;

	for (int end = dwarf_child(&site->place.scope, &child); !end;
	     end = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) != DW_TAG_formal_parameter || !dwarf_diename(&child))
			continue;
		TRY(cannot_fetch(site, dwarf_diename(&child),
				 out_variable(site, &child, &(struct probe_argument){ 0 },
					      may_use_convention, out)));
	}
	return NULL;
}

struct error *fetch_variable(struct fetch_site *site, const struct probe_argument *argument,
			     bool may_use_convention, struct outbuf *out)
{
	struct source_place *place = &site->place;
	Dwarf_Die variable;

	if (!place->has_scope)
		return error_new("'%s' needs debug information, and there is none for the probed "
				 "code: %s, or give a register",
				 argument->value, probed_source_cure(site->source));
	if (site->source->arch != ARCH_X86_64 && site->source->arch != ARCH_ARM64)
		return error_new(
			"dwell finds variables only in x86-64 and arm64 code: give a register");
	if (!strcmp(argument->value, "$params"))
		return out_parameters(site, may_use_convention, out);
	if (!find_variable(place, argument->value, &variable))
		return cannot_fetch(site, argument->value,
				    error_new("no variable has that name there"));
	return cannot_fetch(site, argument->value,
			    out_variable(site, &variable, argument, may_use_convention, out));
}
