#!/usr/bin/env python3
"""Holds Systole to the host compiler on random programs. It takes systole and systole-cc from the PATH."""

import argparse
import os
import re
import shutil
import signal
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from batch import Batch
from commands import Commands, build_harness
from programs.catalog import file_of, generate
from programs.settings import SEEDS_PER_FILE, setting_of
from verdicts import Verdict


def seeds_in(text: str) -> range:
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def write(batch: Batch, destination: Path) -> list[Verdict]:
    failure = batch.translate(batch.commands.translate)
    if batch.sources:
        shutil.copy(batch.file, destination)
    return batch.verdicts + [Verdict(source, failure=failure) for source in batch.sources]


def work_on(seeds: list[int], harness: Path, options: argparse.Namespace) -> list[Verdict]:
    setting = replace(setting_of(seeds[0]), options=[]) if options.no_options else setting_of(seeds[0])
    commands = Commands(setting, harness, options.thorough or not setting.is_small)
    with tempfile.TemporaryDirectory(dir=harness, ignore_cleanup_errors=True) as folder:
        batch = Batch([generate(seed) for seed in seeds], Path(folder), commands)
        return write(batch, options.write) if options.write else batch.check()


def tally(title: str, words: Iterable[str]) -> None:
    for word, count in Counter(words).most_common():
        print(f"{count:6} {title} {word}")


def outcomes(verdicts: list[Verdict], *, have_run: bool) -> Counter[str]:
    counts = Counter(dict.fromkeys(("passed", "refused", "launched nothing", "failed"), 0))
    for v in verdicts:
        is_idle = have_run and not v.mappings
        counts["failed" if v.failure else "refused" if v.refusal else "launched nothing" if is_idle else "passed"] += 1
    return counts


def in_words(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {outcome}" for outcome, count in counts.items())


def summarise(verdicts: list[Verdict], most_refused: float, *, have_run: bool) -> int:
    tally("of the family", (verdict.source.family for verdict in verdicts))
    tally("with", (theme for verdict in verdicts for theme in verdict.source.themes))
    tally("launched", (mapping for verdict in verdicts for mapping in sorted(verdict.mappings)))
    tally("refused:", (re.sub(r"'.*?'", "_", verdict.refusal) for verdict in verdicts if verdict.refusal))
    with_rims = [verdict for verdict in verdicts if "rim" in verdict.mappings]
    unmarched = [verdict.source.seed for verdict in with_rims if "fused" not in verdict.mappings]
    print(f"{len(with_rims) - len(unmarched)} of {len(with_rims)} fused programs with a rim ran their march too")
    if too_few := len(unmarched) > max(len(with_rims) / 3, 2):
        print("error: too many were all rim:", *sorted(unmarched))
    if failed := sorted(verdict.source.seed for verdict in verdicts if verdict.failure):
        print("failed:", *failed)
    print(in_words(counts := outcomes(verdicts, have_run=have_run)))
    if too_many := counts["refused"] + counts["launched nothing"] > most_refused / 100 * len(verdicts):
        print(f"error: more than {most_refused:g}% were refused or launched nothing")
    return int(bool(failed) or too_many or too_few)


def run_all(seeds: list[int], harness: Path, options: argparse.Namespace) -> int:
    files = [list(group) for _, group in groupby(seeds, lambda seed: seed // SEEDS_PER_FILE)]
    verdicts: list[Verdict] = []
    pool, have_run = ThreadPoolExecutor(options.jobs), not options.write
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        for future in as_completed([pool.submit(work_on, file, harness, options) for file in files]):
            verdicts += (found := future.result())
            for verdict in (verdict for verdict in found if verdict.failure or verdict.refusal):
                outcome = f"FAILED: {verdict.failure}" if verdict.failure else f"refused: {verdict.refusal}"
                print(f"seed {verdict.source.seed} ({verdict.source.title}) {outcome}", flush=True)
            so_far = in_words(outcomes(verdicts, have_run=have_run))
            print(f"{len(verdicts)} of {len(seeds)} done: {so_far}", file=sys.stderr, flush=True)
    except KeyboardInterrupt:
        print(f"interrupted after {len(verdicts)} of {len(seeds)}")
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    status = summarise(verdicts, options.most_refused, have_run=have_run)
    sys.stdout.flush()
    return int(status or len(verdicts) < len(seeds))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=seeds_in, nargs="+", help="such as 0-4999, or 17")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--show", action="store_true", help="print the first seed as a program of its own")
    action.add_argument("--write", type=Path, metavar="DIR", help="save the accepted programs, to be run on a GPU")
    parser.add_argument("--family", metavar="NAME", help="only the seeds whose programs are of this family")
    parser.add_argument("--thorough", action="store_true", help="build the small programs with every sanitizer too")
    parser.add_argument("--no-options", action="store_true", help="without the flags that would pin their plans")
    parser.add_argument("--most-refused", type=float, default=5, metavar="PERCENT", help="by default 5")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()

    seeds = sorted({seed for span in options.seeds for seed in span})
    seeds = [seed for seed in seeds if not options.family or generate(seed).family == options.family]
    if not seeds:
        parser.error("no such seed lies in that range")
    if options.show:
        print(file_of([generate(seeds[0])]), end="")
        return 0
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        if options.write:
            options.write.mkdir(parents=True, exist_ok=True)
        else:
            build_harness(Path(folder))
        return run_all(seeds, Path(folder), options)


if __name__ == "__main__":
    sys.exit(main())
