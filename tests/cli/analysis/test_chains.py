"""--weight wait-chain and critical-path, on made-up schedules, against a walk of each moment."""

import random
from collections import Counter

import pytest
from harness import dwell
from play_data import FIRST, START, Play, random_play, seconds
from schedule_data import folded, weights

WHOLE_LIVES = ["--show-idle"]


@pytest.mark.parametrize("seed", range(12))
def test_each_moment_of_each_thread_goes_to_the_end_of_its_chain(tmp_path, seed):
    play = random_play(seed)
    data = play.save(tmp_path)
    start, end, window = START, play.now, []
    if seed % 3 == 0:
        start, end = start + 700, end - 500
        window = ["--time", f"{seconds(start)},{seconds(end)}"]
    chains = Counter(play.chains(start, end))
    by_thread, by_state = Counter(), Counter()
    for (first, last, state), time in chains.items():
        by_thread[f"{first}:worker {'-' if last == first else f'{last}:worker'} {state}"] += time
        by_state[f"{first}:worker {state}"] += time
    options = [*window, *WHOLE_LIVES]
    assert weights(data, "wait-chain", "tid,waker_thread,state", *options) == by_thread
    assert weights(data, "wait-chain", "tid,state", *options) == by_state
    lives = weights(data, "wall", "tid", *window)
    assert weights(data, "wait-chain", "tid", *options) == lives
    assert sum(folded("-i", data, "--weight", "wait-chain", *options).values()) == sum(
        lives.values()
    )


@pytest.mark.parametrize("seed", range(12))
def test_the_critical_path_has_each_moment_once(tmp_path, seed):
    play = random_play(seed)
    data = play.save(tmp_path)
    last = random.Random(seed).choice(list(play.lives))
    for end, weight in [(play.now, last), (play.now - 900, f"{last}@{seconds(play.now - 900)}")]:
        expected = Counter(f"{tid}:worker {state}" for tid, state in play.path(last, end))
        assert weights(data, f"critical-path:{weight}", "tid,state") == expected
    assert sum(weights(data, "critical-path", "tid").values()) == play.now - START


def three_threads():
    play = Play(3, ["request", "loader", "compactor"])
    request, loader, compactor = play.lives
    play.after(10).sleep(loader)
    play.after(10).sleep(request)
    play.after(500).wake(compactor, loader)
    play.after(1).run(loader)
    play.after(30).wake(loader, request)
    play.after(1).run(request)
    return play


def hand_overs(stack):
    return [frame for frame in stack.split(";") if " by " in frame or "hand-overs" in frame]


def test_a_folded_line_has_a_frame_for_each_hand_over(tmp_path):
    data = three_threads().save(tmp_path)
    stacks = folded("-i", data, "--weight", "wait-chain", "-c", "request", *WHOLE_LIVES)
    longest = max(stacks, key=stacks.get)
    assert hand_overs(longest) == ["[woken by loader]", "[woken by compactor]"]
    assert longest.startswith("request;") and stacks[longest] == 500


def test_the_path_may_end_at_a_thread_by_name(tmp_path):
    data = three_threads().save(tmp_path)
    assert weights(data, "critical-path:loader", "comm") == {"compactor": 520, "loader": 33}


@pytest.mark.parametrize(
    ("end", "message"),
    [("nobody", "has no thread 'nobody'"), ("loader@soon", "is not a thread's id or name")],
)
def test_a_bad_end_of_the_path_is_named(tmp_path, end, message):
    data = three_threads().save(tmp_path)
    words = ["report", "--stdio", "-i", data, "--weight", f"critical-path:{end}"]
    assert message in dwell(*words, status=1).stderr


def test_a_chain_stops_at_a_loss(tmp_path):
    play = Play(2, ["waiter", "holder"])
    play.after(10).sleep(FIRST)
    play.recording.lost(play.after(100).now, 5)
    play.after(100).wake(FIRST + 1, FIRST)
    play.after(1).run(FIRST)
    stacks = folded("-i", play.save(tmp_path), "--weight", "wait-chain", "-c", "waiter")
    assert not any(map(hand_overs, stacks))
    assert max(stacks, key=stacks.get).endswith(";[waiting or running]")


def test_a_chain_says_when_its_waker_was_not_observed(tmp_path):
    play = Play(2, ["waiter", "bystander"])
    play.after(10).sleep(FIRST)
    play.after(100).run(FIRST)
    data = play.save(tmp_path)
    for weight in ["wait-chain", "critical-path:waiter"]:
        stacks = folded("-i", data, "--weight", weight, "-c", "waiter")
        assert max(stacks, key=stacks.get).endswith(";[waker not observed]")


def test_wakers_that_wait_for_each_other_end_the_walk(tmp_path):
    play = Play(2)
    play.after(10).sleep(FIRST)
    play.sleep(FIRST + 1)
    play.after(100).wake(FIRST, FIRST + 1)
    play.wake(FIRST + 1, FIRST)
    play.after(1).run(FIRST)
    play.run(FIRST + 1)
    data = play.save(tmp_path)
    assert sum(weights(data, "critical-path", "tid").values()) == play.now - START
    assert weights(data, "wait-chain", "tid", *WHOLE_LIVES) == weights(data, "wall", "tid")


@pytest.mark.parametrize("is_named", [False, True])
def test_a_chain_of_a_thousand_has_short_stacks_and_the_true_end(tmp_path, is_named):
    names = [f"relay{i}" if is_named else "relay" for i in range(999)]
    play = Play(1000, [*names, "source"])
    *relays, source = play.lives
    for tid in relays:
        play.after(1).sleep(tid)
    play.after(50_000)
    for giver in range(source, FIRST, -1):
        play.pass_on(giver, giver - 1)
    data = play.save(tmp_path)
    stacks = folded("-i", data, "--weight", "wait-chain", "--tid", FIRST, *WHOLE_LIVES)
    longest = max(stacks, key=stacks.get)
    assert hand_overs(longest)[-2:] == ["[more hand-overs]", "[woken by source]"]
    assert len(hand_overs(longest)) == (34 if is_named else 4)
    assert stacks[longest] > 50_000
