/* libperl as a script engine. What is easier said in Perl is in Dwell/Runner.pm. */
#include "scripting/perl/scalars.h"

#include <XSUB.h>

struct handler_site {
	GV *glob;
	CV *handler;
	SV *parameters; /* owns the signature's names; NULL until it is asked for */
	struct signature signature;
	AV *arguments; /* of the last call, to be set again where the script has kept none */
	struct handler_site *next;
};

/* Perl's macros know the interpreter by this name. */
static PerlInterpreter *my_perl;

static struct {
	struct script_host *host;
	char **words; /* its command line, which it refers to for as long as it runs */
	struct handler_site *sites;
	bool has_died;
} script;

void boot_DynaLoader(pTHX_ CV *cv);

/* ask(NAME, TEXT, NUMBER) */
XS_INTERNAL(ask)
{
	dXSARGS;

	if (items != 3)
		croak_xs_usage(cv, "name, text, number");

	struct question question = { SvPV_nolen(ST(0)), SvPV_nolen(ST(1)), SvIV(ST(2)) };
	struct script_value answer;
	const char *refusal = script.host->answer(script.host, &question, &answer);

	if (refusal)
		croak("%s", refusal);
	ST(0) = sv_2mortal(scalar_new(aTHX_ script.host, &answer));
	XSRETURN(1);
}

XS_INTERNAL(output_is_closed)
{
	dXSARGS;

	PERL_UNUSED_VAR(items);
	ST(0) = boolSV(script.host->output_is_closed());
	XSRETURN(1);
}

static void add_builtins(pTHX)
{
	newXS("DynaLoader::boot_DynaLoader", boot_DynaLoader, __FILE__);
	newXS("Dwell::Host::ask", ask, __FILE__);
	newXS("Dwell::Host::output_is_closed", output_is_closed, __FILE__);
}

static void call_handler(CV *handler, SV **arguments, size_t count)
{
	dSP;

	PUSHMARK(SP);
	EXTEND(SP, (SSize_t)count);
	for (size_t i = 0; i < count; i++)
		PUSHs(arguments[i]);
	PUTBACK;
	call_sv((SV *)handler, G_VOID | G_DISCARD);
}

/* Perl leaves by a long jump on `exit`, and on a `die` that nothing catches. */
static bool call_guarded(CV *handler, SV **arguments, size_t count)
{
	const I32 scopes = PL_scopestack_ix;
	int jump;
	dJMPENV;

	JMPENV_PUSH(jump);
	if (!jump) {
		call_handler(handler, arguments, count);
	} else {
		script.has_died = !(PL_exit_flags & PERL_EXIT_EXPECTED);
		while (PL_scopestack_ix > scopes)
			LEAVE;
	}
	JMPENV_POP;
	return !jump;
}

static int make_command_line(char *const *arguments)
{
	const char *const own[] = { "perl", "-I", script.host->support_folder, "-mDwell::Runner",
				    "--" };
	size_t count = 0;

	while (arguments[count])
		count++;
	script.words = script.host->allocate(NULL, ARRAY_SIZE(own) + count + 1, sizeof(char *));
	memcpy(script.words, own, sizeof(own));
	memcpy(script.words + ARRAY_SIZE(own), arguments, (count + 1) * sizeof(char *));
	return (int)(ARRAY_SIZE(own) + count);
}

static bool start(struct script_host *host, char *const *arguments)
{
	script.host = host;

	int count = make_command_line(arguments);
	char **words = script.words, **environment = environ;

	PERL_SYS_INIT3(&count, &words, &environment);
	my_perl = perl_alloc();
	perl_construct(my_perl);
	PL_exit_flags |= PERL_EXIT_DESTRUCT_END;
	PL_origalen = 1; /* Assigning to $0 must not write over the words. */
	/* As in perf, a top level that ends in `exit 0` has only finished its part. */
	if (perl_parse(my_perl, add_builtins, count, words, NULL) || perl_run(my_perl)) {
		script.has_died = !(PL_exit_flags & PERL_EXIT_EXPECTED);
		return false;
	}
	PL_exit_flags &= ~PERL_EXIT_EXPECTED;
	return call_guarded(get_cv("Dwell::Runner::finish_loading", 0), NULL, 0);
}

