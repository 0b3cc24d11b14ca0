"""The four stages of training, and the workers that play episodes for them."""

import os

# Ray reads these as it is imported. Without the first, building an RLlib algorithm starts a Ray
# that is open to the network; `cluster.local_ray` starts one that is not.
os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"
os.environ.setdefault("RAY_AUTH_MODE", "token")
