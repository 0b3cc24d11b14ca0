"""The four stages of training. Each is a generator of progress reports."""

import os

# Ray reads these as it is imported. Without the first, building an RLlib algorithm starts a Ray
# that is open to the network; `cluster.local_ray` starts one that is not.
os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"
os.environ.setdefault("RAY_AUTH_MODE", "token")
