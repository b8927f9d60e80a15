/* A static function with the name of one in shapes.c. */
static __attribute__((noipa, used)) int twin(int value)
{
	return value * 5;
}
