# Runs jobs, one at a time in each pod. Its disk holds only clones and caches, so replicas can come and go.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cmedic-worker
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: cmedic, app.kubernetes.io/component: worker }
  template:
    metadata:
      labels: { app.kubernetes.io/name: cmedic, app.kubernetes.io/component: worker }
    spec:
      containers:
        - name: cmedic
          image: cmedic
          # Both limits lie below the pod's, so that a hostile tree fails its check and the pod lives.
          args: [worker, --jobs=1, --memory-limit-mb=3500, --disk-budget-mb=8000]
          envFrom:
            - configMapRef: { name: cmedic }
          resources:
            requests: { cpu: "2", memory: 2Gi, ephemeral-storage: 10Gi }
            limits: { memory: 4Gi, ephemeral-storage: 20Gi }
