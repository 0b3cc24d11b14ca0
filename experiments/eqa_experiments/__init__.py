"""What a user runs: the command line, training, evaluation, videos and benchmarks."""
