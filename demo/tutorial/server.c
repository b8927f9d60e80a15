/* The p99 is bad: now and then a request finds that its session has expired. */
#include <unistd.h>

enum {
	REQUESTS = 500,
	REQUESTS_A_SESSION = 100
};

static void renew_session(void)
{
	usleep(40000);
}

static void render_reply(void)
{
	for (volatile int i = 0; i < 200000; i++)
		;
}

static void handle_request(int number)
{
	if (number % REQUESTS_A_SESSION == 0)
		renew_session();
	render_reply();
}

int main(void)
{
	for (int number = 1; number <= REQUESTS; number++)
		handle_request(number);
	return 0;
}
