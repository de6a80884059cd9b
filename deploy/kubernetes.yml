# Workers, and a nightly build for them. `portals` is your data repo's image (see Dockerfile). The secret `driftkit`
# has the variables that driftkit.yml and the sources name, and the AWS_* keys.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: driftkit-workers
spec:
  replicas: 2
  selector:
    matchLabels: {app: driftkit-worker}
  template:
    metadata:
      labels: {app: driftkit-worker}
    spec:
      # Time to finish the tables in hand. What is cut short goes to another worker.
      terminationGracePeriodSeconds: 600
      containers:
        - name: worker
          image: portals:1
          args: [worker, --target, prod, --concurrency, "4"]
          envFrom:
            - secretRef: {name: driftkit}
          resources:
            requests: {cpu: "1", memory: 2Gi}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: driftkit-build
spec:
  schedule: "0 6 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # A held table exits with 1, and building again wouldn't change that.
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: build
              image: portals:1
              args: [build, --target, prod]
              envFrom:
                - secretRef: {name: driftkit}
