# A Ray head that trains, and its workers. No port is published. See docs/docker.md.
name: eqa

x-node: &node
  image: eqa:cpu
  pull_policy: never
  init: true
  shm_size: 2gb
  environment:
    RAY_AUTH_MODE: token
    RAY_AUTH_TOKEN: ${RAY_AUTH_TOKEN:?set it to a secret, such as the output of openssl rand -hex 32}

services:
  head:
    <<: *node
    # With `exec`, SIGTERM goes to the trainer, which saves while Ray is still up.
    command:
      - bash
      - -c
      - >-
        ray start --head --port=6379 --num-cpus=0 --object-store-memory=1500000000 --include-dashboard=false
        && exec eqa train standard --out run --preset cpu --workers ${WORKERS:-2} --address auto ${TRAIN_FLAGS:-}
    stop_grace_period: 1m
    volumes:
      - data:/data

  worker:
    <<: *node
    command: ray start --address=head:6379 --num-cpus=1 --object-store-memory=1500000000 --block
    depends_on:
      - head
    restart: on-failure
    deploy:
      replicas: ${WORKERS:-2}

volumes:
  data:
