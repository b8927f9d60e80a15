"""`script -s`, with handlers that do little, so that the cost of calling them shows."""

from benchmark import Job, NewPerf, same_stdout


def job(script: str, goal: float, new_perf: NewPerf = NewPerf.AGREES) -> Job:
    words = f"script -i {{data}} -s {{workloads}}/{script}"
    name = f"scripting-{script.replace('.', '-')}"
    return Job(
        name, "syscalls", f"dwell {words}", f"perf {words}", same_stdout, goal, new_perf=new_perf
    )


JOBS = [
    job("count.py", goal=8),
    job("sum-periods.py", goal=8),
    job("count.pl", goal=3, new_perf=NewPerf.LACKS_IT),
]
