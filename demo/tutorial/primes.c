/* This function is hot: one division takes nearly all of the time. */
#include <stdbool.h>
#include <stdio.h>

static bool is_prime(unsigned number)
{
	for (unsigned divisor = 2; divisor < number; divisor++)
		if (number % divisor == 0)
			return false;
	return true;
}

int main(void)
{
	unsigned count = 0;

	for (unsigned number = 2; number < 50000; number++)
		count += is_prime(number);
	printf("%u primes\n", count);
	return 0;
}
