// Names with overloads, commas and colons.
namespace shop
{
volatile int sink;
int price(int count)
{
	return count * sink;
}
int price(int count, char kind)
{
	return count * sink + kind;
}
template <typename A, typename B> __attribute__((noipa)) int mix(A a, B b)
{
	return a + b + sink;
}
template int mix<int, long>(int, long);
struct Cart {
	bool operator<(const Cart &other) const;
	int total(int count);
};
bool Cart::operator<(const Cart &other) const
{
	return sink;
}
int Cart::total(int count)
{
	if (count < 0)
		throw count;
	return count + sink;
}
} // namespace shop
