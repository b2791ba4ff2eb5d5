# Four pods that share one load test. This file has not been run on a cluster.
#
# Before `kubectl apply`, set the image, the URL, the claim and START_AT. The
# start must leave every pod time to be scheduled: a late one exits with an error.
# Afterwards: hotpath report --merge /results/api.shard*.json
apiVersion: batch/v1
kind: Job
metadata:
  name: hotpath-load
spec:
  completionMode: Indexed # sets JOB_COMPLETION_INDEX in each pod
  completions: 4
  parallelism: 4
  # A second try would miss the start, and one failed shard should not end the others.
  backoffLimitPerIndex: 0
  template:
    metadata:
      labels: {app: hotpath-load}
    spec:
      restartPolicy: Never
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: hotpath-load}
      containers:
        - name: load
          image: IMAGE # any that holds the static binary from `CGO_ENABLED=0 go build ./cmd/hotpath`
          command: [/hotpath]
          args: [load, URL, --shard, "4", --start-at, START_AT, -c, "10k,25k,50k", --timeout, 5s, --name, api, --out, /results]
          resources:
            limits: {cpu: "2", memory: 1Gi}
          volumeMounts:
            - {name: results, mountPath: /results}
      volumes:
        - name: results
          persistentVolumeClaim:
            claimName: CLAIM # ReadWriteMany
