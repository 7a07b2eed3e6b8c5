"""Times `tolka score` beside the `sacrebleu` command, and checks that their figures agree.

python -m benchmarks.scoring DATA/mafand-systems --ref test.bam
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.data import data_lines, write_lines

# Tolka's metrics and test, and sacreBLEU's options for the same. It gives one chrF at a time.
JOBS = {
    "overlap": ("bleu,chrf", "bootstrap", "-m bleu chrf --paired-bs"),
    "ter": ("bleu,chrf++,ter", "bootstrap", "-m bleu chrf ter --chrf-word-order 2 --paired-bs"),
    "randomisation": ("bleu,chrf", "randomisation", "-m bleu chrf --paired-ar"),
}
PEER_NAMES = {"BLEU": "BLEU", "chrF": "chrF2", "chrF++": "chrF2++", "TER": "TER"}

# The command's JSON fails on the float32 of its own intervals, and its tables are rounded.
PEER = """
import json, sacrebleu.sacrebleu as command
command.print_results_table = lambda scores, *_: print(json.dumps(
    {name: [vars(each) for each in row] for name, row in scores.items() if name != "System"},
    default=float))
command.main()
"""


def timed(command: list[str], repeats: int) -> tuple[float, str]:
    """The least time of the whole process, and what it printed."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        done = subprocess.run([sys.executable, *command], capture_output=True, check=True)
        times.append(time.perf_counter() - start)
    return min(times), done.stdout.decode()


def largest_gap(ours: list[dict], theirs: dict[str, list[dict]]) -> float:
    """Over every score, mean, interval and p-value that sacreBLEU gives."""
    return max(
        abs(system[name][key.removesuffix("_value")] - value)
        for name, peer_name in PEER_NAMES.items()
        if name in ours[0]
        for system, result in zip(ours, theirs[peer_name], strict=True)
        for key, value in result.items()
        if value is not None
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with a .txt file for each system")
    parser.add_argument("--ref", default="test.bam")
    parser.add_argument("--baseline", default="m2m100_fr_bam_news.txt")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--lines", type=int, help="score only so many")
    parser.add_argument("--repeats", type=int, default=2)
    arguments = parser.parse_args()
    names = sorted({path.name.removesuffix(".xz") for path in arguments.data.glob("*.txt*")})
    names.sort(key=lambda name: name != arguments.baseline)
    with tempfile.TemporaryDirectory() as scratch:
        reference, *systems = (str(Path(scratch, name)) for name in (arguments.ref, *names))
        for path in map(Path, (reference, *systems)):
            write_lines(path, data_lines(arguments.data, path.name)[: arguments.lines])
        print("metrics\ttest\tTolka s\tsacreBLEU s\ttimes as fast\tlargest gap")
        for metrics, test, options in map(JOBS.get, arguments.jobs):
            score = ["-m", "tolka", "score", "--ref", reference, *systems, "--json"]
            ours, found = timed([*score, "-m", metrics, "--test", test], arguments.repeats)
            peer = ["-c", PEER, reference, "-i", *systems, *options.split(), "--paired-jobs", "0"]
            theirs, expected = timed(peer, arguments.repeats)
            gap = largest_gap(json.loads(found), json.loads(expected))
            print(f"{metrics}\t{test}\t{ours:.2f}\t{theirs:.2f}\t{theirs / ours:.1f}\t{gap:.1e}")


if __name__ == "__main__":
    main()
