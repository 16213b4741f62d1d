# Set the image and the public URL below, make the two secrets, and run `kubectl apply -k deploy/kubernetes`:
#   kubectl create secret generic cmedic --from-literal=DATABASE_URL=... --from-literal=CMEDIC_APP_ID=... \
#     --from-file=app.pem=PATH
#   kubectl create secret generic cmedic-web --from-literal=CMEDIC_WEBHOOK_SECRET=... \
#     --from-literal=CMEDIC_CLIENT_ID=... --from-literal=CMEDIC_CLIENT_SECRET=...
# Then point an Ingress or a Gateway at the Service `cmedic`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [web.yaml, worker.yaml]
images:
  - name: cmedic
    newName: registry.example.com/cmedic
    newTag: 0.1.0
configMapGenerator:
  - name: cmedic
    literals:
      - CMEDIC_PUBLIC_URL=https://cmedic.example.com
      - CMEDIC_PRIVATE_KEY_FILE=/etc/cmedic/app.pem
patches:
  - path: pod.yaml
    target:
      kind: Deployment
