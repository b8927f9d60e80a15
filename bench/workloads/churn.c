/* churn PROCESSES CALLS: runs that many processes in turn, each with that many system calls. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **words)
{
	if (count != 3)
		return 2;
	for (long left = atol(words[1]); left > 0; left--) {
		int status;
		pid_t child = fork();

		if (!child) {
			execl(words[0], words[0], "0", words[2], NULL);
			_exit(1);
		}
		if (child < 0 || waitpid(child, &status, 0) < 0 || status)
			return 1;
	}
	for (long left = atol(words[2]); left > 0; left--)
		getppid();
	return 0;
}
