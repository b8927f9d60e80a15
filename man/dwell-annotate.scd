Shows a function's source lines and instructions, each with its share of the
samples or of another weight. The hottest lines come first. A call instruction
also shows what ran or waited under it. With no _SYMBOL_, dwell annotates every
function, starting with the hottest.

On a terminal it opens a browser (*--tui*). *--stdio* and *--stdio2* print text.

# EXAMPLES

```
dwell record -g -- ./server
dwell annotate parse_request
dwell annotate --stdio2 -M intel --percent-limit 5
dwell annotate --weight off-cpu handle_client
```

# SEE ALSO

*dwell*(1), *dwell-report*(1), and _annotate.md_ in dwell's documentation folder.
