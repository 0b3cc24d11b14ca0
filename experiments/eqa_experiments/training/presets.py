"""The sizes and budgets that `--preset` chooses between."""

from eqa_agents.settings import ModelSettings, StageSettings, TrainSettings

PRESETS = {
    "demo": TrainSettings(
        model=ModelSettings(
            vision="grounded",
            trail=True,
            frame_size=(64, 48),
            channels=(24, 40, 64),
            question_size=32,
            question_layers=1,
            move_size=16,
            planner_size=96,
            controller_size=64,
            temperature=0.7,
        ),
        pretrain=StageSettings(steps=80_000, envs=1024, learning_rate=1e-2, checks=2),
        answerer=StageSettings(steps=30_000, envs=512, learning_rate=5e-3, reuse=3, checks=2),
        imitation=StageSettings(steps=90_000, envs=64, batch=32, learning_rate=3e-3, reuse=4, checks=2),
        reinforce=StageSettings(steps=20_000, envs=64, learning_rate=1e-4, checks=1),
        farthest_share=0.4,
        val_starts=("t10",),
        val_questions=96,
    ),
    "cpu": TrainSettings(
        model=ModelSettings(
            vision="grounded",
            trail=True,
            frame_size=(96, 72),
            channels=(32, 64, 128),
            question_size=32,
            question_layers=1,
            image_size=192,
            move_size=16,
            planner_size=128,
            controller_size=128,
            temperature=0.5,
        ),
        pretrain=StageSettings(steps=700_000, envs=1024, learning_rate=6e-3, checks=10),
        answerer=StageSettings(steps=150_000, envs=512, learning_rate=4e-3, reuse=3),
        imitation=StageSettings(steps=80_000, envs=48, batch=32, learning_rate=3e-3, reuse=5, checks=1),
        reinforce=StageSettings(steps=50_000, envs=32, learning_rate=5e-5, checks=1),
        farthest_share=0.3,
        spare_steps=100,
        explores=True,
        discount=0.995,
        first_share=1.0,
        val_starts=("t10", "t50"),
        val_questions=48,
    ),
    "paper": TrainSettings(
        pretrain=StageSettings(steps=2_000_000, envs=1024),
        answerer=StageSettings(steps=1_000_000, envs=512, learning_rate=3e-4, reuse=2),
        imitation=StageSettings(steps=20_000_000, envs=64, batch=32, reuse=2),
        reinforce=StageSettings(steps=10_000_000, envs=16, learning_rate=1e-5),
    ),
}
