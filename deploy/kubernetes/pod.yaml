# What the pods of both deployments share.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      # Jobs in hand get 25 s to finish.
      terminationGracePeriodSeconds: 40
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: cmedic
          ports:
            - { name: http, containerPort: 3000 }
          env:
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef: { name: cmedic, key: DATABASE_URL }
            - name: CMEDIC_APP_ID
              valueFrom:
                secretKeyRef: { name: cmedic, key: CMEDIC_APP_ID }
          # /healthz follows the database, whose outage a restart would not mend.
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 6
          livenessProbe:
            tcpSocket: { port: http }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: key, mountPath: /etc/cmedic, readOnly: true }
      volumes:
        - name: data
          emptyDir: {}
        - name: key
          secret:
            secretName: cmedic
            defaultMode: 288 # 0440
            items: [{ key: app.pem, path: app.pem }]
