# Builds the standard benchmark and trains on it, under KubeRay 1.6 or later. See docs/docker.md.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: eqa-data
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 20Gi
---
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: eqa-train
spec:
  entrypoint: eqa train /data/standard --out /data/run --preset cpu --workers 4 --address auto
  backoffLimit: 3 # Each new attempt resumes the run.
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: "2.61.0"
    authOptions:
      mode: token # KubeRay makes the Secret, and gives it to every pod.
    headGroupSpec:
      rayStartParams:
        num-cpus: "0" # Its cores are the trainer's.
      template:
        spec:
          securityContext: &unprivileged
            runAsNonRoot: true
            fsGroup: 1000
          terminationGracePeriodSeconds: 60
          initContainers:
            - name: dataset
              image: &image registry.example.com/eqa:cpu
              command: [bash, -c, test -f /data/standard/dataset.json || eqa dataset standard --out /data/standard --workers 4]
              resources: &head-resources
                limits: {cpu: "4", memory: 12Gi}
              volumeMounts: &data
                - {name: data, mountPath: /data}
          containers:
            - name: head
              image: *image
              env:
                - {name: OMP_NUM_THREADS, value: "4"} # Ray would give the trainer one thread.
              resources: *head-resources
              volumeMounts: *data
              lifecycle:
                preStop: # Kubernetes signals only Ray. This sends the trainer SIGTERM first, and waits for it to save.
                  exec:
                    command: [start-stop-daemon, --stop, --oknodo, --name, eqa, --retry, TERM/50]
          volumes:
            - name: data
              persistentVolumeClaim:
                claimName: eqa-data
    workerGroupSpecs:
      - groupName: workers
        replicas: 2
        minReplicas: 2
        maxReplicas: 2
        rayStartParams: {}
        template:
          spec:
            securityContext: *unprivileged
            containers:
              - name: worker
                image: *image
                resources:
                  limits: {cpu: "2", memory: 6Gi}
