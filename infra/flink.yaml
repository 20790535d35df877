# A Flink session cluster with Beam's job server. Each task manager has a pool of corpusmill workers beside it.
# Replace IMAGE. The secret corpusmill-storage holds the AWS_ variables, unless the pods have a role.
# Nothing here asks for a password: keep these ports inside the cluster.
apiVersion: v1
kind: ConfigMap
metadata: {name: flink}
data:
  FLINK_PROPERTIES: |
    jobmanager.rpc.address: flink
    blob.server.port: 6124
    jobmanager.memory.process.size: 2g
    taskmanager.memory.process.size: 8g
    taskmanager.memory.jvm-metaspace.size: 1g
    taskmanager.numberOfTaskSlots: 4
---
apiVersion: v1
kind: Service
metadata: {name: flink}
spec:
  selector: {app: flink-jobmanager}
  ports:
    - {name: rpc, port: 6123}
    - {name: blob, port: 6124}
    - {name: rest, port: 8081}
    - {name: beam-artifacts, port: 8098}
    - {name: beam-jobs, port: 8099}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: flink-jobmanager}
spec:
  replicas: 1
  selector: {matchLabels: {app: flink-jobmanager}}
  template:
    metadata: {labels: {app: flink-jobmanager}}
    spec:
      containers:
        - name: jobmanager
          image: flink:1.20.1-scala_2.12-java11
          args: [jobmanager]
          envFrom: [{configMapRef: {name: flink}}]
        - name: job-server
          image: apache/beam_flink1.20_job_server:2.79.0
          args: ["--flink-master=localhost:8081", "--job-host=flink"]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: flink-taskmanager}
spec:
  replicas: 2
  selector: {matchLabels: {app: flink-taskmanager}}
  template:
    metadata: {labels: {app: flink-taskmanager}}
    spec:
      containers:
        - name: taskmanager
          image: flink:1.20.1-scala_2.12-java11
          args: [taskmanager]
          envFrom: [{configMapRef: {name: flink}}]
          resources: {requests: {cpu: "1", memory: 8Gi}}
        - name: worker-pool
          image: IMAGE
          args: [--worker_pool]
          envFrom: [{secretRef: {name: corpusmill-storage, optional: true}}]
          resources: {requests: {cpu: "4", memory: 8Gi}}
