"""The simulator. Importing this package registers `EmbodiedQA-v0`, `ObjectNav-v0` and `RoomNav-v0` with Gymnasium."""

import gymnasium

gymnasium.register(
    "EmbodiedQA-v0",
    entry_point="eqa_envs.single_env:EmbodiedQAEnv",
    vector_entry_point="eqa_envs.vector_env:EmbodiedQAVectorEnv",
)
for _task in ("ObjectNav", "RoomNav"):
    gymnasium.register(
        f"{_task}-v0",
        entry_point=f"eqa_envs.navigation_envs:{_task}Env",
        vector_entry_point=f"eqa_envs.navigation_envs:{_task}VectorEnv",
    )
