# Takes webhooks and serves the dashboard. It runs no job.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cmedic-web
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: cmedic, app.kubernetes.io/component: web }
  template:
    metadata:
      labels: { app.kubernetes.io/name: cmedic, app.kubernetes.io/component: web }
    spec:
      containers:
        - name: cmedic
          image: cmedic
          args: [serve, --jobs=0]
          envFrom:
            - configMapRef: { name: cmedic }
            - secretRef: { name: cmedic-web }
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: cmedic
spec:
  selector: { app.kubernetes.io/name: cmedic, app.kubernetes.io/component: web }
  ports:
    - { name: http, port: 80, targetPort: http }
