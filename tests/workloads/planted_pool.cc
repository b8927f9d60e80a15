/*
 * A pool of four threads, waited on through futures. Of each batch of tasks one computes for long,
 * in `build_index`, while the others soon end.
 */
#include "planted.h"
#include <condition_variable>
#include <future>
#include <mutex>
#include <queue>
#include <thread>
#include <vector>

class Pool
{
	std::mutex lock;
	std::condition_variable changed;
	std::queue<std::packaged_task<int()>> tasks;
	std::vector<std::thread> threads;
	bool is_closing = false;

	void work()
	{
		for (;;) {
			std::unique_lock<std::mutex> held(lock);
			changed.wait(held, [this] { return is_closing || !tasks.empty(); });
			if (tasks.empty())
				return;
			auto task = std::move(tasks.front());
			tasks.pop();
			held.unlock();
			task();
		}
	}

      public:
	explicit Pool(int size)
	{
		while (size--)
			threads.emplace_back(&Pool::work, this);
	}

	~Pool()
	{
		{
			std::lock_guard<std::mutex> held(lock);
			is_closing = true;
		}
		changed.notify_all();
		for (auto &thread : threads)
			thread.join();
	}

	std::future<int> submit(int (*function)())
	{
		std::lock_guard<std::mutex> held(lock);
		tasks.emplace(function);
		changed.notify_one();
		return tasks.back().get_future();
	}
};

static stopwatch indexing;

SEPARATE int build_index()
{
	stopwatch start = read_clocks();

	compute_for(200);
	add_since(&indexing, start);
	return 1;
}

SEPARATE int fetch_thumbnail()
{
	std::this_thread::sleep_for(std::chrono::milliseconds(15));
	return 1;
}

int main()
{
	Pool pool(4);
	int done = 0;

	start_idle_threads();
	for (int batch = 0; batch < 2; batch++) {
		std::vector<std::future<int>> results;

		for (int i = 0; i < 6; i++)
			results.push_back(pool.submit(i == 2 ? build_index : fetch_thumbnail));
		for (auto &result : results)
			done += result.get();
	}
	print_stopwatch("build_index", indexing);
	return done != 12;
}
