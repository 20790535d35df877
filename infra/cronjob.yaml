# The nightly job, on the Flink cluster of flink.yaml. Replace IMAGE and BUCKET.
# Without the flags from --runner on, the pod does the work itself.
apiVersion: batch/v1
kind: CronJob
metadata: {name: corpusmill-nightly}
spec:
  schedule: "0 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      # A retry resumes at the step that failed. Bad usage (2) and bad input (3) would only fail again.
      podFailurePolicy:
        rules:
          - action: FailJob
            onExitCodes: {operator: In, values: [2, 3]}
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: corpusmill
              image: IMAGE
              command: [corpusmill]
              args:
                - run
                - examples/nightly.yaml
                - --set=text=s3://BUCKET/text
                - --set=output=s3://BUCKET/nightly
                - --json-logs
                - --runner=PortableRunner
                - --job_endpoint=flink:8099
                - --artifact_endpoint=flink:8098
                - --environment_type=EXTERNAL
                - --environment_config=localhost:50000
                - --sdk_location=container
                - --parallelism=8
                - --temp_location=s3://BUCKET/scratch
              envFrom: [{secretRef: {name: corpusmill-storage, optional: true}}]
