"""Makes each trial of a tuning file the pick in turn, and checks that the translator follows it."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any


def faults_in(setting: str, region: dict[str, Any]) -> list[str]:
    variant = region["variants"][0]
    kernels = [kernel for kernel in variant["kernels"] if kernel["role"] == "main"]
    main = max(kernels, key=lambda kernel: (len(kernel["lines"]), len(kernel["axes"])))
    got = {"steps": "1"} | {name: str(number) for name, number in main["schedule"].items()}
    got["mapping"] = "fused" if len(main["lines"]) > 1 or got["steps"] != "1" else main["mapping"]
    got["layout"] = ",".join({layout["layout"] for layout in variant["layouts"]})
    got["cuts"] = ",".join(str(sum(len(k["lines"]) for k in kernels[:end])) for end in range(1, len(kernels)))
    wanted = dict(word.split("=") for word in setting.split() if word != "default")
    return [f"{name} is {got.get(name)}" for name, value in wanted.items() if got.get(name) != value]


def main() -> int:
    source, tuning = sys.argv[1], json.loads(Path(sys.argv[2]).read_text())
    entries = {entry["function"]: entry for entry in tuning["entries"]}
    faults = 0
    for turn in range(1, max(len(entry["trials"]) for entry in entries.values())):
        for entry in entries.values():
            entry["pick"]["setting"] = entry["trials"][turn % len(entry["trials"])]["setting"]
        Path("picks.json").write_text(json.dumps(tuning))
        command = ["systole", "--explain=json", "--tuning=picks.json", source, "--", "-std=c++20", "-Werror"]
        for region in json.loads(subprocess.check_output(command))["regions"]:
            setting = entries[region["function"]]["pick"]["setting"]
            for fault in faults_in(setting, region):
                print(f"{region['function']}: under {setting}, {fault}")
                faults += 1
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
