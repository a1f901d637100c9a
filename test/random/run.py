#!/usr/bin/env python3
"""Holds Systole to the host compiler on random programs. It takes systole and systole-cc from the PATH."""

import argparse
import os
import re
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import groupby
from pathlib import Path

from batch import SANITIZERS, Batch, Verdict
from programs.catalog import SEEDS_PER_FILE, file_of, generate


def seeds_in(text: str) -> range:
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def batch_of(seeds: list[int], folder: str) -> Batch:
    return Batch([generate(seed) for seed in seeds], Path(folder))


def check(sanitizers: list[str], seeds: list[int]) -> list[Verdict]:
    with tempfile.TemporaryDirectory() as folder:
        return batch_of(seeds, folder).check(sanitizers)


def write(destination: Path, seeds: list[int]) -> list[Verdict]:
    with tempfile.TemporaryDirectory() as folder:
        batch = batch_of(seeds, folder)
        failure = batch.translate("systole", batch.file, "-o", folder, *batch.options, "--", *batch.flags)
        if batch.sources:
            shutil.copy(batch.file, destination)
        return batch.verdicts + [Verdict(source, failure=failure) for source in batch.sources]


def tally(title: str, words: Iterable[str]) -> None:
    for word, count in Counter(words).most_common():
        print(f"{count:6} {title} {word}")


def summarise(verdicts: list[Verdict], most_refused: float, *, have_run: bool) -> int:
    tally("of the family", (verdict.source.family for verdict in verdicts))
    tally("launched", (mapping for verdict in verdicts for mapping in sorted(verdict.mappings)))
    tally("refused:", (re.sub(r"'.*?'", "_", verdict.refusal) for verdict in verdicts if verdict.refusal))
    refused, failed = sum(bool(v.refusal) for v in verdicts), sum(bool(v.failure) for v in verdicts)
    idle = sum(not (v.refusal or v.failure or v.mappings) for v in verdicts) if have_run else 0
    passed = len(verdicts) - refused - idle - failed
    print(f"{passed} passed, {refused} refused, {idle} launched nothing, {failed} failed")
    if too_many := refused + idle > most_refused / 100 * len(verdicts):
        print(f"error: more than {most_refused:g}% were refused or launched nothing")
    return int(failed > 0 or too_many)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=seeds_in, nargs="+", help="such as 0-4999, or 17")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--show", action="store_true", help="print the first seed as a program of its own")
    action.add_argument("--write", type=Path, metavar="DIR", help="save the accepted programs, to be run on a GPU")
    parser.add_argument("--no-sanitizers", action="store_true", help="build without ASan and UBSan")
    parser.add_argument("--most-refused", type=float, default=5, metavar="PERCENT", help="by default 5")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()

    seeds = sorted({seed for span in options.seeds for seed in span})
    if not seeds:
        parser.error("no seed lies in that range")
    if options.show:
        print(file_of([generate(seeds[0])]), end="")
        return 0
    if options.write:
        options.write.mkdir(parents=True, exist_ok=True)
    work = partial(write, options.write) if options.write else partial(check, SANITIZERS * (not options.no_sanitizers))
    files = [list(group) for _, group in groupby(seeds, lambda seed: seed // SEEDS_PER_FILE)]
    verdicts: list[Verdict] = []
    with ThreadPoolExecutor(options.jobs) as pool:
        for found in pool.map(work, files):
            verdicts += found
            for verdict in (verdict for verdict in found if verdict.failure or verdict.refusal):
                outcome = f"FAILED: {verdict.failure}" if verdict.failure else f"refused: {verdict.refusal}"
                print(f"seed {verdict.source.seed} ({verdict.source.family}) {outcome}", flush=True)
            print(f"{len(verdicts)} of {len(seeds)} done", file=sys.stderr, flush=True)
    return summarise(verdicts, options.most_refused, have_run=not options.write)


if __name__ == "__main__":
    sys.exit(main())
