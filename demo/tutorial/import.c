/* It is slow: it spends little CPU time, since it waits for a helper process that throttles. */
#include <sys/wait.h>
#include <unistd.h>

enum {
	ROWS = 50
};

static int requests[2], replies[2];

static void obey_rate_limit(void)
{
	usleep(10000);
}

static void serve_lookups(void)
{
	for (char key; read(requests[0], &key, 1) == 1;) {
		obey_rate_limit();
		if (write(replies[1], &key, 1) != 1)
			return;
	}
}

static int look_up(char key)
{
	return write(requests[1], &key, 1) == 1 && read(replies[0], &key, 1) == 1;
}

static void parse_row(void)
{
	for (volatile int i = 0; i < 2000000; i++)
		;
}

int main(void)
{
	if (pipe(requests) || pipe(replies))
		return 1;
	if (!fork()) {
		close(requests[1]);
		serve_lookups();
		return 0;
	}
	for (int row = 0; row < ROWS && look_up((char)row); row++)
		parse_row();
	close(requests[1]);
	wait(NULL);
	return 0;
}
