"""sabotage.py FOLDER SETTING CODE: makes the launcher of the candidate with that setting start with this code."""

import json
import re
import sys
from pathlib import Path

folder, setting, code = Path(sys.argv[1], "candidates"), sys.argv[2], sys.argv[3]
(listing,) = folder.glob("*.json")
(candidate,) = (c for c in json.loads(listing.read_text())["candidates"] if c["setting"].endswith(setting))
module = folder / f"{candidate['module']}.cu"
head = rf"static int systole_launcher_{candidate['launcher']}\(.*?call\.begin\(\)\)\s*return 0;"
text, count = re.subn(head, lambda found: f"{found[0]}\n{code}\n", module.read_text(), count=1, flags=re.DOTALL)
assert count == 1
module.write_text(text)
