#include "scripting/perl/scalars.h"

/* Scripts only hand it back. perf's is an address, and so is true. */
enum {
	CONTEXT_COOKIE = 1
};

static void set_reference(pTHX_ SV *scalar, SV *target)
{
	SV *reference = newRV_noinc(target);

	sv_setsv(scalar, reference);
	SvREFCNT_dec(reference);
}

/* As the call chain of a sample without one is, from call to call. */
static bool is_own_empty_array(pTHX_ SV *scalar)
{
	const SV *target = SvROK(scalar) && !SvWEAKREF(scalar) ? SvRV(scalar) : NULL;

	return target && SvTYPE(target) == SVt_PVAV && SvREFCNT(target) == 1 &&
	       AvFILLp(target) < 0 && !SvMAGIC(target) && !SvOBJECT(target) && !SvREADONLY(target);
}

static void set_array(pTHX_ struct script_host *host, SV *scalar, const struct script_value *value)
{
	if (!value->count && is_own_empty_array(aTHX_ scalar))
		return;

	AV *array = newAV();

	for (size_t i = 0; i < value->count; i++) {
		struct script_value item = value->kind == VALUE_CALLS
						   ? host->describe_call(host, &value->calls[i])
						   : value->items[i];

		av_push(array, scalar_new(aTHX_ host, &item));
	}
	set_reference(aTHX_ scalar, (SV *)array);
}

static void set_hash(pTHX_ struct script_host *host, SV *scalar, const struct script_value *value)
{
	HV *hash = newHV();

	hv_ksplit(hash, value->count);
	for (const struct script_value *item = value->items; item < value->items + value->count;
	     item++)
		hv_store(hash, item->key, (I32)strlen(item->key), scalar_new(aTHX_ host, item), 0);
	set_reference(aTHX_ scalar, (SV *)hash);
}

static void set_signed(pTHX_ SV *scalar, IV number)
{
	if (SvFLAGS(scalar) == (SVt_IV | SVf_IOK | SVp_IOK))
		SvIV_set(scalar, number);
	else
		sv_setiv(scalar, number);
}

/* Text that is there already stays, so that the handler's copies go on sharing its buffer. */
static void set_text(pTHX_ SV *scalar, const char *text, size_t length)
{
	if ((SvFLAGS(scalar) & (SVf_OK | SVf_UTF8)) == (SVf_POK | SVp_POK) &&
	    SvCUR(scalar) == length && !memcmp(SvPVX_const(scalar), text, length))
		return;
	sv_setpvn(scalar, text, length);
	SvUTF8_off(scalar);
}

void scalar_set(pTHX_ struct script_host *host, SV *scalar, const struct script_value *value)
{
	switch (value->kind) {
	case VALUE_NOTHING:
		sv_set_undef(scalar);
		break;
	case VALUE_CONTEXT:
		set_signed(aTHX_ scalar, CONTEXT_COOKIE);
		break;
	case VALUE_BOOL:
	case VALUE_UNSIGNED:
	case VALUE_SIGNED:
		if (value->kind == VALUE_UNSIGNED && value->number > IV_MAX)
			sv_setuv(scalar, value->number);
		else
			set_signed(aTHX_ scalar, (IV)value->number);
		break;
	case VALUE_NAME:
		set_text(aTHX_ scalar, value->text, strlen(value->text));
		break;
	case VALUE_FIXED_BYTES:
	case VALUE_TEXT:
	case VALUE_BYTES:
	case VALUE_BYTE_ARRAY:
		set_text(aTHX_ scalar, value->text ?: "", value->count);
		break;
	case VALUE_CALLS:
	case VALUE_TUPLE:
	case VALUE_LIST:
		set_array(aTHX_ host, scalar, value);
		break;
	case VALUE_DICT:
	case VALUE_FIELDS:
		set_hash(aTHX_ host, scalar, value);
		break;
	}
}

SV *scalar_new(pTHX_ struct script_host *host, const struct script_value *value)
{
	SV *scalar = newSV(0);

	scalar_set(aTHX_ host, scalar, value);
	return scalar;
}
