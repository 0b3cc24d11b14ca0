"""The sizes and budgets that `--preset` chooses between."""

from eqa_agents.settings import ModelSettings, StageSettings, TrainSettings

PRESETS = {
    "demo": TrainSettings(
        model=ModelSettings(
            vision="grounded",
            frame_size=(64, 48),
            channels=(32, 48, 96),
            question_size=32,
            question_layers=1,
            move_size=16,
            planner_size=96,
            controller_size=64,
            answerer_size=128,
        ),
        pretrain=StageSettings(steps=100_000, envs=256, learning_rate=8e-3),
        answerer=StageSettings(steps=150_000, envs=256, batch=128, learning_rate=3e-3, reuse=8),
        imitation=StageSettings(steps=110_000, envs=192, learning_rate=3e-3, reuse=6),
        reinforce=StageSettings(steps=30_000, envs=96, learning_rate=1e-4),
        farthest_share=0.4,
    ),
    "cpu": TrainSettings(
        model=ModelSettings(
            vision="grounded",
            frame_size=(64, 48),
            channels=(48, 64, 128),
            question_size=32,
            question_layers=1,
            move_size=16,
            planner_size=128,
            controller_size=128,
            answerer_size=192,
        ),
        pretrain=StageSettings(steps=1_500_000, envs=256, learning_rate=6e-3),
        answerer=StageSettings(steps=1_500_000, envs=256, batch=128, learning_rate=2e-3, reuse=6),
        imitation=StageSettings(steps=2_000_000, envs=256, learning_rate=2e-3, reuse=6),
        reinforce=StageSettings(steps=2_000_000, envs=96, learning_rate=2e-4),
    ),
    "paper": TrainSettings(
        pretrain=StageSettings(steps=2_000_000),
        answerer=StageSettings(steps=5_000_000, learning_rate=3e-4, reuse=4),
        imitation=StageSettings(steps=20_000_000, batch=32, reuse=2),
        reinforce=StageSettings(steps=10_000_000, envs=16, learning_rate=1e-5),
    ),
}
