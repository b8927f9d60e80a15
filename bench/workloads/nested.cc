// Spins for argv[1] CPU seconds under 100 frames with long names.
#include <cstdlib>
#include <ctime>
#include <map>
#include <string>

template <int Depth, typename Payload> __attribute__((noipa)) void descend(clock_t end)
{
	if constexpr (Depth > 1)
		descend<Depth - 1, Payload>(end);
	else
		while (clock() < end)
			for (volatile int i = 0; i < 1000000; i = i + 1)
				;
}

int main(int argc, char **argv)
{
	descend<100, std::map<int, std::string>>((argc > 1 ? atol(argv[1]) : 1) * CLOCKS_PER_SEC);
}
