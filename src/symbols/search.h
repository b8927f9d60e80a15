/* Finds a binary's files wherever they may be, and keeps the richest of the recorded build. */
#pragma once

#include "base/outbuf.h"
#include "base/text.h"
#include "symbols/debug_server.h"
#include "symbols/found_file.h"
#include "symbols/search_setting.h"

/* What to tell the user if the search comes to little. */
struct search_log {
	struct outbuf places;
	char *refusal; /* why the first file that was there was not used, or NULL */
};

void search_log_place(struct search_log *log, const char *place);
/* Takes over the reason. One that only says that a file is not there is dropped. */
void search_log_refusal(struct search_log *log, struct error *reason);

struct file_search {
	const struct search_setting *setting;
	const struct binary_identity *identity;
	struct build_id id; /* the recorded one, or else that of the file at the recorded path */
	struct build_id fingerprint; /* the recorded one, as fingerprint_id() gives it */
	struct found_file *code, *symbols, *dwarf, *dwz; /* each may be NULL, or the same file */
	struct found_file *served;			 /* the servers' debug file, or NULL */
	VEC(struct found_file *) files;
	struct search_log log;
	bool stays_local; /* no server is to be asked */
	bool has_run, has_asked, asked_for_code, asked_for_debug_file, looked_for_dwz;
};

/* Looks on this machine, the first time only. */
void search_run(struct file_search *search);
/* Each of these runs that, and asks the servers for the one thing if it is lacking. */
void search_for_code(struct file_search *search);
void search_for_dwarf(struct file_search *search);
void search_for_dwz(struct file_search *search);

bool search_may_ask(const struct file_search *search);
/* After search_run(): asks the servers if no file was found that might name an address. */
void search_ask_if_nameless(struct file_search *search);
/* After search_run(): asks the first time only. NULL if they do not have it. */
struct found_file *search_served_debug_file(struct file_search *search,
					    enum server_purpose purpose);
/* Gives up all that was found, for good. Takes over the reason, which may be NULL. */
void search_refuse(struct file_search *search, struct error *reason);
void search_free(struct file_search *search);

/* As opposed to that of a virtual machine, which the options and this machine say nothing of. */
static inline bool is_host_kernel(const struct binary_identity *identity)
{
	return identity->kind == BINARY_KERNEL && !starts_with(identity->path, "[guest");
}
