"""Reads the text of `report --stdio`, so that two reports compare whatever their order of ties."""

import re

ROW = re.compile(r" +\d+\.\d\d%(?: |,|$)")
FORK = re.compile(r"--([\d.]+(?:%| \w+)?)--|---")


def tree(lines):
    """A graph or fractal as nested, sorted (value, calls, branches)."""
    root = ("", [], [])
    open_nodes = [(0, root)]
    for line in lines:
        body = line.lstrip(" |")
        if not body:
            continue
        column = len(line) - len(body)
        if fork := FORK.match(body):
            while open_nodes[-1][0] >= column:
                open_nodes.pop()
            node = (fork[1] or "", [body[fork.end() :]], [])
            open_nodes[-1][1][2].append(node)
            open_nodes.append((column, node))
        else:
            open_nodes[-1][1][1].append(body)

    def frozen(node):
        return node[0], tuple(node[1]), tuple(sorted(map(frozen, node[2])))

    return frozen(root)[2]


def chains(lines):
    """A flat or folded graph as its sorted paths."""
    text = "\n".join(lines)
    return tuple(sorted(filter(None, text.strip("\n").split("\n\n" if text[:1] == " " else "\n"))))


def tables(text):
    """For each table, its comments and its sorted rows, each with its graph."""
    found = []
    for line in text.splitlines():
        if line.startswith("# Samples") or not found:
            found.append(([], []))
        comments, rows = found[-1]
        if line.startswith("#"):
            if not rows:
                comments.append(line)
        elif ROW.match(line) and not re.fullmatch(r" {11}[\d.]+%", line):
            rows.append((line, []))
        elif rows:
            rows[-1][1].append(line)

    def graph(lines):
        lines = lines if any(lines) else []
        return tree(lines) if lines and lines[0].strip() == "|" else chains(lines)

    return [(comments, sorted((row, graph(x)) for row, x in rows)) for comments, rows in found]


def comparable(text):
    """tables(), without perf's tip and with no name for a PLT entry, as perf has none."""
    text = re.sub(r"\n#\n# \(.*\)\n#\n$", "\n", text)
    return tables(re.sub(r"\w+@plt", "@plt", text))


def rows(text):
    """The rows in order, each split into its columns."""
    return [re.split(r" {2,}", x.strip()) for x in text.splitlines() if ROW.match(x)]


def folded_weights(done):
    """The weight of each stack that `report --folded` printed, in its order."""
    pairs = [line.rsplit(" ", 1) for line in done.stdout.splitlines()]
    weights = {stack: int(weight) for stack, weight in pairs}
    assert len(weights) == len(pairs)
    return weights
