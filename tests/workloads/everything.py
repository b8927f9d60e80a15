"""A script for `dwell script -s` that prints all that it is given."""


def process_event(sample):
    print(sample)


def trace_unhandled(name, context, fields, sample):
    print(name, fields, sample)


def stat__interval(time):
    print(time)
