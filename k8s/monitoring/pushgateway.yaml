apiVersion: apps/v1
kind: Deployment
metadata:
  name: pushgateway
spec:
  strategy: {type: Recreate} # one writer for the volume
  selector:
    matchLabels: {app.kubernetes.io/name: pushgateway}
  template:
    metadata:
      labels: {app.kubernetes.io/name: pushgateway}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        fsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: pushgateway
          image: prom/pushgateway:v1.11.1
          args:
            # Persist the last retraining run's metrics across restarts, or stale retraining would raise no alert.
            - --persistence.file=/data/metrics
            - --persistence.interval=30s
          ports:
            - {name: http, containerPort: 9091}
          readinessProbe:
            httpGet: {path: /-/ready, port: http}
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: pushgateway}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: pushgateway
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: pushgateway
spec:
  selector: {app.kubernetes.io/name: pushgateway}
  ports:
    - {name: http, port: 9091, targetPort: http}
