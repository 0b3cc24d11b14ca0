"""The simulator. Importing this package registers `EmbodiedQA-v0` with Gymnasium."""

import gymnasium

gymnasium.register(
    "EmbodiedQA-v0",
    entry_point="eqa_envs.single_env:EmbodiedQAEnv",
    vector_entry_point="eqa_envs.vector_env:EmbodiedQAVectorEnv",
)
