/* The machine's users and locale, without the C library's plug-ins for them. */
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <pwd.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "standalone/replacements.h"

REPLACEMENT(getpwnam);
REPLACEMENT(setlocale);
ORIGINAL(setlocale);

/* Closes the file, which may be NULL. */
static struct passwd *find_account(FILE *accounts, const char *name)
{
	struct passwd *account;

	if (!accounts)
		return NULL;
	while ((account = fgetpwent(accounts)) && strcmp(account->pw_name, name))
		continue;
	fclose(accounts);
	return account;
}

/* The machine's own getent can load the plug-ins, for LDAP and the like. */
static struct passwd *ask_getent(const char *name)
{
	char *const words[] = { "getent", "--", "passwd", (char *)name, NULL };
	posix_spawn_file_actions_t actions;
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return NULL;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);

	int failure = posix_spawnp(&pid, words[0], &actions, NULL, words, environ);

	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);

	struct passwd *account = find_account(fdopen(ends[0], "r"), name);

	if (!failure)
		waitpid(pid, NULL, 0);
	return account;
}

struct passwd *replaced_getpwnam(const char *name)
{
	return find_account(fopen("/etc/passwd", "re"), name) ?: ask_getent(name);
}

/* Every other character set needs a converter of the machine's. */
char *replaced_setlocale(int category, const char *locale)
{
	char *name = original_setlocale(category, locale);

	if (name && locale && strcmp(nl_langinfo(CODESET), "UTF-8"))
		return original_setlocale(category, "C");
	return name;
}