static int stop(void)
{
	for (struct handler_site *site; (site = script.sites);) {
		script.sites = site->next;
		free(site);
	}

	int status = perl_destruct(my_perl);

	perl_free(my_perl);
	PERL_SYS_TERM();
	free(script.words);
	return script.has_died ? 1 : status;
}

static struct handler_site *open_site(const char *name)
{
	struct handler_site *site = script.host->allocate(NULL, 1, sizeof(*site));
	SV *qualified = newSVpvf("main::%s", name);

	*site = (struct handler_site){
		.glob = (GV *)SvREFCNT_inc(gv_fetchsv(qualified, GV_ADDMULTI, SVt_PVCV)),
		.arguments = newAV(),
		.next = script.sites,
	};
	SvREFCNT_dec(qualified);
	return script.sites = site;
}

static const void *find_handler(struct handler_site *site)
{
	CV *found = GvCVu(site->glob);

	if (found && !CvROOT(found))
		found = NULL; /* It is only declared. */
	if (unlikely(found != site->handler)) {
		SvREFCNT_dec(site->parameters);
		SvREFCNT_dec(site->handler);
		site->parameters = NULL;
		site->handler = (CV *)SvREFCNT_inc(found);
	}
	return found;
}

static SV *find_parameters(CV *handler)
{
	dSP;

	ENTER;
	SAVETMPS;
	PUSHMARK(SP);
	XPUSHs(sv_2mortal(newRV_inc((SV *)handler)));
	PUTBACK;
	call_pv("Dwell::Runner::parameters", G_SCALAR | G_EVAL | G_KEEPERR);
	SPAGAIN;

	SV *parameters = newSVsv(POPs);

	PUTBACK;
	FREETMPS;
	LEAVE;
	return parameters;
}

/* From [REQUIRED, TAKES_MORE, NAME...]. */
static const struct signature *signature_of(struct handler_site *site)
{
	struct signature *signature = &site->signature;

	if (site->parameters)
		return signature;
	site->parameters = find_parameters(site->handler);
	*signature = (struct signature){ .takes_more = true };
	if (!SvROK(site->parameters))
		return signature;

	AV *list = (AV *)SvRV(site->parameters);
	SV **items = AvARRAY(list);

	signature->required = SvUV(items[0]);
	signature->takes_more = SvTRUE(items[1]);
	signature->count = MIN((size_t)av_top_index(list) - 1, MOST_PARAMETERS);
	for (size_t i = 0; i < signature->count; i++)
		signature->names[i] = SvPV_nolen(items[2 + i]);
	return signature;
}

static bool call(struct handler_site *site, const struct script_value *arguments, size_t count)
{
	while (unlikely((size_t)(av_top_index(site->arguments) + 1) < count))
		av_push(site->arguments, newSV(0));

	SV **scalars = AvARRAY(site->arguments);

	for (size_t i = 0; i < count; i++) {
		if (unlikely(!scalar_is_ours(scalars[i]))) {
			SvREFCNT_dec(scalars[i]);
			scalars[i] = newSV(0);
		}
		scalar_set(aTHX_ script.host, scalars[i], &arguments[i]);
	}
	return call_guarded(site->handler, scalars, count);
}

/* A `print` that fails says nothing, but leaves its mark on the handle. */
static int flush(void)
{
	IO *io = GvIO(gv_fetchpvs("STDOUT", GV_ADD | GV_NOTQUAL, SVt_PVIO));
	PerlIO *output = io ? IoOFP(io) : NULL;

	errno = 0;
	if (!output || !(PerlIO_flush(output) || PerlIO_error(output)))
		return 0;

	int code = errno ?: EIO;

	PerlIO_clearerr(output);
	return code;
}

const struct script_engine dwell_script_engine = {
	.start = start,
	.stop = stop,
	.open_site = open_site,
	.find_handler = find_handler,
	.signature = signature_of,
	.call = call,
	.flush = flush,
};
