"""Belated beside other libraries: python -m benchmarks.peers [NAME...]"""

import argparse
import os
from pathlib import Path
from statistics import fmean, median

from rich.console import Console
from rich.table import Table
from threadpoolctl import threadpool_limits

from benchmarks.peers import environments
from benchmarks.peers.catalogue import PEERS
from benchmarks.peers.contests import Race

COLUMNS = ["Peer", "Belated", "Problem", "Peer's speed", "Belated's", "Ratio", "Target"]
COLUMNS += ["Peer's regret", "Belated's"]


def compare(peer, python):
    """Return a row. The two sides take turns, seed by seed."""
    contest, rates, regrets = peer.contest, [], []
    for seed in range(peer.seeds):
        task = contest.task(seed)
        theirs = environments.play(python, peer.player, task)
        ours = contest.play(peer.agent, seed)
        rates.append([contest.length / side["seconds"] for side in (theirs, ours)])
        regrets.append([contest.regret(seed, side["choices"]) for side in (theirs, ours)])
    ratio = median(ours / theirs for theirs, ours in rates)
    verdict = "met" if ratio >= (peer.target or 0) else "missed"
    return [
        peer.title,
        peer.agent,
        f"{contest.problem}, {contest.length:,} {contest.unit}",
        *(f"{_rounded(median(side))}/s" for side in zip(*rates, strict=True)),
        _rounded(ratio),
        f"{peer.target:,}: {verdict}" if peer.target else "",
        *(f"{fmean(side):,.0f}" for side in zip(*regrets, strict=True)),
    ]


def compare_race(peer, python):
    """Return a row whose speeds are the seconds to the floor, for each seed, on one core."""
    contest, cores, sides = peer.contest, os.sched_getaffinity(0), []
    os.sched_setaffinity(0, {min(cores)})
    try:
        for seed in range(peer.seeds):
            theirs = environments.play(python, peer.player, contest.task(seed))
            sides.append([theirs, contest.play(peer.agent, seed)])
    finally:
        os.sched_setaffinity(0, cores)
    ratio = median(theirs["seconds"] / ours["seconds"] for theirs, ours in sides)
    times = (
        ", ".join(f"{'' if one['choices'][0] else 'over '}{one['seconds']:.0f}" for one in side)
        for side in zip(*sides, strict=True)
    )
    return [
        peer.title,
        peer.agent,
        f"{contest.problem} to {contest.floor}",
        *(f"{seconds} s" for seconds in times),
        _rounded(ratio),
        f"{peer.target}: {'met' if ratio >= peer.target else 'missed'}",
    ]


def _rounded(number):
    return f"{float(f'{number:.3g}'):,.10g}"


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.peers", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(PEERS)} (all)")
    parser.add_argument(
        "--envs", type=Path, default=environments.FOLDER, help="where the environments are kept"
    )
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in PEERS]:
        parser.error(f"unknown peer {unknown[0]!r}; choose from {', '.join(PEERS)}")
    table, progress, failed = Table(*COLUMNS, box=None), Console(stderr=True), False
    for name in arguments.names or PEERS:
        progress.print(f"{PEERS[name].title} ...")
        try:
            python = environments.build(arguments.envs, PEERS[name].requirements)
            with threadpool_limits(1):
                is_race = isinstance(PEERS[name].contest, Race)
                table.add_row(*(compare_race if is_race else compare)(PEERS[name], python))
        except environments.PeerError as error:
            progress.print(f"{name} failed: {error}", markup=False)
            failed = True
    Console(width=200).print(table)
    raise SystemExit(int(failed))


if __name__ == "__main__":
    main()
