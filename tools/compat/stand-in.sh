#!/bin/sh
# dwell under perf's name. perf's tests take their workloads from perf itself.
case $1 in test | bench) exec /usr/bin/perf "$@" ;; esac
exec /usr/local/bin/dwell "$@"
