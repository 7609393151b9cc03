"""in_topotoolbox.py fill|flow HEIGHTMAP: times that job, and leaves its result in peer.npy."""

import json
import sys
from importlib.metadata import version

import numpy as np
import topotoolbox
from harness import timed

task, path = sys.argv[1:]
dem = topotoolbox.read_tif(path)
jobs = {"fill": dem.fillsinks, "flow": lambda: topotoolbox.FlowObject(dem).flow_accumulation()}
ms, grid = timed(jobs[task], 3)
np.save("peer.npy", grid.z)
print(json.dumps({"name": f"TopoToolbox {version('topotoolbox')}", "ms": ms}))
