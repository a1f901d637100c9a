"""Runs the commands in a page's console blocks. The lines under each must be among what it prints, in order."""

import re
import subprocess
import sys
from pathlib import Path

commands = 0
for block in re.findall(r"^```console\n(.*?)^```", Path(sys.argv[1]).read_text(), re.MULTILINE | re.DOTALL):
    for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, *expected = step.splitlines()
        printed = subprocess.run(["bash", "-c", command], stdout=subprocess.PIPE, text=True, check=True).stdout
        lines = iter(printed.splitlines())
        if missing := [line for line in expected if line.strip() != "..." and line not in lines]:
            sys.exit(f"{command}\ndid not print: {missing[0]}\nbut:\n{printed}")
        commands += 1
print(commands, "commands")
