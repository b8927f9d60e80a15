/* in_terminal WORD COMMAND...: runs it on a terminal, copies what it shows, and at WORD types q. */
#include <pty.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **words)
{
	static char shown[1 << 20];
	size_t size = 0;
	ssize_t got;
	int terminal, status, has_typed = 0;
	pid_t pid = forkpty(&terminal, NULL, NULL, &(struct winsize){ 30, 100 });

	if (pid < 0 || count < 3)
		return 2;
	if (!pid)
		return execvp(words[2], words + 2);
	alarm(120);
	while ((got = read(terminal, shown + size, sizeof(shown) - 1 - size)) > 0) {
		size += (size_t)got;
		if (!has_typed && strstr(shown, words[1]))
			has_typed = write(terminal, "q", 1) == 1;
	}
	fwrite(shown, 1, size, stdout);
	return waitpid(pid, &status, 0) < 0 || status;
}
