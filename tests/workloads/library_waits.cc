// Waits in two ways that each end deep in the C and C++ libraries. Built with -O2, the lambda's
// wait is inlined under a name that has no "std::".
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <unistd.h>

static std::mutex mutex;
static std::condition_variable changed;
static volatile bool is_done;

__attribute__((noipa)) void await_change()
{
	std::unique_lock<std::mutex> lock(mutex);

	changed.wait_for(lock, std::chrono::milliseconds(30), [] { return is_done; });
}

__attribute__((noipa)) void take_nap()
{
	is_done = usleep(30000);
}

int main()
{
	await_change();
	take_nap();
	return is_done;
}
