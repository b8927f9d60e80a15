// Templates, lambdas and containers, which the compiler inlines many levels deep.
#include <algorithm>
#include <cstdlib>
#include <map>
#include <numeric>
#include <vector>

namespace shapes
{
template <typename T> struct Mixer {
	T state;

	__attribute__((always_inline)) T next()
	{
		return state = state * 6364136223846793005u + 1442695040888963407u;
	}
};

template <typename T> __attribute__((noinline)) T churn(Mixer<T> &mixer)
{
	std::vector<T> values(500);
	std::map<T, int> counts;

	std::generate(values.begin(), values.end(), [&] { return mixer.next() >> 40; });
	std::sort(values.begin(), values.end(), [](T a, T b) { return a % 1000 < b % 1000; });
	for (T value : values)
		counts[value % 97]++;
	return std::accumulate(values.begin(), values.end(), T(counts.size()));
}
} // namespace shapes

int main(int argc, char **argv)
{
	shapes::Mixer<unsigned long> mixer{ 1 };
	auto round = [&]() __attribute__((noinline))
	{
		return shapes::churn(mixer);
	};
	unsigned long total = 0;

	for (long left = argc > 1 ? std::atol(argv[1]) : 1; left > 0; left--)
		total += round();
	return total == 0;
}
