/* Two shortcuts that Python 3.11's headers allow. Later versions do the same work the long way. */
#pragma once

#include "scripting/python/scalars.h"

/* A number that changes whenever the dict's contents do, or 0 if there is none. */
static inline uint64_t dict_version(PyObject *dict)
{
#if PY_VERSION_HEX < 0x030c0000
	return ((PyDictObject *)dict)->ma_version_tag;
#else
	return 0;
#endif
}

/* Gives an int that nobody else refers to another value, if that has as many digits. */
static inline bool int_overwrite(PyObject *object, uint64_t number)
{
#if PY_VERSION_HEX < 0x030c0000
	const uint64_t largest_shared = 256;
	digit *digits = ((PyLongObject *)object)->ob_digit;
	Py_ssize_t count = number >> PyLong_SHIFT ? 2 : 1;

	if (number <= largest_shared || number >> 2 * PyLong_SHIFT || Py_SIZE(object) != count)
		return false;
	digits[count - 1] = (digit)(number >> PyLong_SHIFT);
	digits[0] = number & PyLong_MASK;
	return true;
#else
	return false;
#endif
}
